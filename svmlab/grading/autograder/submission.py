"""Reads the files that a student submitted, their own zips included. No file is changed. Importing this is cheap."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property, partial
from hashlib import file_digest, sha256
from pathlib import Path, PurePosixPath
from typing import Any

from svmlab.grading.autograder.notes import Note, NoteCode

MAX_BYTES = 100_000_000  # of one file, and of all that is extracted from one submission's zips
MAX_ZIP_ENTRIES = 100  # notebooks and inner zips
MAX_CELLS = 1_000
MAX_CHARACTERS = 1_000_000  # of all the cells' text, without images
RECEIPT_FILES = ("timestamp.txt", "submission_secret.txt")  # nbgrader expects these beside each step's files
ORIGIN_FILE = ".svmlab-origin.json"  # svmlab's own record of where a submitted directory came from
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")  # not SVG, which may hold a script

_IGNORED_NAMES = {".ipynb_checkpoints", "__MACOSX", "feedback", ORIGIN_FILE}
_BASE64 = re.compile(r"[A-Za-z0-9+/=]+")
_INLINE_IMAGE = re.compile(rf"data:({'|'.join(IMAGE_TYPES)});base64,({_BASE64.pattern})")
_MAX_SAVED_OUTPUTS = 5
_MAX_SAVED_CHARACTERS = 5_000
_MAX_ERROR_NAME_LENGTH = 80


@dataclass(frozen=True)
class StudentCell:
    """A cell of a submitted notebook. `saved_error` and `saved_text` can cause a review, but change no score."""

    cell_type: str  # "code" or "markdown"
    source: str
    grade_id: str = ""
    cell_id: str = ""
    attachments: dict[str, dict[str, str]] = field(default_factory=dict)  # images, in nbformat's form
    saved_error: str | None = None  # the exception's class in the student's Jupyter; "" for none; None if never run
    saved_text: str = ""  # the plain-text output in the student's Jupyter
    checksum_input: dict[str, Any] = field(default_factory=dict)  # the fields that nbgrader's checksum covers

    @cached_property
    def is_unmodified(self) -> bool:
        """True if the cell matches the nbgrader checksum in its metadata; False if that is missing or malformed."""
        from nbformat import from_dict
        from nbgrader.utils import compute_checksum

        try:
            cell = from_dict(self.checksum_input)
            return bool(cell["metadata"]["nbgrader"]["checksum"] == compute_checksum(cell))
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError, RecursionError):
            return False


@dataclass
class Submission:
    """A submission's files by relative path. A file inside a zip has a path such as work.zip/questions.ipynb."""

    notebooks: dict[str, list[StudentCell]] = field(default_factory=dict)
    encodings: dict[str, str] = field(default_factory=dict)  # of the notebooks
    unreadable_files: dict[str, Note] = field(default_factory=dict)  # notebooks and zips, each with the cause
    other_files: list[str] = field(default_factory=list)


class _UnreadableFileError(ValueError):
    def __init__(self, code: NoteCode, **arguments: str) -> None:
        """Store the `code` and `arguments` of the Note that explains why a file is unreadable, without its path."""
        self.code = code
        self.arguments = arguments


def list_submitted_files(directory: Path) -> list[Path]:
    """Return the regular files under `directory`, recursively and sorted, except those that are not the student's work.

    Checkpoints, feedback/, ORIGIN_FILE and macOS metadata are omitted. So are symbolic links, which could lead to the
    solutions.
    """
    files = (file for file in directory.rglob("*") if file.is_file() and not file.is_symlink())
    return sorted(file for file in files if not _is_ignored(file.relative_to(directory).as_posix()))


def compute_directory_digest(directory: Path, excluded_names: Collection[str] = ()) -> str:
    """Return a SHA-256 hex digest of the relative paths and contents of `list_submitted_files(directory)`.

    `excluded_names` are POSIX paths, relative to `directory`, of files to omit.
    """
    digest = sha256()
    for file in list_submitted_files(directory):
        relative_path = file.relative_to(directory)
        if relative_path.as_posix() not in excluded_names:
            with file.open("rb") as stream:
                digest.update(bytes(relative_path) + file_digest(stream, "sha256").digest())
    return digest.hexdigest()


def has_notebook(directory: Path) -> bool:
    """Return True if a file at any depth under `directory`, or in a zip there, can be parsed as a notebook."""
    return bool(read_submission(directory).notebooks)


