"""A bundle: a built course in one zip file, whose first entry is a manifest.

A bundle comes from outside, so it is validated in memory, and only a valid one is ever unpacked.
"""

import io
import shutil
import stat
import tempfile
import weakref
import zipfile
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
from packaging.version import Version

import svmlab
from svmlab.material.bundle_paths import MANIFEST_PATH, check_paths
from svmlab.material.course_material import CourseMaterial
from svmlab.material.errors import SourceError
from svmlab.material.settings import SETTINGS_FILE
from svmlab.utils.files import write_atomically

BUNDLE_FORMAT = 1
INSTALLED_BUNDLE_NAME = ".svmlab-course.zip"  # in a student's workspace
MAX_BYTES = 200_000_000  # of the zip file, and of its unpacked files together
MAX_ENTRY_COUNT = 5_000

_LOCAL_HEADER_SIZE = 30  # The first entry's name follows it.
_DIRECTORY_ENTRY_SIGNATURE = b"PK\x01\x02"
_UNIX_SYSTEM = 3
_ENTRY_MODE = stat.S_IFREG | 0o644
_MODE_SHIFT = 16  # `ZipInfo.external_attr` has the Unix mode in its upper half.
_COMPRESSION_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # zipfile cannot limit the others' output
_READ_ERRORS = (ValueError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OverflowError)


class BundleError(ValueError):
    """A file cannot be used as a bundle."""


class _ManifestHeader(msgspec.Struct, frozen=True):
    """The keys that the manifest has in every format."""

    format: int
    svmlab_version: str  # of the svmlab that wrote the bundle


class BundleManifest(_ManifestHeader, frozen=True):
    """The content of MANIFEST_PATH."""

    course_id: str  # equal in all bundles of one course
    revision: int  # greater in a later bundle of that course


class _Cell(msgspec.Struct):
    cell_type: str
    source: str | list[str]
    metadata: dict[str, Any]


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


@dataclass(frozen=True)
class Bundle:
    """`files` has the content of each file but the manifest, by relative POSIX path."""

    manifest: BundleManifest
    files: dict[str, bytes]

    def encode(self) -> bytes:
        """Return the zip file as bytes, manifest first. They depend on neither the time nor the order of `files`."""
        entries = [(MANIFEST_PATH, msgspec.json.encode(self.manifest)), *sorted(self.files.items())]
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for path, content in entries:
                entry = zipfile.ZipInfo(path)
                entry.create_system = _UNIX_SYSTEM
                entry.external_attr = _ENTRY_MODE << _MODE_SHIFT
                archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
        return buffer.getvalue()

    @cached_property
    def material(self) -> CourseMaterial:
        """The course, unpacked into a private temporary directory that exists as long as this bundle does."""
        directory = Path(tempfile.mkdtemp(prefix="svmlab-course-")).resolve()
        weakref.finalize(self, shutil.rmtree, directory, ignore_errors=True)
        for path, content in self.files.items():
            write_atomically(directory / path, content)
        return CourseMaterial(directory)


def is_bundle(file: Path) -> bool:
    """Return True if `file` is a readable zip file that starts with the manifest. Only its first bytes are read."""
    manifest_name = MANIFEST_PATH.encode()
    try:
        if not file.is_file():
            return False
        with file.open("rb", buffering=0) as stream:
            header = stream.read(_LOCAL_HEADER_SIZE + len(manifest_name))
    except OSError:
        return False
    return header.startswith(b"PK") and header.endswith(manifest_name)


def is_notebook(content: bytes) -> bool:
    """Return True if `content` is JSON with a list of cells, each with its type, source and metadata."""
    try:
        msgspec.json.decode(content, type=_Notebook)
    except (ValueError, RecursionError):
        return False
    return True


def read_bundle(file: Path) -> Bundle:
    """Read and validate the zip file `file`, and return its bundle, which is unpacked into a temporary directory.

    Raise BundleError if `file` is a directory, is invalid or too large, or needs a newer svmlab, and OSError if it
    cannot be opened.
    """
    if file.is_dir():
        raise BundleError(f"{file} is a directory; give the zip file itself, not its unpacked content.")
    with file.open("rb") as stream:
        return decode_bundle(stream, name=str(file))


