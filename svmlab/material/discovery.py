"""Finds the course that a notebook belongs to, from the notebook's directory.

A course holds code that the kernel imports, so one that belongs to another user is ignored.
"""

import os
import sys
import warnings
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from svmlab.material.bundle import INSTALLED_BUNDLE_NAME, Bundle, BundleError, is_bundle, read_bundle
from svmlab.material.course_material import QUESTIONS_DIRECTORY, CourseMaterial

MAX_SEARCH_DEPTH = 3  # parent directories; a course's notebooks are two below its root
NOTEBOOK_DIRECTORIES = ("solutions", "exercises", "lessons")
COURSE_CONFIG_FILE = "nbgrader_config.py"
ROOT_USER_ID = 0


def find_course(notebook_directory: Path) -> CourseMaterial | None:
    """Return the course of the notebooks in `notebook_directory`, or None if there is none.

    That directory and MAX_SEARCH_DEPTH parents are searched, nearest first, for an installed bundle, or for an
    instructor's course whose solutions/, exercises/ or lessons/ contains it. The fallback is the latest bundle zip in
    `notebook_directory` itself. A course that neither this user nor root owns is ignored, with a warning. Raise
    BundleError if the bundle is invalid, or if there are bundles of several courses.
    """
    for directory in [notebook_directory, *notebook_directory.parents[:MAX_SEARCH_DEPTH]]:
        installed_file = directory / INSTALLED_BUNDLE_NAME
        if os.path.isfile(installed_file) and _is_trusted([directory, installed_file]):
            return _load_bundle(installed_file).material
        is_course_notebook = any(notebook_directory.is_relative_to(directory / name) for name in NOTEBOOK_DIRECTORIES)
        if is_course_notebook and is_course_directory(directory) and _is_trusted(_list_code_paths(directory)):
            return CourseMaterial(directory)
    bundle = _find_uploaded_bundle(notebook_directory)
    return bundle.material if bundle else None


def is_course_directory(directory: Path) -> bool:
    """Return True if `directory` has nbgrader_config.py and solutions/, as a course or a clone of svmlab does."""
    return os.path.isfile(directory / COURSE_CONFIG_FILE) and os.path.isdir(directory / "solutions")


def _find_uploaded_bundle(directory: Path) -> Bundle | None:
    """Return the latest revision among the bundle zip files directly in `directory`, or None if there is none.

    Hidden files, and files that neither this user nor root owns, are ignored. Raise BundleError if a bundle is invalid,
    or if the bundles belong to different courses.
    """
    files = [file for file in sorted(directory.glob("[!.]*.zip")) if is_bundle(file) and _is_trusted([file])]
    bundles = [_load_bundle(file) for file in files]
    if len({bundle.manifest.course_id for bundle in bundles}) > 1:
        names = ", ".join(file.name for file in files)
        raise BundleError(f"{directory} holds bundles of different courses ({names}); keep only this notebook's.")
    return max(bundles, key=lambda bundle: bundle.manifest.revision, default=None)


def _load_bundle(file: Path) -> Bundle:
    """Return the bundle in `file`, from a cache unless the file's inode, size or modification time has changed.

    Raise BundleError if the bundle is invalid.
    """
    status = file.stat()
    return _read_cached_bundle(file, (status.st_ino, status.st_size, status.st_mtime_ns))


@cache  # It also keeps each bundle's unpacked files, which imported modules may still read.
def _read_cached_bundle(file: Path, file_version: tuple[int, ...]) -> Bundle:
    """Return the bundle in `file`, cached for the life of the process. `file_version` is only part of the cache key."""
    return read_bundle(file)


def _list_code_paths(course_directory: Path) -> list[Path]:
    """Return `course_directory`, its nbgrader_config.py, its questions/ and every path under questions/.

    A path that does not exist is omitted. The owners of these paths can decide which code is imported from the course.
    """
    questions_directory = course_directory / QUESTIONS_DIRECTORY
    paths = [course_directory, course_directory / COURSE_CONFIG_FILE, questions_directory]
    return [path for path in [*paths, *questions_directory.rglob("*")] if path.exists()]


def _is_trusted(paths: Iterable[Path]) -> bool:
    """Return True if this user or root owns each of `paths` and each link's target; otherwise warn and return False.

    On Windows it always returns True.
    """
    if sys.platform == "win32":  # os.stat reports no owner there
        return True
    for path in paths:
        if not {path.lstat().st_uid, path.stat().st_uid} <= {os.geteuid(), ROOT_USER_ID}:
            message = f"svmlab ignores the course at {path}, which another user owns; use a copy of your own."
            warnings.warn(message, stacklevel=1)
            return False
    return True
