"""Reads submitted/. A directory there is either a copy of an upload, which names its origin, or is itself an input."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec import Struct

from svmlab.grading.autograder.submission import ORIGIN_FILE, RECEIPT_FILES, compute_directory_digest
from svmlab.grading.course import Course
from svmlab.grading.gradebook.records import WorkScope
from svmlab.utils.files import write_atomically

TIMESTAMP_FILE = "timestamp.txt"
EXCHANGE_SECRET_FILE = "submission_secret.txt"
EXCHANGE_TIME_FILE = ".svmlab-collected.txt"  # the exchange's time of the submission, which nobody edits
LATER_UNREADABLE_FILE = "later_submission_unreadable.txt"  # left beside the work that the exchange's Collect kept
METADATA_FILES = (*RECEIPT_FILES, EXCHANGE_TIME_FILE, LATER_UNREADABLE_FILE)


class Origin(Struct, frozen=True, kw_only=True):
    """What the projection wrote to a directory. It lies inside, so a restored directory brings its own."""

    scope: WorkScope
    version_id: str
    files_digest: str
    timestamp_text: str | None


@dataclass(frozen=True, kw_only=True)
class SubmittedDirectory:
    assignment: str
    student_id: str
    files_digest: str
    timestamp_text: str | None
    origin: Origin | None  # None if it came by the exchange, or the instructor made it
    is_from_exchange: bool
    has_unreadable_successor: bool


def compute_files_digest(directory: Path) -> str:
    """Return a digest of the student's files in `directory`, excluding `METADATA_FILES` such as timestamp.txt."""
    return compute_directory_digest(directory, METADATA_FILES)


def read_directories(course: Course) -> list[SubmittedDirectory]:
    """Return a SubmittedDirectory for each submitted/STUDENT_ID/ASSIGNMENT, for all of the course's assignments.

    Each holds the digest of the files, the text of timestamp.txt and the origin, which names the upload of which the
    directory is a copy. The origin is None for a directory that is not such a copy.
    """
    return [
        _read_directory(course, assignment, student_id)
        for assignment in course.list_assignments()
        for student_id in course.list_submitters(assignment)
    ]


def read_timestamp_text(directory: Path) -> str | None:
    """Return the unparsed text of timestamp.txt in `directory`, or None if there is no such file."""
    path = directory / TIMESTAMP_FILE
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else None


def write_origin(directory: Path, origin: Origin) -> None:
    """Write the file in `directory` that records `origin`: the upload and version of which it is a copy."""
    write_atomically(directory / ORIGIN_FILE, msgspec.json.encode(origin))


def _read_directory(course: Course, assignment: str, student_id: str) -> SubmittedDirectory:
    """Return the files' digest, timestamp text and origin of submitted/`student_id`/`assignment`.

    The origin names the upload of which the directory is a copy. It is None if the work came by nbgrader's exchange, or
    if its origin file is missing, damaged or names another student or assignment. The result also says whether the work
    came by the exchange, and whether a later submission there was unreadable.
    """
    path = course.get_directory("submitted", assignment, student_id)
    is_from_exchange = (path / EXCHANGE_SECRET_FILE).exists() or (path / EXCHANGE_TIME_FILE).exists()
    origin = None if is_from_exchange else _read_origin(path)
    if origin and (origin.scope.assignment, origin.scope.student.id) != (assignment, student_id):
        origin = None  # the instructor has copied or moved the directory here
    return SubmittedDirectory(
        assignment=assignment,
        student_id=student_id,
        files_digest=compute_files_digest(path),
        timestamp_text=read_timestamp_text(path),
        origin=origin,
        is_from_exchange=is_from_exchange,
        has_unreadable_successor=(path / LATER_UNREADABLE_FILE).exists(),
    )


def _read_origin(directory: Path) -> Origin | None:
    """Return the content of the origin file in `directory`, or None if the file is missing or damaged."""
    try:
        return msgspec.json.decode((directory / ORIGIN_FILE).read_bytes(), type=Origin)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
