"""course.toml: the title, the languages, the lessons, and each assignment's questions and points."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from svmlab.i18n.language import LANGUAGES
from svmlab.material.errors import SourceError, find_line_number
from svmlab.material.source_files import parse_toml, read_source_text

SETTINGS_FILE = "course.toml"
ASSIGNMENTS_KEY = "assignments"

# The type of each key, and an example of its value for error messages.
COURSE_KEYS: dict[str, tuple[Any, str]] = {
    "title": (str | dict[str, str], '"ML 301"'),
    "languages": (list[str], '["en"]'),
    "lessons": (list[str], '["start", "slack"]'),
    ASSIGNMENTS_KEY: (dict[str, dict[str, Any]], "{ soft_margin = { questions = [1, 2] } }"),
}
ASSIGNMENT_KEYS: dict[str, tuple[Any, str]] = {
    "questions": (list[int], "[1, 2, 20]"),
    "points": (dict[str, float], '{ "1b" = 4 }'),
}
_TOML_REMEDY = 'write each setting as key = value, with text in straight quotes, as in title = "ML 301"'


@dataclass(frozen=True)
class AssignmentSettings:
    """One table [assignments.NAME]."""

    questions: list[int] | None = (
        None  # in the notebook's order; None for all of them, and empty to drop the assignment
    )
    points: dict[str, float] = field(default_factory=dict)  # by task id, such as "1b"


@dataclass(frozen=True)
class CourseSettings:
    """The content of course.toml. The defaults describe the built-in course."""

    file: Path = Path(SETTINGS_FILE)
    text: str = ""  # the file's content, for the line numbers in errors
    titles: dict[str, str] = field(default_factory=dict)  # by language; empty for the built-in title
    languages: tuple[str, ...] = tuple(LANGUAGES)
    lessons: list[str] | None = None  # their names; None for all of them
    assignments: dict[str, AssignmentSettings] = field(default_factory=dict)

    def create_error(self, *keys: str, problem: str, remedy: str) -> SourceError:
        """Return a SourceError with `problem` and `remedy`, at the line of course.toml that `keys` identify.

        `keys` is the path to a setting, such as ("assignments", "soft_margin", "points").
        """
        return SourceError(self.file, find_line_number(self.text, *keys), problem=problem, remedy=remedy)


def read_settings(directory: Path) -> CourseSettings:
    """Return the settings in `directory`/course.toml, or the defaults if there is no such file.

    Raise SourceError if the file is not TOML, or has an unknown key or an invalid value. Whether the named lessons,
    questions and tasks exist is checked when the course is built.
    """
    file = directory / SETTINGS_FILE
    if not file.is_file():
        return CourseSettings(file)
    source = CourseSettings(file, read_source_text(file))
    values = _convert_table(source, parse_toml(source.text, file, remedy=_TOML_REMEDY), COURSE_KEYS)
    languages = _validate_languages(source, values.get("languages", list(LANGUAGES)))
    _check_distinct(source, values.get("lessons", []), "lessons")
    assignment_tables = values.get(ASSIGNMENTS_KEY, {})
    return CourseSettings(
        file=file,
        text=source.text,
        titles=_validate_titles(source, values.get("title"), languages),
        languages=languages,
        lessons=values.get("lessons"),
        assignments={name: _convert_assignment(source, name, table) for name, table in assignment_tables.items()},
    )


def _convert_table(
    source: CourseSettings, table: dict[str, Any], known_keys: dict[str, tuple[Any, str]], *table_name: str
) -> dict[str, Any]:
    """Return a copy of `table` with each value converted to its type in `known_keys`.

    Raise SourceError for an unknown key or a value of another type. `table_name`, the parts of the table's name,
    locates the error in `source`.
    """
    values = {}
    for key, value in table.items():
        if key not in known_keys:
            remedy = f"use one of {', '.join(known_keys)}"
            if table_name and key in COURSE_KEYS:
                remedy = "move it above the first [table]"
            raise source.create_error(*table_name, key, problem=f"there is no setting '{key}' here", remedy=remedy)
        value_type, example = known_keys[key]
        try:
            values[key] = msgspec.convert(value, value_type)
        except msgspec.ValidationError:
            problem = f"{key} cannot be {value!r}"
            raise source.create_error(*table_name, key, problem=problem, remedy=f"write it like {example}") from None
    return values


def _validate_languages(source: CourseSettings, languages: list[str]) -> tuple[str, ...]:
    """Return `languages` as a tuple. Raise SourceError if it is empty, or has an unknown or repeated language."""
    if not languages or not set(languages) <= LANGUAGES.keys():
        remedy = f"list one or more of {', '.join(LANGUAGES)}"
        raise source.create_error("languages", problem=f"languages cannot be {languages}", remedy=remedy)
    _check_distinct(source, languages, "languages")
    return tuple(languages)


def _validate_titles(
    source: CourseSettings, title: str | dict[str, str] | None, languages: tuple[str, ...]
) -> dict[str, str]:
    """Return the title in each of `languages`, with whitespace collapsed, or {} if `title` is None.

    A string `title` applies to every language. Raise SourceError if a language's title is missing or blank.
    """
    if title is None:
        return {}
    titles = dict.fromkeys(languages, title) if isinstance(title, str) else title
    for language in languages:
        if not titles.get(language, "").strip():
            remedy = 'give one text, or one for each language, as in { en = "ML 301", fa = "…" }'
            raise source.create_error("title", problem=f"there is no title in '{language}'", remedy=remedy)
    return {language: " ".join(titles[language].split()) for language in languages}


def _convert_assignment(source: CourseSettings, name: str, table: dict[str, Any]) -> AssignmentSettings:
    """Return the settings in `table`, which is [assignments.`name`] in course.toml.

    Raise SourceError for an unknown key, a wrong type, a repeated question, or points that are negative or not finite.
    """
    settings = AssignmentSettings(**_convert_table(source, table, ASSIGNMENT_KEYS, ASSIGNMENTS_KEY, name))
    _check_distinct(source, settings.questions or [], ASSIGNMENTS_KEY, name, "questions")
    for task_id, points in settings.points.items():
        if not 0 <= points < math.inf:
            problem = f"task {task_id} cannot have {points:g} points"
            keys = (ASSIGNMENTS_KEY, name, "points", task_id)
            raise source.create_error(*keys, problem=problem, remedy="give a finite number, 0 or more")
    return settings


def _check_distinct(source: CourseSettings, items: list[Any], *keys: str) -> None:
    """Raise SourceError if a value occurs twice in `items`, the list at the key path `keys` in `source`."""
    for item in items:
        if items.count(item) > 1:
            raise source.create_error(*keys, problem=f"{keys[-1]} lists {item!r} twice", remedy="remove one")
