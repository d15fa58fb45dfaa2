"""Scores an ordinary nbgrader test cell. docs/grading.md lists the differences from stock nbgrader."""

import ast
from dataclasses import dataclass

from svmlab.grading.autograder.notebook_merge import MergedCell
from svmlab.grading.autograder.notes import Note, NoteCode
from svmlab.grading.autograder.templates import Template
from svmlab.grading.sandbox.protocol import Outcome
from svmlab.utils.code_analysis import parse_cell


@dataclass(frozen=True)
class CellScore:
    points: float
    review_reason: Note | None = None


def score_test_cell(cell: MergedCell, outcome: Outcome, template: Template) -> CellScore:
    """Return the points that the ordinary nbgrader test `cell` earns from its `outcome`, with any review reason.

    The cell earns 0 if it raised an exception or stopped the worker, or if its last expression is False. If the last
    expression is a number, the cell earns that number, capped at its points; a negative number or NaN gives 0 and a
    review reason. Any other value gives full points, as does a number that is just a student's variable or the result
    of a student's function; `template` tells which names are the student's. A test that passes with a skipped command
    also gets a review reason.
    """
    max_points = float(cell.template.points)
    if outcome.stop_reason or outcome.error_name or outcome.is_false:
        return CellScore(0.0)
    review_reason = None
    if outcome.skipped_commands:
        arguments = {"cell": cell.grade_id, "command": outcome.skipped_commands[0]}
        review_reason = Note(NoteCode.TEST_SKIPPED_COMMAND, arguments)
    if outcome.number is None or _is_last_value_from_student(cell.source, template):
        return CellScore(max_points, review_reason)
    if outcome.number >= 0:
        return CellScore(min(max_points, outcome.number), review_reason)
    arguments = {"cell": cell.grade_id, "value": f"{outcome.number:g}"}  # It is negative, or NaN.
    return CellScore(0.0, Note(NoteCode.INVALID_PARTIAL_CREDIT, arguments))


def _is_last_value_from_student(source: str, template: Template) -> bool:
    """Return True if the last statement of `source` only reads or calls a name that the student must define.

    The value of such a statement, as in `double(0.25)`, is not a partial-credit score.
    """
    module = parse_cell(source)
    match module.body if module else []:
        case [*_, ast.Expr(ast.Name(name) | ast.Call(ast.Name(name)))]:
            return template.is_student_name(name)
    return False
