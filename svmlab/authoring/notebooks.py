"""Builds Jupyter notebooks from the cells of a text source."""

import html
import re
from enum import StrEnum
from typing import Any

from svmlab.authoring.links import UnknownReferenceError, resolve_references
from svmlab.authoring.markup import convert_markdown
from svmlab.authoring.outline import CourseOutline
from svmlab.authoring.source import Cell, CellKind, CellOption
from svmlab.i18n.language import get_direction
from svmlab.utils.notebook_files import CELL_IDS_MINOR_VERSION, Notebook, NotebookCell

TITLE_CELL_ID = "course-title"
KERNELSPEC = {"display_name": "Python 3", "language": "python", "name": "python3"}
NBGRADER_SCHEMA_VERSION = 3
_EXERCISE_CHECK_PATTERN = re.compile(r'^exercise\("(?P<name>.+)"\)\.check\(\)', re.MULTILINE)


class Edition(StrEnum):
    """Where a lesson is read. A source line that starts with `@notebook ` or `@site ` appears only in that edition."""

    NOTEBOOK = "notebook"
    SITE = "site"


def build_notebook(cells: list[Cell], *, lang: str, outline: CourseOutline, is_lesson: bool) -> Notebook:
    """Return the notebook of `cells` in `lang`, with the references in its text cells resolved against `outline`.

    `is_lesson` is False for an assignment, and determines the links' relative URLs. Raises SourceError for a reference
    that cannot be resolved.
    """
    nodes = []
    for cell in cells:
        if cell.kind is CellKind.CODE:
            nodes.append(_build_code_node(cell, lang))
            continue
        try:
            text = resolve_references(cell.content[lang], lang=lang, outline=outline, is_lesson=is_lesson)
        except UnknownReferenceError as error:
            index = cell.find_line_index(lang, error.reference)
            raise cell.create_error(problem=error.problem, remedy=error.remedy, lang=lang, line_index=index) from None
        nodes.append(_build_markdown_node(cell.id, text, lang))
    metadata = {"kernelspec": KERNELSPEC, "language_info": {"name": "python"}}
    return {"cells": nodes, "metadata": metadata, "nbformat": 4, "nbformat_minor": CELL_IDS_MINOR_VERSION}


def add_course_title(notebook: Notebook, lang: str, outline: CourseOutline) -> None:
    """Insert at the start of `notebook`, in place, a Markdown cell that shows the course's title in `lang`.

    The title is escaped, so it is not interpreted as HTML or as a formula, and the static site omits the cell. Does
    nothing if course.toml has no title in `lang`.
    """
    title = outline.settings.titles.get(lang)
    if title is None:
        return
    # MathJax looks for its delimiters in the rendered text too, but not across elements.
    text = re.sub(r"[$\\`]", lambda match: f"<span>&#{ord(match[0])};</span>", html.escape(title))
    alignment = "right" if get_direction(lang) == "rtl" else "left"
    source = f'<p dir="auto" style="font-size:1.5em;text-align:{alignment}"><b>{text}</b></p>'
    metadata = {"svmlab": {"site": ""}}  # the site has the title on every page
    notebook["cells"].insert(0, {"cell_type": "markdown", "id": TITLE_CELL_ID, "metadata": metadata, "source": source})


def build_nbgrader_metadata(cell_id: str, *, is_answer: bool, is_graded: bool, points: float | None) -> dict[str, Any]:
    """Return the value of a cell's `metadata.nbgrader`. Every cell that is not an answer is locked.

    `is_answer` and `is_graded` are nbgrader's `solution` and `grade`. `points` is omitted if it is None.
    """
    metadata: dict[str, Any] = {
        "schema_version": NBGRADER_SCHEMA_VERSION,
        "grade_id": cell_id,
        "grade": is_graded,
        "solution": is_answer,
        "locked": not is_answer,
        "task": False,
    }
    if points is not None:
        metadata["points"] = int(points) if points == int(points) else points
    return metadata


def _build_markdown_node(cell_id: str, text: str, lang: str) -> NotebookCell:
    """Return a Markdown cell with `text` as notebooks show it: with its `@notebook` lines and no `@site` lines.

    If the static site's version differs, it is stored in `metadata.svmlab.site`.
    """
    notebook_markdown = _render_edition(text, Edition.NOTEBOOK, lang)
    site_markdown = _render_edition(text, Edition.SITE, lang)
    node: NotebookCell = {"cell_type": "markdown", "id": cell_id, "metadata": {}, "source": notebook_markdown}
    if site_markdown != notebook_markdown:
        node["metadata"]["svmlab"] = {"site": site_markdown}
    return node


def _render_edition(text: str, edition: Edition, lang: str) -> str:
    """Return `text` as converted Markdown, without the lines that are marked for another edition than `edition`.

    A line is marked by the prefix `@notebook ` or `@site `, which is removed from the lines that are kept.
    """
    text = re.sub(rf"^@{edition} ", "", text, flags=re.MULTILINE)
    text = re.sub(rf"^@({'|'.join(Edition)}) .*\n?", "", text, flags=re.MULTILINE)
    text = re.sub(r"\n{3,}", "\n\n", text.strip())
    return convert_markdown(text, lang) if text else ""


def _build_code_node(cell: Cell, lang: str) -> NotebookCell:
    """Return the nbformat dictionary of the code `cell` in `lang`, with no outputs.

    If the code calls `exercise("NAME").check()`, `metadata.svmlab.exercise` is NAME. CellOption.NOTEBOOK_ONLY instead
    sets `metadata.svmlab.site` to "", so that the site omits the cell. Any other `cell.option` becomes
    `metadata.nbgrader`.
    """
    node: NotebookCell = {"cell_type": "code", "id": cell.id, "metadata": {}, "source": cell.content[lang]}
    node |= {"execution_count": None, "outputs": []}
    if exercise_check := _EXERCISE_CHECK_PATTERN.search(node["source"]):
        node["metadata"]["svmlab"] = {"exercise": exercise_check["name"]}
    if cell.option is CellOption.NOTEBOOK_ONLY:
        node["metadata"]["svmlab"] = {"site": ""}
    elif cell.option:
        node["metadata"]["nbgrader"] = build_nbgrader_metadata(
            cell.id,
            is_answer=cell.option is CellOption.ANSWER,
            is_graded=cell.option is CellOption.POINTS,
            points=cell.points,
        )
    return node
