"""Reads the text files that an instructor writes."""

import re
import tomllib
from pathlib import Path
from typing import Any

from svmlab.material.errors import SourceError

_ERROR_LINE = re.compile(r"at line (\d+)")


def read_source_text(file: Path) -> str:
    """Return the text of `file`, without a byte order mark and with "\\n" line ends. Raise SourceError if not UTF-8."""
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line_number = error.object.count(b"\n", 0, error.start) + 1
        raise SourceError(file, line_number, problem="the text is not UTF-8", remedy="save it as UTF-8") from None


def parse_toml(text: str, file: Path, *, remedy: str) -> dict[str, Any]:
    """Return the tables in `text`, the content of `file`. Raise SourceError, with `remedy`, if it is not TOML."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        position = _ERROR_LINE.search(str(error))
        line_number = int(position[1]) if position else len(text.splitlines())
        raise SourceError(file, line_number, problem=f"this is not TOML: {error}", remedy=remedy) from None
