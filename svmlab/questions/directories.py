"""The layout of a search path, and the import of a question's code from it.

A search path holds `ASSIGNMENT/qNUMBER_name/` for each question and `exercises/LESSON/` for each lesson's exercises.
"""

import re
import sys
from dataclasses import dataclass
from hashlib import sha256
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType

from svmlab.material.errors import SourceError
from svmlab.utils.course_files import PACKAGE_DIRECTORY

CODE_FILE = "question.py"
MESSAGES_FILE = "words.toml"
CELLS_FILE = "cells.md"  # It has the solution cells.
EXERCISES_DIRECTORY = "exercises"

_QUESTION_DIRECTORY_NAME = re.compile(r"q(\d+)(_.*)?")


@dataclass(frozen=True)
class SourceDirectory:
    """A directory with a question.py, two levels below a search path."""

    directory: Path

    def import_code(self) -> ModuleType:
        """Return the module question.py, imported once in each process. It may import its search path relatively.

        Raise ValueError if the name of this directory or of its parent contains a dot.
        """
        search_path = self.directory.parents[1]
        package_names = self.directory.relative_to(search_path).parts
        if any("." in name for name in package_names):
            raise ValueError(f"{self.directory} cannot be imported; remove the dots from {'/'.join(package_names)}.")
        return import_module(".".join([_register_package(search_path), *package_names, Path(CODE_FILE).stem]))


@dataclass(frozen=True)
class Question(SourceDirectory):
    """The directory ASSIGNMENT/qNUMBER_name."""

    number: int

    @property
    def assignment(self) -> str:
        """The assignment's name, which is the name of the parent directory."""
        return self.directory.parent.name


def parse_question_number(directory: Path) -> int | None:
    """Return 2 for a directory named q2 or q2_name, and None for a name of any other form."""
    match = _QUESTION_DIRECTORY_NAME.fullmatch(directory.name)
    return int(match[1]) if match else None


def find_questions(search_path: Path) -> dict[int, Question]:
    """Return the questions in `search_path` by number. Raise SourceError if a number is malformed or repeated."""
    questions: dict[int, Question] = {}
    for code_file in sorted(search_path.glob(f"[!.]*/q[0-9]*/{CODE_FILE}")):
        directory = code_file.parent
        number = parse_question_number(directory)
        if number is None:
            problem = f"the directory's name, {directory.name}, does not have the form qNUMBER_name"
            raise SourceError(code_file, 1, problem=problem, remedy="rename it like q20_length")
        if number in questions:
            problem = f"question {number} is defined twice, in {questions[number].directory} and in {directory}"
            raise SourceError(code_file, 1, problem=problem, remedy="renumber or remove one of them")
        questions[number] = Question(directory, number)
    return questions


def find_exercise_sources(search_path: Path) -> dict[str, SourceDirectory]:
    """Return the directories exercises/LESSON in `search_path`, by LESSON."""
    code_files = search_path.glob(f"{EXERCISES_DIRECTORY}/[!.]*/{CODE_FILE}")
    return {code_file.parent.name: SourceDirectory(code_file.parent) for code_file in code_files}


def _register_package(search_path: Path) -> str:
    """Make `search_path` importable as a package, without changing `sys.path`, and return that package's name.

    A directory inside svmlab keeps its ordinary name, so that its modules are not loaded twice. Any other is named
    by a digest of its path, so that two search paths can hold modules of the same name.
    """
    package_directory = PACKAGE_DIRECTORY.resolve()
    if search_path.is_relative_to(package_directory):
        return ".".join(search_path.relative_to(package_directory.parent).parts)
    package_name = f"_svmlab_search_path_{sha256(bytes(search_path)).hexdigest()[:16]}"
    if package_name not in sys.modules:
        spec = ModuleSpec(package_name, loader=None, is_package=True)
        spec.submodule_search_locations = [str(search_path)]
        sys.modules[package_name] = module_from_spec(spec)
    return package_name
