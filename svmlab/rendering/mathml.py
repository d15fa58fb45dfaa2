"""Convert TeX to MathML that can wrap on a narrow screen.

Browsers never break a <math> element, and one that is clipped at a phone's edge can look complete. So a formula is
split into clauses, at each \\quad, and each clause into terms, before each relation, + or −. Every term is a separate
<math> element. The browser breaks between clauses first, and between terms only if it must.
"""

from collections.abc import Iterable
from html import unescape
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

type Term = list[Element]
type Clause = list[Term]

BREAK_OPERATORS = set("=≈≠<>≤≥⇒⟹⇔⟺+−")
OPENING_BRACKETS = set("([{")
CLOSING_BRACKETS = set(")]}")
NON_OPERANDS = BREAK_OPERATORS | OPENING_BRACKETS | {","}  # after one of these, + or − is a sign
QUAD_WIDTHS = ("1em", "2em")  # of \quad and \qquad
FUNCTION_NAMES = ("sin", "cos", "exp", "log", "ln")
UNSAFE_ATTRIBUTES = {"href", "style", "class", "id", "src"}  # which commands such as \href can set


def render_formula(tex: str, is_display: bool) -> Markup:
    """Return `tex` as MathML, in display style if `is_display` and otherwise in inline style.

    `tex` may be untrusted. If it cannot be parsed, it is returned escaped, in a <code> element. The result is a <span>
    for each clause, with a <math> element for each term, so that it can wrap.
    """
    try:
        root = convert_to_element(tex, xmlns="", display="block" if is_display else "inline")
    except Exception:  # latex2mathml's errors share no narrower base class
        return Markup("<code>{}</code>").format(tex)
    for element in root.iter():
        _sanitize_element(element)
        _adjust_spacing(element)
    return Markup("".join(_render_clause(clause, is_display) for clause in _split_into_clauses(root[0])))


def _sanitize_element(element: Element) -> None:
    """Remove `UNSAFE_ATTRIBUTES` from `element`, and decode the entities in its text, in place.

    `tostring` would otherwise escape those entities again.
    """
    if element.text:
        element.text = unescape(element.text)
    element.attrib = {name: value for name, value in element.items() if name not in UNSAFE_ATTRIBUTES}


def _adjust_spacing(element: Element) -> None:
    """Adjust the spacing of the MathML `element` in place.

    A name in FUNCTION_NAMES gets a trailing thin space, and ‖ loses the space that Firefox puts around it.
    """
    if element.tag == "mi" and element.text in FUNCTION_NAMES:
        element.text += "\N{THIN SPACE}"
    if element.text == "‖":
        element.attrib |= {"lspace": "0", "rspace": "0"}


def _render_clause(clause: Clause, is_display: bool) -> str:
    """Return a <span> with one <math> element per term, and a line-break opportunity between terms."""
    opening_tag = '<math displaystyle="true">' if is_display else "<math>"
    rendered_terms = []
    for term in clause:
        content = "".join(tostring(element, "unicode") for element in term)
        rendered_terms.append(f"{opening_tag}{content}</math>")
    return f'<span class="clause">{"<wbr>".join(rendered_terms)}</span>'


def _split_into_clauses(elements: Iterable[Element]) -> list[Clause]:
    """Group a formula's top-level `elements` into clauses, each a list of terms. Nothing is split inside brackets.

    A clause ends at a space of one of QUAD_WIDTHS, which is dropped. A term starts at each infix operator in
    BREAK_OPERATORS. The `form` attribute of those operators' elements is set in place, to "infix" or "prefix".
    """
    clauses: list[Clause] = [[[]]]
    bracket_depth = 0
    is_after_operand = False
    for element in elements:
        if bracket_depth == 0 and element.tag == "mspace" and element.get("width") in QUAD_WIDTHS:
            clauses.append([[]])
            is_after_operand = False
            continue
        symbol = _get_symbol(element)
        terms = clauses[-1]
        if element.tag == "mo" and symbol in BREAK_OPERATORS:
            # The browser would infer the form from the position in the term, where this operator may be first.
            element.set("form", "infix" if is_after_operand else "prefix")
            if is_after_operand and bracket_depth == 0:
                terms.append([])
        terms[-1].append(element)
        if symbol in OPENING_BRACKETS:
            bracket_depth += 1
        elif symbol in CLOSING_BRACKETS and bracket_depth > 0:
            bracket_depth -= 1
        is_after_operand = symbol not in NON_OPERANDS
    return [clause for clause in clauses if clause[0]]


def _get_symbol(element: Element) -> str:
    """Return an operator's text, or the base of a superscript or subscript, such as ")" for ")²"; otherwise ""."""
    if element.tag in ("mo", "msup", "msub"):
        return next(element.itertext(), "")
    return ""
