"""Plug-ins that give nbgrader's commands and formgrader's buttons the behaviour of svmlab's. config.py names them."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter
from nbgrader.api import Gradebook
from nbgrader.converters import Autograde, NbGraderException
from nbgrader.plugins import ExportPlugin

from svmlab.grading.autograder.grader import Grader
from svmlab.grading.course import Course
from svmlab.grading.errors import CourseError
from svmlab.grading.gradebook.grades import StudentGrade
from svmlab.grading.gradebook.transactions import begin_changes, commit_changes, read_results
from svmlab.grading.reports.feedback_pages import write_feedback_pages
from svmlab.grading.reports.notes import render_notes
from svmlab.grading.reports.publishing import publish_results, write_table
from svmlab.grading.reports.table import render_table
from svmlab.grading.workflows.acceptance import require_current_results
from svmlab.grading.workflows.grading import prepare_grading, select_pending, store_results


class ClassExporter(Exporter):
    """Takes the place of a converter's exporter, and does the converter's whole job when the converter creates it.

    The converter's own loop is left with nothing to do, because it would write the gradebook itself, and would skip
    work by its timestamp and not by its content.
    """

    def __init__(self, **kwargs: Any) -> None:
        """Call `process_assignments`, under the course's lock, with the assignments that the converter selects.

        The converter is `kwargs["parent"]`. Its `assignments` is emptied, so that its own loop does nothing. A
        CourseError from the processing is logged and raised as NbGraderException.
        """
        super().__init__(**kwargs)
        self.converter = kwargs["parent"]
        self.converter.assignments = {}
        self.course = Course(self.converter.config, self.converter.coursedir)
        pattern = self.converter.coursedir.assignment_id
        assignments = [name for name in self.course.list_assignments() if fnmatchcase(name, pattern)]
        with _convert_errors(self.converter.log), self.course.acquire_lock():
            self.process_assignments(assignments)

    def process_assignments(self, assignments: list[str]) -> None:
        """Do the converter's work for `assignments`. Subclasses implement it; the course's lock is held."""
        raise NotImplementedError

    def select_requested(self, grades: list[StudentGrade], assignments: list[str]) -> list[StudentGrade]:
        """Return the `grades` that have a submission to one of `assignments` by a student the converter selects.

        The converter's `student_id` is a glob pattern; an empty one selects every student.
        """
        pattern = self.converter.coursedir.student_id or "*"
        submitted = [grade for grade in grades if grade.submission and grade.assignment in assignments]
        return [grade for grade in submitted if fnmatchcase(grade.student_id, pattern)]


class Autograder(ClassExporter):
    """`nbgrader autograde`. It uses one process, since formgrader calls it inside a server that must not fork."""

    def process_assignments(self, assignments: list[str]) -> None:
        """Grade the selected students' new or changed submissions to `assignments`, and store the results.

        With `converter.force`, unchanged submissions are graded too. The feedback and existing reports are updated, and
        each selected grade's notes are logged. Raises CourseError if no submission matches the converter's assignment
        and student patterns, or if an assignment must first be released again.
        """
        results = prepare_grading(self.course, assignments)
        if not self.select_requested(results.grades, assignments):
            directory = self.converter.coursedir
            raise CourseError(f"No submission matches '{directory.assignment_id}' and '{directory.student_id}'.")
        pending = self.select_requested(select_pending(results, assignments, force=self.converter.force), assignments)
        if pending:
            with closing(Grader(self.course)) as grader:
                grader.run_self_test()
                graded = (grader.grade_submission(grade.assignment, grade.student_id) for grade in pending)
                results = store_results(results, pending, graded)
        for note in publish_results(results):
            self.converter.log.warning(note)
        for grade in self.select_requested(results.grades, assignments):
            if notes := render_notes(grade):
                self.converter.log.warning("%s (%s): %s", grade.student_id, grade.status, "; ".join(notes))
        self.converter.log.info("Graded %d new or changed submissions", len(pending))


class FeedbackWriter(ClassExporter):
    """`nbgrader generate_feedback`."""

    def process_assignments(self, assignments: list[str]) -> None:
        """Write the feedback pages of the selected students' submissions to `assignments`, without grading them.

        The class's results are recomputed and committed, and the existing reports are updated. Afterwards,
        `require_current_results` raises CourseError if a selected result is not current.
        """
        results = commit_changes(begin_changes(self.course))
        grades = self.select_requested(results.grades, assignments)
        write_feedback_pages(self.course, grades)
        for note in publish_results(results):
            self.converter.log.warning(note)
        require_current_results(grades)


class GradesExport(ExportPlugin):
    """`nbgrader export`: a row for each submission, and one for each student who made none in any language."""

    def export(self, gradebook: Gradebook) -> None:
        """Write the table of grades to the file `self.to`, by default grades.csv. `gradebook` is ignored.

        The grades are read from the course of `self.config`, and filtered by `self.assignment` and `self.student` where
        those are set. An existing file that is not svmlab's table is renamed first. If reading the grades raises
        CourseError, the error is logged and the process exits with status 1.
        """
        course = Course(self.config)
        student_ids = set(map(str, self.student))
        try:
            requested = [each for name in self.assignment for each in course.resolve_assignments(str(name))]
            assignments = requested or course.list_assignments()
            with course.acquire_lock():
                grades = read_results(course).select_grades(assignments, is_best_only=False)
        except CourseError as error:
            self.log.error(str(error))
            raise SystemExit(1) from None
        if student_ids:
            grades = [grade for grade in grades if student_ids & {grade.student_id, grade.student.id}]
        destination = Path(self.to or "grades.csv")
        self.log.info("Exporting grades to %s", destination)
        for note in write_table(destination, render_table(grades)):
            self.log.warning(note)


@contextmanager
def _convert_errors(log: Any) -> Iterator[None]:
    """Log a CourseError from the block to `log`, and raise it as an NbGraderException."""
    try:
        yield
    except CourseError as error:
        log.error(str(error))
        raise NbGraderException(str(error)) from None


def _find_notebooks(converter: Autograde) -> None:
    """Run nbgrader's original `Autograde.init_notebooks`, unless `converter` uses svmlab's Autograder.

    This function replaces that method, which fails if no submission has a notebook at its top level.
    """
    if converter.exporter_class is not Autograder:
        _find_notebooks_as_stock(converter)


# Before it reaches any plug-in, nbgrader stops if no matching directory has a notebook at its top, as with a lone zip.
_find_notebooks_as_stock = Autograde.init_notebooks
Autograde.init_notebooks = _find_notebooks
