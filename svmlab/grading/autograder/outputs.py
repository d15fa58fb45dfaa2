"""Builds the outputs of the graded notebook's cells. A student's own output is plain text or PNG, never HTML."""

import base64
from collections.abc import Sequence
from typing import Any

from svmlab.grading.autograder.question_protocol import QuestionEngine, QuestionVariant
from svmlab.grading.sandbox.protocol import Outcome
from svmlab.i18n.translation import translate_html, wrap_directional_block
from svmlab.questions.results import PartResult
from svmlab.utils.code_analysis import find_non_ascii_digit

type Output = dict[str, Any]  # in nbformat's form


def create_code_outputs(outcome: Outcome, language: str) -> list[Output]:
    """Return nbformat outputs for a cell's text, exception message and images, followed by remarks in `language`.

    The remarks report skipped commands, a non-ASCII digit that caused a SyntaxError, and why the worker was stopped.
    """
    outputs = []
    if text := outcome.text + outcome.error_message:
        outputs.append({"output_type": "stream", "name": "stdout", "text": text})
    outputs += [_create_display_data("image/png", image) for image in outcome.images]
    remarks = [translate_html("feedback.skipped", language, line=command) for command in outcome.skipped_commands]
    if digit := find_rejected_digit(outcome):
        remarks.append(translate_html("form.digit", language, digit=digit, plain=int(digit)))
    if outcome.stop_reason:
        remarks.append(translate_html(f"stop.{outcome.stop_reason}", language))
    return outputs + [_create_display_data("text/html", wrap_directional_block(remark, language)) for remark in remarks]


def create_task_outputs(variant: QuestionVariant, letter: str, *, points: float | None, language: str) -> list[Output]:
    """Return nbformat outputs for the statement of task `letter`, as HTML, and for its figure, if it has one.

    The statement shows `points` instead of the task's own points, unless it is None.
    """
    outputs = [_create_display_data("text/html", variant.render_statement(letter, language, points))]
    if png := variant.render_figure(letter, language):
        outputs.append(_create_display_data("image/png", base64.b64encode(png).decode()))
    return outputs


def create_check_output(results: Sequence[PartResult], language: str, engine: QuestionEngine) -> Output:
    """Return an nbformat HTML output that shows a task's part `results` in `language`, without a total."""
    return _create_display_data("text/html", engine.render_results(results, language))


def find_rejected_digit(outcome: Outcome) -> str | None:
    """Return the first non-ASCII digit that the SyntaxError of `outcome` quotes, or None."""
    if outcome.error_name != SyntaxError.__name__:
        return None
    return find_non_ascii_digit(outcome.error_message)


def _create_display_data(mime_type: str, content: str) -> Output:
    """Return an nbformat "display_data" output that holds `content` under `mime_type`. An image must be in base64."""
    return {"output_type": "display_data", "data": {mime_type: str(content)}, "metadata": {}}
