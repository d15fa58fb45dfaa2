"""Look up and format the messages of catalog/*.toml, which has one template per message and language.

In a template, $…$ marks a formula and `…` marks code; both are displayed left to right. {name} is a placeholder for
`str.format`. Wherever `lang` is None, the default language applies.
"""

import re
import tomllib
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

from markupsafe import Markup

from svmlab.i18n.language import get_direction, resolve_language

_CATALOG_DIRECTORY = Path(__file__).with_name("catalog")
_FORMULA_OR_CODE = re.compile(r"(?P<delimiter>[$`])(?P<content>.+?)(?P=delimiter)")
_ISOLATED_CONTENT = "\N{LEFT-TO-RIGHT ISOLATE}\\g<content>\N{POP DIRECTIONAL ISOLATE}"


@cache
def load_catalog() -> dict[str, dict[str, str]]:
    """Return every message as {"section.name": {"en": template, "fa": template}}. The result is cached."""
    catalog = {}
    for path in sorted(_CATALOG_DIRECTORY.glob("*.toml")):
        for section, messages in tomllib.loads(path.read_text(encoding="utf-8")).items():
            for name, templates in messages.items():
                catalog[f"{section}.{name}"] = templates
    return catalog


def translate(key: str, lang: str | None = None, **values: Any) -> str:
    """Return the catalog message `key`, such as "plot.score", as plain text, with `values` in its placeholders.

    If `lang` is None, the default language applies. See `format_message` for formulas and code. Raises KeyError for an
    unknown `key`, and ValueError for an unknown `lang`.
    """
    return format_message(load_catalog()[key][resolve_language(lang)], lang, **values)


def translate_html(key: str, lang: str | None = None, **values: Any) -> Markup:
    """Return the catalog message `key`, such as "plot.score", as HTML, with `values` in its placeholders.

    If `lang` is None, the default language applies. Each value is escaped unless it is Markup; see
    `format_message_html`. Raises KeyError for an unknown `key`, and ValueError for an unknown `lang`.
    """
    return format_message_html(load_catalog()[key][resolve_language(lang)], lang, **values)


def format_message(message_template: str, lang: str | None = None, **values: Any) -> str:
    """Render `message_template` as plain text, with `values` substituted. Without values, placeholders are kept.

    The delimiters of formulas and code are removed. In a right-to-left `lang`, Unicode isolates replace them.
    """
    replacement = _ISOLATED_CONTENT if get_direction(lang) == "rtl" else r"\g<content>"
    text = _FORMULA_OR_CODE.sub(replacement, message_template)
    return text.format(**values) if values else text


def format_message_html(message_template: str, lang: str | None = None, **values: Any) -> Markup:
    """Render `message_template` as HTML, with `values` substituted. Without values, placeholders are kept.

    Each value is escaped unless it is Markup. The result does not depend on `lang`.
    """
    html = _convert_template_to_html(message_template)
    return html.format(**values) if values else html


@cache
def _convert_template_to_html(message_template: str) -> Markup:
    """Escape the template, wrap its formulas and code in left-to-right elements, and turn newlines into <br>."""

    def wrap_match(match: re.Match[str]) -> str:
        """Return the matched content in a left-to-right element: <code> for code, and <span> for a formula."""
        tag = "code" if match["delimiter"] == "`" else "span"
        return f'<{tag} dir="ltr" style="display:inline-block">{match["content"]}</{tag}>'

    html = _FORMULA_OR_CODE.sub(wrap_match, escape(message_template, quote=False))
    return Markup(html.replace("\n", "<br>"))


def wrap_directional_block(content: Markup, lang: str | None = None) -> Markup:
    """Wrap `content` in a <div> with the direction and alignment of `lang`, escaping it unless it is Markup.

    The alignment is explicit because JupyterLab aligns output to the left.
    """
    direction = get_direction(lang)
    alignment = "right" if direction == "rtl" else "left"
    attributes = f'dir="{direction}" lang="{resolve_language(lang)}" style="text-align:{alignment};line-height:1.7"'
    return Markup(f"<div {attributes}>{Markup.escape(content)}</div>")
