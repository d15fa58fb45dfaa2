"""Everything on which a class's results depend, read from the course directory. Reading changes nothing."""

from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from svmlab.grading.autograder.options import GraderOptions
from svmlab.grading.autograder.versions import compute_grader_digest
from svmlab.grading.course import Course
from svmlab.grading.course_questions import compute_material_digest
from svmlab.grading.definition import AssignmentDefinition, read_definition
from svmlab.grading.errors import CourseError
from svmlab.grading.gradebook.cache import CachedSubmission, CacheKey, Staleness, read_cached_submission
from svmlab.grading.gradebook.directories import SubmittedDirectory, compute_files_digest, read_directories
from svmlab.grading.gradebook.readback import read_back_directories, read_back_tables
from svmlab.grading.gradebook.records import Baseline, ClassRecords, get_records_path, read_records
from svmlab.grading.gradebook.tables import TableSnapshot, read_tables
from svmlab.grading.question_sets import list_archived_stamps
from svmlab.grading.roster.students import Roster


@dataclass(kw_only=True)
class ClassInputs:
    course: Course
    records: ClassRecords  # including the edits that were read back
    directories: list[SubmittedDirectory]
    definitions: dict[str, AssignmentDefinition]  # of the registered assignments
    tables: TableSnapshot
    baseline: Baseline
    # Edited files that are not stored yet: the directory in submitted/, by its destination in uploads/.
    pending_copies: dict[Path, Path]
    _digests: dict[Path, str] = field(default_factory=dict)

    def build_roster(self) -> Roster:
        """Return a new Roster of the students in `self.records`, including those who are dropped."""
        return Roster(self.records.students)

    def compute_stored_digest(self, directory: Path) -> str:
        """Return the digest of the student's files in `directory`, which is in uploads/, and memoize it.

        If `directory` is a key of `pending_copies`, its source in submitted/ is read instead.
        """
        if directory not in self._digests:
            self._digests[directory] = compute_files_digest(self.pending_copies.get(directory, directory))
        return self._digests[directory]

    def create_cache_key(self, assignment: str, student_id: str, files_digest: str) -> CacheKey:
        """Return the cache key for the student's files under the current grader and the registered `assignment`."""
        assignment_digest = self._assignment_digests[assignment]
        return CacheKey(
            student_id=student_id, files=files_digest, assignment=assignment_digest, grader=compute_grader_digest()
        )

    def read_cached_submission(self, assignment: str, student_id: str, files_digest: str) -> CachedSubmission:
        """Return a CachedSubmission with the student's cache entries for the files with `files_digest`.

        If there are no usable entries, its `staleness` gives the cause. That is NOT_GRADED for an unregistered
        `assignment`, and the result of `find_inconsistency` for one that must be released again.
        """
        definition = self.definitions.get(assignment)
        if definition is None:
            return CachedSubmission(staleness=Staleness.NOT_GRADED)
        if inconsistency := self.find_inconsistency(assignment):
            return CachedSubmission(staleness=inconsistency)
        key = self.create_cache_key(assignment, student_id, files_digest)
        return read_cached_submission(self.course, assignment, notebooks=list(definition.notebooks), key=key)

    def find_inconsistency(self, assignment: str) -> Staleness | None:
        """Return why the registered `assignment` cannot be graded until `svmlab assign` has run, or None if it can be.

        ASSIGNMENT_INCONSISTENT means that the gradebook and the released assignment disagree, and QUESTIONS_CHANGED
        that questions/ has changed since the release. Raise KeyError for an unregistered `assignment`.
        """
        definition = self.definitions[assignment]
        if not definition.is_consistent:
            return Staleness.ASSIGNMENT_INCONSISTENT
        return Staleness.QUESTIONS_CHANGED if definition.has_changed_questions else None

    @cached_property
    def _assignment_digests(self) -> dict[str, str]:
        """The value of `CacheKey.assignment` for each registered assignment, by assignment name.

        Each is a SHA-256 hex digest of the assignment's definition and archived question sets, the grader's limits, and
        the course's secret and material. Reading the secret creates course_secret.txt if it is missing.
        """
        course = self.course
        settings = f"{course.secret} {GraderOptions(config=course.config).limits} {compute_material_digest(course)}"
        return {
            name: sha256(f"{definition.digest} {settings} {list_archived_stamps(course, name)}".encode()).hexdigest()
            for name, definition in self.definitions.items()
        }


def read_inputs(course: Course) -> ClassInputs:
    """Return the class's records, the directories in submitted/, the assignments' definitions and nbgrader's tables.

    Edits that people made in submitted/ and in nbgrader's tables are added to the returned records, in memory only. The
    gradebook database is created if it is missing. Raise CourseError if records/class.json is damaged, has a newer
    format, or has an older revision than the gradebook.
    """
    records = read_records(course)
    with course.open_gradebook() as gradebook:
        tables = read_tables(gradebook)
        definitions = {name: read_definition(course, gradebook, name) for name in course.list_assignments()}
    baseline = tables.baseline or records.initial_baseline or Baseline()
    if baseline.revision > records.revision:
        raise CourseError(
            f"{get_records_path(course)} (revision {records.revision}) is older than the gradebook (revision "
            f"{baseline.revision}), so nothing was changed. Put the newer file back, or restore the whole course "
            "directory from one backup."
        )
    directories, pending_copies = read_back_directories(course, records, read_directories(course))
    read_back_tables(records, tables, baseline=baseline, directories=directories)
    return ClassInputs(
        course=course,
        records=records,
        directories=directories,
        definitions={name: definition for name, definition in definitions.items() if definition},
        tables=tables,
        baseline=baseline,
        pending_copies=pending_copies,
    )
