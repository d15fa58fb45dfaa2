"""Assigns each of a student's cells to a cell of the template, or to a position between two."""

from collections import defaultdict
from dataclasses import dataclass

from svmlab.grading.autograder.cell_identity import CellIdentity, find_released_indices
from svmlab.grading.autograder.submission import StudentCell
from svmlab.grading.autograder.templates import TemplateCell

BEFORE_FIRST_CELL = -1


@dataclass(frozen=True)
class CellMatching:
    """The keys of `matched_cells` and `added_cells` are indices of the template's cells."""

    template_indices: list[int | None]  # for each of the student's cells, by its ids or its text alone
    matched_cells: dict[int, StudentCell]  # in the student's order
    added_cells: dict[int, list[StudentCell]]  # the other cells, by the template's cell that they follow


def match_cells(template_cells: list[TemplateCell], student_cells: list[StudentCell]) -> CellMatching:
    """Return a CellMatching with the student's version of each template cell, and the student's added cells.

    Cells are matched by grade id, cell id or text. If several student cells match one template cell, the first is used.
    An unmatched cell at the position of a missing solution cell of the same type becomes that solution. The other
    student cells count as added, except that empty cells and duplicates of graded, non-solution cells are dropped.
    Added cells are keyed by the index of the template cell that they follow, or by BEFORE_FIRST_CELL.
    """
    template_indices = _find_template_indices(template_cells, student_cells)
    missing_indices = set(range(len(template_cells))).difference(template_indices)
    matched_cells: dict[int, StudentCell] = {}
    added_cells: dict[int, list[StudentCell]] = defaultdict(list)
    position = BEFORE_FIRST_CELL
    for cell, index in zip(student_cells, template_indices, strict=True):
        if index is not None and index not in matched_cells:
            matched_cells[index] = cell
            position = index
            continue
        is_empty = not cell.source.strip() and not cell.attachments
        is_duplicate_test = index is not None and _is_graded_locked(template_cells[index])
        if is_empty or is_duplicate_test:
            continue
        while position + 1 in missing_indices and _is_setup(template_cells[position + 1]):
            position += 1  # A deleted setup cell is restored above the code that needs it.
        next_index = position + 1
        is_vacant = next_index in missing_indices and next_index not in matched_cells
        if index is None and is_vacant and _is_possible_answer(cell, template_cells[next_index]):
            matched_cells[next_index] = cell
            position = next_index
        else:
            added_cells[position].append(cell)
    return CellMatching(template_indices, matched_cells, dict(added_cells))


def _find_template_indices(template_cells: list[TemplateCell], student_cells: list[StudentCell]) -> list[int | None]:
    """Return the index in `template_cells` of each of `student_cells`, matched by ids or text; None for no match."""
    released_identities = [
        CellIdentity(grade_id=cell.grade_id, cell_id=cell.cell_id, source=cell.source, is_solution=cell.is_solution)
        for cell in template_cells
    ]
    student_identities = [
        CellIdentity(grade_id=cell.grade_id, cell_id=cell.cell_id, source=cell.source) for cell in student_cells
    ]
    return find_released_indices(released_identities, student_identities)


def _is_graded_locked(cell: TemplateCell) -> bool:
    """Return True for a graded cell that the student does not edit, such as a test."""
    return cell.is_graded and not cell.is_solution


def _is_setup(cell: TemplateCell) -> bool:
    """Return True for a cell that is neither an answer nor graded, such as one with imports."""
    return not cell.is_solution and not cell.is_graded


def _is_possible_answer(student_cell: StudentCell, template_cell: TemplateCell) -> bool:
    """Return True if `template_cell` is a solution cell with the same cell type as `student_cell`."""
    return template_cell.is_solution and template_cell.cell_type == student_cell.cell_type
