"""Format 1 extracted uploads straight into submitted/, and stored only each uploader's name and the matched id."""

import itertools
import re
import shutil
import zlib
from collections import defaultdict
from pathlib import Path

from svmlab.grading.autograder.submission import read_submission
from svmlab.grading.course import Course, get_base_name
from svmlab.grading.gradebook.directories import EXCHANGE_SECRET_FILE, TIMESTAMP_FILE
from svmlab.grading.gradebook.migration.formats import read_json
from svmlab.grading.lms.archive import BLIND_NAMES
from svmlab.grading.lms.interface import LmsName
from svmlab.grading.roster.names import normalize_name
from svmlab.grading.roster.students import Roster
from svmlab.grading.uploads.extraction import FORMAT_1_LATE_FILE, RESERVED_FILE_NAMES, find_typed_ids
from svmlab.grading.uploads.records import Observation, Upload, UploadVersion
from svmlab.grading.uploads.storage import register_upload

UPLOADERS_FILE = "uploaders.json"


def add_format_1_uploads(course: Course, roster: Roster, uploads: list[Upload]) -> list[Upload]:
    """Append to `uploads` an Upload for each format 1 directory in submitted/ that came from a zip.

    Return the new uploads. Their files are copied to uploads/. They have no owners yet; the current matching rules
    decide those later. Nothing is added if records/uploaders.json does not exist.
    """
    path = course.root / "records" / UPLOADERS_FILE
    if not path.exists():
        return []
    labels_by_id = defaultdict(list)
    for label, student_id in read_json(path, dict[str, str]).items():
        labels_by_id[student_id].append(label)
    assignments_by_id = defaultdict(list)
    for assignment in course.list_assignments():
        for student_id in course.list_submitters(assignment):
            if not (course.get_directory("submitted", assignment, student_id) / EXCHANGE_SECRET_FILE).exists():
                assignments_by_id[student_id].append(assignment)

    already_added = {(upload.versions[0].assignment, upload.format_1_id) for upload in uploads}
    new_uploads = []
    for student_id, assignments in assignments_by_id.items():
        was_unidentified = re.fullmatch(r"\w+_\d+", student_id) and not roster.find_student(student_id)
        labels = labels_by_id[student_id] or ([student_id] if was_unidentified else [])
        for assignment in assignments if labels else ():
            # No zip gave a time, so where there are more directories than uploads, one with a time was made by hand.
            has_timestamp = (course.get_directory("submitted", assignment, student_id) / TIMESTAMP_FILE).exists()
            if (assignment, student_id) in already_added or (has_timestamp and len(assignments) > len(labels)):
                continue
            upload = _create_upload(assignment, student_id, labels)
            register_upload(upload, uploads)
            _copy_versions(course, upload)
            new_uploads.append(upload)
    return new_uploads


def _create_upload(assignment: str, student_id: str, labels: list[str]) -> Upload:
    """Return an upload without versions for a format 1 directory, inferring its LMS from the uploader's name.

    Each of `labels` has the form NAME_NUMBER. They do not say which assignment each came from, so with several numbers,
    the upload's number is "".
    """
    names = sorted({label.rpartition("_")[0] for label in labels})
    numbers = sorted({label.rpartition("_")[2] for label in labels})
    names = [name for name in names if normalize_name(name) not in BLIND_NAMES] or names
    is_anonymous = normalize_name(names[0]) in BLIND_NAMES
    is_from_canvas = names[0] == names[0].lower() and not is_anonymous and not re.search("[ _]", names[0])
    return Upload(
        base_name=get_base_name(assignment),
        directory_name="",
        collected_as=assignment,
        lms=LmsName.CANVAS if is_from_canvas else LmsName.MOODLE,
        name=names[0],
        number=numbers[0] if len(numbers) == 1 else "",
        is_anonymous=is_anonymous,
        format_1_id=student_id,
        format_1_names=names if len(names) > 1 else [],
    )


def _copy_versions(course: Course, upload: Upload) -> None:
    """Copy the student's directories in superseded/ and submitted/ to uploads/, and append them to `upload.versions`.

    The oldest comes first. superseded/ is skipped if format 1 stored several uploaders' names under this id.
    """
    assignment = upload.collected_as
    superseded = sorted(course.get_directory("superseded", assignment, upload.format_1_id).glob("*/"))
    directories = [] if upload.format_1_names else superseded
    directories.append(course.get_directory("submitted", assignment, upload.format_1_id))
    for number, directory, revision in zip(itertools.count(1), directories, range(-len(directories), 0)):
        name = f"version-{number}"
        ignored = shutil.ignore_patterns(*RESERVED_FILE_NAMES, ".svmlab-*")
        shutil.copytree(directory, upload.get_directory(course) / name, ignore=ignored, dirs_exist_ok=True)
        submission = read_submission(directory)
        has_late_file = (directory / FORMAT_1_LATE_FILE).exists()
        is_late = has_late_file if has_late_file or upload.lms == LmsName.CANVAS else None
        version = UploadVersion(
            id=name,
            directory_name=name,
            assignment=assignment,
            fingerprint=_compute_fingerprint(upload.get_directory(course) / name),
            typed_ids=find_typed_ids(submission),
            damage="" if submission.notebooks else "it holds no readable notebook",
            observations=[Observation(revision, None, is_late)],
        )
        upload.versions.append(version)


def _compute_fingerprint(directory: Path) -> list[str]:
    """Return a sorted list of "NAME CRC32 SIZE" for the files directly in `directory`."""
    files = filter(Path.is_file, directory.iterdir())
    return sorted(f"{file.name} {zlib.crc32(file.read_bytes())} {file.stat().st_size}" for file in files)
