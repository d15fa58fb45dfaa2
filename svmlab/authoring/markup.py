"""Converts a source's Markdown to Markdown that JupyterLab renders correctly, in right-to-left languages too.

JupyterLab strips style sheets, aligns paragraphs to the left, and reverses formulas inside a right-to-left block.
So every line of prose and every formula gets its own span. VS Code does not render a formula when the last tag before
it opens an element, so an empty comment follows the opening tag of each formula's span.
"""

import re

from svmlab.i18n.language import get_direction

CODE_FENCE = "```"
DETAILS_PREFIX = "?? "  # a line "?? summary :: body" becomes a <details> element
DETAILS_SEPARATOR = " :: "
RIGHT_TO_LEFT_ISOLATE = "\u2067"
POP_DIRECTIONAL_ISOLATE = "\u2069"

_LEFT_TO_RIGHT_PATTERN = re.compile(
    r"(?P<link_target>\]\([^)]*\))"  # matched only so that nothing inside it is wrapped
    r"|(?P<formula>\$[^$]+\$)"
    r"|`[^`]+`"  # inline code
    r"|(?<![\w/.])[-−+]\d+(?:\.\d+)?"  # a signed number
)
_TABLE_RULE_PATTERN = re.compile(r"[|: -]+")
_HEADING_PATTERN = re.compile(r"(?P<marker>#+) (?P<title>.+)")
_BLOCK_MARKER_PATTERN = re.compile(r"^(?:- |\d+\. |> )?")  # of a list item or a quotation


def convert_markdown(text: str, lang: str) -> str:
    """Return the Markdown `text` with each line `?? summary :: body` converted to an HTML <details> element.

    If `lang` is right-to-left, the result is wrapped in a right-to-left <div>, its prose is right-aligned, and its
    formulas, code and signed numbers are kept left-to-right. The lines of fenced code blocks are unchanged.
    """
    is_rtl = get_direction(lang) == "rtl"
    is_in_code_block = False
    lines = []
    for line in text.splitlines():
        if line.startswith(CODE_FENCE):
            is_in_code_block = not is_in_code_block
            lines.append(_convert_rtl_fence(line, is_opening=is_in_code_block) if is_rtl else line)
        elif is_in_code_block:
            lines.append(line)
        elif line.startswith(DETAILS_PREFIX):
            lines.append(_convert_details_line(line, is_rtl=is_rtl))
        else:
            lines.append(_convert_rtl_line(line) if is_rtl else line)
    markdown = "\n".join(lines).rstrip()
    if is_rtl:
        return f'<div dir="rtl" lang="{lang}">\n\n{markdown}\n\n</div>'
    return markdown


def _convert_rtl_fence(line: str, *, is_opening: bool) -> str:
    """Return a code fence with the start or end tag of the left-to-right <div> around its code block."""
    if is_opening:
        return f'<div dir="ltr">\n\n{line}'
    return f"{line}\n\n</div>"


def _convert_details_line(line: str, *, is_rtl: bool) -> str:
    """Return the <details> element for the line "?? summary :: body"."""
    summary, body = line.removeprefix(DETAILS_PREFIX).split(DETAILS_SEPARATOR)
    if is_rtl:
        summary = _isolate_left_to_right_runs(summary)
        body = _align_right(body)
    summary = re.sub("`(.+?)`", r"<code>\1</code>", summary)  # JupyterLab parses no Markdown in <summary>
    return f'<details style="margin-bottom:0.7em"><summary>{summary}</summary>\n\n{body}\n\n</details>\n'


def _convert_rtl_line(line: str) -> str:
    """Return a line of right-to-left Markdown with direction markup around its text, inside its block markers.

    Blank lines, table rules and lines that start with $$ are unchanged. A heading's text gets Unicode isolates, and
    other text a right-aligned span, one for each cell of a table row.
    """
    if not line.strip() or line.startswith("$$") or _TABLE_RULE_PATTERN.fullmatch(line):
        return line
    if heading := _HEADING_PATTERN.match(line):
        # The isolates keep the words in order in the table of contents too.
        return f"{heading['marker']} {RIGHT_TO_LEFT_ISOLATE}{heading['title']}{POP_DIRECTIONAL_ISOLATE}"
    if line.startswith("|"):
        table_cells = [_align_right(table_cell.strip()) for table_cell in line.strip("|").split("|")]
        return f"| {' | '.join(table_cells)} |"
    marker = _BLOCK_MARKER_PATTERN.findall(line)[0]
    return marker + _align_right(line.removeprefix(marker))


def _align_right(text: str) -> str:
    """Return `text` in a right-aligned span, with its left-to-right runs isolated."""
    return f'<span style="display:block;text-align:right">{_isolate_left_to_right_runs(text)}</span>'


def _isolate_left_to_right_runs(text: str) -> str:
    """Return `text` with each formula, code span and signed number in a left-to-right span.

    The spans are inline blocks, since a run that wraps onto a second line would be read in the wrong order.
    """

    def wrap_run(match: re.Match[str]) -> str:
        """Return the matched text in a left-to-right span, or unchanged if it is a link's target."""
        if match["link_target"]:
            return match[0]
        comment = "<!---->" if match["formula"] else ""
        return f'<span dir="ltr" style="display:inline-block">{comment}{match[0]}</span>'

    return _LEFT_TO_RIGHT_PATTERN.sub(wrap_run, text)
