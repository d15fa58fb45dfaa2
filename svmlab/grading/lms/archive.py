"""Groups the entries of a zip of submissions by their uploader."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePosixPath
from zipfile import ZipFile, ZipInfo

from svmlab.grading.lms.interface import ArchiveSubmission, EntryName, LmsName
from svmlab.grading.lms.systems import get_lms
from svmlab.grading.roster.names import normalize_name
from svmlab.grading.roster.students import Roster

BLIND_NAMES = {"participant", "شرکتکننده"}  # normalized
MIN_BLIND_UPLOADS = 3  # this many uploads under one name cannot be namesakes'
UTF8_FLAG = 0x800
MAX_NAME_CHARACTERS = 80
MAX_NAME_BYTES = 200
IGNORED_PATH = re.compile(r"/$|(^|/)(__MACOSX/|\.ipynb_checkpoints/|\._|\.DS_Store$)")
PERSIAN_WORD = re.compile("[\u0621-\u064a\u067e-\u06cc]{3,}")


def list_archive_submissions(
    archive: ZipFile, roster: Roster, reserved_names: Iterable[str], *, by_filename: bool = False
) -> tuple[list[ArchiveSubmission], list[str]]:
    """Group the entries of the zip `archive` by uploader; return the submissions and the unrecognized entries' paths.

    Nothing is extracted. Directories, macOS metadata and notebook checkpoints are ignored. A file whose name is in
    `reserved_names` is renamed in its submission. `roster` resolves entry names that can be split in two ways. With
    `by_filename`, entries are grouped by the student id in their paths, and not by Moodle's or Canvas's naming.
    """
    reserved_names = tuple(reserved_names)
    submissions: dict[tuple[LmsName, str, str], ArchiveSubmission] = {}
    unrecognized_paths = []
    for entry in archive.infolist():
        path = _decode_path(entry).replace("\\", "/")
        if IGNORED_PATH.search(path):
            continue
        if by_filename:
            entry_name = get_lms(LmsName.PLAIN).parse_entry_name(path, roster)
        else:
            entry_name = _parse_lms_path(path, roster)
        if entry_name is None:
            unrecognized_paths.append(path)
            continue
        key = (entry_name.lms, entry_name.name, entry_name.number)
        submission = submissions.setdefault(key, ArchiveSubmission(*key, is_anonymous=entry_name.is_anonymous))
        submission.is_late = submission.is_late or entry_name.is_late
        submission.attachment_id = max(submission.attachment_id, entry_name.attachment_id)
        file_name = _make_file_name(entry_name.file_path, submission, reserved_names)
        submission.entries[file_name] = entry
        submission.entry_names[file_name] = entry_name.text
    _flag_blind_submissions(list(submissions.values()), roster)
    return list(submissions.values()), unrecognized_paths


def _decode_path(entry: ZipInfo) -> str:
    """Return the path of `entry`, decoded again if the entry lacks the UTF-8 flag.

    Python decodes such a path as code page 437, but Persian Windows writes code page 720. Use UTF-8 if it is valid, and
    otherwise whichever of code pages 437, 720 and 1256 gives the most letters in Persian words.
    """
    if not entry.flag_bits & UTF8_FLAG:
        with suppress(UnicodeEncodeError):
            encoded_path = entry.filename.encode("cp437")
            with suppress(UnicodeDecodeError):
                return encoded_path.decode()
            paths = [encoded_path.decode(encoding, errors="replace") for encoding in ("cp437", "cp720", "cp1256")]
            return max(paths, key=lambda path: len("".join(PERSIAN_WORD.findall(path))))
    return entry.filename


def _parse_lms_path(path: str, roster: Roster) -> EntryName | None:
    """Return the parts of `path` as a Moodle or Canvas entry name, or None if it is neither.

    If both systems parse it, Moodle's result is used unless it has `is_fallback` set. Leading directories are removed
    until the path parses: they appear when an instructor extracts and recompresses the zip.
    """
    while path:
        parsed_names = [get_lms(name).parse_entry_name(path, roster) for name in (LmsName.MOODLE, LmsName.CANVAS)]
        if entry_name := min(filter(None, parsed_names), key=lambda parsed: parsed.is_fallback, default=None):
            return entry_name
        path = path.partition("/")[2]
    return None


def _make_file_name(file_path: str, submission: ArchiveSubmission, reserved_names: tuple[str, ...]) -> str:
    """Return the base name of `file_path`, truncated and without leading dots or unsafe characters.

    It gets a prefix such as "also-" if it is in `submission.entries` or `reserved_names`, ignoring case. Stored
    fingerprints hold these names, so the rule must not change.
    """
    name = PurePosixPath(file_path).name.lstrip(".")[-MAX_NAME_CHARACTERS:]
    name = re.sub(r'[<>:"|?*\x00-\x1f]', "_", name) or "unnamed"
    name = name.encode()[-MAX_NAME_BYTES:].decode(errors="ignore")
    used_names = {used_name.lower() for used_name in (*submission.entries, *reserved_names)}
    while name.lower() in used_names:
        name = f"{len(submission.entries)}-{name}" if name.startswith("also-") else f"also-{name}"
    return name


def _flag_blind_submissions(submissions: list[ArchiveSubmission], roster: Roster) -> None:
    """Set `is_anonymous` on the Moodle submissions whose name is a placeholder of blind marking.

    Blind marking gives every upload the same name, in the teacher's language. A placeholder is one of `BLIND_NAMES`, or
    a name absent from `roster` that all the submissions share, if there are at least `MIN_BLIND_UPLOADS`.
    """
    name_counts = Counter(submission.name for submission in submissions)
    for submission in submissions:
        is_only_name = name_counts[submission.name] == len(submissions) >= MIN_BLIND_UPLOADS
        is_placeholder = is_only_name and not roster.find_by_name(submission.name)
        if submission.lms is LmsName.MOODLE and (is_placeholder or normalize_name(submission.name) in BLIND_NAMES):
            submission.is_anonymous = True
