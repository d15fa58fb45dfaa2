"""Renders a student's or a marker's Markdown as safe HTML: with formulas and pasted images, and any HTML as text."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from svmlab.rendering.mathml import render_formula

type Attachments = Mapping[str, Mapping[str, str]]  # as in nbformat: name -> MIME type -> base64

MAX_FORMULA_LENGTH = 5_000
MAX_QUOTED_URL_LENGTH = 200
MATH_RULES = ("math_inline", "math_inline_double", "math_block", "amsmath")
IMAGE_REFERENCE = re.compile(
    r"""!\[(?P<alt>[^\]]*)\]\((?P<markdown_url>[^)]+?)(?: "[^"]*")?\)|(?<=\bsrc=["'])(?P<html_url>[^"']+)"""
)

# TeX that makes links or styles, loads code, or could spell one of those. MathJax obeys it wherever it stands.
_UNSAFE_TEX = re.compile(
    r"\\(?=(href|style|class|cssId|data|require|unicode|mmlToken|bbox|[egx]?def|let|(re)?new[a-z]+|DeclareMathOperator)"
    r"(?![A-Za-z]))"
)
# \(…\) and \[…\], which Jupyter needs with two backslashes; unless they stand in code or between dollars.
_BRACKETED_FORMULA = re.compile(
    r"`[^`]+`|\$[^$]+\$|\\?\\\((?P<inline>.{1,500}?)\\?\\\)|\\?\\\[(?P<block>.{1,500}?)\\?\\\]", re.DOTALL
)
_NON_PROSE = re.compile(r"\$[^$]*\$|`[^`]*`|<[^<>]*>|\]\([^()]*\)")


def render_for_page(text: str, attachments: Attachments) -> Markup:
    """Return the untrusted Markdown `text` as safe HTML, with its formulas as MathML and `attachments` embedded.

    The result needs neither a script nor the network. HTML in `text` is escaped.
    """
    return _render_markdown(_disable_unsafe_tex(text), attachments, use_mathml=True)


def render_for_notebook(text: str, attachments: Attachments) -> Markup:
    """Return the untrusted Markdown `text` as safe HTML for the source of a Markdown cell, with `attachments` embedded.

    Formulas stay TeX, since JupyterLab removes MathML.
    """
    return convert_to_cell_source(_render_markdown(text, attachments, use_mathml=False))


def convert_to_cell_source(html: str) -> Markup:
    """Return the already safe `html` on one line, with unsafe TeX commands disabled and paragraphs justified.

    Newlines become character references, since in a Markdown cell a blank line would end the HTML block, and the rest
    would be parsed as Markdown.
    """
    justified = str(html).replace("<p>", '<p style="text-align:justify">')  # JupyterLab would align Persian left.
    return Markup(_disable_unsafe_tex(justified).strip().replace("\n", "&#10;"))


def embed_images(text: str, attachments: Attachments) -> str:
    """Return the Markdown `text` with each image that refers to one of `attachments` embedded as a data URL.

    A Markdown image, ![alt](url), becomes the HTML <span><img src="data:…" alt="alt"></span>. In an HTML image, only
    the value of `src` is replaced. All other text is unchanged and is not sanitized, so `text` must be an instructor's.
    """

    def replace_reference(match: re.Match[str]) -> str:
        """Return the replacement for an IMAGE_REFERENCE `match`, or its text if its URL is not an attachment.

        A Markdown image becomes an HTML <img> with a data URL, in a <span>. An HTML `src` value becomes the data URL.
        """
        data_url = _get_data_url(match["markdown_url"] or match["html_url"], attachments)
        if data_url is None:
            return match[0]
        if match["html_url"]:
            return data_url
        return str(Markup('<span><img src="{}" alt="{}"></span>').format(data_url, match["alt"]))

    return IMAGE_REFERENCE.sub(replace_reference, text) if attachments else text


def detect_direction(text: str) -> str:
    """Return "rtl" if `text` has more than half as many Arabic-script characters as Latin letters, or else "ltr".

    Formulas, code, HTML tags and link targets are not counted. HTML's dir="auto" would fail on a Persian sentence that
    starts with "SVM".
    """
    prose = _NON_PROSE.sub("", text)
    persian_count = len(re.findall("[\u0600-\u06ff]", prose))
    latin_count = len(re.findall("[A-Za-z]", prose))
    return "rtl" if 2 * persian_count > latin_count else "ltr"


def _get_data_url(url: str, attachments: Attachments) -> str | None:
    """Return the attachment that `url` refers to as a data URL, or None if there is no such attachment."""
    for name in (url, unquote(url)):
        for mime_type, lines in attachments.get(name.removeprefix("attachment:"), {}).items():
            data = "".join("".join(lines).split())
            return f"data:{mime_type};base64,{data}"
    return None


def _disable_unsafe_tex(text: str) -> str:
    """Return `text` with a space after the backslash of each command in _UNSAFE_TEX."""
    return _UNSAFE_TEX.sub(r"\\ ", text)


def _render_markdown(text: str, attachments: Attachments, use_mathml: bool) -> Markup:
    """Return the Markdown `text` as safe HTML, in a <div> whose `dir` attribute is the detected text direction.

    Images in `attachments` are embedded as data URLs, and those that `text` does not refer to are appended at the end.
    Formulas become MathML if `use_mathml`, or else escaped TeX.
    """
    shown_urls: set[str] = set()
    source = _BRACKETED_FORMULA.sub(_convert_to_dollars, text)
    html = Markup(_create_parser(use_mathml).render(source, {"attachments": attachments, "shown_urls": shown_urls}))
    for name in attachments:
        data_url = _get_data_url(name, attachments)
        if data_url not in shown_urls:
            html += Markup('<img src="{}" alt="">').format(data_url)
    return Markup('<div dir="{}">{}</div>').format(detect_direction(text), html)


def _convert_to_dollars(match: re.Match[str]) -> str:
    """Return a match of _BRACKETED_FORMULA as $…$ or $$…$$. Code and dollar formulas are unchanged."""
    if match["inline"]:
        return f"${match['inline']}$"
    if match["block"]:
        return f"$${match['block']}$$"
    return match[0]


@cache
def _create_parser(use_mathml: bool) -> MarkdownIt:
    """Return a cached CommonMark parser with tables and formulas, and with raw HTML and links disabled.

    Formulas become MathML if `use_mathml`, or else escaped TeX. Rendering needs "attachments" and "shown_urls" in its
    `env`.
    """

    def render_formula(renderer: Any, tokens: list[Token], index: int, options: Any, env: Any) -> str:
        """Return the HTML for the formula `tokens[index]`. This is a markdown-it render rule."""
        return _render_formula(tokens[index], use_mathml)

    def render_image(renderer: Any, tokens: list[Token], index: int, options: Any, env: Any) -> str:
        """Return the HTML for the image `tokens[index]`, adding an embedded image's URL to env["shown_urls"]."""
        return _render_image(tokens[index], env["attachments"], env["shown_urls"])

    parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
    parser.enable("table")
    parser.disable(["link", "autolink"])
    parser.use(dollarmath_plugin, allow_labels=False, double_inline=True)
    parser.use(amsmath_plugin)
    for rule in MATH_RULES:
        parser.add_render_rule(rule, render_formula)
    parser.add_render_rule("image", render_image)
    return parser


