"""svmlab collect."""

from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from svmlab.grading.course import Course, get_base_name
from svmlab.grading.errors import CourseError
from svmlab.grading.gradebook.directory_projection import create_temporary_directory
from svmlab.grading.gradebook.inputs import ClassInputs
from svmlab.grading.gradebook.transactions import begin_changes
from svmlab.grading.lms.archive import list_archive_submissions
from svmlab.grading.lms.directory_archive import pack_directory
from svmlab.grading.lms.interface import LmsName, LmsTable
from svmlab.grading.lms.plain_files import PlainFiles
from svmlab.grading.lms.worksheet import find_upload_rows, parse_worksheet, require_worksheet_for
from svmlab.grading.reports.notes import render_match
from svmlab.grading.roster.students import Roster
from svmlab.grading.uploads.extraction import (
    RESERVED_FILE_NAMES,
    AssignmentClassifier,
    ExtractedSubmission,
    extract_submission,
)
from svmlab.grading.uploads.history import UploadHistory
from svmlab.grading.uploads.listings import add_listings, find_uncollected_rows
from svmlab.grading.uploads.records import Upload, UploadVersion
from svmlab.grading.uploads.storage import identify_upload, register_upload, store_version
from svmlab.grading.workflows.completion import Completion, complete_command, describe_unidentified

NO_LMS_ENTRY_MESSAGE = (
    "No file in {path} is named as Moodle or Canvas names them. Use their 'download all submissions'; "
    "or, if the files' names hold the students' ids, add --by-filename."
)
NO_NAMED_FILE_MESSAGE = "{path} holds no notebook, and no file with a student's id in its name."


@dataclass(frozen=True)
class CollectedVersion:
    version: UploadVersion
    is_new: bool
    messages: list[str]


def collect_archive(
    course: Course, name: str, path: Path, worksheet: LmsTable | None = None, *, by_filename: bool = False
) -> list[str]:
    """Collect the uploads in the zip file `path` for the assignment `name`, commit, and return the lines to print.

    The files go to uploads/, and those with an owner also to submitted/. `worksheet` is Moodle's grading worksheet,
    whose rows are recorded with the uploads. With `by_filename`, `path` may be a directory too, and each file belongs
    to the student whose id is in its name.

    Raise CourseError, with nothing collected, if `path` is not a valid source or has no recognized submission, or if
    the notebooks or `worksheet` belong to another assignment.
    """
    assignments = course.resolve_assignments(name)
    name = name.rstrip("/\\")
    rows = parse_worksheet(worksheet) if worksheet else []
    inputs = begin_changes(course)
    roster = inputs.build_roster()
    _check_source(course, path, roster=roster, by_filename=by_filename)
    with create_temporary_directory(course) as temporary, ExitStack() as stack:
        lines = []
        archive_path = path
        if path.is_dir():
            archive_path = Path(temporary, "directory.zip")
            lines += pack_directory(path, archive_path, lambda name: bool(PlainFiles().parse_entry_name(name, roster)))
        archive = stack.enter_context(_open_archive(archive_path))
        entries, skipped_names = list_archive_submissions(archive, roster, RESERVED_FILE_NAMES, by_filename=by_filename)
        if not entries:
            raise CourseError((NO_NAMED_FILE_MESSAGE if by_filename else NO_LMS_ENTRY_MESSAGE).format(path=path))
        if worksheet:
            require_worksheet_for(worksheet, entries)
        classifier = AssignmentClassifier(course, assignments)
        revision = inputs.records.next_revision
        submissions = [
            extract_submission(
                archive, entry, directory=Path(temporary, str(index)), classifier=classifier, revision=revision
            )
            for index, entry in enumerate(entries)
        ]
        _refuse_other_assignment(submissions, path)
        collected = _store_submissions(inputs, name, submissions)

    skip_reason = "does not hold exactly one student's id" if by_filename else "is neither Moodle's nor Canvas's"
    lines += [f"skipped {entry_name}: its name {skip_reason}" for entry_name in skipped_names]
    if worksheet:
        uploads = [
            upload for upload in inputs.records.uploads if upload.id in collected or is_collected_as(upload, name)
        ]
        lines += record_worksheet(inputs, name, worksheet=worksheet, uploads=uploads)
        for upload in uploads:
            if upload.id in collected and not find_upload_rows(rows, upload):
                collected[upload.id].messages.append(f"it is not in {worksheet.file_name}")
    return _describe_collection(complete_command(inputs), assignments, collected=collected, notes=lines)


def is_collected_as(upload: Upload, name: str) -> bool:
    """Return True if `upload` came from the LMS assignment that the assignment name `name` stands for.

    `upload.base_name` must equal the base name of `name`, which is `name` without its language suffix. In addition,
    `name` and `upload.collected_as` must be equal, or one of the two must have no language suffix.
    """
    return upload.base_name == get_base_name(name) and (
        upload.collected_as == name or upload.base_name in (name, upload.collected_as)
    )


