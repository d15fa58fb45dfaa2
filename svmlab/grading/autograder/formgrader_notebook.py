"""Writes a merged notebook as the file that formgrader shows and that feedback is made from.

Feedback reads these keys of each cell's `metadata.svmlab`:

    author     "instructor" or "student"
    released   the source of a test without its hidden part
    text       the student's Markdown, as it was typed
    generated  True if the outputs are a task's statement or results
"""

import json
from typing import Any

from svmlab.grading.autograder import safe_markdown
from svmlab.grading.autograder.notebook_merge import MergedCell
from svmlab.grading.autograder.templates import Template


def serialize_graded_notebook(cells: list[MergedCell], template: Template) -> str:
    """Return the JSON of a notebook with `cells`, their hidden tests and outputs, and the metadata for feedback.

    A student's Markdown is replaced with safe HTML. `template` supplies only the notebook's metadata.
    """
    return _serialize_cells([_convert_graded_cell(cell) for cell in cells], template)


def serialize_visible_notebook(cells: list[MergedCell], template: Template) -> str:
    """Return the JSON of the notebook with `cells`, without its hidden tests, for a worker to read."""
    return _serialize_cells([_convert_cell(cell, cell.visible_source) for cell in cells], template)


def serialize_template(template: Template) -> str:
    """Return the JSON of the released notebook, which replaces a submission that cannot be scored."""
    return _serialize_cells([cell.fields for cell in template.cells], template)


def _convert_graded_cell(cell: MergedCell) -> dict[str, Any]:
    """Return `cell` as an nbformat dict, with the `metadata.svmlab` keys that feedback reads.

    A student's Markdown is replaced with safe HTML, and the original is kept under the key "text". In an instructor's
    Markdown, attached images are embedded as data URLs.
    """
    metadata = cell.template.svmlab_metadata | {"author": "student" if cell.is_student_text else "instructor"}
    source = cell.source
    attachments = cell.attachments or {}
    if cell.template.full_source is not None:
        metadata["released"] = cell.visible_source
    if cell.is_code:
        metadata["generated"] = cell.has_generated_outputs
    elif cell.template.cell_type == "markdown" and cell.is_student_text:
        metadata["text"] = cell.source
        safe_html = safe_markdown.render_for_page(source, attachments)  # Formgrader renders raw HTML.
        source = str(safe_markdown.convert_to_cell_source(safe_html))
    elif cell.template.cell_type == "markdown":
        source = safe_markdown.embed_images(source, attachments)
    fields = _convert_cell(cell, source)
    fields["metadata"]["svmlab"] = metadata
    return fields


def _convert_cell(cell: MergedCell, source: str) -> dict[str, Any]:
    """Return `cell` in nbformat's form, with `source` as its text."""
    fields: dict[str, Any] = cell.template.fields | {"cell_type": cell.template.cell_type, "source": source}
    fields["metadata"] = dict(fields.get("metadata", {}))
    if cell.attachments is not None:
        fields["attachments"] = cell.attachments
    if cell.is_code:
        fields["outputs"] = cell.outputs
        fields.setdefault("execution_count", None)
    return fields


def _serialize_cells(cells: list[dict[str, Any]], template: Template) -> str:
    """Return the JSON of a notebook with `cells`, which get new ids, and the metadata of `template`."""
    numbered_cells = [dict(cell, id=f"cell-{index}") for index, cell in enumerate(cells)]
    notebook = {"cells": numbered_cells, "metadata": template.metadata, "nbformat": 4, "nbformat_minor": 5}
    text = json.dumps(notebook, ensure_ascii=False)
    return text.encode(errors="replace").decode()  # A student's output can hold lone surrogates.
