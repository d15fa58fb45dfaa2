"""Writes submitted/ from the uploads. Each step is atomic and can be repeated, so an interruption loses nothing."""

import shutil
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from svmlab.grading.autograder.submission import ORIGIN_FILE
from svmlab.grading.course import Course
from svmlab.grading.gradebook.directories import (
    METADATA_FILES,
    TIMESTAMP_FILE,
    Origin,
    SubmittedDirectory,
    write_origin,
)
from svmlab.grading.gradebook.inputs import ClassInputs
from svmlab.grading.gradebook.submissions import StudentSubmission
from svmlab.utils.files import write_atomically

TEMPORARY_PREFIX = ".collect-"
DERIVED_STEPS = ("feedback", "autograded", "records")


def create_temporary_directory(course: Course) -> tempfile.TemporaryDirectory[str]:
    """Create a temporary directory in the course's root, so that a move from it into the course is a rename.

    Return a context manager that gives the directory's path as a string and deletes the directory on exit.
    """
    return tempfile.TemporaryDirectory(dir=course.root, prefix=TEMPORARY_PREFIX)


def store_edited_files(inputs: ClassInputs) -> None:
    """Copy the files that the instructor has edited in submitted/ to uploads/.

    It copies each of `inputs.pending_copies`, without the metadata files, and then clears that mapping.
    """
    for destination, source in inputs.pending_copies.items():
        with create_temporary_directory(inputs.course) as temporary:
            copy = Path(temporary, "copy")
            shutil.copytree(source, copy, symlinks=True, ignore=shutil.ignore_patterns(ORIGIN_FILE, *METADATA_FILES))
            destination.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(copy, destination)
    inputs.pending_copies.clear()


def project_directories(inputs: ClassInputs, submissions: list[StudentSubmission]) -> None:
    """Update submitted/ so that it holds a copy of the upload for each of `submissions` that came from one.

    A directory that an upload replaces, and a copy with outdated files, move to superseded/. A copy whose upload no
    longer belongs to that student is deleted. Replaced directories and deleted copies lose their feedback and cached
    results. Other directories stay, and no new copy is made for an id in nbgrader's `student_id_exclude`.
    """
    course = inputs.course
    expected = {(each.assignment, each.student_id): each for each in submissions if each.match}
    for submission in expected.values():
        for directory in submission.replaced_directories:
            _remove_derived_files(course, directory)
            supersede_directory(course, directory.assignment, directory.student_id)

    for directory in inputs.directories:
        if directory.origin is None:
            continue
        key = (directory.assignment, directory.student_id)
        successor = expected.get(key)
        if successor is None or successor.scope.source != directory.origin.scope.source:
            _remove_derived_files(course, directory)
            _remove_directory(course, course.get_directory("submitted", *key))
        elif successor.files_digest != directory.files_digest:
            supersede_directory(course, *key)
        else:
            _update_metadata(course, directory, expected.pop(key))

    excluded_ids = course.directory.student_id_exclude.split(",")
    for submission in expected.values():
        if submission.student_id not in excluded_ids:
            _copy_upload(course, submission)


def supersede_directory(course: Course, assignment: str, student_id: str) -> None:
    """Move the student's directory for `assignment`, if it exists, from submitted/ to superseded/.

    It becomes a subdirectory of the student's directory there, and its name is the current UTC time.
    """
    directory = course.get_directory("submitted", assignment, student_id)
    if directory.exists():
        destination = (
            course.get_directory("superseded", assignment, student_id) / f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}"
        )
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(directory, destination)


def _create_origin(submission: StudentSubmission) -> Origin:
    """Return the record that marks a directory as a copy of the upload of `submission`, which must have a match."""
    assert submission.match
    return Origin(
        scope=submission.scope,
        version_id=submission.match.history.version.id,
        files_digest=submission.files_digest,
        timestamp_text=submission.timestamp_text,
    )


def _update_metadata(course: Course, directory: SubmittedDirectory, submission: StudentSubmission) -> None:
    """Make the timestamp.txt and the origin file of `directory` agree with `submission`, which has the same files.

    If the timestamp differs, the directory is deleted and copied again.
    """
    path = course.get_directory("submitted", directory.assignment, directory.student_id)
    if directory.timestamp_text != submission.timestamp_text:
        # The origin and timestamp.txt must change in one step, or the difference would be read back as an edit.
        _remove_directory(course, path)
        _copy_upload(course, submission)
    elif directory.origin != (origin := _create_origin(submission)):
        write_origin(path, origin)


def _copy_upload(course: Course, submission: StudentSubmission) -> None:
    """Copy the upload of `submission` to submitted/, with an origin file and, if it has one, its timestamp.txt.

    The destination must not exist yet. It appears in one atomic rename. If `submission.files_directory` is missing, the
    copy has none of the student's files.
    """
    assert submission.files_directory
    destination = course.get_directory("submitted", submission.assignment, submission.student_id)
    with create_temporary_directory(course) as temporary:
        copy = Path(temporary, "copy")
        copy.mkdir()
        if submission.files_directory.is_dir():  # otherwise the work fails for lack of a notebook
            shutil.copytree(submission.files_directory, copy, symlinks=True, dirs_exist_ok=True)
        if submission.timestamp_text is not None:
            write_atomically(copy / TIMESTAMP_FILE, submission.timestamp_text)
        write_origin(copy, _create_origin(submission))
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(copy, destination)


def _remove_derived_files(course: Course, directory: SubmittedDirectory) -> None:
    """Delete the directories in feedback/, autograded/ and records/ for the student and assignment of `directory`."""
    for step in DERIVED_STEPS:
        _remove_directory(course, course.get_directory(step, directory.assignment, directory.student_id))


def _remove_directory(course: Course, path: Path) -> None:
    """Delete the directory `path` if it exists, and its parent if that becomes empty.

    It is moved away first, since a partly deleted directory would be read back as an edit.
    """
    if path.exists():
        with create_temporary_directory(course) as temporary:
            shutil.move(path, temporary)
        with suppress(OSError):
            path.parent.rmdir()
