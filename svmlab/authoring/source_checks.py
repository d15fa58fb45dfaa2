"""Checks of a course's questions/ and lessons/. Each raises SourceError at the first mistake.

The checks that run a question's code import the question engine themselves, since that is slow.
"""

import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from svmlab.authoring.copies import CONTENT_IMPORT_PATTERN, format_relative_module
from svmlab.authoring.lessons import has_section
from svmlab.authoring.outline import BUILTIN_CONTENT_DIRECTORY, BUILTIN_LESSONS_DIRECTORY, CourseOutline
from svmlab.i18n.language import LANGUAGES
from svmlab.material.course_material import QUESTIONS_DIRECTORY
from svmlab.material.errors import SourceError
from svmlab.material.source_files import read_source_text
from svmlab.questions.directories import (
    CELLS_FILE,
    CODE_FILE,
    EXERCISES_DIRECTORY,
    MESSAGES_FILE,
    find_exercise_sources,
    find_questions,
    parse_question_number,
)
from svmlab.questions.message_audit import find_message_problems, find_section_problems
from svmlab.questions.message_files import read_message_entries
from svmlab.questions.source_files import list_files

_DIRECTORY_NAME_PATTERN = re.compile(r"[\w-]+")
_EXERCISE_CALL_PATTERN = re.compile(r"""\bexercise\(["'](?P<name>[^"']*)["']\)""")
_PRACTICE_CALL_PATTERN = re.compile(r"\bpractice\((?P<number>\d+)")
_LAYOUT_REMEDY = f"move it to {QUESTIONS_DIRECTORY}/ASSIGNMENT/qNUMBER_name/, such as soft_margin/q20_length/"


def check_sources(root: Path, outline: CourseOutline) -> None:
    """Raise SourceError at the first mistake in the sources of the course `root`. No question's code is run.

    It checks the layout, imports, question numbers and messages in questions/, and that the exercises and questions
    that the course's own lessons call exist.
    """
    search_path = root / QUESTIONS_DIRECTORY
    for file in list_files(search_path):
        if file.name.lower().startswith((CODE_FILE, MESSAGES_FILE, CELLS_FILE)):
            _check_location(file, search_path, outline)
        if file.suffix == ".py":
            _check_imports(file, search_path)
    _check_question_numbers(outline)

    dropped_numbers = outline.questions.keys() - outline.question_numbers
    entries = list(read_message_entries(search_path))
    used_entries = [entry for entry in entries if parse_question_number(entry.file.parent) not in dropped_numbers]
    _raise_first(find_message_problems(used_entries, outline.languages))
    _raise_first(find_section_problems(used_entries, partial(has_section, outline)))
    own_lessons = [file for file in outline.lessons.values() if file.parent != BUILTIN_LESSONS_DIRECTORY]
    if own_lessons:
        entries += read_message_entries(BUILTIN_CONTENT_DIRECTORY / EXERCISES_DIRECTORY)
        exercise_names = [entry.key.removesuffix(".code") for entry in entries if entry.name == "code"]
        for file in own_lessons:
            _check_lesson_calls(file, exercise_names, outline)


def check_questions(root: Path, outline: CourseOutline, numbers: list[int]) -> None:
    """Audit those of the questions `numbers` that have a directory in the course `root`, in the current registry.

    This runs their code. Raises SourceError at the first problem.
    """
    from svmlab.questions.audit import find_question_problems

    own_numbers = {parse_question_number(path) for path in root.glob(f"{QUESTIONS_DIRECTORY}/*/*/")}
    for number in numbers:
        if number in own_numbers:
            _raise_first(find_question_problems(number, outline.languages))


def check_exercises(root: Path, outline: CourseOutline, names: list[str]) -> None:
    """Audit the exercises in the directories `names` of questions/exercises/ in the course `root`.

    This runs their code. Raises SourceError at the first problem.
    """
    if not names:
        return
    from svmlab.questions.audit import find_exercise_problems
    from svmlab.questions.registry import QuestionRegistry, use_registry

    registry = QuestionRegistry([BUILTIN_CONTENT_DIRECTORY, root / QUESTIONS_DIRECTORY])
    with use_registry(registry):
        for name in sorted(registry.exercise_sources.keys() & names):
            _raise_first(find_exercise_problems(name, outline.languages))


def describe_unused_sources(root: Path, outline: CourseOutline) -> list[str]:
    """Return a line for each lesson and question in the course `root` that course.toml omits."""
    lines = []
    for name, file in outline.dropped_lessons.items():
        if file.parent != BUILTIN_LESSONS_DIRECTORY:
            lines.append(f'NOTE: {file} is not in the course. To use it, add "{name}" to `lessons` in course.toml.')
    for number, question in find_questions(root / QUESTIONS_DIRECTORY).items():
        if number not in outline.question_numbers:
            remedy = f"To use it, add {number} to `questions` in course.toml."
            lines.append(f"NOTE: {question.directory} is not in the course. {remedy}")
    return lines


def _raise_first(problems: Iterable[SourceError]) -> None:
    """Raise the first of `problems`, or do nothing if there is none."""
    if problem := next(iter(problems), None):
        raise problem


