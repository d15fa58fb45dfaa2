"""Implements question_protocol.py with svmlab.questions and a course's registry."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self, cast

from markupsafe import Markup

from svmlab.grading.autograder.question_protocol import GradablePart, QuestionEngine, QuestionVariant
from svmlab.grading.course import Course
from svmlab.grading.course_questions import load_registry
from svmlab.questions import figures, messages, presentation, registry
from svmlab.questions.comparison import has_same_keys
from svmlab.questions.parts import Part, resolve_dependent_results
from svmlab.questions.registry import CONTENT_DIRECTORY, QuestionRegistry, use_registry
from svmlab.questions.results import PartResult, PartStatus
from svmlab.questions.variant import Variant

_DIRECTION_MARKS = re.compile("[\u2066-\u2069]")

type _ResultFields = tuple[str, float, PartStatus, tuple[str, ...]]  # the first four fields of a PartResult


@dataclass(frozen=True)
class _VariantAdapter(QuestionVariant):
    variant: Variant
    registry: QuestionRegistry

    @property
    def task_letters(self) -> Sequence[str]:
        return list(self.variant.tasks)

    def get_parts(self, letter: str) -> Sequence[GradablePart]:
        """Return the separately graded answers of task `letter`. Raise KeyError if there is no such task."""
        return self.variant.tasks[letter].parts

    def serialize_parameters(self) -> dict[str, Any]:
        """Return the values that the student's code may read, as plain data. They include no answer key."""
        return self.variant.serialize_parameters()

    def render_statement(self, letter: str, language: str, points: float | None = None) -> Markup:
        """Return the HTML statement of task `letter`. `points` replaces the task's own, unless it is None."""
        with use_registry(self.registry):
            return presentation.render_statement(self.variant, letter, language, points=points)

    def render_figure(self, letter: str, language: str) -> bytes | None:
        """Return the figure of task `letter` as PNG, or None if it has none."""
        figure = self.variant.tasks[letter].figure
        with use_registry(self.registry):
            return figures.render_png(figure, language) if figure else None


class RegistryEngine(QuestionEngine):
    """The engine for the questions in `question_registry`, which is the current registry only during a call."""

    def __init__(self, question_registry: QuestionRegistry) -> None:
        self.registry = question_registry
        self._render_cached_results = lru_cache(maxsize=256)(self._render_result_fields)
        self._earlier_engines: dict[Path | None, Self] = {}

    @classmethod
    def from_course(cls, course: Course) -> Self:
        """Return an engine with the built-in questions and those of `course`, as they are on disk now."""
        return cls(load_registry(course))

    def generate_student_variant(self, number: int, student_id: str) -> QuestionVariant:
        """Return the variant of question `number` that the notebook of `student_id` shows."""
        return _VariantAdapter(self.registry.generate_student_variant(number, student_id), self.registry)

    def generate_variant(self, number: int, *seed: object) -> QuestionVariant:
        """Return the variant of question `number` for `seed`, independently of any student id."""
        return _VariantAdapter(self.registry.generate_variant(number, *seed), self.registry)

    def load_earlier_engine(self, search_path: Path | None) -> Self:
        """Return an engine with the built-in questions and, unless it is None, those archived in `search_path`.

        The engine for each `search_path` is cached.
        """
        if search_path not in self._earlier_engines:
            search_paths = [CONTENT_DIRECTORY] if search_path is None else [CONTENT_DIRECTORY, search_path]
            self._earlier_engines[search_path] = type(self)(QuestionRegistry(search_paths))
        return self._earlier_engines[search_path]

    def has_same_keys(self, earlier: Self, *, number: int, letters: list[str], student_id: str) -> bool:
        """Return True if question `number` has the same parameters and answer keys in this engine and in `earlier`.

        Only the tasks `letters`, in the variant of `student_id`, are compared.
        """
        return has_same_keys(earlier.registry, self.registry, number=number, letters=letters, student_id=student_id)

    def choose_language(self, language: str) -> str:
        """Return `language` if it is in the course's configured languages, or else the first configured language."""
        languages = self.registry.material.settings.languages
        return language if language in languages else languages[0]

    def resolve_dependent_results(
        self, parts: Sequence[GradablePart], results: Sequence[PartResult]
    ) -> list[PartResult]:
        """Return `results`, one for each of `parts`, replacing explanations that a wrong earlier part invalidates.

        No score changes.
        """
        return resolve_dependent_results(cast(Sequence[Part], parts), results)

    def render_results(self, results: Sequence[PartResult], language: str) -> Markup:
        """Return the HTML that a check shows for `results`, but with no total.

        The HTML is cached if no result quotes the student's values or a call.
        """
        if any(result.values or result.call for result in results):
            return self._render_results(results, language)
        # Results that quote nothing from the student's answer recur across the class.
        fields = tuple((result.label, result.points, result.status, result.reasons) for result in results)
        return self._render_cached_results(fields, language)

    def is_shown_as_right(self, part: GradablePart, check_text: str) -> bool:
        """Return True if `check_text`, a check's saved plain-text output, has the RIGHT icon before `part.label`.

        Unicode directional isolates in `check_text` are ignored.
        """
        icon = presentation.STATUS_ICONS[PartStatus.RIGHT]
        return f"{icon} {part.label}:" in _DIRECTION_MARKS.sub("", check_text)

    def render_reason(self, reason: str, language: str) -> Markup:
        """Return the HTML message for the key `reason`, such as "mistake.no_label", with its placeholders unfilled."""
        with use_registry(self.registry):
            return messages.translate_message_html(reason, language)

    def render_lesson_link(self, reason: str, language: str) -> Markup:
        """Return the HTML sentence that names the lesson's section for the message key `reason`; "" if none does."""
        with use_registry(self.registry):
            return presentation.render_lesson_link(reason, language)

    def list_answer_key_files(self) -> list[Path]:
        """Return the files that can compute answer keys: the registry's module and each question's .py files."""
        files = [Path(registry.__file__)]
        for question in self.registry.questions.values():
            files += question.directory.glob("*.py")
        return files

    def _render_results(self, results: Sequence[PartResult], language: str) -> Markup:
        """Return the HTML for `results`, uncached. Points are shown only if rounding changes none of them."""
        with use_registry(self.registry):
            return presentation.render_results_html(
                results, language, show_points=presentation.has_exact_points(results)
            )

    def _render_result_fields(self, fields: tuple[_ResultFields, ...], language: str) -> Markup:
        """Return the HTML for results given as (label, points, status, reasons) tuples, which can be cache keys."""
        return self._render_results([PartResult(*result_fields) for result_fields in fields], language)
