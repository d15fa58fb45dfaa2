"""Render Jinja2 templates, Markdown and Python code as HTML that needs no network access."""

from functools import cache, lru_cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from svmlab.i18n.language import get_direction
from svmlab.i18n.translation import translate_html

_ENVIRONMENT = Environment(
    loader=PackageLoader("svmlab.rendering"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,  # otherwise every render checks the template file's modification time
)
_ENVIRONMENT.globals.update(translate=translate_html, get_direction=get_direction)


def render_template(template: str, **values: Any) -> Markup:
    """Render the file `template`, a path relative to templates/, with `values` as its variables.

    Each value is escaped unless it is Markup. An undefined variable raises `jinja2.UndefinedError`. Templates can call
    `translate`, which is `translate_html`, and `get_direction`.
    """
    return Markup(_ENVIRONMENT.get_template(template).render(values))


@lru_cache(maxsize=256)
def render_markdown(text: str) -> Markup:
    """Convert trusted Markdown to HTML, with formulas as MathML. Raw HTML is kept, so never pass a student's text."""
    return Markup(_create_markdown_parser().render(text))


@lru_cache(maxsize=256)
def render_code(code: str) -> Markup:
    """Return the Python source `code`, escaped and syntax-highlighted, in a left-to-right <pre> element."""
    lexer, formatter = _create_highlighter()
    highlighted = Markup(highlight(code, lexer, formatter))
    return Markup('<pre class="code" dir="ltr">{}</pre>').format(highlighted)


@cache
def _create_highlighter() -> tuple[PythonLexer, HtmlFormatter]:
    """Return a lexer and a formatter. They are cached, since creating them takes longer than highlighting a cell."""
    return PythonLexer(), HtmlFormatter(nowrap=True)


@cache
def _create_markdown_parser() -> Any:
    """Return a cached CommonMark parser with tables, $…$ formulas and AMS math environments."""
    from markdown_it import MarkdownIt
    from mdit_py_plugins.amsmath import amsmath_plugin
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    from svmlab.rendering.mathml import render_formula

    def render_dollar_math(tex: str, options: dict[str, bool]) -> str:
        """Return the MathML of `tex`, from $…$ or $$…$$, in display style if `options["display_mode"]` is True."""
        return str(render_formula(tex, is_display=options["display_mode"]))

    def render_ams_math(tex: str) -> str:
        """Return the MathML of `tex`, an AMS math environment, in display style."""
        return str(render_formula(tex, is_display=True))

    def render_html_block(_renderer: object, tokens: list[Any], index: int, *_context: object) -> str:
        """Return the HTML of the raw HTML block `tokens[index]`, with its content rendered as inline Markdown.

        A <summary> line may hold formulas and code, which would otherwise stay unrendered.
        """
        return parser.renderInline(tokens[index].content)

    parser = MarkdownIt("commonmark").enable("table")
    parser.use(dollarmath_plugin, renderer=render_dollar_math, double_inline=True)
    parser.use(amsmath_plugin, renderer=render_ams_math)
    parser.add_render_rule("html_block", render_html_block)
    return parser