def _render_formula(token: Token, use_mathml: bool) -> str:
    """Return the formula `token` as a left-to-right HTML <span> with MathML if `use_mathml`, or else escaped TeX.

    A formula longer than MAX_FORMULA_LENGTH characters is returned as escaped text in a <code> element instead.
    """
    tex = token.content.strip()
    is_block = token.type != "math_inline"
    if len(tex) > MAX_FORMULA_LENGTH:
        return str(Markup("<code>{}</code>").format(tex))
    if use_mathml:  # Formgrader lacks our style sheet, and would put a formula's pieces in Persian order.
        css_class = "block" if is_block else "inline"
        return f'<span class="math {css_class}" dir="ltr">{render_formula(tex, is_block)}</span>'
    display = "block" if is_block else "inline-block"
    delimiter = "$$" if is_block else "$"
    return f'<span dir="ltr" style="display:{display}">{delimiter}{_escape_tex(tex)}{delimiter}</span>'


def _render_image(token: Token, attachments: Attachments, shown_urls: set[str]) -> str:
    """Return an <img> for the attachment that `token` refers to, and add its data URL to `shown_urls`.

    If it is not an attachment, or is already in `shown_urls`, return the escaped text "[alt text: URL]".
    """
    url = str(token.attrs["src"])
    data_url = _get_data_url(url, attachments)
    if not data_url or data_url in shown_urls:  # Nothing is fetched from elsewhere, or repeated.
        return str(escape(f"[{token.content}: {url[:MAX_QUOTED_URL_LENGTH]}]"))
    shown_urls.add(data_url)
    return str(Markup('<img src="{}" alt="{}">').format(data_url, token.content))


def _escape_tex(tex: str) -> str:
    """Return `tex` on one line, with < and > as TeX commands and a space after each &, so that none parses as HTML.

    Entities are not used, since JupyterLab would escape them again.
    """
    escaped = tex.replace("<", r"\lt ").replace(">", r"\gt ").replace("&", "& ")
    return " ".join(escaped.split())
