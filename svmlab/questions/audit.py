"""Validates the current registry's questions, exercises and messages. The build stops if there is any problem."""

import re
import traceback
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from svmlab.i18n.language import LANGUAGES
from svmlab.material.errors import SourceError, find_line_number
from svmlab.material.source_files import read_source_text
from svmlab.questions import presentation
from svmlab.questions.directories import CODE_FILE, MESSAGES_FILE, Question, SourceDirectory
from svmlab.questions.functions import Function
from svmlab.questions.message_audit import find_message_problems
from svmlab.questions.message_files import SHARED_SECTIONS, read_message_entries
from svmlab.questions.messages import get_messages
from svmlab.questions.parts import Choice, Numbers, Part
from svmlab.questions.random_generator import RandomGenerator
from svmlab.questions.registry import get_registry
from svmlab.questions.variant import Task, Variant

AUDIT_SEED = "audit"
VARIANT_COUNT = 12  # for each question, since one variant may use only some of its options and mistakes
_REASON_LITERAL = re.compile(r'"((?:mistake|seen)\.\w+)"')
_TASK_LETTER = re.compile("[a-z]")


def find_problems() -> list[SourceError]:
    """Return an error for each missing, repeated or inconsistent message, translation or placeholder.

    It checks the current registry in all of LANGUAGES, and omits duplicate errors. Raise SourceError if the code of a
    question or an exercise fails.
    """
    registry = get_registry()
    problems: list[SourceError] = []
    for search_path in registry.search_paths:  # Only another search path may repeat a key.
        problems += find_message_problems(read_message_entries(search_path), LANGUAGES)
    for number in registry.questions:
        problems += find_question_problems(number, LANGUAGES)
    for lesson in registry.exercise_sources:
        problems += find_exercise_problems(lesson, LANGUAGES)
    return list({str(problem): problem for problem in problems}.values())


def find_question_problems(number: int, languages: Collection[str]) -> list[SourceError]:
    """Return an error for each message that question `number` uses but lacks, or whose placeholder has no value.

    It imports the question from the current registry, and renders VARIANT_COUNT variants in each of `languages`, so the
    list may have duplicates. Raise SourceError if the question's code fails or defines invalid tasks, and ValueError if
    there is no such question.
    """
    registry = get_registry()
    question = registry.get_question(number)
    problems: list[SourceError] = []
    with _locate_exceptions(question):
        _check_draw_function(question)
        for index in range(VARIANT_COUNT):
            variant = registry.generate_variant(number, AUDIT_SEED, index)
            for letter in variant.tasks:
                problems += _check_task(question, variant, letter, languages=languages)
    return problems + list(_check_keys_exist(question, _find_reason_literals(question), languages))


def find_exercise_problems(lesson: str, languages: Collection[str]) -> list[SourceError]:
    """Return an error for each message that an exercise of `lesson` lacks, or whose placeholder has no value.

    It imports the exercises from the current registry, and renders them in each of `languages`. Raise SourceError if
    their code fails or has no dictionary EXERCISES, and KeyError if `lesson` has no exercise directory.
    """
    registry = get_registry()
    source = registry.exercise_sources[lesson]
    problems: list[SourceError] = []
    with _locate_exceptions(source):
        tasks = getattr(source.import_code(), "EXERCISES", None)
        if not isinstance(tasks, dict):
            raise _create_code_error(source, problem="EXERCISES is missing", remedy="set it to a dictionary of Tasks")
        for task_name in tasks:
            variant, _ = registry.get_exercise(f"{lesson}.{task_name}")
            problems += _check_task(source, variant, task_name, languages=languages)
    return problems


@contextmanager
def _locate_exceptions(source: SourceDirectory) -> Iterator[None]:
    """Re-raise an exception in the block as a SourceError at its innermost frame in the search path of `source`.

    If it has no such frame, the error points to `draw` in question.py. A SourceError propagates unchanged.
    """
    try:
        yield
    except SourceError:
        raise
    except Exception as error:
        locations = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        message = str(error)
        if isinstance(error, SyntaxError):
            locations.append((error.filename or "", error.lineno))
            message = error.msg
        problem = f"{type(error).__name__}: {message.rstrip('.')}"
        for file_name, line_number in reversed(locations):
            if Path(file_name).is_relative_to(source.directory.parents[1]):
                raise SourceError(
                    Path(file_name), line_number or 1, problem=problem, remedy="correct that line"
                ) from error
        raise _create_code_error(source, problem=problem, remedy="correct the tasks that it defines") from error


def _create_code_error(source: SourceDirectory, *, problem: str, remedy: str) -> SourceError:
    """Return an error at the definition of `draw` in question.py, or at its first line if it has none."""
    file = source.directory / CODE_FILE
    return SourceError(file, find_line_number(read_source_text(file), "def draw"), problem=problem, remedy=remedy)