def read_submission(directory: Path) -> Submission:
    """Return the parsed notebooks and the paths of the other files under `directory`, including those inside zips.

    A notebook or zip that is malformed or exceeds a limit is listed in `unreadable_files`. An OSError propagates.
    """
    reader = _SubmissionReader()
    for file in list_submitted_files(directory):
        reader.add_file(file.relative_to(directory).as_posix(), partial(_read_file, file))
    return reader.submission


def _is_ignored(relative_path: str) -> bool:
    """Return True for a path that is not the student's work, such as a checkpoint or macOS's metadata."""
    path = PurePosixPath(relative_path)
    return not _IGNORED_NAMES.isdisjoint(path.parts) or path.name.startswith("._")


def _read_file(file: Path) -> bytes:
    """Return the content of `file`. Raise _UnreadableFileError if it is larger than MAX_BYTES."""
    if file.stat().st_size > MAX_BYTES:
        raise _UnreadableFileError(NoteCode.FILE_TOO_LARGE, max_megabytes=str(MAX_BYTES // 10**6))
    return file.read_bytes()


class _SubmissionReader:
    """Opens only notebooks and zips, and only in memory, so that no entry's name or size can do harm."""

    def __init__(self) -> None:
        self.submission = Submission()
        self.remaining_bytes = MAX_BYTES
        self.remaining_entries = MAX_ZIP_ENTRIES

    def add_file(self, path: str, read_content: Callable[[], bytes]) -> None:
        """Record the relative `path` in `submission` as a notebook, an unreadable file or another file.

        For a zip, each entry is recorded instead. `read_content` is called only for a zip or a possible notebook, whose
        name contains ".ipynb" or ends in ".json". A plain .json file that cannot be read as a notebook goes to
        `other_files`.
        """
        name = PurePosixPath(path).name.lower()
        try:
            if name.endswith(".zip"):
                self._add_zip(path, read_content())
            elif ".ipynb" in name or name.endswith(".json"):  # Browsers rename a notebook that they save.
                content = read_content()
                self.submission.notebooks[path] = _parse_notebook(content)
                self.submission.encodings[path] = json.detect_encoding(content)
            else:
                self.submission.other_files.append(path)
        except _UnreadableFileError as error:
            if name.endswith(".json") and ".ipynb" not in name:
                self.submission.other_files.append(path)
            else:
                self.submission.unreadable_files[path] = Note(error.code, {"file": path, **error.arguments})

    def _add_zip(self, path: str, content: bytes) -> None:
        """Add each file in the zip `content` as `path`/ENTRY, unless `_is_ignored` excludes it.

        Raise _UnreadableFileError if the zip cannot be opened.
        """
        try:
            archive = zipfile.ZipFile(io.BytesIO(content))
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            raise _UnreadableFileError(NoteCode.ZIP_INCOMPLETE) from None
        for entry in archive.infolist():
            entry_path = entry.filename.replace("\\", "/")
            if not entry_path.endswith("/") and not _is_ignored(entry_path):
                self.add_file(f"{path}/{entry_path}", partial(self._extract_entry, archive, entry))

    def _extract_entry(self, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
        """Return the decompressed content of `entry`, and reduce `remaining_bytes` and `remaining_entries`.

        Raise _UnreadableFileError if `entry` exceeds either of those limits, is encrypted or corrupt, or uses a
        compression method other than stored or deflated.
        """
        if entry.file_size > self.remaining_bytes or not self.remaining_entries:
            raise _UnreadableFileError(
                NoteCode.ZIP_LIMIT_EXCEEDED, max_megabytes=str(MAX_BYTES // 10**6), max_entries=str(MAX_ZIP_ENTRIES)
            )
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # The others have no size limit.
            raise _UnreadableFileError(NoteCode.ZIP_METHOD_UNSUPPORTED)
        self.remaining_bytes -= entry.file_size
        self.remaining_entries -= 1
        try:
            with archive.open(entry) as stream:
                return stream.read(entry.file_size + 1)
        except RuntimeError:
            raise _UnreadableFileError(NoteCode.ZIP_ENCRYPTED) from None
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError):
            raise _UnreadableFileError(NoteCode.ZIP_ENTRY_CORRUPT) from None


def _parse_notebook(content: bytes) -> list[StudentCell]:
    """Return the cells of the notebook JSON `content`, tolerating missing or malformed metadata.

    Raise _UnreadableFileError if it is not JSON, is not a notebook, or exceeds MAX_CELLS or MAX_CHARACTERS.
    """
    try:
        raw_cells = json.loads(content)["cells"]
        cells = [_parse_cell(raw_cell) for raw_cell in raw_cells[: MAX_CELLS + 1]]
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise _UnreadableFileError(NoteCode.INVALID_JSON, error=str(error)) from None
    except (TypeError, KeyError, AttributeError, ValueError):
        raise _UnreadableFileError(NoteCode.NOT_A_NOTEBOOK) from None
    if len(cells) > MAX_CELLS or sum(len(cell.source) for cell in cells) > MAX_CHARACTERS:
        raise _UnreadableFileError(
            NoteCode.NOTEBOOK_TOO_LARGE, max_cells=f"{MAX_CELLS:,}", max_characters=f"{MAX_CHARACTERS:,}"
        )
    return cells


def _parse_cell(raw_cell: dict[str, Any]) -> StudentCell:
    """Return the StudentCell for a cell's JSON, with LF line endings and lone surrogates replaced.

    Any cell that is not code becomes Markdown, and its inline base64 images become attachments.
    """
    metadata = _get_mapping(raw_cell.get("metadata"))
    nbgrader_metadata = _get_mapping(metadata.get("nbgrader"))
    source = "".join(raw_cell.get("source") or "").replace("\r\n", "\n")
    source = source.encode(errors="replace").decode()  # JSON can hold lone surrogates.
    cell_type = raw_cell["cell_type"]
    create_cell = partial(
        StudentCell,
        grade_id=str(nbgrader_metadata.get("grade_id") or ""),
        cell_id=str(raw_cell.get("id") or ""),
        checksum_input={"cell_type": cell_type, "source": source, "metadata": {"nbgrader": nbgrader_metadata}},
    )
    if cell_type == "code":
        return create_cell("code", source, saved_error=_get_saved_error(raw_cell), saved_text=_get_saved_text(raw_cell))

    attachments = _parse_attachments(raw_cell)

    def attach_image(image: re.Match[str]) -> str:  # Colab pastes an image into the text itself.
        """Add the matched data URL to `attachments` under a new name, and return the reference that replaces it."""
        name = f"pasted-{len(attachments)}"
        attachments[name] = {image[1]: image[2]}
        return f"attachment:{name}"

    return create_cell("markdown", _INLINE_IMAGE.sub(attach_image, source), attachments=attachments)


def _parse_attachments(raw_cell: dict[str, Any]) -> dict[str, dict[str, str]]:
    """Return the cell's attachments as {name: {MIME type: base64}}, keeping only IMAGE_TYPES with base64 characters.

    Each name keeps one MIME type, and whitespace is removed from the data.
    """
    attachments = {}
    for name, bundle in _get_mapping(raw_cell.get("attachments")).items():
        for mime_type in IMAGE_TYPES:
            lines = _get_mapping(bundle).get(mime_type, "")
            data = "".join("".join(lines).split())
            if _BASE64.fullmatch(data):
                attachments[name] = {mime_type: data}
    return attachments


def _get_saved_error(raw_cell: dict[str, Any]) -> str | None:
    """Return the exception class name in the cell's saved outputs; "" if it ran without one; None if it never ran."""
    for output in _get_outputs(raw_cell):
        if "ename" in output:
            return str(output["ename"])[:_MAX_ERROR_NAME_LENGTH]
    return "" if raw_cell.get("execution_count") else None


def _get_saved_text(raw_cell: dict[str, Any]) -> str:
    """Return the "text/plain" data of the cell's first _MAX_SAVED_OUTPUTS outputs, concatenated.

    The result is truncated to _MAX_SAVED_CHARACTERS. Stream outputs, such as those of `print`, are not included.
    """
    lines = []
    for output in _get_outputs(raw_cell)[:_MAX_SAVED_OUTPUTS]:
        text = _get_mapping(output.get("data")).get("text/plain", "")
        lines += text if isinstance(text, list) else [text]  # Jupyter saves a list of lines.
    return "".join(map(str, lines))[:_MAX_SAVED_CHARACTERS]


def _get_outputs(raw_cell: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the cell's saved outputs, with {} for each that is not a dict; [] if "outputs" is not a list."""
    outputs = raw_cell.get("outputs")
    return [_get_mapping(output) for output in outputs] if isinstance(outputs, list) else []


def _get_mapping(value: Any) -> dict[str, Any]:
    """Return `value` if it is a dict, or else {}."""
    return value if isinstance(value, dict) else {}
