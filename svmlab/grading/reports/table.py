"""grades.csv: a row for each student, in a form that Excel opens safely."""

import io
import re
from typing import Any

from defusedcsv import csv

from svmlab.grading.gradebook.dates import to_naive_utc
from svmlab.grading.gradebook.grades import StudentGrade
from svmlab.grading.reports.notes import render_notes
from svmlab.grading.roster.students import UNENROLLED_PREFIX
from svmlab.questions.student_ids import normalize_student_id

LEADING_COLUMNS = [
    "student_id",
    "last_name",
    "first_name",
    "email",
    "assignment",
    "score",
    "max_score",
    "status",
    "note",
]
TRAILING_COLUMNS = ["raw_score", "late_submission_penalty", "late", "timestamp", "duedate"]
TASK_CELL_PATTERN = re.compile(r"^(q\d+)[a-z]-(check|answer)$")  # q2a-check and q2b-check add up in the column q2
LATE_VALUES = {True: "yes", False: "", None: "unknown"}


def render_table(grades: list[StudentGrade]) -> bytes:
    """Return the content of grades.csv, with a row for each of `grades`."""
    rows = list(map(_create_row, grades))
    question_columns = {column for row in rows for column in row} - {*LEADING_COLUMNS, *TRAILING_COLUMNS}
    return render_csv([*LEADING_COLUMNS, *sorted(question_columns, key=_pad_numbers), *TRAILING_COLUMNS], rows)


def render_csv(columns: list[str], rows: list[dict[str, Any]]) -> bytes:
    """Return the UTF-8 bytes of a CSV file with the header `columns` and with `rows`, which are by column name.

    None and absent values are empty, floats are rounded to 6 decimals, and strings are stripped. The byte order mark
    makes Excel read UTF-8, and defusedcsv escapes formulas so that they stay text.
    """
    stream = io.StringIO()
    writer = csv.DictWriter(stream, columns)
    writer.writeheader()
    writer.writerows({column: _format_value(value) for column, value in row.items()} for row in rows)
    return stream.getvalue().encode("utf-8-sig", errors="replace")


def get_displayed_id(grade: StudentGrade) -> str:
    """Return the student id to show in tables: `grade.student_id`, which names the student's directories.

    If that differs from the roster's id even after normalization, as an email or alias does, return the roster's id.
    """
    is_same_id = normalize_student_id(grade.student_id) == normalize_student_id(grade.student.id)
    return grade.student_id if is_same_id else grade.student.id


def _create_row(grade: StudentGrade) -> dict[str, Any]:
    """Return the row of grades.csv for `grade`, by column name, with the questions' totals and with times in UTC."""
    match = grade.submission.match if grade.submission else None
    lms_name = match.upload.name if match and not match.upload.is_anonymous else ""
    is_unenrolled = grade.student.key.startswith(UNENROLLED_PREFIX)
    return _sum_question_scores(grade) | {
        "student_id": get_displayed_id(grade),
        "last_name": lms_name if is_unenrolled else grade.student.last_name,
        "first_name": grade.student.first_name,
        "email": grade.student.email,
        "assignment": grade.assignment,
        "score": grade.score,
        "max_score": grade.max_score,
        "status": grade.status.value,
        "note": "; ".join(render_notes(grade)),
        "raw_score": grade.raw_score,
        "late_submission_penalty": grade.penalty or None,
        "late": LATE_VALUES[grade.timing.is_late] if grade.submission else "",
        "timestamp": to_naive_utc(grade.timing.submitted_at),
        "duedate": to_naive_utc(grade.timing.due_at),
    }


def _sum_question_scores(grade: StudentGrade) -> dict[str, float | None]:
    """Return the total of each question by column name, or an empty dict if `grade` has no score.

    Cells such as q2a-check and q2b-check add up in the column q2; any other cell has its own column. With several
    notebooks, names start with "NOTEBOOK:". A total is None while any of its cells needs a manual grade.
    """
    totals: dict[str, float | None] = {}
    if grade.score is None:
        return totals
    for (notebook, grade_id), cell in grade.scores.items():
        column = TASK_CELL_PATTERN.sub(r"\1", grade_id)
        if len(grade.entries) > 1:
            column = f"{notebook}:{column}"
        if column in LEADING_COLUMNS + TRAILING_COLUMNS:
            column = f"cell:{column}"
        total = totals.get(column, 0.0)
        totals[column] = None if total is None or cell.score is None else total + cell.score
    return totals


def _pad_numbers(column: str) -> str:
    """Return `column` with each run of digits zero-padded to 9 digits, as a sort key by which q10 follows q9."""
    return re.sub(r"\d+", lambda number: number[0].zfill(9), column)


def _format_value(value: Any) -> Any:
    """Return `value` for a CSV field: a whole float as an int, another rounded to 6 decimals, and a string stripped."""
    if isinstance(value, float):
        return int(value) if value.is_integer() else round(value, 6)
    return value.strip() if isinstance(value, str) else value
