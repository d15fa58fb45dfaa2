"""Adds an extracted submission to the stored uploads, as a new upload, a new version or a new observation."""

import shutil

from svmlab.grading.course import Course, get_base_name
from svmlab.grading.lms.interface import LmsName
from svmlab.grading.roster.names import normalize_name
from svmlab.grading.uploads.extraction import ExtractedSubmission
from svmlab.grading.uploads.records import Upload, UploadVersion


def identify_upload(extracted: ExtractedSubmission, collected_as: str, known_uploads: list[Upload]) -> Upload:
    """Return the one of `known_uploads` of which `extracted` is a version, or else a new Upload.

    A new Upload has no directory name, and is not added to `known_uploads`. A known upload is updated in place: it
    takes the LMS, name, number and anonymity of `extracted.entry`, and loses its `format_1_names`. That update is
    skipped if it would make a named upload anonymous. `collected_as` is the assignment's name, with or without a
    language.
    """
    entry = extracted.entry
    new_upload = Upload(
        base_name=get_base_name(collected_as),
        directory_name="",
        collected_as=collected_as,
        lms=entry.lms,
        name=entry.name,
        number=entry.number,
        is_anonymous=entry.is_anonymous,
    )
    upload = next((known for known in known_uploads if _is_same_upload(known, new_upload, extracted.version)), None)
    if upload is None:
        return new_upload
    if upload.is_anonymous or not entry.is_anonymous:
        upload.lms = entry.lms
        upload.name = entry.name
        upload.number = entry.number
        upload.is_anonymous = entry.is_anonymous
        upload.format_1_names = []
    return upload


def register_upload(upload: Upload, uploads: list[Upload]) -> None:
    """Set `upload.directory_name` to an unused name, ignoring case, and append `upload` to `uploads`.

    Case is ignored because some file systems ignore it.
    """
    used_ids = {other.id.casefold() for other in uploads}
    upload.directory_name = upload.label
    while upload.id.casefold() in used_ids:
        upload.directory_name += "_"
    uploads.append(upload)


def store_version(course: Course, upload: Upload, extracted: ExtractedSubmission) -> UploadVersion:
    """Add the version in `extracted` to `upload.versions`, move its files below uploads/, and return the version.

    If `upload` already has a version with the same files, update and return that version instead: it gains the new
    observation, entry name and attachment id. The extracted files are then moved only if the stored directory is
    missing, or if the stored copy is damaged and the new copy is not, in which case the version refers to a new
    directory.
    """
    new_version = extracted.version
    version = next((known for known in reversed(upload.versions) if _has_same_files(known, new_version)), None)
    if version is None:
        new_version.directory_name = _move_to_upload(course, upload, extracted)
        new_version.id = new_version.directory_name
        upload.versions.append(new_version)
        return new_version
    version.observations += new_version.observations
    version.entry_name = new_version.entry_name
    version.attachment_id = new_version.attachment_id
    directory = upload.get_directory(course) / version.directory_name
    if version.damage and not new_version.damage:
        version.directory_name = _move_to_upload(course, upload, extracted)
        version.assignment = new_version.assignment
        version.typed_ids = new_version.typed_ids
        version.damage = ""
    elif not directory.exists():
        directory.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(extracted.directory, directory)
    return version


def _move_to_upload(course: Course, upload: Upload, extracted: ExtractedSubmission) -> str:
    """Move the files to a new directory of `upload`, and return its name. No stored file is ever overwritten."""
    name = find_unused_name(course, upload, "version")
    upload.get_directory(course).mkdir(parents=True, exist_ok=True)
    shutil.move(extracted.directory, upload.get_directory(course) / name)
    return name


def find_unused_name(course: Course, upload: Upload, prefix: str) -> str:
    """Return PREFIX-N with the lowest N from 1 that no version of `upload` uses and that is not in its directory."""
    recorded_names = {name for version in upload.versions for name in (version.id, version.directory_name)}
    number = 1
    while (name := f"{prefix}-{number}") in recorded_names or (upload.get_directory(course) / name).exists():
        number += 1
    return name


def _has_same_files(known: UploadVersion, new: UploadVersion) -> bool:
    """Return True if the files' names, CRCs and sizes are equal, and so is the attachment id if `known` has one."""
    return known.fingerprint == new.fingerprint and known.attachment_id in (0, new.attachment_id)


def _is_same_upload(known: Upload, new: Upload, new_version: UploadVersion) -> bool:
    """Return True if `new`, whose files are `new_version`, is the same uploader's upload as `known`.

    Both must be from one LMS, and from one LMS assignment or have identical files. Canvas uploads then need the same
    number, or the same attachment if only one is anonymous. Moodle uploads need the same number and, unless one is
    anonymous or the files are identical, the same name. Plain files go to `_is_same_named_upload`, and uploads migrated
    from format 1 are compared mainly by name.
    """
    has_these_files = any(version.fingerprint == new_version.fingerprint for version in known.versions)
    is_same_assignment = has_these_files or known.has_same_lms_assignment(new)
    if LmsName.PLAIN in (known.lms, new.lms):
        return known.lms == new.lms and is_same_assignment and _is_same_named_upload(known, new, new_version)
    if known.format_1_names:
        return has_these_files and normalize_name(new.name) in map(normalize_name, known.format_1_names)
    if known.format_1_id and not known.number:
        return known.has_name(new.name) and (has_these_files or not known.is_anonymous)
    if known.format_1_id and (known.name, known.number) == (new.name, new.number):  # its LMS was only inferred
        return is_same_assignment
    if known.lms != new.lms or not is_same_assignment:
        return False
    if new.lms == LmsName.CANVAS:  # when the names are revealed, the user id replaces the anonymous id
        has_attachment = any(version.attachment_id == new_version.attachment_id > 0 for version in known.versions)
        return known.number == new.number or (known.is_anonymous != new.is_anonymous and has_attachment)
    is_renamed = has_these_files and bool(new.number) and known.has_same_lms_assignment(new)
    has_other_name = not (known.is_anonymous or new.is_anonymous or known.has_name(new.name))
    return known.number == new.number and (is_renamed or not has_other_name)


def _is_same_named_upload(known: Upload, new: Upload, new_version: UploadVersion) -> bool:
    """Return True if two uploads that were collected by their file names are the same upload.

    Two that have an id are compared by it. A path without an id, such as questions.ipynb, is one file that may be
    anyone's, so a version of `known` must have both the path of `new_version` and that file's content.
    """
    if not known.is_anonymous and not new.is_anonymous:
        return known.name == new.name
    return any(
        version.entry_name == new_version.entry_name and set(version.fingerprint) & set(new_version.fingerprint)
        for version in known.versions
    )
