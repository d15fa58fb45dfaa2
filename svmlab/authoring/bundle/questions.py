"""Selects the files of questions/ that a bundle's notebooks need."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from svmlab.grading.errors import CourseError
from svmlab.material.course_material import QUESTIONS_DIRECTORY
from svmlab.questions.dependencies import (
    find_owner_directory,
    iterate_strings,
    list_imported_files,
    list_named_files,
)
from svmlab.questions.directories import CODE_FILE, EXERCISES_DIRECTORY, MESSAGES_FILE, parse_question_number
from svmlab.questions.figures import DIGEST_LENGTH
from svmlab.questions.figures import DIRECTORY_NAME as FIGURES_DIRECTORY
from svmlab.questions.message_files import read_message_entries
from svmlab.questions.registry import QuestionRegistry

SHARED_MESSAGES_PATH = f"{QUESTIONS_DIRECTORY}/_shared_messages/{MESSAGES_FILE}"
PREBUILT_FIGURE_PATTERN = f"{FIGURES_DIRECTORY}/{'[0-9a-f]' * DIGEST_LENGTH}.png"

_QUESTION_CALL = re.compile(r"\bquestion\(\s*(?:number\s*=\s*)?(\d+)")
_PRACTICE_CALL = re.compile(r"\bpractice\(\s*(?:question\s*=\s*)?(\d+)")
_EXERCISE_CALL = re.compile(r"""\bexercise\(\s*(?:name\s*=\s*)?["'](\w+)\.""")


@dataclass(frozen=True)
class QuestionUsage:
    """What a bundle's notebooks call."""

    question_numbers: set[int]  # in the released assignments
    practice_numbers: set[int]  # in the lessons; these alone do not add a question to the bundle
    exercise_lessons: set[str]  # each LESSON of `exercise("LESSON.TASK")`

    def is_used(self, directory: Path) -> bool:
        """Return True if the notebooks call the question, or the lesson's exercises, in `directory`.

        A question counts only if an assignment calls it, and not if only a lesson's `practice` does.
        """
        if directory.parent.name == EXERCISES_DIRECTORY:
            return directory.name in self.exercise_lessons
        return parse_question_number(directory) in self.question_numbers


def find_question_usage(files: dict[str, bytes]) -> QuestionUsage:
    """Return the questions and exercises that the notebooks among a bundle's `files` call.

    `files` holds each content by its path in the bundle. The code cells are searched for calls with a literal argument:
    `question` in exercises/, `practice` elsewhere, and `exercise` in both.
    """
    usage = QuestionUsage(question_numbers=set(), practice_numbers=set(), exercise_lessons=set())
    for path, content in files.items():
        if not path.endswith(".ipynb"):
            continue
        cells = json.loads(content)["cells"]
        code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
        usage.exercise_lessons.update(_EXERCISE_CALL.findall(code))
        if path.startswith("exercises/"):
            usage.question_numbers.update(map(int, _QUESTION_CALL.findall(code)))
        else:
            usage.practice_numbers.update(map(int, _PRACTICE_CALL.findall(code)))
    return usage


def select_question_files(search_path: Path, usage: QuestionUsage) -> dict[str, bytes]:
    """Return the code, messages and data in `search_path` that `usage` needs, by their path in the bundle.

    Raise CourseError if one of them is a symbolic link, or belongs to a question that is not released.
    """
    search_path = search_path.resolve()
    directories = [path for path in search_path.glob("*/*") if path.is_dir() and usage.is_used(path)]
    code_files = [directory / CODE_FILE for directory in directories if (directory / CODE_FILE).is_file()]
    modules = _collect_modules(code_files, search_path, usage)
    message_files = _list_message_files(search_path, directories, usage)

    files = modules | message_files
    for module in modules:
        files.update(list_named_files(module, search_path))
        files.update(module.parent.glob(PREBUILT_FIGURE_PATTERN))
    contents = {}
    for file in files:
        if file.resolve() != file:
            raise CourseError(f"{file} is reached through a symbolic link, which a bundle omits; put a copy there.")
        contents[f"{QUESTIONS_DIRECTORY}/{file.relative_to(search_path).as_posix()}"] = file.read_bytes()
    if shared_messages := _collect_shared_messages(search_path, modules, message_files):
        contents[SHARED_MESSAGES_PATH] = tomlkit.dumps(shared_messages).encode()
    return contents


def _collect_modules(code_files: Iterable[Path], search_path: Path, usage: QuestionUsage) -> set[Path]:
    """Return `code_files`, and the files in `search_path` that they import directly or indirectly.

    Raises CourseError if an imported file belongs to a question or to exercises that `usage` does not use.
    """
    modules = set(code_files)
    pending_modules = sorted(modules)
    while pending_modules:
        module = pending_modules.pop()
        for imported_file in set(list_imported_files(module, search_path)) - modules:
            owner = find_owner_directory(imported_file, search_path)
            if owner and not usage.is_used(owner):
                raise CourseError(
                    f"{module} imports {imported_file}, but students do not get {owner.name}. "
                    f"Move the shared code to a module in {owner.parent}."
                )
            modules.add(imported_file)
            pending_modules.append(imported_file)
    return modules


def _list_message_files(search_path: Path, directories: list[Path], usage: QuestionUsage) -> set[Path]:
    """Return the existing words.toml files of `directories`, of their parent directories and of `search_path` itself.

    Also included are those in `search_path` for the assignment of each built-in question that `usage` uses, and for
    exercises/ if it uses built-in exercises.
    """
    built_in_registry = QuestionRegistry()
    built_in_sources = [*built_in_registry.questions.values(), *built_in_registry.exercise_sources.values()]
    built_in_directories = [source.directory for source in built_in_sources if usage.is_used(source.directory)]
    parents = [search_path / directory.parent.name for directory in [*directories, *built_in_directories]]
    files = {directory / MESSAGES_FILE for directory in [search_path, *parents, *directories]}
    return {file for file in files if file.is_file()}


def _collect_shared_messages(search_path: Path, modules: set[Path], message_files: set[Path]) -> dict[str, Any]:
    """Return the [mistake] and [seen] entries that are needed, but defined outside `message_files`, by section.

    An entry is needed if one of `modules` has its name or its key as a string, or if it rewords a built-in message.
    """
    strings = {text for module in modules for text in iterate_strings(module)}
    built_in_messages = QuestionRegistry().messages
    entries = {entry.key: entry for entry in read_message_entries(search_path) if entry.is_shared}
    sections: dict[str, Any] = {}
    for key, entry in entries.items():
        section, _, name = key.partition(".")
        is_needed = name in strings or key in strings or key in built_in_messages
        if is_needed and entry.file not in message_files:
            sections.setdefault(section, {})[name] = entry.value
    return sections
