"""Reads a file's bytes, removing compression and single-file archives within a size limit."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import Any

from svmlab.loading.messages import format_list

MAX_BYTES = 100_000_000  # of a file, and of what it unpacks to
MAX_NESTING_DEPTH = 3  # as for a .tar.gz inside a .zip
ZIP_SIGNATURE = b"PK\x03\x04"
TAR_SIGNATURE = b"ustar"
TAR_SIGNATURE_OFFSET = 257
DECOMPRESSORS_BY_SIGNATURE: dict[bytes, Any] = {b"\x1f\x8b": gzip, rb"BZh\d1AY": bz2, b"\xfd7zXZ": lzma}
WORKBOOK_MEMBER_NAMES = {"[Content_Types].xml", "mimetype"}  # of .xlsx and .ods


def read_unpacked_bytes(path: Path, max_bytes: int = MAX_BYTES) -> bytes:
    """Return the content of `path` after removing any gzip, bzip2, xz, tar or zip layers, whatever the file's name.

    Raise ValueError if a layer is damaged, is larger than `max_bytes` or does not hold exactly one file.
    """
    _check_size(path.stat().st_size, max_bytes)
    content = path.read_bytes()
    try:
        for _ in range(MAX_NESTING_DEPTH):
            content = _unpack_layer(content, max_bytes)
    except (OSError, EOFError, RuntimeError, lzma.LZMAError, zlib.error, zipfile.BadZipFile, tarfile.TarError) as error:
        raise ValueError(f"The file cannot be opened ({error}); save or download it again, with no password.") from None
    return content


def _unpack_layer(content: bytes, max_bytes: int) -> bytes:
    """Return `content` without its outermost compression or archive layer, or unchanged if it has none.

    A workbook or .npz file is returned unchanged. Raise ValueError if the unpacked size exceeds `max_bytes`, or if an
    archive does not hold exactly one visible file.
    """
    for signature, decompressor in DECOMPRESSORS_BY_SIGNATURE.items():
        if re.match(signature, content):
            decompressed = decompressor.open(io.BytesIO(content)).read(max_bytes + 1)
            _check_size(len(decompressed), max_bytes)
            return decompressed
    if content.startswith(TAR_SIGNATURE, TAR_SIGNATURE_OFFSET):
        return _unpack_tar(content, max_bytes)
    if content.startswith(ZIP_SIGNATURE):
        return _unpack_zip(content, max_bytes)
    return content


def _unpack_tar(content: bytes, max_bytes: int) -> bytes:
    """Return the content of the tar archive's only regular file, ignoring hidden files.

    Raise ValueError if there is not exactly one, or if it is larger than `max_bytes`.
    """
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        names = [member.name for member in archive if member.isreg()]
        member = archive.getmember(_select_only_member(names))
        _check_size(member.size, max_bytes)
        return archive.extractfile(member).read()  # type: ignore[union-attr]


def _unpack_zip(content: bytes, max_bytes: int) -> bytes:
    """Return the only member's content. A workbook or .npz file, which is also a zip archive, is returned whole.

    Hidden files do not count as members. Raise ValueError if any other archive does not have exactly one member, or if
    the total unpacked size exceeds `max_bytes`.
    """
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        _check_size(sum(member.file_size for member in archive.infolist()), max_bytes)
        names = [member.filename for member in archive.infolist() if not member.is_dir()]
        is_workbook = not WORKBOOK_MEMBER_NAMES.isdisjoint(names)
        is_npz = all(name.endswith(".npy") for name in names)
        return content if is_workbook or is_npz else archive.read(_select_only_member(names))


def _select_only_member(names: list[str]) -> str:
    """Return the only one of `names` that is not a hidden file, such as macOS adds. Else raise ValueError.

    A file is hidden if the last component of its path starts with a dot.
    """
    visible_names = [name for name in names if not PurePosixPath(name).name.startswith(".")]
    if len(visible_names) != 1:
        raise ValueError(
            f"The archive holds {len(visible_names)} files ({format_list(visible_names, 5)}); "
            "unpack it, and name the table's file."
        )
    return visible_names[0]


def _check_size(byte_count: int, max_bytes: int) -> None:
    """Raise ValueError if `byte_count` exceeds `max_bytes`."""
    if byte_count > max_bytes:
        raise ValueError(f"The file holds more than the limit of {max_bytes / 10**6:g} MB; use a sample of its rows.")
