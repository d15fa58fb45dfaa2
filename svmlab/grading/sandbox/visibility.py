"""Which paths an isolated worker may read: Python, the system's libraries, and svmlab's library modules."""

import os
import sys
import tempfile
from collections.abc import Iterable
from importlib.util import cache_from_source
from pathlib import Path

from svmlab.grading.sandbox.protocol import ReadablePaths
from svmlab.utils import course_files

# The parts of svmlab that a student's code may import. Any other part may hold answer keys, and is hidden.
LIBRARY_PACKAGES = ("i18n", "loading", "models", "rendering", "solvers", "utils", "visualization")
LIBRARY_MODULES = (
    "__init__",
    "calibration",
    "datasets",
    "kernels",
    "kkt",
    "losses",
    "metrics",
    "model_selection",
    "solution",
)
SYSTEM_PATHS = (
    "/usr",
    "/lib",
    "/lib64",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/fonts",
    "/etc/mime.types",
    "/etc/os-release",
    "/dev/urandom",
    "/dev/zero",
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/proc/stat",
    "/sys/devices/system/cpu",
)


def list_private_directories(course_directories: Iterable[Path]) -> set[Path]:
    """Return the resolved directories that a worker must not read.

    They are `course_directories`, the home, working and temporary directories, and svmlab's course material if it is
    outside the package.
    """
    directories = [*course_directories, Path.home(), Path.cwd(), Path(tempfile.gettempdir())]
    if not course_files.MATERIAL_DIRECTORY.is_relative_to(
        course_files.PACKAGE_DIRECTORY
    ):  # In a clone, the solutions lie beside the package.
        directories.append(course_files.MATERIAL_DIRECTORY)
    return {directory.resolve() for directory in directories}


def list_import_paths(private_directories: set[Path]) -> list[Path]:
    """Return a worker's `sys.path`: this process's entries, resolved, except any of `private_directories`.

    An entry inside a private directory is kept.
    """
    paths = [Path(entry).resolve() for entry in sys.path]
    return [path for path in paths if path not in private_directories]


def compute_readable_paths(
    private_directories: set[Path], package: Path = course_files.PACKAGE_DIRECTORY
) -> ReadablePaths:
    """Return the paths that an isolated worker may read, and the directories that it may only list.

    They cover Python, `sys.path`, SYSTEM_PATHS and the library modules of svmlab's directory `package`. They exclude
    `private_directories` and the rest of `package`, which may hold answer keys. Landlock can only allow, so a directory
    that contains an excluded path is allowed child by child. A library inside a private directory, such as an
    environment in the home directory, stays readable.
    """
    package = package.resolve()
    paths = ReadablePaths(readable=[], listable=[str(package)])  # Imports list a package's directory.
    hidden_paths = private_directories | {package}
    visited: set[Path] = set()

    def allow_path(path: Path) -> None:
        """Add `path` to `paths.readable` or, if it contains a hidden path, recurse into its non-symlink children.

        In that case it is added to `paths.listable`, unless it contains a private directory. A path that is missing,
        already visited, a private directory or within `package` is skipped.
        """
        if path in visited or path in private_directories or path.is_relative_to(package) or not path.exists():
            return
        visited.add(path)
        if not any(hidden_path.is_relative_to(path) for hidden_path in hidden_paths):
            paths.readable.append(str(path))
            return
        if not any(directory.is_relative_to(path) for directory in private_directories):
            paths.listable.append(str(path))
        if os.access(path, os.R_OK):
            for child in path.iterdir():
                if not child.is_symlink():
                    allow_path(child)

    system_paths = map(Path, [sys.prefix, sys.base_prefix, *SYSTEM_PATHS])
    for path in [*list_import_paths(private_directories), *system_paths]:
        allow_path(path.resolve())
    paths.readable += [str(path) for path in _list_library_paths(package) if path.exists()]
    return paths


def _list_library_paths(package: Path) -> list[Path]:
    """Return the paths of LIBRARY_PACKAGES and LIBRARY_MODULES in `package`, with the modules' bytecode."""
    directories = [package / name for name in LIBRARY_PACKAGES]
    source_files = [package / f"{name}.py" for name in LIBRARY_MODULES]
    bytecode_files = [Path(cache_from_source(file)) for file in source_files]
    stub_file = package / "__init__.pyi"  # `import svmlab` reads the public names from it.
    return [*directories, *source_files, *bytecode_files, stub_file]
