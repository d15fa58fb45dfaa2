"""What an autograded score depends on, besides the submission and the assignment. Importing this is cheap."""

import sys
from functools import cache
from hashlib import sha256
from importlib import metadata

from svmlab.utils.course_files import PACKAGE_DIRECTORY

SOURCE_SUFFIXES = (".py", ".pyi", ".toml", ".html")  # code, messages and templates
LIBRARIES = ("cvxopt", "ipython", "matplotlib", "nbgrader", "numpy", "pandas", "scikit-learn", "scipy")


@cache
def compute_grader_digest() -> str:
    """Return a digest of svmlab's source, of Python's minor version and of the versions of `LIBRARIES`.

    It covers the whole package, because questions and students' code may call any of its libraries.
    """
    versions = [sys.version_info[:2], *map(_get_library_version, LIBRARIES)]
    digest = sha256(repr(versions).encode())
    source_files = [file for file in PACKAGE_DIRECTORY.rglob("*") if file.suffix in SOURCE_SUFFIXES]
    for file in sorted(source_files):
        digest.update(file.relative_to(PACKAGE_DIRECTORY).as_posix().encode())
        digest.update(sha256(file.read_bytes()).digest())
    return digest.hexdigest()


def _get_library_version(name: str) -> str | None:
    """Return the installed version of the distribution `name`, or None if it is not installed."""
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:  # scikit-learn is optional.
        return None
