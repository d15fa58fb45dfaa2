"""Finds the text that a course in two languages has reworded in only one of them."""

from pathlib import Path

from svmlab.authoring.outline import (
    BUILTIN_CONTENT_DIRECTORY,
    BUILTIN_LESSONS_DIRECTORY,
    CourseOutline,
    find_lesson_sources,
)
from svmlab.authoring.source import CellKind, read_source
from svmlab.i18n.language import LANGUAGES
from svmlab.material.course_material import QUESTIONS_DIRECTORY
from svmlab.material.errors import SourceError
from svmlab.questions.directories import CELLS_FILE, MESSAGES_FILE
from svmlab.questions.message_files import read_message_entries
from svmlab.questions.source_files import list_files

type Texts = dict[str, dict[str, str]]  # by a message's key or a cell's id, and then by language


def describe_untranslated_edits(root: Path, outline: CourseOutline) -> list[str]:
    """Return a line for each source in the course `root` that rewords a built-in text in only one language.

    The sources are the lessons, words.toml and cells.md. The result is [] if the course has only one language.
    """
    if len(outline.languages) == 1:
        return []
    builtin_lessons = find_lesson_sources(BUILTIN_LESSONS_DIRECTORY)
    originals = {file: builtin_lessons[name] for name, file in outline.lessons.items() if name in builtin_lessons}
    for file in list_files(root / QUESTIONS_DIRECTORY):
        if file.name in (MESSAGES_FILE, CELLS_FILE):
            originals[file] = BUILTIN_CONTENT_DIRECTORY / file.relative_to(root / QUESTIONS_DIRECTORY)

    lines = []
    for file, original in originals.items():
        if file != original and original.is_file() and (keys := _list_one_sided_keys(file, original)):
            lines.append(f"NOTE: {file} rewords {', '.join(keys)} in only one language. Check the other.")
    return lines


def _list_one_sided_keys(file: Path, original: Path) -> list[str]:
    """Return the keys of the texts in `file` that differ from those in `original` in exactly one language."""
    original_texts = _read_texts(original)
    keys = []
    for key, texts in _read_texts(file).items():
        changed_languages = [lang for lang in LANGUAGES if texts.get(lang) != original_texts.get(key, {}).get(lang)]
        if len(changed_languages) == 1:
            keys.append(key)
    return keys


def _read_texts(file: Path) -> Texts:
    """Return the texts in `file` as {key: {language: text}}.

    For a words.toml, the keys are those of its messages. Any other `file` is parsed as a source of cells, and the keys
    are the ids of its text cells; if it is invalid, the result is {}.
    """
    if file.name == MESSAGES_FILE:
        entries = [entry for entry in read_message_entries(file.parent) if entry.file == file]
        return {entry.key: entry.value for entry in entries if isinstance(entry.value, dict)}
    try:
        return {cell.id: cell.content for cell in read_source(file) if cell.kind is CellKind.TEXT}
    except SourceError:  # The build of its own assignment reports it.
        return {}
