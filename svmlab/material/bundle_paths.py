"""The paths that a bundle may hold. They are checked before any file is written, and mean the same on every system."""

import re
import unicodedata
from collections.abc import Iterable

from svmlab.i18n.language import LANGUAGES

MANIFEST_PATH = "svmlab-bundle.json"
MAX_PATH_BYTES = 200

_LAYOUT = re.compile(
    rf"""
    {re.escape(MANIFEST_PATH)}
    | course\.toml
    | lessons/({"|".join(LANGUAGES)})/[0-9]+-[^/]+\.ipynb
    | exercises/[^/]+/.+
    | questions/.+
    """,
    re.VERBOSE,
)
# The names of files and directories that are refused, each with the cause.
_FORBIDDEN_NAMES = {
    r"": "is absolute or has an empty component",
    r"\..*": "has a component that starts with a dot",
    r'.*[\\:*?"<>|\x00-\x1f\x7f-\x9f].*': "has a character that a file name cannot contain",
    r".*[. ]|(con|prn|aux|nul|com\d|lpt\d)(\..*)?": "has a name that Windows reserves",
    r"(jupyter|nbgrader|ipython)\w*_config\.(py|json|d)": "would configure Jupyter",
    r"__pycache__": "is compiled code",
}


def describe_invalid_path(path: str) -> str | None:
    """Return why a bundle cannot hold a file at `path`, such as "is outside the layout of a course", or None."""
    if len(path.encode(errors="replace")) > MAX_PATH_BYTES:
        return f"is longer than {MAX_PATH_BYTES} bytes"
    for name in path.split("/"):
        for pattern, cause in _FORBIDDEN_NAMES.items():
            if re.fullmatch(pattern, name, re.IGNORECASE | re.DOTALL):
                return cause
    if not _LAYOUT.fullmatch(path):
        return "is outside the layout of a course"
    return None


def check_paths(paths: Iterable[str]) -> None:
    """Raise ValueError if one of the files' `paths` is invalid, or if two would collide on any file system."""
    spellings: dict[str, str] = {}  # of each file and directory, by its folded path; a directory's ends in "/"
    for path in paths:
        if cause := describe_invalid_path(path):
            raise ValueError(f"the path {path[:MAX_PATH_BYTES]!r} {cause}")
        if _fold_path(path) in spellings:
            raise ValueError(f"the path {path!r} collides with {spellings[_fold_path(path)]!r}")
        spellings[_fold_path(path)] = path
        for separator in re.finditer("/", path):
            directory = path[: separator.end()]
            first_spelling = spellings.setdefault(_fold_path(directory), directory)
            if first_spelling != directory:
                raise ValueError(f"the path {path!r} collides with {first_spelling!r}")


def _fold_path(path: str) -> str:
    """Return `path` in Unicode form NFD, case-folded and without a trailing slash.

    The result is equal for paths that name the same file on macOS or Windows.
    """
    return unicodedata.normalize("NFD", path).casefold().removesuffix("/")