def _check_draw_function(question: Question) -> None:
    """Raise SourceError unless question.py has a `draw` that returns a Variant with valid tasks.

    Each task must be a Task keyed by one lower-case letter, and the letters and points must be the same in all of
    VARIANT_COUNT sampled variants.
    """
    draw = getattr(question.import_code(), "draw", None)
    if not callable(draw):
        remedy = "add `def draw(rng):`, which returns a Variant"
        raise _create_code_error(question, problem="there is no function `draw`", remedy=remedy)
    variants = [draw(RandomGenerator(AUDIT_SEED, index)) for index in range(VARIANT_COUNT)]
    for variant in variants:
        if not isinstance(variant, Variant):
            problem = f"`draw` returns {type(variant).__name__}"
            raise _create_code_error(question, problem=problem, remedy="return Variant(parameters, tasks)")
        for letter, task in variant.tasks.items():
            if not _TASK_LETTER.fullmatch(str(letter)) or not isinstance(task, Task):
                remedy = 'give the tasks as {"a": Task(…), "b": Task(…)}'
                raise _create_code_error(question, problem=f"the task {letter!r} is invalid", remedy=remedy)
    task_lists = {tuple((letter, task.points) for letter, task in variant.tasks.items()) for variant in variants}
    if len(task_lists) > 1:
        remedy = "give every student the same letters and points"
        raise _create_code_error(question, problem="the tasks differ between variants", remedy=remedy)


def _check_task(
    source: SourceDirectory, variant: Variant, letter: str, *, languages: Collection[str]
) -> Iterator[SourceError]:
    """Yield an error for each message that the task `letter` lacks, and for the first placeholder with no value.

    Placeholders are checked by rendering the task's setting, statement, hints and solution in each of `languages`.
    `source` is the directory that defines `variant`.
    """
    yield from _check_keys_exist(source, _list_required_keys(variant, letter), languages)
    try:
        for lang in languages:
            presentation.render_setting(variant, letter, lang)
            presentation.render_statement(variant, letter, lang)
            presentation.render_exercise_help(variant, letter, lang)
    except KeyError as error:
        yield _create_placeholder_error(source, f"{variant.name}.{letter}", placeholder=str(error.args[0]))


def _create_placeholder_error(source: SourceDirectory, task_key: str, *, placeholder: str) -> SourceError:
    """Return the error that `placeholder` has no value in a message of the task `task_key`, such as "q2.a".

    It points to the message that contains the placeholder or, if none is found, to line 1 of the words.toml of
    `source`.
    """
    problem = f"has a placeholder '{placeholder}' with no value"
    remedy = "use the name of one of the Variant's parameters, or write a literal brace twice"
    for search_path in reversed(get_registry().search_paths):
        for entry in read_message_entries(search_path):
            texts = entry.value if isinstance(entry.value, dict) else {}
            for lang, text in texts.items():
                if entry.key.startswith(f"{task_key}.") and f"{{{placeholder}" in text:
                    return entry.create_error(lang, problem=problem, remedy=remedy)
    return SourceError(source.directory / MESSAGES_FILE, 1, problem=f"{task_key} {problem}", remedy=remedy)


def _list_required_keys(variant: Variant, letter: str) -> list[str]:
    """Return the full keys, such as "q2.a.hint1", of the messages that must exist for the task `letter`.

    They are the statement (for an exercise, the solution's code), the options, "mistake.NAME" for each of the parts'
    mistakes, and the `setting` of `depends_on_task`. The first hint is required unless the task is written, and the
    solution is required for an exercise or a task that needs no code.
    """
    task = variant.tasks[letter]
    is_exercise = variant.number is None
    local_keys = []
    if not task.is_written:
        local_keys.append(f"{letter}.hint1")
    if task.is_on_paper or is_exercise:
        local_keys.append(f"{letter}.solution")
    # An exercise's statement is in its lesson's text.
    local_keys.append(f"{letter}.code" if is_exercise else f"{letter}.statement")
    if task.depends_on_task:
        local_keys.append(f"{task.depends_on_task}.setting")
    local_keys += task.options.values()
    keys = [f"{variant.name}.{key}" for key in local_keys]
    for part in task.parts:
        keys += [f"mistake.{name}" for name in _get_mistake_names(part)]
    return keys


def _get_mistake_names(part: Part) -> set[str]:
    """Return the names of the mistakes that `part` can report. The set is empty for a `Custom` or `Written` part."""
    if isinstance(part, Numbers):
        return {name for name, _ in part.known_mistakes}
    if isinstance(part, Choice):
        return {name for letters in part.generate_wrong_choices() if (name := part.mistake(letters))}
    if isinstance(part, Function):
        return {name for name, _ in [*part.mistakes, *part.patterns]}
    return set()


def _find_reason_literals(question: Question) -> Iterator[str]:
    """Yield each "mistake.NAME" and "seen.NAME" in the Python files of `question` and of its assignment.

    A `Custom` test or an `observations` function returns its reasons only for an answer, so no variant lists them.
    """
    for directory in (question.directory, question.directory.parent):
        for file in directory.glob("*.py"):
            yield from _REASON_LITERAL.findall(file.read_text(encoding="utf-8"))


def _check_keys_exist(
    source: SourceDirectory, keys: Iterable[str], languages: Collection[str]
) -> Iterator[SourceError]:
    """Yield an error, at its section in the words.toml of `source`, for each of `keys` that has no message.

    `keys` are looked up in all of the current registry's messages. `languages` affects only the errors' remedy text.
    """
    file = source.directory / MESSAGES_FILE
    for key in keys:
        if key in get_messages():
            continue
        prefix, _, name = key.rpartition(".")
        section = prefix if prefix in SHARED_SECTIONS else prefix.partition(".")[2]
        text = read_source_text(file) if file.is_file() else ""
        fields = [name] if name == "code" else [f"{name}.{lang}" for lang in languages]
        remedy = f"add {' and '.join(fields)} in the section [{section}]"
        yield SourceError(
            file, find_line_number(text, f"[{section}]"), problem=f"{key} is in no words.toml", remedy=remedy
        )
