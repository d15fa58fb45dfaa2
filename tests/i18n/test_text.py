"""Rendering of catalog messages and TeX formulas as HTML."""

import re
from html import unescape

import pytest
from latex2mathml.converter import convert
from markupsafe import Markup

from svmlab.i18n.translation import translate_html, wrap_directional_block
from svmlab.rendering.mathml import render_formula
from svmlab.rendering.pages import render_code, render_markdown


def extract_text(html):
    return unescape(re.sub("<[^>]+>", "", str(html))).replace("\xa0", " ")


def test_values_are_escaped_unless_they_are_markup():
    assert "&lt;b&gt;" in translate_html("explorer.point", "en", point="<b>")
    assert translate_html("explorer.point", "en", point=Markup("<b>1</b>")) == "Point <b>1</b>"
    for html in (wrap_directional_block("<i>", "fa"), render_code("'<i>'")):
        assert isinstance(html, Markup)
        assert "<i>" not in html


@pytest.mark.parametrize(
    ("tex", "expected_clauses"),
    [
        (r"a + b \quad \text{subject to} \quad y \ge 1 - \xi", [["a", "+b"], ["subject to"], ["y", "≥1", "−ξ"]]),
        (r"w = -b + \big(1 - z\big)^2 - \max(0, 1 - z)", [["w", "=−b", "+(1−z)2", "−max(0,1−z)"]]),
        (r"\frac{1 + a}{2} < x_{i + 1}", [["1+a2", "<xi+1"]]),
        (r"(a, \quad b]", [["(a,b]"]]),
    ],
)
def test_formula_is_split_outside_brackets_and_keeps_all_symbols(tex, expected_clauses):
    html = render_formula(tex, is_display=True)
    clauses = [clause.split("<wbr>") for clause in re.findall('class="clause">(.+?)</span>', html)]
    assert [[extract_text(term) for term in clause] for clause in clauses] == expected_clauses
    assert extract_text(html) == extract_text(convert(tex))


def test_invalid_or_unsafe_tex_is_escaped():
    assert render_formula(r"\frac{1}{\left(<", is_display=False) == r"<code>\frac{1}{\left(&lt;</code>"
    html = render_formula(r"\text{<script>1</script>} \href{javascript:x}{y}", is_display=False)
    assert "&lt;script&gt;" in html
    assert "<script" not in html
    assert "javascript" not in html


def test_markdown_renders_dollar_and_ams_math():
    for source in ("a $$x^2$$ b", "\\begin{align}\nx &= 1\n\\end{align}"):
        assert "<math" in render_markdown(source)
        assert "$" not in render_markdown(source)
