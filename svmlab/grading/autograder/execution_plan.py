"""Lists the requests that a worker must answer for a merged notebook. They hold inputs, and never a key."""

from dataclasses import dataclass

from svmlab.grading.autograder.notebook_merge import MergedCell
from svmlab.grading.autograder.question_protocol import GradablePart, QuestionEngine
from svmlab.grading.autograder.task_references import (
    CellRole,
    TaskReference,
    find_task_references,
    has_other_statements,
)
from svmlab.grading.sandbox.protocol import ProbeAnswer, RecordInput, Request, RunCell
from svmlab.utils.code_analysis import analyze_names


@dataclass
class PartCheck:
    """One part that a cell checks."""

    task: TaskReference
    part: GradablePart
    request_indices: list[int]  # the probe at the check; then perhaps one at the end, for an answer that was blank


class ExecutionPlan:
    def __init__(self, cells: list[MergedCell], *, variant_id: str, secret: str, engine: QuestionEngine) -> None:
        """Generate the questions' variants, and build `requests`: each code cell, followed by its answer probes.

        `variant_id` is the student id that selects the variants, and `secret` seeds the hidden test inputs. An answer
        that a later added cell may define is probed again at the end.
        """
        self.cells = cells
        self.secret = secret
        self.engine = engine
        self.references = find_task_references(cells)
        numbers = sorted({reference.number for references in self.references for reference in references})
        self.variants = {number: engine.generate_student_variant(number, variant_id) for number in numbers}
        self.requests: list[Request] = []
        self.cell_requests: dict[int, int] = {}  # the index of the request that runs each cell
        self.part_checks: dict[int, list[PartCheck]] = {}  # by the index of the cell
        for cell_index in range(len(cells)):
            if checks := self._list_part_checks(cell_index):
                self.part_checks[cell_index] = checks
            self._add_cell_request(cell_index)
            self._add_probes(checks)
        for cell_index, checks in self.part_checks.items():
            self._add_probes([check for check in checks if self._is_bound_below(cell_index, check.part.name)])

    def _list_part_checks(self, cell_index: int) -> list[PartCheck]:
        """Return a PartCheck, with no requests yet, for each task part that the cell checks; [] if it is ungraded."""
        checks = []
        for reference in self.references[cell_index]:
            if reference.role is CellRole.CHECK and self.cells[cell_index].template.is_graded:
                parts = self.variants[reference.number].get_parts(reference.letter)
                checks += [PartCheck(reference, part, []) for part in parts]
        return checks

    def _add_cell_request(self, cell_index: int) -> None:
        """Append a RunCell request for the cell, and store its index in `cell_requests`.

        An empty or non-code cell gets no request. An instructor's cell that only shows or checks tasks is not run: it
        gets a RecordInput request, which enters it in the input history, and no entry in `cell_requests`.
        """
        cell = self.cells[cell_index]
        if not cell.is_code or not cell.source.strip():
            return
        is_ordinary_test = cell.template.is_test and cell_index not in self.part_checks
        is_task_cell = bool(self.references[cell_index]) and not cell.is_student_text and not is_ordinary_test
        visible_source = None if cell.visible_source == cell.source else cell.visible_source
        if is_task_cell and not has_other_statements(cell.source):
            self.requests.append(RecordInput(cell.source, visible_source))
            return
        self.cell_requests[cell_index] = len(self.requests)
        request = RunCell(
            source=cell.source,
            is_student_code=cell.is_student_text,
            is_graded=cell.template.is_graded,
            is_test=is_ordinary_test,
            visible_source=visible_source,
            is_in_history=not cell.is_edited_copy,
        )
        self.requests.append(request)

    def _add_probes(self, checks: list[PartCheck]) -> None:
        """Append to `requests` the ProbeAnswer requests that read the student's answers for `checks`.

        The index of each check's request is appended to that check's `request_indices`. Checks with the same variable
        name and the same test calls share one request.
        """
        first_index = len(self.requests)
        for check in checks:
            request = ProbeAnswer(check.part.name, check.part.generate_calls(self.secret))
            if request not in self.requests[first_index:]:
                self.requests.append(request)
            check.request_indices.append(self.requests.index(request, first_index))

    def _is_bound_below(self, cell_index: int, name: str) -> bool:
        """Return True if a cell that the student added below `cell_index` may define `name`."""
        for cell in self.cells[cell_index:]:
            if cell.is_code and cell.is_student_text and not cell.grade_id:
                names = analyze_names(cell.source)
                if name in names.bound or names.may_bind_any:
                    return True
        return False