def record_worksheet(inputs: ClassInputs, name: str, *, worksheet: LmsTable, uploads: list[Upload]) -> list[str]:
    """Add the matching rows of `worksheet` to the listings of `uploads`, and store it in `inputs.records`.

    The worksheet is stored under the assignment `name`, in memory only. Return a warning line for each submission that
    the worksheet lists but that is not among `uploads`.
    """
    rows = parse_worksheet(worksheet)
    add_listings(uploads, rows, inputs.records.next_revision)
    inputs.records.worksheets[name] = worksheet
    return [
        f"{row.name or 'Participant ' + row.number} has a submission in {worksheet.file_name}, but in no zip that was "
        "collected; download the submissions again."
        for row in find_uncollected_rows(uploads, rows)
    ]


def _check_source(course: Course, path: Path, *, roster: Roster, by_filename: bool) -> None:
    """Raise CourseError if `path` cannot be collected in the way that `by_filename` selects.

    A directory requires `by_filename`, which requires a non-empty roster and a `path` that does not contain the course.
    """
    if not by_filename:
        if path.is_dir():
            raise CourseError(f"{path} is a directory. If its files' names hold the students' ids, add --by-filename.")
        return
    if not roster:
        raise CourseError(
            "--by-filename looks for the roster's ids, and the roster is empty; run `svmlab roster FILE`."
        )
    if course.root.resolve().is_relative_to(path.resolve()):
        raise CourseError(f"{path} holds the course itself; put the submissions in a directory of their own.")


def _open_archive(path: Path) -> ZipFile:
    """Open the zip file `path` for reading. Raise CourseError if it is not a valid zip file."""
    try:
        return ZipFile(path)
    except BadZipFile:
        raise CourseError(f"{path} is not a whole zip file; download it again.") from None


def _refuse_other_assignment(submissions: list[ExtractedSubmission], archive_path: Path) -> None:
    """Raise CourseError if there are at least two `submissions`, and more than half belong to one other assignment."""
    counts = Counter(submission.other_assignment for submission in submissions if submission.other_assignment)
    for other_name, count in counts.items():
        if 2 * count > len(submissions) > 1:
            raise CourseError(
                f"The notebooks in {archive_path} are those of '{other_name}'; nothing was collected. Use that name."
            )


def _store_submissions(
    inputs: ClassInputs, name: str, submissions: list[ExtractedSubmission]
) -> dict[str, CollectedVersion]:
    """Store each submission in uploads/ as a version of a known or new upload of the assignment `name`.

    It mutates `inputs.records.uploads`. Return each collected version, with whether it is new, by the upload's id.
    """
    unmatched_uploads = [upload for upload in inputs.records.uploads if upload.base_name == get_base_name(name)]
    collected = {}
    for submission in submissions:
        upload = identify_upload(submission, name, unmatched_uploads)
        if upload.directory_name:
            unmatched_uploads = [other for other in unmatched_uploads if other is not upload]
        else:
            register_upload(upload, inputs.records.uploads)
        version = store_version(inputs.course, upload, submission)
        collected[upload.id] = CollectedVersion(version, version is submission.version, list(submission.omitted_files))
    return collected


def _describe_version(history: UploadHistory, collected: CollectedVersion) -> str:
    """Return a remark on the collected version: unchanged, damaged, new work, or why it is not the current one.

    Return "" for an undamaged first version.
    """
    if collected.version is history.version:
        if not collected.is_new:
            return "unchanged"
        return collected.version.damage or ("new work" if len(history.events) > 1 else "")
    if collected.version is history.latest.version:
        return f"the earlier work stays, since {collected.version.damage}"
    return "this is an older version, so the later work stays"


def _describe_collection(
    completion: Completion, assignments: list[str], *, collected: dict[str, CollectedVersion], notes: list[str]
) -> list[str]:
    """Return the lines that `svmlab collect` prints: matches, `notes`, unidentified uploads, counts and unknown times.

    `collected` holds this command's versions by upload id. Other uploads are listed if their owner has changed.
    """
    all_matches = completion.results.ownership.matches
    matches = [match for match in all_matches if match.upload.id in collected]
    lines = []
    for match in matches:
        version = collected[match.upload.id]
        remarks = list(filter(None, [_describe_version(match.history, version), *version.messages]))
        if not match.is_unidentified or remarks not in ([], ["unchanged"]):
            lines.append("; ".join([render_match(match), *remarks]))
    lines += [render_match(match) for match in completion.reassigned if match.upload.id not in collected]
    unidentified = completion.results.select_unidentified(assignments)
    lines += notes + describe_unidentified(unidentified) + completion.notes
    lines.append(f"Collected {len(matches)} uploads. The assignment has {len(unidentified)} unidentified.")
    if any(match.upload.lms == LmsName.CANVAS for match in matches):
        lines.append(
            "Canvas gives no times. Its LATE marks, which follow the due date set in Canvas, say who was late."
        )
    elif any(match.upload.lms == LmsName.PLAIN for match in matches):
        lines.append("A file's name gives no time. To record one, write it in submitted/ID/ASSIGNMENT/timestamp.txt.")
    elif undated_count := sum(not match.history.current.times for match in matches):
        lines.append(
            f"The time of {undated_count} is unknown, so they may be late; collect a fresh zip with --worksheet."
        )
    return lines
