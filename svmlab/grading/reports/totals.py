"""The table of `svmlab totals`: one row for each student, and one column for each assignment."""

from collections import defaultdict
from typing import Any

from svmlab.grading.course import get_base_name
from svmlab.grading.gradebook.grades import Status, StudentGrade
from svmlab.grading.reports.table import get_displayed_id, render_csv
from svmlab.grading.roster.students import Student

LEADING_COLUMNS = ["student_id", "last_name", "first_name", "email", "total", "max_total", "note"]


def render_totals(grades: list[StudentGrade]) -> bytes:
    """Return the bytes of a CSV file with a row for each student: their total, and their score in each assignment.

    Missing work counts as 0. The total is empty if any of the student's work is failed, stale or under review, or if an
    unidentified upload may be their missing work. `grades` must have at most one grade for each student and base name,
    the assignment's name without its language.
    """
    base_names = sorted({get_base_name(grade.assignment) for grade in grades})
    max_scores = {get_base_name(grade.assignment): grade.max_score for grade in grades}
    grades_by_student: dict[Student, list[StudentGrade]] = defaultdict(list)
    for grade in sorted(grades, key=lambda grade: grade.student.id):
        grades_by_student[grade.student].append(grade)
    rows = [_create_row(student_grades, max_scores) for student_grades in grades_by_student.values()]
    return render_csv([*LEADING_COLUMNS, *map(_get_column, base_names)], rows)


def is_pending(grade: StudentGrade) -> bool:
    """Return True if `grade` is failed, stale or under review, or is missing but may be an unidentified upload."""
    if grade.status == Status.MISSING:
        return bool(grade.possible_uploads)
    return grade.status != Status.GRADED


def _create_row(grades: list[StudentGrade], max_scores: dict[str, float]) -> dict[str, Any]:
    """Return one student's row. Missing work adds nothing to the total, and pending work leaves it empty.

    `grades` are that student's, and `max_scores` are by base name. Work is pending if it is failed, stale or under
    review, or if an unidentified upload may be theirs.
    """
    student = grades[0].student
    scores = {}
    notes = []
    own_max_scores = dict(max_scores)
    for grade in grades:
        base_name = get_base_name(grade.assignment)
        own_max_scores[base_name] = grade.max_score
        if grade.status == Status.GRADED:
            scores[_get_column(base_name)] = grade.score or 0.0
        else:
            notes.append(f"{base_name}: {_describe_status(grade)}")
    if not grades[0].is_enrolled:
        notes.append("not enrolled")
    return scores | {
        "student_id": get_displayed_id(grades[0]),
        "last_name": student.last_name,
        "first_name": student.first_name,
        "email": student.email,
        "total": None if any(map(is_pending, grades)) else sum(scores.values()),
        "max_total": sum(own_max_scores.values()),
        "note": "; ".join(notes),
    }


def _describe_status(grade: StudentGrade) -> str:
    """Return the note for `grade`, which has no final score.

    It is "not graded yet" for a stale result, "an unidentified upload may be theirs" if there is such an upload, and
    otherwise the status, such as "review".
    """
    if grade.staleness:
        return "not graded yet"
    if grade.possible_uploads:
        return "an unidentified upload may be theirs"
    return grade.status.value


def _get_column(base_name: str) -> str:
    """Return the assignment's column name: `base_name`, prefixed with "assignment:" if a fixed column has that name."""
    return f"assignment:{base_name}" if base_name in LEADING_COLUMNS else base_name