def decode_bundle(stream: BinaryIO, *, name: str) -> Bundle:
    """Read and validate the zip file in `stream`, and return its bundle. Error messages call it `name`.

    Validation unpacks the bundle into a temporary directory. Raise BundleError if the zip file is invalid or too large,
    or needs a newer svmlab.
    """
    try:
        with _open_archive(stream) as archive:
            manifest = _read_manifest(archive, name)
            files = _read_files(archive)
        bundle = Bundle(manifest, files)
        _check_course(bundle)
    except BundleError:
        raise
    except _READ_ERRORS as error:
        raise BundleError(f"{name} is not a valid course bundle: {error}. Get the file again.") from None
    return bundle


def _open_archive(stream: BinaryIO) -> zipfile.ZipFile:
    """Return the zip file in `stream`. Raise ValueError if it exceeds MAX_BYTES or MAX_ENTRY_COUNT."""
    content = stream.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES:,} bytes")
    # Each entry has this signature. Counting it is instant, whereas zipfile parses every entry first.
    if content.count(_DIRECTORY_ENTRY_SIGNATURE) > MAX_ENTRY_COUNT:
        raise ValueError(f"it has more than {MAX_ENTRY_COUNT:,} entries")
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
        raise ValueError(f"its unpacked size is more than {MAX_BYTES:,} bytes")
    return archive


def _read_manifest(archive: zipfile.ZipFile, name: str) -> BundleManifest:
    """Return the manifest of `archive`, which error messages call `name`.

    Raise ValueError if it is missing or invalid, and BundleError if its format, or its major or minor version of
    svmlab, is newer than this installation's.
    """
    if MANIFEST_PATH not in archive.namelist():
        raise ValueError(f"it has no {MANIFEST_PATH}, so `svmlab bundle` did not write it")
    content = _read_entry(archive, archive.getinfo(MANIFEST_PATH))
    header = msgspec.json.decode(content, type=_ManifestHeader)
    required_version = Version(header.svmlab_version)
    if header.format > BUNDLE_FORMAT or required_version.release[:2] > Version(svmlab.__version__).release[:2]:
        raise BundleError(
            f"{name} needs a newer svmlab: version {required_version} wrote it, and this is {svmlab.__version__}. "
            "Update svmlab, and try again."
        )
    return msgspec.json.decode(content, type=BundleManifest)


def _read_files(archive: zipfile.ZipFile) -> dict[str, bytes]:
    """Return the content of each entry of `archive` except the manifest, by path.

    Raise ValueError if a path is invalid or collides with another, or if `_read_entry` rejects an entry.
    """
    entries = archive.infolist()
    check_paths(entry.orig_filename for entry in entries)  # `filename` is already sanitized
    return {entry.filename: _read_entry(archive, entry) for entry in entries if entry.filename != MANIFEST_PATH}


def _read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    """Return the uncompressed content of `entry`, reading at most its declared size.

    Raise ValueError unless it is a regular file that is stored or deflated.
    """
    if stat.S_IFMT(entry.external_attr >> _MODE_SHIFT) not in (0, stat.S_IFREG):
        raise ValueError(f"{entry.filename!r} is a link or a special file")
    if entry.compress_type not in _COMPRESSION_METHODS:
        raise ValueError(f"{entry.filename!r} has the unsupported compression method {entry.compress_type}")
    with archive.open(entry) as stream:
        return stream.read(entry.file_size)


def _check_course(bundle: Bundle) -> None:
    """Raise ValueError if `bundle` has no course.toml, or if its notebooks, settings or task points are invalid.

    This unpacks the bundle into its temporary directory.
    """
    if SETTINGS_FILE not in bundle.files:
        raise ValueError(f"it has no {SETTINGS_FILE}")
    for path, content in bundle.files.items():
        if path.endswith(".ipynb") and not is_notebook(content):
            raise ValueError(f"{path!r} is not a notebook")
    try:
        _ = bundle.material.settings
        _ = bundle.material.task_points
    except SourceError as error:
        raise ValueError(f"line {error.line_number} of its {SETTINGS_FILE} is invalid") from None
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"the metadata of an assignment's cell is invalid ({error!r})") from None
