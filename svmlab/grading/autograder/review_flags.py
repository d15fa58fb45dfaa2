"""Finds where a score may differ from the one that Jupyter showed, so that the status cannot be `graded`.

Lost points need a review if they depend on a cell that may have run differently in the student's Jupyter. The names
that the cells bind and read give the dependencies.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from svmlab.grading.autograder.notebook_merge import MergedCell
from svmlab.grading.autograder.notes import Note, NoteCode, join_grade_ids
from svmlab.utils.code_analysis import analyze_names, find_history_reads, list_statements

MAX_REVIEW_REASONS = 8

type Cause = tuple[int, Note]  # a cell's index, and its difference


@dataclass(frozen=True)
class Deduction:
    """A test cell that lost points."""

    cell_index: int
    answer_indices: Sequence[int]  # of the answer cells that it tests
    answer_names: Sequence[str] = ()  # of the parts that are not right, if it checks one of svmlab's tasks


def list_review_reasons(
    cells: list[MergedCell], differences: dict[int, list[Note]], deductions: list[Deduction]
) -> list[Note]:
    """Return a note for each difference from Jupyter that may have caused one of `deductions`.

    A deduction is a test that lost points. `differences` is keyed by the index in `cells`. Each note names the
    differing cell and the affected tests. Notes beyond MAX_REVIEW_REASONS are replaced with one MORE_REASONS note that
    counts them.
    """
    has_discarded_code = any(cell.discarded_source is not None for cell in cells)
    if not deductions or not (has_discarded_code or any(differences.values())):
        return []
    graph = _DependencyGraph(cells, differences)
    affected_ids: dict[Cause, list[str]] = defaultdict(list)
    for deduction in deductions:
        for cause in graph.find_causes(deduction):
            affected_ids[cause].append(cells[deduction.cell_index].grade_id)
    notes = []
    for (index, difference), grade_ids in affected_ids.items():
        arguments = get_location(cells, index) | difference.arguments | {"affected_cells": join_grade_ids(grade_ids)}
        notes.append(Note(difference.code, arguments))
    if omitted_notes := notes[MAX_REVIEW_REASONS:]:
        return [*notes[:MAX_REVIEW_REASONS], Note(NoteCode.MORE_REASONS, {"count": str(len(omitted_notes))})]
    return notes


def get_location(cells: list[MergedCell], index: int) -> dict[str, str]:
    """Return the note arguments that identify `cells[index]`: {"cell": its grade id}, if it has one.

    Otherwise return {"previous_cell": the nearest grade id above it}, which is "" if there is none.
    """
    if cells[index].grade_id:
        return {"cell": cells[index].grade_id}
    previous_ids = [cell.grade_id for cell in cells[:index] if cell.grade_id]
    return {"previous_cell": previous_ids[-1] if previous_ids else ""}


class _DependencyGraph:
    def __init__(self, cells: list[MergedCell], differences: dict[int, list[Note]]) -> None:
        """Analyze the names that each code cell binds and reads. `differences` is keyed by the index in `cells`."""
        self.cells = cells
        self.differences = differences
        self.names = {index: analyze_names(cell.source) for index, cell in enumerate(cells) if cell.is_code}
        self.library_names: set[str] = set()  # The instructor imports them, so no student's cell is their source.
        for index, names in self.names.items():
            if not cells[index].is_student_text:
                self.library_names |= names.imported

    def find_causes(self, deduction: Deduction) -> list[Cause]:
        """Return (cell index, note) pairs for the differences from Jupyter that may have caused `deduction`.

        The cells examined are the test cell, its answer cells, the cells that they depend on, and earlier cells that
        may mutate the student's variables. If all of the student's cells among the dependencies are blank, only those
        blank cells are examined. Each examined cell contributes its first note in `differences`. In addition, any
        locked cell contributes OTHER_CELL_VERSION if the student's discarded version of it binds a name that the test
        depends on.

        If any of the pairs belong to the test cell or its answer cells, only those pairs are returned.
        """
        own_indices = {deduction.cell_index, *deduction.answer_indices}
        initial_names = set(deduction.answer_names) or self.names[deduction.cell_index].read
        initial_indices = own_indices & self.names.keys()
        if find_history_reads(self.cells[deduction.cell_index].source):
            initial_indices |= {index for index in self.names if index < deduction.cell_index}
        dependencies, needed_names = self._find_dependencies(initial_indices, initial_names)
        student_indices = {
            index for index in dependencies if self.cells[index].is_student_text or index in deduction.answer_indices
        }
        if student_indices and all(self.cells[index].is_blank for index in student_indices):
            candidates = student_indices  # No test could have passed.
        else:
            candidates = dependencies | self._find_readers(student_indices, deduction.cell_index)
        causes = [(index, self.differences[index][0]) for index in sorted(candidates) if self.differences[index]]
        for index, cell in enumerate(self.cells):
            if _find_discarded_bindings(cell) & needed_names:
                causes.append((index, Note(NoteCode.OTHER_CELL_VERSION)))
        return [cause for cause in causes if cause[0] in own_indices] or causes

    def _find_dependencies(self, indices: set[int], names: set[str]) -> tuple[set[int], set[str]]:
        """Return the cell indices and the names that the cells `indices` and the `names` transitively depend on.

        The results include `indices` and `names`, but no name that the instructor imports. Any cell that may bind or
        mutate a needed name is a dependency, whatever its position.
        """
        dependencies: set[int] = set()
        needed_names = names - self.library_names
        new_indices = indices
        while new_indices:
            dependencies |= new_indices
            for index in new_indices:
                needed_names |= self.names[index].read - self.library_names
            new_indices = {
                index
                for index, cell_names in self.names.items()
                if cell_names.may_bind_any or needed_names & (cell_names.bound | cell_names.mutated)
            }
            new_indices -= dependencies
        return dependencies, needed_names

    def _find_readers(self, indices: set[int], end_index: int) -> set[int]:
        """Return the indices of the code cells before `end_index` that read a variable bound by the cells `indices`.

        Imported names do not count. Such a cell may be meant to mutate what it reads, as `history = model.fit()` does.
        """
        variables: set[str] = set()
        for index in indices:
            variables |= self.names[index].bound - self.names[index].imported
        return {index for index, names in self.names.items() if index < end_index and names.read & variables}


def _find_discarded_bindings(cell: MergedCell) -> set[str]:
    """Return the names bound by statements that are in `cell.discarded_source` and not in `cell.source`.

    `discarded_source` is the student's version of a locked cell. If it is None, the set is empty.
    """
    if cell.discarded_source is None:
        return set()
    statements = set(list_statements(cell.discarded_source)) - set(list_statements(cell.source))
    return analyze_names("\n".join(statements)).bound
