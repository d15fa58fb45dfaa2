"""Renders feedback in the student's language, as an offline page with no script or as a notebook.

Both are made from one list of blocks, and neither shows a hidden test.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache
from typing import Any

from markupsafe import Markup

from svmlab.grading.autograder import safe_markdown
from svmlab.grading.gradebook.grades import CellScore
from svmlab.grading.reports.feedback_content import FeedbackContent
from svmlab.i18n.translation import wrap_directional_block
from svmlab.rendering.pages import render_code, render_markdown, render_template

# Feedback is read outside the course directory, where these links lead nowhere.
LOCAL_LINK_PATTERN = re.compile(r"(?<!!)\[([^\]]*)\]\((?:\.\./[^)]*|[^):]*\.ipynb[^)]*)\)")
KERNEL_SPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}


class BlockKind(Enum):
    TRUSTED_MARKDOWN = auto()  # the instructor's cells
    UNTRUSTED_MARKDOWN = auto()  # a student's text, or a comment
    CODE = auto()
    HTML = auto()


@dataclass(frozen=True)
class Block:
    kind: BlockKind
    content: str
    attachments: safe_markdown.Attachments = field(default_factory=dict)
    outputs: list[dict[str, Any]] = field(default_factory=list)


def render_feedback_page(content: FeedbackContent) -> str:
    """Return the feedback on one notebook as an offline HTML page with no script, in the student's language."""
    blocks = [(_convert_to_html(block), block.outputs) for block in _generate_blocks(content)]
    return str(render_template("feedback/page.html", lang=content.language, student=content.recipient, blocks=blocks))


def render_feedback_notebook(contents: list[FeedbackContent]) -> str:
    """Return the JSON text of one notebook that holds the feedback in all of `contents`.

    It is a notebook because Canvas returns a file under the name of the student's upload.
    """
    blocks = (block for content in contents for block in _generate_blocks(content))
    cells = [_convert_to_cell(block) | {"id": f"cell-{index}"} for index, block in enumerate(blocks)]
    notebook = {"cells": cells, "metadata": {"kernelspec": KERNEL_SPEC}, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, ensure_ascii=False, indent=1)


def _generate_blocks(content: FeedbackContent) -> Iterator[Block]:
    """Yield the summary, then each cell of the autograded notebook, followed by its score and comment if it has them.

    If the notebook failed, its cells are omitted, and only the names of those with a score or a comment are shown.
    """
    language = content.language
    yield _render_block(
        "summary", language, recipient=content.recipient, summary=content.summary, failure=content.failure
    )
    for cell in json.loads(content.notebook_path.read_bytes())["cells"]:
        grade_id = cell["metadata"].get("nbgrader", {}).get("grade_id", "")
        cell_score = content.scores.get(grade_id)
        comment = content.comments.get(grade_id)
        if not content.failure:
            yield from _generate_cell_blocks(cell)
        else:  # there is no work to show, only what the instructor has added
            if cell_score and (cell_score.score is None or content.summary.score is None):
                cell_score = None
            if cell_score or comment:
                yield _render_block("cell", language, name=grade_id)
        if cell_score:
            remark = None if content.failure else _choose_test_remark(cell, cell_score)
            yield _render_score_block(cell_score, remark, language)
        if comment:
            yield _render_block("comment", language, is_outdated=comment.is_outdated)
            yield Block(BlockKind.UNTRUSTED_MARKDOWN, comment.text)


def _generate_cell_blocks(cell: dict[str, Any]) -> Iterator[Block]:
    """Yield the blocks that show one cell of an autograded notebook.

    A generated code cell yields only its outputs. A test cell yields its released source and no outputs, which could
    quote the hidden tests.
    """
    metadata = cell["metadata"]["svmlab"]
    attachments = cell.get("attachments", {})
    source = metadata.get("released", "".join(cell["source"]))
    if "text" in metadata:
        yield Block(BlockKind.UNTRUSTED_MARKDOWN, metadata["text"], attachments)
    elif cell["cell_type"] != "code":
        yield Block(
            BlockKind.TRUSTED_MARKDOWN, LOCAL_LINK_PATTERN.sub(r"\1", safe_markdown.embed_images(source, attachments))
        )
    elif metadata["generated"]:  # a task's statement, or the results of its check
        yield from (
            Block(BlockKind.HTML, render_template("feedback/output.html", output=output)) for output in cell["outputs"]
        )
    else:  # a test's output and its traceback could quote the hidden part
        yield Block(BlockKind.CODE, source, outputs=[] if "released" in metadata else cell["outputs"])


def _choose_test_remark(cell: dict[str, Any], cell_score: CellScore) -> str | None:
    """Return the key of the message for an ordinary test cell that lost points.

    The key says whether it earned some points or none. Return None for any other cell, and for a manual or missing
    score.
    """
    metadata = cell["metadata"]["svmlab"]
    is_test = "released" in metadata and cell["cell_type"] == "code" and not metadata["generated"]
    if not is_test or cell_score.is_manual or cell_score.score is None:
        return None
    earned = cell_score.score - cell_score.extra_credit
    if earned >= cell_score.points:
        return None
    return "feedback.test_partial" if earned else "feedback.test_failed"


def _render_block(template: str, language: str, **values: Any) -> Block:
    """Return an HTML block from feedback/`template`.html and `values`, in `language` and its text direction."""
    return Block(
        BlockKind.HTML,
        wrap_directional_block(render_template(f"feedback/{template}.html", lang=language, **values), language),
    )


@lru_cache(maxsize=256)  # the same scores recur across the class
def _render_score_block(cell_score: CellScore, remark: str | None, language: str) -> Block:
    """Return the HTML block that shows a cell's score. `remark` is the key of a message to add, or None."""
    return _render_block("mark", language, mark=cell_score, remark=remark)


@lru_cache(maxsize=256)
def _render_trusted_markdown(text: str) -> Markup:
    """Return the instructor's Markdown `text` as HTML, in a div with the detected text direction."""
    return Markup('<div dir="{}">{}</div>').format(safe_markdown.detect_direction(text), render_markdown(text))


def _convert_to_html(block: Block) -> Markup:
    """Return the HTML of `block`, without its outputs. Untrusted Markdown is sanitized and put in a blockquote."""
    match block.kind:
        case BlockKind.TRUSTED_MARKDOWN:
            return _render_trusted_markdown(block.content)
        case BlockKind.UNTRUSTED_MARKDOWN:
            return Markup("<blockquote>{}</blockquote>").format(
                safe_markdown.render_for_page(block.content, block.attachments)
            )
        case BlockKind.CODE:
            return Markup(render_code(block.content))
        case BlockKind.HTML:
            return Markup(block.content)


def _convert_to_cell(block: Block) -> dict[str, Any]:
    """Return `block` as a notebook cell without an id: a code cell with its outputs for code, or else a Markdown cell.

    Untrusted Markdown is sanitized and put in a blockquote.
    """
    cell = {"cell_type": "markdown", "metadata": {}, "source": block.content}
    match block.kind:
        case BlockKind.TRUSTED_MARKDOWN:
            return cell
        case BlockKind.UNTRUSTED_MARKDOWN:
            source = safe_markdown.render_for_notebook(block.content, block.attachments)
            return cell | {"source": f"<blockquote>{source}</blockquote>"}
        case BlockKind.CODE:
            return cell | {"cell_type": "code", "execution_count": None, "outputs": block.outputs}
        case BlockKind.HTML:
            return cell | {"source": safe_markdown.convert_to_cell_source(f"<div>{block.content}</div>")}