def _check_location(file: Path, search_path: Path, outline: CourseOutline) -> None:
    """Raise SourceError if the build would not read `file`, a question.py, words.toml or cells.md.

    `search_path` is the course's questions/. A misspelled name, such as question.py.txt, is an error unless the
    correctly named file is beside it.
    """
    directory = file.parent
    directory_names = directory.relative_to(search_path).parts
    if file.name not in (CODE_FILE, MESSAGES_FILE, CELLS_FILE):
        expected_name = ".".join(file.name.lower().split(".")[:2])
        if not (directory / expected_name).exists():  # as with question.py.txt; otherwise it is a backup
            raise SourceError(file, 1, problem="svmlab reads no file of this name", remedy=f"rename it {expected_name}")
        return
    for name in directory_names:
        if not _DIRECTORY_NAME_PATTERN.fullmatch(name):
            problem = f"'{name}' cannot be the name of a directory here"
            raise SourceError(file, 1, problem=problem, remedy="use only letters, digits, - and _")

    match directory_names:
        case [directory_name, lesson] if directory_name == EXERCISES_DIRECTORY:
            has_builtin_code = lesson in find_exercise_sources(BUILTIN_CONTENT_DIRECTORY)
        case [assignment, _] if (number := parse_question_number(directory)) is not None:
            if assignment.rpartition("_")[2] in LANGUAGES:
                problem = "an assignment's directory serves every language"
                raise SourceError(file, 1, problem=problem, remedy=f"name it {assignment.rpartition('_')[0]}")
            question = outline.questions.get(number)
            has_builtin_code = question is not None and question.directory.is_relative_to(BUILTIN_CONTENT_DIRECTORY)
        case [assignment] if file.name != CODE_FILE and assignment in (*outline.assignments, EXERCISES_DIRECTORY):
            return
        case [assignment] if parse_question_number(directory) is None and not (directory / CODE_FILE).exists():
            remedy = f"add one like {QUESTIONS_DIRECTORY}/{assignment}/q20_length/, or correct the directory's name"
            raise SourceError(file, 1, problem=f"the assignment '{assignment}' has no question", remedy=remedy)
        case [] if file.name == MESSAGES_FILE:
            return
        case _:
            raise SourceError(file, 1, problem="svmlab looks for no question in this directory", remedy=_LAYOUT_REMEDY)
    # A words.toml alone overrides single messages of the built-in source.
    if not (directory / CODE_FILE).is_file() and not (has_builtin_code and file.name == MESSAGES_FILE):
        remedy = "write one, or start from a built-in source with `svmlab copy`"
        raise SourceError(file, 1, problem=f"there is no {CODE_FILE} beside this file", remedy=remedy)


def _check_imports(file: Path, search_path: Path) -> None:
    """Raise SourceError if `file` imports from a module of `svmlab.content` that has a copy in `search_path`.

    Such an import would ignore the edits of the copy.
    """
    for line_number, line in enumerate(read_source_text(file).splitlines(), 1):
        match = CONTENT_IMPORT_PATTERN.match(line)
        if match is None:
            continue
        module_path = search_path.joinpath(*match["module"].split("."))
        is_own_package = file.parent == module_path and (module_path / CODE_FILE).exists()
        if is_own_package or module_path.with_suffix(".py").is_file():
            module = format_relative_module(match["module"], file.relative_to(search_path))
            problem = f"this imports svmlab's own {match['module']}, and not your copy"
            raise SourceError(file, line_number, problem=problem, remedy=f"write `from {module} import …`")


def _check_question_numbers(outline: CourseOutline) -> None:
    """Raise SourceError if one of the course's questions has the number of a built-in one of another assignment."""
    for number, builtin_question in find_questions(BUILTIN_CONTENT_DIRECTORY).items():
        question = outline.questions[number]
        if question.assignment != builtin_question.assignment:
            problem = f"{number} is the number of a built-in question of {builtin_question.assignment}"
            remedy = f"number yours from 20 on or, to replace that one, move it to {builtin_question.assignment}/"
            raise SourceError(question.directory / CODE_FILE, 1, problem=problem, remedy=remedy)


def _check_lesson_calls(file: Path, exercise_names: list[str], outline: CourseOutline) -> None:
    """Raise SourceError if the lesson in `file` names an exercise or a question that does not exist."""
    for line_number, line in enumerate(read_source_text(file).splitlines(), 1):
        exercise_call = _EXERCISE_CALL_PATTERN.search(line)
        if exercise_call and exercise_call["name"] not in exercise_names:
            remedy = f"correct the name, or define it in {QUESTIONS_DIRECTORY}/{EXERCISES_DIRECTORY}/, with its `code`"
            raise SourceError(
                file, line_number, problem=f"there is no exercise '{exercise_call['name']}'", remedy=remedy
            )
        practice_call = _PRACTICE_CALL_PATTERN.search(line)
        if practice_call and int(practice_call["number"]) not in outline.questions:
            remedy = f"choose from {outline.question_numbers}"
            raise SourceError(
                file, line_number, problem=f"there is no question {practice_call['number']}", remedy=remedy
            )
