"""Decides the scores, outside the student's process, from the plain data that the worker returns."""

from collections.abc import Sequence
from dataclasses import replace

from svmlab.grading.autograder import outputs
from svmlab.grading.autograder.cell_differences import (
    STOP_CODES,
    convert_difference,
    is_right_in_visible_check,
    list_cell_differences,
)
from svmlab.grading.autograder.diagnosis import NotebookRun, identify_mistake
from svmlab.grading.autograder.execution_plan import ExecutionPlan, PartCheck
from svmlab.grading.autograder.notebook_merge import MergedCell
from svmlab.grading.autograder.notes import Note, NoteCode
from svmlab.grading.autograder.partial_credit import score_test_cell
from svmlab.grading.autograder.result import NotebookResult, PartOutcome
from svmlab.grading.autograder.review_flags import Deduction, get_location, list_review_reasons
from svmlab.grading.autograder.task_references import CellRole
from svmlab.grading.autograder.templates import Template
from svmlab.grading.sandbox.protocol import Outcome, StopReason
from svmlab.questions.results import PartResult, PartStatus
from svmlab.questions.student_ids import find_student_ids


class NotebookScorer:
    """Fills in a result, and the outputs of the plan's cells."""

    def __init__(
        self, plan: ExecutionPlan, run: NotebookRun, result: NotebookResult, *, checks_predicates: bool
    ) -> None:
        """Prepare to fill in `result` from `run`, which holds the outcomes of `plan.requests`.

        If `checks_predicates`, scoring also collects in `suppressed_errors` the exceptions that a question's own code
        raised for a wrong answer, which takes extra time.
        """
        self.checks_predicates = checks_predicates
        self.plan = plan
        self.engine = plan.engine
        self.cells = plan.cells
        self.run = run
        self.result = result
        self.differences: dict[int, list[Note]] = {}  # by the index of the cell
        self.deductions: list[Deduction] = []
        self.suppressed_errors: dict[str, Exception] = {}  # by the label of a wrong part whose predicate raised

    def score_cells(self, template: Template, extra_files: Sequence[str]) -> None:
        """Store the scores, parts, blank cells, repairs and review reasons in `result`, and set the cells' outputs.

        A manually graded cell scores 0 if it is blank, or else None. `extra_files` are the submitted files that were
        not released.
        """
        answer_indices: list[int] = []  # A test covers the answers since the last test, or else the same as that one.
        are_answers_tested = False
        for index, cell in enumerate(self.cells):
            outcome = self._get_cell_outcome(index)
            self.differences[index] = list_cell_differences(cell, outcome, extra_files)
            self._add_repairs(index, outcome)
            if cell.is_code:
                self._add_outputs(index, outcome)
            if cell.template.is_solution:
                answer_indices = [index] if are_answers_tested else [*answer_indices, index]
                are_answers_tested = cell.template.is_graded
                if cell.is_blank and not _has_filled_in_id(cell):
                    self.result.blank_cells.append(cell.grade_id)
            if index in self.plan.part_checks and cell.template.is_test:
                self._score_check(index, answer_indices)
                are_answers_tested = True
            elif cell.template.is_test:
                self._score_test(index, answer_indices, template)
                are_answers_tested = True
            elif cell.template.has_score:
                self.result.scores[cell.grade_id] = 0.0 if cell.is_blank else None
                if cell.is_blank:
                    self.result.unanswered_cells.append(cell.grade_id)
        self.result.review_reasons += list_review_reasons(self.cells, self.differences, self.deductions)

    def _get_cell_outcome(self, index: int) -> Outcome:
        """Return the outcome of running cell `index`, or an empty Outcome if the plan does not run that cell."""
        request_index = self.plan.cell_requests.get(index)
        return Outcome() if request_index is None else self.run.outcomes[request_index]

    def _add_repairs(self, index: int, outcome: Outcome) -> None:
        """Append a note to `result.repairs` if cell `index` stopped the worker, or failed on a non-ASCII digit.

        A timeout of the whole notebook adds no note.
        """
        if outcome.stop_reason and outcome.stop_reason is not StopReason.NOTEBOOK_TIMEOUT:
            arguments = {"cause": STOP_CODES[outcome.stop_reason].value}
            self.result.repairs.append(Note(NoteCode.CELL_OMITTED, get_location(self.cells, index) | arguments))
        if digit := outputs.find_rejected_digit(outcome):
            arguments = {"digit": digit, "ascii_digit": str(int(digit))}
            self.result.repairs.append(Note(NoteCode.NON_ASCII_DIGIT, get_location(self.cells, index) | arguments))

    def _add_outputs(self, index: int, outcome: Outcome) -> None:
        """Set the `outputs` and `has_generated_outputs` of cell `index`.

        A cell that shows tasks gets their statements and figures. A cell that neither shows nor checks a task gets the
        output in `outcome`. A check's results are added later, by `_score_check`.
        """
        cell = self.cells[index]
        shown_tasks = [reference for reference in self.plan.references[index] if reference.role is CellRole.SHOW]
        cell.has_generated_outputs = bool(shown_tasks) or index in self.plan.part_checks
        if not cell.has_generated_outputs:
            cell.outputs = outputs.create_code_outputs(outcome, self.result.language)
        for task in shown_tasks:
            variant = self.plan.variants[task.number]
            points = self._get_task_points(task.task_name)
            cell.outputs += outputs.create_task_outputs(
                variant, task.letter, points=points, language=self.result.language
            )

    def _get_task_points(self, task_name: str) -> float | None:
        """Return the points of the first graded cell that checks or answers only the task `task_name`, such as "2b".

        Return None if there is no such cell.
        """
        for cell, references in zip(self.cells, self.plan.references, strict=True):
            if cell.template.is_graded:
                graded_tasks = [reference.task_name for reference in references if reference.role is not CellRole.SHOW]
                if graded_tasks == [task_name]:
                    return cell.template.points
        return None

    def _score_test(self, index: int, answer_indices: list[int], template: Template) -> None:
        """Store the score of the ordinary nbgrader test in cell `index`, which tests the answer cells `answer_indices`.

        Any review reason goes to `result`, and skipped commands to `differences`. The cell is listed in
        `result.unanswered_cells` if it scores 0 and all those answers are blank.
        """
        cell = self.cells[index]
        outcome = self._get_cell_outcome(index)
        score = score_test_cell(cell, outcome, template)
        self._set_score(Deduction(index, answer_indices), score.points)
        if score.review_reason:
            self.result.review_reasons.append(score.review_reason)
        for command in outcome.skipped_commands:
            self.differences[index].append(Note(NoteCode.COMMAND_SKIPPED, {"command": command}))
        if not score.points and answer_indices and all(self.cells[answer].is_blank for answer in answer_indices):
            self.result.unanswered_cells.append(cell.grade_id)

    def _score_check(self, index: int, answer_indices: list[int]) -> None:
        """Grade the task check in cell `index`, store its score and parts in `result`, and append the cell's output.

        The parts' points are scaled to add up to the cell's; if all are 0, the parts have equal weight.
        `answer_indices` are the answer cells that it tests.
        """
        cell = self.cells[index]
        checks = self.plan.part_checks[index]
        part_results = self._grade_parts(index)
        wrong_names = []
        for check, part_result in zip(checks, part_results, strict=True):
            self.result.parts.append(
                PartOutcome(
                    cell=cell.grade_id,
                    task=check.task.task_name,
                    label=part_result.label,
                    status=part_result.status,
                    reasons=list(part_result.reasons),
                )
            )
            if part_result.status is not PartStatus.RIGHT:
                wrong_names.append(check.part.name)
        if not any(result.points for result in part_results):  # The question gives no proportion, so they are equal.
            part_results = [replace(result, points=1) for result in part_results]
        cell_points = cell.template.points
        part_points = sum(part_result.points for part_result in part_results)
        earned_points = sum(part_result.score for part_result in part_results)
        self._set_score(Deduction(index, answer_indices, wrong_names), cell_points * earned_points / part_points)
        scaled_results = [
            replace(part_result, points=part_result.points * cell_points / part_points) for part_result in part_results
        ]
        cell.outputs.append(outputs.create_check_output(scaled_results, self.result.language, self.engine))

    def _set_score(self, deduction: Deduction, points: float) -> None:
        """Store `points` in `result.scores` for the cell `deduction.cell_index`.

        If that is less than the cell's full points, also append `deduction` to `deductions`.
        """
        cell = self.cells[deduction.cell_index]
        self.result.scores[cell.grade_id] = points
        if points < cell.template.points:
            self.deductions.append(deduction)

    def _grade_parts(self, index: int) -> list[PartResult]:
        """Return the result of each part that cell `index` checks.

        If that cell raised an exception or stopped the worker, each RIGHT result becomes WRONG.
        """
        checks = self.plan.part_checks[index]
        part_results = [self._grade_part(index, check) for check in checks]
        part_results = self.engine.resolve_dependent_results([check.part for check in checks], part_results)
        outcome = self._get_cell_outcome(index)
        if not outcome.stop_reason and not outcome.error_name:
            return part_results
        # A test that the instructor added to the cell has failed.
        return [
            replace(part_result, status=PartStatus.WRONG, reasons=("feedback.test_failed",))
            if part_result.status is PartStatus.RIGHT
            else part_result
            for part_result in part_results
        ]

    def _grade_part(self, index: int, check: PartCheck) -> PartResult:
        """Grade the student's answer to the part `check.part`, which cell `index` checks, and return the result.

        The answer may have been read by several probes (`check.request_indices`). The first result that is not
        UNANSWERED is used, or else the last result. A probe that stopped the worker gives WRONG.

        The probes' differences from Jupyter are appended to `differences[index]`. So is a note if the saved notebook
        shows the part as right and the answer now fails the public cases. This may add to `suppressed_errors`, and may
        run the notebook again to identify a mistake.
        """
        part = check.part
        differences = self.differences[index]
        for request_index in check.request_indices:
            outcome = self.run.outcomes[request_index]
            if outcome.stop_reason:
                differences.append(Note(STOP_CODES[outcome.stop_reason], {"function": part.name}))
                return PartResult(part.label, part.points, PartStatus.WRONG, reasons=(f"stop.{outcome.stop_reason}",))
            for note in map(convert_difference, outcome.differences):
                differences.append(Note(note.code, note.arguments | {"function": part.name}))
            part_result = part.grade_answer(outcome.answer, self.plan.secret)
            if part_result.status is not PartStatus.UNANSWERED:
                break
        is_predicate_checked = self.checks_predicates and part_result.status is PartStatus.WRONG
        if is_predicate_checked and (error := part.find_suppressed_error(outcome.answer, self.plan.secret)):
            self.suppressed_errors[part.label] = error
        if (
            part_result.status is not PartStatus.RIGHT
            and self.engine.is_shown_as_right(part, self.cells[index].saved_text)
            and not is_right_in_visible_check(part, outcome)
        ):
            differences.append(Note(NoteCode.SAVED_RESULT_DIFFERS, {"part": part.label}))
        return identify_mistake(part_result, check, self.run, request_index=request_index, engine=self.engine)


def _has_filled_in_id(cell: MergedCell) -> bool:
    """Return True if `cell` assigns a student id, and its released version does not."""
    return any(find_student_ids(cell.source)) and not any(find_student_ids(cell.template.source))
