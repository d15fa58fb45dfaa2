"""Finds which of an instructor's cells show, answer or check a task of svmlab's questions."""

import ast
import re
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

from svmlab.grading.autograder.notebook_merge import MergedCell
from svmlab.utils.code_analysis import parse_cell

_VERSION_1_GRADE_ID = re.compile(r"q(\d+)([a-z])-(task|answer|check)")  # Version 1.0 wrote no other metadata.
_QUESTION_CALL = re.compile(r"\bsvmlab\b.*\bquestion\b")


class CellRole(StrEnum):
    """The values are stored in the cells' metadata. Two are also the names of a question's methods."""

    SHOW = "show"
    ANSWER = "answer"
    CHECK = "check"


@dataclass(frozen=True)
class TaskReference:
    role: CellRole
    number: int
    letter: str

    @property
    def task_name(self) -> str:
        """The question number followed by the task letter, such as "2b"."""
        return f"{self.number}{self.letter}"


def find_task_references(cells: list[MergedCell]) -> list[list[TaskReference]]:
    """Return, for each of `cells`, the svmlab tasks that it shows, answers or checks.

    All the lists are empty, whatever names the notebook uses, unless a cell has svmlab's question metadata or the
    instructor's code refers to `svmlab.question`.
    """
    has_metadata = any("question" in cell.template.svmlab_metadata for cell in cells)
    instructor_code = [cell.source for cell in cells if cell.is_code and not cell.is_student_text]
    if has_metadata or any(map(_QUESTION_CALL.search, instructor_code)):
        return [_find_cell_references(cell) for cell in cells]
    return [[] for _ in cells]


def has_other_statements(source: str) -> bool:
    """Return True if `source` has a top-level statement other than literal calls such as q1.show("a") or q1.check("a").

    Return False if it cannot be parsed.
    """
    module = parse_cell(source)
    return module is not None and len(module.body) > len(_find_literal_calls(source))


def _find_cell_references(cell: MergedCell) -> list[TaskReference]:
    """Return a TaskReference for each task that `cell` shows, answers or checks; [] if there is none.

    An answer cell is identified by its metadata or grade id. Only an instructor's code cell can show or check a task.
    In such a cell, literal calls such as q1.check("b") have priority, since a copied cell keeps its metadata and a new
    one has none. Without a literal call, the reference in the metadata or grade id is used if the source contains the
    name of its role, "show" or "check".
    """
    declared = _get_declared_reference(cell)
    if declared and declared.role is CellRole.ANSWER:
        return [declared]
    if cell.is_student_text or not cell.is_code:
        return []
    if literal_calls := _find_literal_calls(cell.source):
        return literal_calls
    return [declared] if declared and declared.role in cell.source else []


def _get_declared_reference(cell: MergedCell) -> TaskReference | None:
    """Return the TaskReference (role, question number and task letter) that the svmlab metadata of `cell` declares.

    Without that metadata, it is parsed from a grade id such as q1a-check. Return None if the cell has neither.
    """
    metadata = cell.template.svmlab_metadata
    if "question" in metadata:
        return TaskReference(CellRole(metadata["role"]), metadata["question"], metadata["task"])
    if match := _VERSION_1_GRADE_ID.fullmatch(cell.grade_id):
        number, letter, suffix = match.groups()
        role = CellRole.SHOW if suffix == "task" else CellRole(suffix)
        return TaskReference(role, int(number), letter)
    return None


@lru_cache(maxsize=256)
def _find_literal_calls(source: str) -> list[TaskReference]:
    """Return a TaskReference for each top-level statement in the code `source` like q1.show("a") or q1.check("a").

    Each holds the role (SHOW or CHECK), the question number from the variable's name, and the task letter, which must
    be the only positional argument and a string literal. Return [] if `source` cannot be parsed. The list is cached, so
    the caller must not mutate it.
    """
    module = parse_cell(source)
    references = []
    for statement in module.body if module else []:
        match statement:
            case ast.Expr(
                ast.Call(
                    ast.Attribute(ast.Name(name), CellRole.SHOW | CellRole.CHECK as role), [ast.Constant(str(letter))]
                )
            ) if re.fullmatch(r"q\d+", name):
                references.append(TaskReference(CellRole(role), int(name[1:]), letter))
    return references
