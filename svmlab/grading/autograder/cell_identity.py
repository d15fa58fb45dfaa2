"""Finds the released cell that a student's cell is a version of, for the grader and for merging a correction."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from svmlab.questions.stamps import remove_keywords


@dataclass(frozen=True, kw_only=True)
class CellIdentity:
    """The fields by which a cell is recognized. A missing id is ""."""

    grade_id: str
    cell_id: str
    source: str
    is_solution: bool = False  # A released solution cell is not matched by its text, which is only a placeholder.


def find_released_indices(
    released_cells: Sequence[CellIdentity], student_cells: Sequence[CellIdentity]
) -> list[int | None]:
    """Return the index in `released_cells` of each of `student_cells`, or None for a cell that matches none.

    A cell is matched by its grade id, or else its cell id, or else its text, ignoring whitespace. Several student cells
    with the same id get the same index. A match by text is made only with a released cell that is not blank, is not a
    solution cell, and is not matched by another student cell.
    """
    index_by_id = {}
    indices_by_text = defaultdict(list)
    for index, cell in enumerate(released_cells):
        for identifier in filter(None, (cell.cell_id, cell.grade_id)):
            index_by_id[identifier] = index
        if not cell.is_solution and (words := split_words(cell.source)):
            indices_by_text[words].append(index)

    indices = [index_by_id.get(cell.grade_id, index_by_id.get(cell.cell_id)) for cell in student_cells]
    for position, cell in enumerate(student_cells):
        if indices[position] is None:
            candidates = indices_by_text[split_words(cell.source)]
            indices[position] = next((index for index in candidates if index not in indices), None)
    return indices


def split_words(text: str) -> tuple[str, ...]:
    """Return the whitespace-separated words of `text`, as a key for comparing cells.

    The keyword arguments `points`, `version` and `stamp` of `svmlab.question` calls are removed first, since they vary
    between releases.
    """
    return tuple(remove_keywords(text).split())
