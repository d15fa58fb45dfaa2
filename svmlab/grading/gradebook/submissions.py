"""Which work counts as whose: the matched uploads, and the directories that came in no zip."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from svmlab.grading.gradebook.directories import SubmittedDirectory
from svmlab.grading.gradebook.edits import EditIndex
from svmlab.grading.gradebook.inputs import ClassInputs
from svmlab.grading.gradebook.readback import create_directory_scope
from svmlab.grading.gradebook.records import FilesEdit, TimestampEdit, WorkScope
from svmlab.grading.roster.references import create_reference
from svmlab.grading.roster.students import UNENROLLED_PREFIX, Roster, Student
from svmlab.grading.uploads.history import UploadHistory, build_history
from svmlab.grading.uploads.matching import MatchResult, match_uploads
from svmlab.grading.uploads.records import create_label
from svmlab.questions.student_ids import normalize_student_id


@dataclass(frozen=True, kw_only=True)
class StudentSubmission:
    """The work that belongs in submitted/`student_id`/`assignment`."""

    assignment: str
    student_id: str
    student: Student
    scope: WorkScope
    files_digest: str
    timestamp_text: str | None
    # Work from an upload:
    match: MatchResult | None = None
    files_directory: Path | None = None  # in uploads/
    former_keys: list[str] = field(default_factory=list)  # see `_list_former_keys`
    is_timestamp_outdated: bool = False  # it was written for an earlier version
    replaced_directories: list[SubmittedDirectory] = field(default_factory=list)
    # Work that came in no zip:
    directory: SubmittedDirectory | None = None


@dataclass(frozen=True)
class Ownership:
    roster: Roster
    matches: list[MatchResult]
    submissions: list[StudentSubmission]


def compute_ownership(inputs: ClassInputs) -> Ownership:
    """Match the uploads to students, and return the roster, the matches and the submissions, without writing.

    There is a submission for each owner of an upload who is not dropped, and for each directory in submitted/ that is
    neither a copy of an upload nor replaced by one.
    """
    roster = inputs.build_roster()
    own_directories: dict[tuple[str, str], list[SubmittedDirectory]] = defaultdict(list)
    for directory in inputs.directories:
        if directory.origin is None:
            own_directories[directory.assignment, roster.resolve_id(directory.student_id).key].append(directory)

    def has_directory(history: UploadHistory, student: Student) -> bool:
        """Return True if `student` has a directory in this assignment that the upload may not replace."""
        directories = own_directories.get((history.version.assignment, student.key), [])
        return not all(_is_replaceable(inputs, directory, history) for directory in directories)

    matches = match_uploads(roster, list(map(build_history, inputs.records.uploads)), has_directory)
    files_edits = EditIndex(inputs.records.files_edits, roster)
    timestamp_edits = EditIndex(inputs.records.timestamp_edits, roster)
    submissions = [
        _create_upload_submission(
            inputs,
            match,
            student=student,
            files_edits=files_edits,
            timestamp_edits=timestamp_edits,
            replaced_directories=own_directories.pop((match.history.version.assignment, student.key), []),
        )
        for match in matches
        for student in match.owners
        if not student.is_dropped
    ]
    for directories in own_directories.values():
        submissions += [_create_directory_submission(roster, directory) for directory in directories]
    submissions.sort(key=lambda submission: (submission.assignment, submission.student_id))
    return Ownership(roster, matches, submissions)


def _is_replaceable(inputs: ClassInputs, directory: SubmittedDirectory, history: UploadHistory) -> bool:
    """Return True if the upload of `history` may replace `directory`, which is in submitted/.

    It may if the instructor's `svmlab match` decision chose the upload over these files. It also may if `directory` has
    the same files as a version of the upload and did not come by nbgrader's exchange.
    """
    upload = history.upload
    if upload.decision and directory.files_digest in upload.decision.replaced_digests:
        return True
    paths = (upload.get_directory(inputs.course) / version.directory_name for version in upload.versions)
    return not directory.is_from_exchange and directory.files_digest in map(inputs.compute_stored_digest, paths)


def _create_directory_submission(roster: Roster, directory: SubmittedDirectory) -> StudentSubmission:
    """Return the submission for a directory in submitted/ that is not a copy of an upload."""
    return StudentSubmission(
        assignment=directory.assignment,
        student_id=directory.student_id,
        student=roster.resolve_id(directory.student_id),
        scope=create_directory_scope(roster, directory.assignment, directory.student_id),
        files_digest=directory.files_digest,
        timestamp_text=directory.timestamp_text,
        directory=directory,
    )


def _list_former_keys(match: MatchResult, student: Student) -> list[str]:
    """Return the roster keys under which earlier edits on this upload may have been recorded for `student`.

    While the course had no roster or the LMS hid the names, the student was unenrolled and had a key of the form
    "id:ID", made from one of the upload's labels or identifiers. The list has each such possible key. It is empty
    unless `student` is the uploader.
    """
    if not match.is_uploader(student):
        return []
    upload = match.upload
    is_individual = not match.history.is_group and len(match.owners) == 1
    number = match.candidate.participant_numbers.get(student.key)
    former_ids = [upload.label, upload.directory_name] if is_individual else []
    for participant in match.history.participants:
        if is_individual or participant.number == number:
            former_ids += participant.identifiers
            former_ids += [create_label(f"{name}_{participant.number}") for name in (participant.name, upload.name)]
            if participant.name and not participant.has_namesake:
                former_ids.append(create_label(participant.name))
    return [UNENROLLED_PREFIX + normalize_student_id(former_id) for former_id in former_ids]


def _create_upload_submission(
    inputs: ClassInputs,
    match: MatchResult,
    *,
    student: Student,
    files_edits: EditIndex[FilesEdit],
    timestamp_edits: EditIndex[TimestampEdit],
    replaced_directories: list[SubmittedDirectory],
) -> StudentSubmission:
    """Return the submission of `student` from the upload's current version, with the instructor's last edits applied.

    A timestamp edit on another version applies only if the current version has neither its own timestamp edit nor a
    time from the LMS. `replaced_directories` are the student's directories in submitted/ that the upload replaces.
    """
    version = match.history.version
    scope = WorkScope(
        source=match.upload.id,
        assignment=version.assignment,
        student=create_reference(student),
        is_sole_owner=len(match.owners) == 1,
    )
    former_keys = _list_former_keys(match, student)
    own_files_edits = files_edits.find_edits(scope, former_keys=former_keys)
    directory_names = [edit.directory_name for edit in own_files_edits if edit.version_id == version.id]
    files_directory = match.upload.get_directory(inputs.course) / [version.directory_name, *directory_names][-1]

    # A time that was written for another version applies only while the LMS gives none for this one.
    all_edits = timestamp_edits.find_edits(scope, former_keys=former_keys)
    version_edits = [edit for edit in all_edits if edit.version_id == version.id]
    edits = version_edits or ([] if match.history.current.times else all_edits)
    timestamp_text = edits[-1].text if edits else None
    return StudentSubmission(
        assignment=version.assignment,
        student_id=student.id,
        student=student,
        scope=scope,
        files_digest=inputs.compute_stored_digest(files_directory),
        timestamp_text=timestamp_text,
        match=match,
        files_directory=files_directory,
        former_keys=former_keys,
        is_timestamp_outdated=timestamp_text is not None and not version_edits,
        replaced_directories=replaced_directories,
    )
