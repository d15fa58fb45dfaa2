"""Writes the feedback, the tables and the reports from the results. Nothing here runs a student's code."""

from collections.abc import Sequence
from pathlib import Path

from svmlab.grading.course import get_base_name
from svmlab.grading.gradebook.cache import Staleness
from svmlab.grading.gradebook.grades import StudentGrade
from svmlab.grading.gradebook.results import ClassResults
from svmlab.grading.reports.feedback_pages import write_feedback_pages
from svmlab.grading.reports.report import render_report
from svmlab.grading.reports.table import render_table
from svmlab.utils.files import write_atomically

TABLE_FILE = "grades.csv"
REPORT_FILE = "report.html"
TABLE_LEADING_COLUMNS = ("student_id", "last_name", "first_name", "email", "assignment")  # in every version
REPORT_MARKER = b"<h1>Class report"


def publish_results(results: ClassResults, graded_assignments: list[str] | None = None) -> list[str]:
    """Write the feedback, grades.csv and report.html of `graded_assignments` and of each assignment in reports/.

    An assignment's grades.csv and report.html go to reports/BASE_NAME/. Other assignments have only their existing
    feedback updated. The two files in the course's root are rewritten too, for `records.reported_assignments`. An
    assignment with a result from another version of the grader is skipped unless it is in `graded_assignments`, so that
    its files remain as a record.

    An existing grades.csv or report.html that svmlab did not write is renamed first. Return a note for each such file.
    """
    course = results.inputs.course
    graded_names = set(map(get_base_name, graded_assignments or []))
    outdated_names = {
        get_base_name(grade.assignment) for grade in results.grades if grade.staleness == Staleness.GRADER_CHANGED
    }
    all_assignments = course.list_assignments()
    base_names = set(map(get_base_name, all_assignments)) - (outdated_names - graded_names)
    notes = []
    for base_name in sorted(base_names):
        directory = course.root / "reports" / base_name
        assignments = [assignment for assignment in all_assignments if get_base_name(assignment) == base_name]
        grades = [grade for grade in results.grades if grade.assignment in assignments]
        if base_name in graded_names or directory.is_dir():
            write_feedback_pages(course, grades)
            notes += _write_summaries(results, directory, assignments)
        else:  # only nbgrader's commands have graded it, so only the pages that they made are kept up to date
            write_feedback_pages(course, [each for each in grades if _has_feedback(results, each)])
    reported_assignments = results.inputs.records.reported_assignments
    if base_names.intersection(map(get_base_name, reported_assignments)):
        notes += _write_summaries(results, course.root, reported_assignments)
    return notes


def write_table(path: Path, content: bytes, leading_columns: Sequence[str] = TABLE_LEADING_COLUMNS) -> list[str]:
    """Write the CSV `content` to `path`, unless the file already has that content.

    An existing file whose header does not start with `leading_columns`, such as a class list, is first renamed to
    STEM-kept-N with the same suffix. Return a list with one note on that rename, or an empty list.
    """
    header_start = f"{','.join(leading_columns)},".encode("utf-8-sig")
    notes = []
    if path.is_file() and not path.read_bytes().startswith(header_start):
        notes.append(f"{path.name} was not svmlab's table, so it is now {_rename_aside(path).name}.")
    _write_if_changed(path, content)
    return notes


def _has_feedback(results: ClassResults, grade: StudentGrade) -> bool:
    """Return True if feedback/ has a directory for the student and assignment of `grade`."""
    return results.inputs.course.get_directory("feedback", grade.assignment, grade.student_id).is_dir()


def _write_summaries(results: ClassResults, directory: Path, assignments: list[str]) -> list[str]:
    """Write grades.csv and report.html for `assignments` to `directory`, unless they are unchanged.

    A file of either name that svmlab did not write is renamed first. Return a note for each such file.
    """
    grades = results.select_grades(assignments)
    notes = write_table(directory / TABLE_FILE, render_table(grades))
    report_path = directory / REPORT_FILE
    if report_path.is_file() and REPORT_MARKER not in report_path.read_bytes():
        notes.append(f"{report_path.name} was not svmlab's report, so it is now {_rename_aside(report_path).name}.")
    report = render_report(
        results.inputs.course, directory, grades=grades, unidentified=results.select_unidentified(assignments)
    )
    _write_if_changed(report_path, report.encode(errors="replace"))
    return notes


def _rename_aside(path: Path) -> Path:
    """Rename `path` to STEM-kept-N with the same suffix and the lowest unused N from 1, and return the new path."""
    number = 1
    while (destination := path.with_stem(f"{path.stem}-kept-{number}")).exists():
        number += 1
    return path.rename(destination)


def _write_if_changed(path: Path, content: bytes) -> None:
    """Write `content` to `path` atomically, creating parent directories, unless the file already has that content."""
    if not path.is_file() or path.read_bytes() != content:
        write_atomically(path, content)
