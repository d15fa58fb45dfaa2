"""Looks up and formats the current registry's messages.

The build refuses a missing message (see audit.py), but a student's check never fails because of one.
"""

from dataclasses import dataclass
from string import Formatter
from typing import Any

from markupsafe import Markup

from svmlab.i18n.language import resolve_language
from svmlab.i18n.translation import format_message, format_message_html
from svmlab.questions.registry import get_registry


@dataclass(frozen=True)
class SectionReference:
    """A message's `see = "LESSON#CELL_ID"`."""

    lesson: str
    cell_id: str  # of the cell with the section's heading


def get_messages() -> dict[str, Any]:
    """Return the current registry's messages by key. The registry reads the message files on the first call.

    A value is a dictionary of texts by language code, with an optional "see", or a string for an exercise's code.
    """
    return get_registry().messages


def get_message_template(key: str, lang: str | None = None) -> str:
    """Return the text of the message `key` in `lang`, with its placeholders unfilled, or "" if there is none.

    `lang` defaults to the language that `use_language` selected. If the message has no text in that language, the first
    of the course's languages is used, and then English.
    """
    translations = get_messages().get(key, {})
    first_language = get_registry().material.settings.languages[0]
    return translations.get(resolve_language(lang)) or translations.get(first_language) or translations.get("en", "")


def translate_message(key: str, lang: str | None = None, **values: Any) -> str:
    """Return the message `key` as plain text, with `values` in its placeholders.

    `lang` defaults to the language that `use_language` selected. An unknown `key` gives "".
    """
    return format_message(get_message_template(key, lang), lang, **values)


def translate_message_html(key: str, lang: str | None = None, **values: Any) -> Markup:
    """Return the message `key` as HTML, with the escaped `values` in its placeholders.

    `lang` defaults to the language that `use_language` selected. An unknown `key` gives "".
    """
    return Markup(format_message_html(get_message_template(key, lang), lang, **values))


def list_placeholders(template: str) -> list[str]:
    """Return the name in each {name} of `template`."""
    return [name for _, name, _, _ in Formatter().parse(template) if name]


def get_section_reference(key: str) -> SectionReference | None:
    """Return the section that the message `key` names in its `see`, or None if it has no `see`."""
    lesson, _, cell_id = get_messages().get(key, {}).get("see", "").partition("#")
    return SectionReference(lesson, cell_id) if lesson else None
