"""What the autograder returns for a submission."""

import msgspec

from svmlab.grading.autograder.notes import Note
from svmlab.questions.results import PartStatus


class PartOutcome(msgspec.Struct):
    """The result of one part of one of svmlab's tasks."""

    cell: str  # the grade id of the cell that checks it
    task: str  # such as "2a"
    label: str
    status: PartStatus
    reasons: list[str]  # message keys, such as "mistake.no_label"


class NotebookResult(msgspec.Struct):
    """The result of one of an assignment's notebooks. Cells are named by their grade ids."""

    notebook: str  # its file name, without the suffix
    answers_digest: str = ""  # of the student's cells; stored acceptances hold it, so its definition is fixed
    language: str = "en"
    variant_id: str = ""  # the id whose variant was scored, if the notebook has svmlab's questions
    failures: list[Note] = []  # empty if it was scored
    is_retryable: bool = False  # the failure is the autograder's, so the result must not be cached
    review_reasons: list[Note] = []
    repairs: list[Note] = []
    scores: dict[str, float | None] = {}  # None for a cell that needs a manual grade
    parts: list[PartOutcome] = []
    blank_cells: list[str] = []  # answer cells that are as they were released
    unanswered_cells: list[str] = []  # ordinary graded cells whose answer is blank


class GradedSubmission(msgspec.Struct):
    assignment: str
    student_id: str
    notebooks: list[tuple[NotebookResult, str]]  # each result, with the text of the notebook for formgrader
