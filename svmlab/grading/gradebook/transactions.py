"""The two ways to use a class: read its results, or change its inputs and commit them."""

from svmlab.grading.course import Course
from svmlab.grading.errors import CourseError
from svmlab.grading.gradebook.directory_projection import project_directories, store_edited_files
from svmlab.grading.gradebook.inputs import ClassInputs, read_inputs
from svmlab.grading.gradebook.migration.format_2 import migrate_course, needs_migration
from svmlab.grading.gradebook.records import TimestampEdit, write_records
from svmlab.grading.gradebook.results import ClassResults, compute_results
from svmlab.grading.gradebook.submissions import Ownership, compute_ownership
from svmlab.grading.gradebook.table_projection import project_tables
from svmlab.grading.roster.references import create_reference
from svmlab.grading.roster.students import Roster
from svmlab.grading.uploads.match_rules import MatchRule


def read_results(course: Course) -> ClassResults:
    """Return the class's grades and upload matches, computed from the records and the cached results.

    It grades and commits nothing, though it may create a missing gradebook database or course_secret.txt. Raise
    CourseError if the course's records have an earlier format, are damaged, or are older than the gradebook.
    """
    if needs_migration(course):
        raise CourseError(
            "An earlier svmlab wrote this course's records; run `svmlab grade ASSIGNMENT` to update them."
        )
    inputs = read_inputs(course)
    return compute_results(inputs, compute_ownership(inputs))


def read_roster(course: Course) -> Roster:
    """Return the roster, read under the course's lock. A course of an earlier format is first migrated on disk."""
    with course.acquire_lock():
        return begin_changes(course).build_roster()


def begin_changes(course: Course) -> ClassInputs:
    """Read and return the class's inputs, which a command then mutates and passes to `commit_changes`.

    The caller must hold the course's lock until `commit_changes` returns. A course of an earlier format is first
    migrated on disk.
    """
    if needs_migration(course):
        migrate_course(course)
    return read_inputs(course)


def commit_changes(inputs: ClassInputs) -> ClassResults:
    """Store `inputs.records`, update submitted/ and nbgrader's tables to match, and return the class's results.

    The records go to records/class.json in one atomic step, after edited files have been copied to uploads/. This is
    the only function that derives submitted/ and the tables from the records. If it is interrupted, the next call
    completes the update. `inputs` still describes the directories and tables as they were before the call, so it cannot
    be committed again.
    """
    ownership = compute_ownership(inputs)
    if _adopt_timestamps(inputs, ownership):
        ownership = compute_ownership(inputs)
    _record_reported_owners(ownership)
    store_edited_files(inputs)
    write_records(inputs.course, inputs.records)
    project_directories(inputs, ownership.submissions)
    results = compute_results(inputs, ownership)
    project_tables(results)
    return results


def _adopt_timestamps(inputs: ClassInputs, ownership: Ownership) -> bool:
    """Keep the timestamp.txt of each directory in submitted/ that an upload with identical files replaces.

    The instructor made such a directory as a copy of the upload. The file's text is appended to
    `inputs.records.timestamp_edits` as an edit on that upload. Return True if any edit was appended.
    """
    edits = [
        TimestampEdit(submission.scope, submission.match.history.version.id, directory.timestamp_text)
        for submission in ownership.submissions
        for directory in submission.replaced_directories
        if submission.match and directory.timestamp_text and directory.files_digest == submission.files_digest
    ]
    inputs.records.timestamp_edits += edits
    return bool(edits)


def _record_reported_owners(ownership: Ownership) -> None:
    """Set each upload's `reported_owners` to its current owners, and its `reported_group_keys`, in memory.

    The keys are those of the roster group that matched the upload; empty if another rule matched it.
    """
    for match in ownership.matches:
        match.upload.reported_owners = list(map(create_reference, match.owners))
        is_roster_group = match.candidate.rule == MatchRule.ROSTER_GROUP
        members = match.candidate.owners if is_roster_group else ()
        match.upload.reported_group_keys = sorted(member.key for member in members)
