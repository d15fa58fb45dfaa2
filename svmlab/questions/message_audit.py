"""Validates the words.toml files of a search path. No question's code is imported for it."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from string import Formatter

from svmlab.i18n.language import LANGUAGES
from svmlab.material.errors import SourceError
from svmlab.questions.message_files import MessageEntry

SECTION_FIELD = "see"
_ARABIC_LETTER = re.compile("[يك]")


def find_message_problems(entries: Iterable[MessageEntry], languages: Collection[str]) -> Iterator[SourceError]:
    """Yield an error for each repeated key in `entries`, and for each problem in their text in `languages`.

    An entry whose key ends in .code has no translations, and must only be a string.
    """
    entries_by_key: dict[str, MessageEntry] = {}
    for entry in entries:
        first_entry = entries_by_key.setdefault(entry.key, entry)
        if first_entry is not entry:
            yield entry.create_error(problem=f"is defined twice, also in {first_entry.file}", remedy="rename one")
        if not entry.key.endswith(".code"):
            yield from _check_translations(entry, languages)
        elif not isinstance(entry.value, str):  # An exercise's code has no translations.
            yield entry.create_error(problem="is not text", remedy='write it like code = "xi = 0.5"')


def find_section_problems(
    entries: Iterable[MessageEntry], has_section: Callable[[str, str], bool]
) -> Iterator[SourceError]:
    """Yield an error for each `see = "LESSON#CELL_ID"` for which `has_section(lesson, cell_id)` is False."""
    for entry in entries:
        reference = entry.value.get(SECTION_FIELD) if isinstance(entry.value, dict) else None
        lesson, _, cell_id = str(reference).partition("#")
        if reference and not has_section(lesson, cell_id):
            problem = f"points to {reference}, which is no lesson's section"
            remedy = "give a lesson's name, # and the id of a cell that has a heading, or remove the line"
            yield entry.create_error(SECTION_FIELD, problem=problem, remedy=remedy)


def _check_translations(entry: MessageEntry, languages: Collection[str]) -> Iterator[SourceError]:
    """Yield an error for each problem in the texts of the message `entry` in `languages`.

    The problems are a missing text, an unmatched brace, the Arabic ي or ك in Persian text, placeholders that differ
    between languages, and an unknown field. The check stops after a missing text or an unmatched brace.
    """
    translations = entry.value if isinstance(entry.value, dict) else {}
    placeholder_sets = set()
    for language in languages:
        text = translations.get(language)
        if not isinstance(text, str) or not text.strip():
            remedy = f'add {entry.name}.{language} = "…"'
            if len(languages) > 1:
                remedy += ", or list only your own language in `languages` in course.toml"
            yield entry.create_error(problem=f"has no text in {language}", remedy=remedy)
            return
        try:
            placeholder_sets.add(frozenset(name for _, name, _, _ in Formatter().parse(text) if name is not None))
        except ValueError:
            remedy = "write a placeholder as {name}, and a literal brace twice"
            yield entry.create_error(language, problem="has an unmatched brace", remedy=remedy)
            return
        if language == "fa" and _ARABIC_LETTER.search(text):
            yield entry.create_error(language, problem="has the Arabic ي or ك", remedy="use the Persian ی and ک")
    if len(placeholder_sets) > 1:
        problem = "has other placeholders in one language than in another"
        yield entry.create_error(problem=problem, remedy="use the same {names} in both")
    for field in sorted(translations.keys() - {*LANGUAGES, SECTION_FIELD}):
        remedy = f"use {', '.join(LANGUAGES)} or {SECTION_FIELD}"
        yield entry.create_error(field, problem=f"has the unknown field '{field}'", remedy=remedy)
