"""Writing a file so that a kill at any moment leaves either the old content or the new."""

import os
from itertools import chain, count
from pathlib import Path


def write_atomically(file: Path, content: str | bytes) -> None:
    """Write `content` to a temporary sibling of `file`, and rename that to `file`. Create any missing directory.

    Text is encoded as UTF-8, with "?" for a lone surrogate.
    """
    if isinstance(content, str):
        content = content.encode(errors="replace")
    file.parent.mkdir(parents=True, exist_ok=True)
    temporary_file = file.with_name(f".{file.name}.partial")
    temporary_file.write_bytes(content)
    os.replace(temporary_file, file)


def find_unused_path(path: Path) -> Path:
    """Return `path` if nothing is there, and otherwise the first free one of STEM-2.SUFFIX, STEM-3.SUFFIX, …."""
    numbered_paths = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(candidate for candidate in chain([path], numbered_paths) if not candidate.exists())
