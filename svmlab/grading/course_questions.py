"""A course's own questions, as the grader needs them: their registry, their digest and the location of an error.

Importing this is cheap; `load_registry` loads NumPy.
"""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib import invalidate_caches
from importlib.util import cache_from_source
from pathlib import Path
from typing import TYPE_CHECKING

from svmlab.grading.course import Course
from svmlab.grading.errors import CourseError
from svmlab.material.course_material import QUESTIONS_DIRECTORY, CourseMaterial
from svmlab.material.settings import CourseSettings
from svmlab.questions.source_files import hash_message_files, list_files
from svmlab.utils.course_files import read_section_titles

if TYPE_CHECKING:
    from svmlab.questions.registry import QuestionRegistry

MAX_ERROR_LENGTH = 200


@dataclass(frozen=True)
class QuestionError:
    """An exception in the course's own question code."""

    file: str  # relative to the course's root
    line_number: int
    description: str  # the exception's class and message


@contextmanager
def _convert_source_errors() -> Iterator[None]:
    """Re-raise any ValueError from the block as a CourseError, which formgrader reports too.

    Errors in course.toml or in the layout of questions/ are ValueErrors.
    """
    try:
        yield
    except ValueError as error:
        raise CourseError(str(error)) from error


def get_questions_directory(course: Course) -> Path:
    """Return the path of questions/ in the course's root. The directory need not exist."""
    return course.root / QUESTIONS_DIRECTORY


def list_question_paths(course: Course) -> list[Path]:
    """Return the sorted, resolved paths of questions/, of its files, and of their bytecode files and directories.

    The bytecode need not exist yet. Any `sys.pycache_prefix` is included. Return [] if the course has no questions/.
    """
    directory = get_questions_directory(course).resolve()
    if not directory.is_dir():
        return []
    files = list_files(directory)
    bytecode_files = [Path(cache_from_source(file)) for file in files if file.suffix == ".py"]
    paths = [directory, *files, *bytecode_files, *(file.parent for file in bytecode_files)]
    if sys.pycache_prefix:  # It also holds the bytecode of the archived question sets.
        paths.append(Path(sys.pycache_prefix))
    return sorted({path.resolve() for path in paths})


@_convert_source_errors()
def load_registry(course: Course) -> "QuestionRegistry":
    """Return a registry with the course's questions as they are on disk now, and with its lessons and languages.

    Modules imported earlier from questions/ are removed from `sys.modules`. A course with only the built-in material
    gets the shared built-in registry. Each task has its question's own points, since the grader scales them to those of
    the released cell. Raises CourseError for an error in course.toml or in the layout of questions/.
    """
    from svmlab.questions.registry import CONTENT_DIRECTORY, QuestionRegistry

    material = CourseMaterial(course.root)
    if _is_built_in(material):
        return load_built_in_registry()
    for search_path in material.question_paths:
        _unload_modules(search_path.resolve())
    return QuestionRegistry([CONTENT_DIRECTORY, *material.question_paths], material=material)


@cache
def load_built_in_registry() -> "QuestionRegistry":
    """Return the registry of the built-in questions, which is created once per process and shared."""
    from svmlab.questions.registry import QuestionRegistry

    return QuestionRegistry()


@_convert_source_errors()
def compute_material_digest(course: Course) -> str:
    """Return a digest of the question messages, languages and lesson headings that feedback uses.

    Return "" if the course has only the built-in questions, lessons and languages. The code of an assignment's
    questions is not included: the stamp in its released notebooks, which identifies the question set, covers it. Raises
    CourseError if course.toml is invalid.
    """
    material = CourseMaterial(course.root)
    if _is_built_in(material):
        return ""
    digest = _hash_feedback_inputs(material)
    # A copy of the built-in lessons, as `svmlab lab` makes, must not invalidate any score.
    return "" if digest == _hash_feedback_inputs(CourseMaterial()) else digest


def _hash_feedback_inputs(material: CourseMaterial) -> str:
    """Return a digest of the course's own messages, its languages, and its lessons' file names and headings."""
    messages_digest = hash_message_files(material.directory / QUESTIONS_DIRECTORY)
    languages = material.settings.languages
    lesson_files = [file for language in languages for file in material.list_lesson_files(language)]
    sections = [(file.name, read_section_titles(file)) for file in lesson_files]
    return sha256(repr([messages_digest, languages, sections]).encode()).hexdigest()


def locate_question_error(course: Course, error: BaseException) -> QuestionError | None:
    """Return the innermost location in the traceback of `error` that is in the course's questions/, or None.

    The result holds the file's path relative to the course's root, the line number, and "CLASS: MESSAGE" cut to
    MAX_ERROR_LENGTH characters. The location that a SyntaxError reports counts as the innermost.
    """
    locations = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        locations.append((error.filename, error.lineno))
    directory = get_questions_directory(course).resolve()
    for file_name, line_number in reversed(locations):
        if Path(file_name).is_relative_to(directory):
            file = QUESTIONS_DIRECTORY / Path(file_name).relative_to(directory)
            description = f"{type(error).__name__}: {error}"[:MAX_ERROR_LENGTH]
            return QuestionError(file.as_posix(), line_number or 1, description)
    return None


def _is_built_in(material: CourseMaterial) -> bool:
    """Return True if `material` has no questions/, no lessons of its own, and the default list of languages."""
    has_own_lessons = material.lessons_directory != CourseMaterial().lessons_directory
    has_all_languages = material.settings.languages == CourseSettings().languages
    return has_all_languages and not has_own_lessons and not material.question_paths


def _unload_modules(search_path: Path) -> None:
    """Remove the package whose directory is `search_path`, and its submodules, from `sys.modules`.

    The import caches are invalidated too. formgrader's process outlives an edit of those modules.
    """
    for name, module in list(sys.modules.items()):
        spec = vars(module).get("__spec__") if hasattr(module, "__dict__") else None
        if spec is not None and spec.submodule_search_locations == [str(search_path)]:
            for loaded_name in [each for each in sys.modules if each.partition(".")[0] == name]:
                del sys.modules[loaded_name]
    invalidate_caches()
