"""Finds the files of a search path that a module needs, by reading its code."""

import ast
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path, PurePosixPath

from svmlab.questions.directories import CELLS_FILE, EXERCISES_DIRECTORY, parse_question_number
from svmlab.utils.course_files import PACKAGE_DIRECTORY

CONTENT_PACKAGE = "svmlab.content"  # The built-in questions import each other by absolute names.
SOURCE_SUFFIXES = (".py", ".pyc", ".ipynb")  # A module is included only if it is imported.


def find_owner_directory(file: Path, search_path: Path) -> Path | None:
    """Return the directory ASSIGNMENT/qNUMBER_name or exercises/LESSON in `search_path` that contains `file`.

    Return None if `file` is in no such directory, which means that questions share it. Raise ValueError if `file` is
    not below `search_path`.
    """
    parts = file.relative_to(search_path).parts
    if len(parts) < 3:
        return None
    directory = search_path.joinpath(*parts[:2])
    is_owner = parts[0] == EXERCISES_DIRECTORY or parse_question_number(directory) is not None
    return directory if is_owner else None


def list_imported_files(module: Path, search_path: Path) -> list[Path]:
    """Return the modules in `search_path` that `module` imports directly, and its packages' __init__.py.

    Only `from … import` statements count, if they are relative or name svmlab.content.
    """
    candidates = [directory / "__init__.py" for directory in module.parents if directory != search_path]
    for node in _list_imports_and_constants(module.read_bytes(), module):
        if not isinstance(node, ast.ImportFrom):
            continue
        module_name = node.module or ""
        if 0 < node.level <= len(module.parents):
            root = module.parents[node.level - 1]
        elif module_name.startswith(CONTENT_PACKAGE):
            root = PACKAGE_DIRECTORY.parent
        else:
            continue
        package = root.joinpath(*module_name.split("."))
        for stem in [package, *(package / alias.name for alias in node.names)]:
            candidates += [stem.with_suffix(".py"), stem / "__init__.py"]
    return [file for file in candidates if file.is_relative_to(search_path) and file.is_file()]


def list_named_files(module: Path, search_path: Path) -> list[Path]:
    """Return the data files in `search_path` whose name is a path component of a string literal in the file `module`.

    A file in a subdirectory, such as data/points.csv, counts only if `module` names that subdirectory too. Python
    files, notebooks, cells.md and the files of another question or of another lesson's exercises are excluded.
    """
    names = {name for text in iterate_strings(module) for name in PurePosixPath(text).parts}
    own_directory = find_owner_directory(module, search_path)
    files = []
    for file in search_path.rglob("*"):
        if file.name == CELLS_FILE or file.suffix in SOURCE_SUFFIXES or not file.is_file():
            continue
        common_directory = next(parent for parent in module.parents if file.is_relative_to(parent))
        is_named = names.issuperset(file.relative_to(common_directory).parts)
        if is_named and find_owner_directory(file, search_path) in (None, own_directory):
            files.append(file)
    return files


def iterate_strings(module: Path) -> Iterator[str]:
    """Yield each string literal, including docstrings, in the Python file `module`. Raise SyntaxError if invalid."""
    for node in _list_imports_and_constants(module.read_bytes(), module):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


@lru_cache(maxsize=256)
def _list_imports_and_constants(source: bytes, module: Path) -> list[ast.AST]:
    """Return the `from … import` statements and the literals in `source`. A SyntaxError names `module`.

    The result is cached, since one build asks for a question's files many times.
    """
    return [node for node in ast.walk(ast.parse(source, module)) if isinstance(node, ast.ImportFrom | ast.Constant)]
