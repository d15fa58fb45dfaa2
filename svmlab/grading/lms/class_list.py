"""Parses a class list, as an instructor types it or as Moodle or Canvas exports it."""

import re

from svmlab.grading.errors import CourseError
from svmlab.grading.lms.columns import Column, ColumnIndex, is_canvas_export, is_worksheet
from svmlab.grading.lms.interface import ClassList, LmsName, LmsTable
from svmlab.grading.lms.worksheet import LANGUAGE_REMEDY, has_worksheet_layout
from svmlab.grading.roster.names import normalize_name
from svmlab.grading.roster.students import ID_RULE, Student, is_valid_id
from svmlab.i18n.normalization import normalize_text
from svmlab.questions.student_ids import normalize_student_id

# In order of precedence. A row must have a value in an explicit id column; an export may have gaps in the others.
EXPLICIT_ID_COLUMNS = (Column.STUDENT_ID, Column.ID)
ID_COLUMNS = (*EXPLICIT_ID_COLUMNS, Column.USERNAME, Column.ID_NUMBER, Column.EMAIL)
CANVAS_ID_COLUMNS = (Column.ID_NUMBER, Column.USERNAME, Column.ID)  # there, ID is Canvas's own number
FIELD_BY_COLUMN = {
    Column.FIRST_NAME: "first_name",
    Column.LAST_NAME: "last_name",
    Column.EMAIL: "email",
    Column.LMS_USER_ID: "lms_user_id",
    Column.USERNAME: "aliases",
    Column.ID_NUMBER: "aliases",
    Column.GROUPS: "groups",
}
SCIENTIFIC_NOTATION = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


def parse_class_list(table: LmsTable) -> ClassList:
    """Return the students of `table`, the names of the Student fields that it has columns for, and its LMS.

    Raise CourseError if it has no students, or an id is missing, invalid or repeated. `first_name` and `last_name` are
    among the fields only if they have their own columns, since a full name is split by a heuristic.
    """
    lms = _detect_lms(table)
    columns = ColumnIndex(table.headings)
    id_columns = [
        column for column in (CANVAS_ID_COLUMNS if lms is LmsName.CANVAS else ID_COLUMNS) if column in columns
    ]
    if not id_columns:
        raise CourseError(
            f"{table.file_name} has no column of ids or emails; its headings are {', '.join(table.headings[:8])}. "
            "Head one column id, username or email, or export the list in English or Persian and without blind marking."
        )

    students: dict[str, Student] = {}
    for row_number, row in enumerate(table.rows, table.first_row_number):
        if not normalize_name("".join(row)) or (lms is LmsName.CANVAS and not is_canvas_student(row, columns)):
            continue
        student_id = _parse_id({column: columns.get_cell(row, column) for column in id_columns}, row_number)
        if normalize_student_id(student_id) in students:
            raise CourseError(f"Row {row_number}: the id '{student_id}' appears twice; keep one row for each student.")
        students[normalize_student_id(student_id)] = _parse_student(
            row, student_id=student_id, columns=columns, lms=lms
        )
    if not students:
        raise CourseError(f"{table.file_name} has headings but no students.")

    fields = {"id"} | {field for column, field in FIELD_BY_COLUMN.items() if column in columns}
    if lms is LmsName.CANVAS:
        fields |= {"lms_user_id", "canvas_name"}
    return ClassList(list(students.values()), frozenset(fields), lms)


def _detect_lms(table: LmsTable) -> LmsName:
    """Return CANVAS for a gradebook export, MOODLE for a grading worksheet, and otherwise PLAIN.

    Raise CourseError for a grading worksheet in an unsupported language.
    """
    if is_canvas_export(table):
        return LmsName.CANVAS
    if is_worksheet(table):
        return LmsName.MOODLE
    if has_worksheet_layout(table):  # its participant numbers must not become ids
        raise CourseError(f"{table.file_name} is a grading worksheet in an unsupported language. {LANGUAGE_REMEDY}")
    return LmsName.PLAIN


def _parse_id(cells: dict[Column, str], row_number: int) -> str:
    """Return the student id from a row's id `cells`, which are in order of precedence.

    Use the first cell if its column is in `EXPLICIT_ID_COLUMNS`, and otherwise the first non-empty one. In an email,
    "+" becomes "_". Raise CourseError, naming `row_number`, if the id is invalid or any cell is in scientific notation.
    """
    candidates = [normalize_text(cell).strip() for cell in cells.values()]
    if rounded_id := next(filter(SCIENTIFIC_NOTATION.fullmatch, candidates), None):
        raise CourseError(
            f"Row {row_number}: Excel has rounded the id to {rounded_id}; format that column as text and type it again."
        )
    is_explicit = next(iter(cells)) in EXPLICIT_ID_COLUMNS
    student_id = candidates[0] if is_explicit else next(filter(None, candidates), "")
    if "@" in student_id:
        student_id = student_id.replace("+", "_")
    if not is_valid_id(student_id):
        raise CourseError(f"Row {row_number}: the id '{student_id}' {ID_RULE}; correct it.")
    return student_id


def _parse_student(row: list[str], *, student_id: str, columns: ColumnIndex, lms: LmsName) -> Student:
    """Return the Student that `row` describes, with an empty key. The username and the ID number become aliases."""
    is_canvas = lms is LmsName.CANVAS
    first_name, last_name = _parse_name(row, columns)
    aliases = [normalize_text(columns.get_cell(row, column)) for column in (Column.USERNAME, Column.ID_NUMBER)]
    group_cell = columns.get_cell(row, Column.GROUPS)
    groups = [group_cell] if lms is LmsName.MOODLE else group_cell.split(",")  # a worksheet names one group
    return Student(
        id=student_id,
        first_name=first_name,
        last_name=last_name,
        email=columns.get_cell(row, Column.EMAIL),
        lms_user_id=normalize_text(columns.get_cell(row, Column.ID if is_canvas else Column.LMS_USER_ID)),
        aliases=tuple(filter(None, aliases)),
        groups=tuple(filter(None, map(str.strip, groups))),
        canvas_name=f"{last_name}, {first_name}" if is_canvas else "",
    )


def _parse_name(row: list[str], columns: ColumnIndex) -> tuple[str, str]:
    """Return the first name and the last name in `row`.

    Without a last name cell, the full name is split as "Last, First", or else at its last space.
    """
    first_name = columns.get_cell(row, Column.FIRST_NAME)
    last_name = columns.get_cell(row, Column.LAST_NAME)
    full_name = columns.get_cell(row, Column.FULL_NAME)
    if last_name or not full_name:
        if not first_name and normalize_name(last_name) not in normalize_name(full_name):
            first_name = full_name  # the heading "Name" beside "Surname"
    elif "," in full_name:
        last_name, _, first_name = full_name.partition(",")
    else:
        first_name, _, last_name = full_name.rpartition(" ")
    return first_name.strip(), last_name.strip()


def is_canvas_student(row: list[str], columns: ColumnIndex) -> bool:
    """Return False for a row of Canvas's gradebook export that is metadata or the test student, and otherwise True.

    The rows of points and posting policies have no ID. The test student has no SIS id, and has either the name "Test
    Student" or a 40-digit hexadecimal login.
    """
    if not columns.get_cell(row, Column.ID):
        return False
    has_test_name = normalize_name("".join(_parse_name(row, columns))) == "teststudent"
    has_test_login = re.fullmatch("[0-9a-f]{40}", columns.get_cell(row, Column.USERNAME))
    return bool(columns.get_cell(row, Column.ID_NUMBER)) or not (has_test_name or has_test_login)
