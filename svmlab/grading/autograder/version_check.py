"""Finds whether a student worked on a version of the assignment that the current keys cannot grade."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from svmlab.grading.autograder.notes import Note, NoteCode
from svmlab.grading.autograder.question_protocol import QuestionEngine
from svmlab.grading.autograder.submission import StudentCell
from svmlab.grading.autograder.templates import Template
from svmlab.grading.course import Course
from svmlab.grading.question_sets import (
    ArchivedSet,
    find_instructor_tasks,
    find_tasks,
    get_question_set,
    read_archived_set,
)
from svmlab.material.course_material import TaskKey
from svmlab.questions.stamps import list_stamps


@dataclass
class VersionReport:
    review_reasons: list[Note] = field(default_factory=list)
    # The parameters of the questions that were dropped since, by number, so that their cells run as in Jupyter.
    dropped_parameters: dict[int, dict[str, Any]] = field(default_factory=dict)


class VersionChecker:
    """Compares students' notebooks with `template`, a released notebook of `assignment`."""

    def __init__(self, course: Course, assignment: str, *, template: Template, engine: QuestionEngine) -> None:
        """Store `course`, `assignment` and `engine`, and read the question set and the tasks from `template`."""
        self.course = course
        self.assignment = assignment
        self.engine = engine
        self.question_set = get_question_set(template.metadata)
        self.tasks = find_instructor_tasks([cell.fields for cell in template.cells])

    def check_notebook(self, cells: Sequence[StudentCell], variant_id: str) -> VersionReport:
        """Return a VersionReport on how the release that the student's `cells` come from differs from the current one.

        The report holds review reasons, and the parameters of the questions that are no longer assigned. It is empty
        for the current release. A release is identified by its stamp, the `stamp` argument of the notebook's
        `svmlab.question` calls. An archived release is compared with the current one, on the variants of the student id
        `variant_id`. An unknown stamp gives UNKNOWN_VERSION if the current notebook has tasks.

        If the current release has a stamp and `cells` have none, the review reason is STOCK_NOTEBOOK. But if the course
        accepts unstamped notebooks and still assigns all the tasks in `cells`, the built-in questions are compared with
        the current ones instead.
        """
        report = VersionReport()
        code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
        stamps = set(list_stamps(code))
        if self.question_set.stamp and not stamps:
            identifiers = [identifier for cell in cells for identifier in (cell.grade_id, cell.cell_id)]
            student_tasks = find_tasks(identifiers=identifiers, code=code)
            if self.question_set.accepts_unstamped and student_tasks <= self.tasks:
                self._compare_with_set(ArchivedSet(student_tasks, search_path=None), variant_id, report)
            else:
                report.review_reasons.append(Note(NoteCode.STOCK_NOTEBOOK))
                self._add_dropped_parameters(ArchivedSet(student_tasks, search_path=None), variant_id, report)
        for stamp in sorted(stamps - {self.question_set.stamp}):
            if archived_set := read_archived_set(self.course, self.assignment, stamp):
                self._compare_with_set(archived_set, variant_id, report)
            elif self.tasks:
                report.review_reasons.append(Note(NoteCode.UNKNOWN_VERSION, {"stamp": stamp}))
        return report

    def _compare_with_set(self, earlier_set: ArchivedSet, variant_id: str, report: VersionReport) -> None:
        """Add a review reason to `report` for each current question that differs from `earlier_set`.

        A question differs if it has a new task, or other parameters or answer keys. Also add to
        `report.dropped_parameters` the parameters, for `variant_id`, of each question that only `earlier_set` has,
        unless its code raises an exception.
        """
        earlier_letters = _group_letters(earlier_set.tasks)
        current_letters = _group_letters(self.tasks)
        earlier_engine = self.engine.load_earlier_engine(earlier_set.search_path)
        for number, letters in current_letters.items():
            arguments = {"number": str(number)}
            if not set(letters) <= set(earlier_letters.get(number, [])):
                report.review_reasons.append(Note(NoteCode.QUESTION_ADDED, arguments))
            elif not self._has_same_keys(earlier_engine, number=number, letters=letters, variant_id=variant_id):
                report.review_reasons.append(Note(NoteCode.QUESTION_CHANGED, arguments))
        self._add_dropped_parameters(earlier_set, variant_id, report)

    def _add_dropped_parameters(self, earlier_set: ArchivedSet, variant_id: str, report: VersionReport) -> None:
        """Add to `report.dropped_parameters` each question of `earlier_set` that the current release does not assign.

        The key is the question number, and the value holds the parameters of the variant for the student id
        `variant_id`. A question whose code raises an exception is skipped.
        """
        earlier_engine = self.engine.load_earlier_engine(earlier_set.search_path)
        for number in _group_letters(earlier_set.tasks).keys() - _group_letters(self.tasks).keys():
            with suppress(Exception):  # The question may have been dropped because its code fails.
                variant = earlier_engine.generate_student_variant(number, variant_id)
                report.dropped_parameters[number] = variant.serialize_parameters()

    def _has_same_keys(
        self, earlier_engine: QuestionEngine, *, number: int, letters: list[str], variant_id: str
    ) -> bool:
        """Return True if question `number` has the same parameters and answer keys in `engine` and `earlier_engine`.

        Only the tasks `letters`, in the variant of the student id `variant_id`, are compared. Return False if the
        comparison raises an exception.
        """
        try:
            return self.engine.has_same_keys(earlier_engine, number=number, letters=letters, student_id=variant_id)
        except Exception:  # The earlier code fails for this student, which may be why it was corrected.
            return False


def _group_letters(tasks: set[TaskKey]) -> dict[int, list[str]]:
    """Return the letters of `tasks` by question number, both in ascending order."""
    letters: dict[int, list[str]] = {}
    for number, letter in sorted(tasks):
        letters.setdefault(number, []).append(letter)
    return letters
