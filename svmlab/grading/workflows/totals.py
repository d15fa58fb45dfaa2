"""svmlab totals."""

from pathlib import Path

from svmlab.grading.course import Course, get_base_name
from svmlab.grading.errors import CourseError
from svmlab.grading.gradebook.transactions import read_results
from svmlab.grading.reports.publishing import write_table
from svmlab.grading.reports.totals import LEADING_COLUMNS, is_pending, render_totals


def write_totals(course: Course, path: Path) -> list[str]:
    """Write each student's scores and total to the CSV file `path`, for every assignment that has any work.

    An existing file at `path` that is not such a table is renamed first. Return the lines to print. Raise CourseError
    if no assignment has work.
    """
    results = read_results(course)
    collected_names = {get_base_name(grade.assignment) for grade in results.grades if grade.submission}
    collected_names |= {match.upload.base_name for match in results.ownership.matches if match.is_unidentified}
    assignments = [name for name in course.list_assignments() if get_base_name(name) in collected_names]
    if not assignments:
        raise CourseError("No assignment has any work yet; collect it, and run `svmlab grade ASSIGNMENT` first.")

    grades = results.select_grades(assignments)
    lines = write_table(path, render_totals(grades), leading_columns=LEADING_COLUMNS)
    base_names = sorted(set(map(get_base_name, assignments)))
    student_count = len({grade.student.key for grade in grades})
    lines.append(f"Wrote {path}: {student_count} students, with {', '.join(base_names)}. Missing work counts as 0.")
    pending_ids = sorted({grade.student.id for grade in grades if is_pending(grade)})
    if pending_ids:
        lines.append(f"These have no total until their work is graded or accepted: {', '.join(pending_ids)}.")
    unidentified_count = len(results.select_unidentified(assignments))
    if unidentified_count:
        lines.append(f"{unidentified_count} unidentified uploads are in no total; see `svmlab match`.")
    return lines
