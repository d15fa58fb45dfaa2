"""All that the grader and the reports require of a question engine. question_adapter.py implements it.

Answers and results cross this interface as the plain types in svmlab.questions.answers and svmlab.questions.results.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol, Self

from markupsafe import Markup

from svmlab.questions.answers import Case, ExtractedAnswer
from svmlab.questions.results import PartResult


class GradablePart(Protocol):
    """One answer of a task, with the rule that grades it."""

    @property
    def name(self) -> str:
        """The name of the student's variable or function that holds the answer."""

    @property
    def label(self) -> str:
        """The name that results show."""

    @property
    def points(self) -> float: ...

    def generate_calls(self, secret: str | None) -> list[Case] | None:
        """Return the test calls for the student's function, or None if the answer is not a function.

        The public cases come first, followed by hidden cases that `secret` seeds, unless it is None.
        """

    def grade_answer(self, answer: ExtractedAnswer, secret: str | None) -> PartResult:
        """Return this part's result (status, points and reasons) for the student's `answer`, as a worker extracted it.

        For a function, `answer` holds the results of the calls in `generate_calls(secret)`, with the same `secret`.
        """

    def find_suppressed_error(self, answer: ExtractedAnswer, secret: str | None) -> Exception | None:
        """Return the exception in the question's own code that made `grade_answer` reject `answer`, if any."""

    def find_fitting_mistakes(self, answer: Any) -> set[str]:
        """Return the names of all the known mistakes that would produce `answer`, the student's value as plain data."""


class QuestionVariant(Protocol):
    """A question with one choice of its random values. `letter` is one of `task_letters`."""

    @property
    def task_letters(self) -> Sequence[str]: ...

    def get_parts(self, letter: str) -> Sequence[GradablePart]:
        """Return the separately graded answers of task `letter`, which is one of `task_letters`."""

    def serialize_parameters(self) -> dict[str, Any]:
        """Return the values that the student's code may read, as plain data. They include no answer key."""

    def render_statement(self, letter: str, language: str, points: float | None = None) -> Markup:
        """Return the HTML statement of task `letter`. It shows `points` instead of the task's points, unless None."""

    def render_figure(self, letter: str, language: str) -> bytes | None:
        """Return the task's figure as PNG, or None if it has none."""


class QuestionEngine(Protocol):
    def generate_student_variant(self, number: int, student_id: str) -> QuestionVariant:
        """Return the variant of question `number` that the notebook of `student_id` shows."""

    def generate_variant(self, number: int, *seed: object) -> QuestionVariant:
        """Return the variant of question `number` for `seed`, independently of any student id."""

    def load_earlier_engine(self, search_path: Path | None) -> Self:
        """Return an engine with the built-in questions and, unless it is None, those archived in `search_path`."""

    def has_same_keys(self, earlier: Self, *, number: int, letters: list[str], student_id: str) -> bool:
        """Return True if question `number` has the same parameters and answer keys in this engine and in `earlier`.

        Only the tasks `letters`, in the variant of `student_id`, are compared.
        """

    def choose_language(self, language: str) -> str:
        """Return `language` if it is in the course's configured languages, or else the first configured language."""

    def resolve_dependent_results(
        self, parts: Sequence[GradablePart], results: Sequence[PartResult]
    ) -> list[PartResult]:
        """Return `results`, one for each of `parts`, without explanations that a wrong earlier part invalidates."""

    def render_results(self, results: Sequence[PartResult], language: str) -> Markup:
        """Return the HTML that a check shows for `results` with no total, since feedback shows each cell's score."""

    def is_shown_as_right(self, part: GradablePart, check_text: str) -> bool:
        """Return True if `check_text`, a check's saved plain-text output, reports `part` as right."""

    def render_reason(self, reason: str, language: str) -> Markup:
        """Return the HTML message for the key `reason`, such as "mistake.no_label", with its placeholders unfilled."""

    def render_lesson_link(self, reason: str, language: str) -> Markup:
        """Return the sentence that names the lesson's section for `reason`, or "" if there is none."""

    def list_answer_key_files(self) -> list[Path]:
        """Return source files from which keys can be computed. The self-test checks that a worker cannot read them."""
