"""Students' Markdown keeps its formulas and images, and has no active content."""

import re
from html.parser import HTMLParser

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from nbconvert.filters import markdown2html

from svmlab.grading.autograder import safe_markdown

ATTACHMENTS = {"my plot.png": {"image/png": "AAAA"}}
FRAGMENTS = r"""
    $ $$ \( \) \[ \] { } ` ``` < > & " ' * | # : x [x] ![x] (javascript:1) (https://example.org/a.png) <javascript:1>
    \text{ \color{ \href{javascript:1}{x} \style{color:red}{x} &#92;href{x}{y} &bsol;href \def\a{ \begin{align}
    \end{align} <script> </div>
"""
FRAGMENT_LISTS = st.lists(
    st.sampled_from([*FRAGMENTS.split(), "<img src=x onerror=1>", "\n", "\n\n", "    ", "- "]), max_size=12
)


def find_active_content(html):
    """Return the tags, attributes and TeX commands in `html` that could run code, link or load a resource."""
    active_content = []

    class Parser(HTMLParser):
        def handle_starttag(self, tag, attributes):
            if tag in ("script", "a", "iframe", "style", "svg"):
                active_content.append(tag)
            active_content.extend(name for name, _ in attributes if name.startswith("on") or name == "href")
            active_content.extend(
                value for name, value in attributes if name == "src" and not value.startswith("data:image/")
            )

        def handle_data(self, data):
            active_content.extend(re.findall(r"\\(?:href|style|def)(?![A-Za-z])", data))

    Parser().feed(html)
    return active_content


@given(FRAGMENT_LISTS.map("".join))
@example(r"$\text{<script>1</script>}$")
@example(r'$\color{" onclick="1}{x}$ $\href{javascript:1}{x}$')
@example("```\n\n[x](javascript:1)\n\n<script>\n```")
@example("&#92;href{javascript:1}{x} $&#92;href{x}{y}$")
def test_rendering_has_no_active_content(text):
    assert not [
        part for part in find_active_content(safe_markdown.render_for_page(text, {})) if not part.startswith("\\")
    ]
    for cell in (
        safe_markdown.convert_to_cell_source(safe_markdown.render_for_page(text, {})),
        safe_markdown.render_for_notebook(text, {}),
    ):
        assert not find_active_content(markdown2html(str(cell)))


def test_parser_finds_active_content():
    assert len(find_active_content(markdown2html(r"a <script></script> [x](y) ![](z) $\href{x}{y}$"))) == 5


@pytest.mark.parametrize(
    "text",
    [r"$\xi < 1$", r"so $$\xi < 1$$ holds", r"\(\xi < 1\)", r"\\[\xi < 1\\]", "\\begin{align}\\xi &< 1\\end{align}"],
)
def test_formula_is_rendered(text):
    html = safe_markdown.render_for_page(text, {})
    assert "<mi>ξ</mi>" in html
    assert ">&lt;</mo>" in html
    assert re.search(r"\$.*\\xi.*\\lt 1.*\$", safe_markdown.render_for_notebook(text, {}))


def test_invalid_formula_and_code_stay_as_typed():
    assert r"<code>\frac{1}{\left(</code>" in safe_markdown.render_for_page(r"$\frac{1}{\left($", {})
    assert r"<code>\(x\)</code>" in safe_markdown.render_for_page(r"`\(x\)`", {})
    assert safe_markdown.render_for_page(r"$$a \\[2pt] b$$ and $$c \\[2pt] d$$ \]", {}).count("math block") == 2


@pytest.mark.parametrize("text", ["![a](attachment:my%20plot.png)", '<img src="attachment:my plot.png">', ""])
def test_pasted_image_is_shown_once(text):
    for render_text in (safe_markdown.render_for_page, safe_markdown.render_for_notebook):
        assert render_text(text, ATTACHMENTS).count('src="data:image/png;base64,AAAA"') == 1


@pytest.mark.parametrize(
    ("text", "direction"), [(r"SVM با $\alpha_{max}$ کار می‌کند", "rtl"), ("Ali (علی) wrote it", "ltr")]
)
def test_direction_follows_most_of_the_prose(text, direction):
    assert safe_markdown.detect_direction(text) == direction


@pytest.mark.parametrize("text", ['![a](attachment:my%20plot.png "title")', "<img src='my plot.png' width=9>"])
def test_instructors_image_is_embedded(text):
    assert "data:image/png;base64,AAAA" in safe_markdown.embed_images(text, ATTACHMENTS)
    assert safe_markdown.embed_images(text, {}) == text


def test_formula_in_persian_runs_left_to_right_without_a_style_sheet(chromium):
    page = chromium.new_page()
    page.set_content(safe_markdown.convert_to_cell_source(safe_markdown.render_for_page("پاسخ من $C = 10$ است", {})))
    x_coordinates = [page.locator(tag).bounding_box()["x"] for tag in ("mi", "mo", "mn")]
    page.close()
    assert x_coordinates == sorted(x_coordinates)
