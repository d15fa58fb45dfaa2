"""The columns of class lists and grading worksheets, recognized by their English and Persian headings."""

import re
from enum import Enum, auto

from svmlab.grading.lms.interface import LmsTable
from svmlab.grading.roster.names import normalize_name
from svmlab.i18n.normalization import normalize_text

MAX_HEADING_LENGTH = 100


class Column(Enum):
    STUDENT_ID = auto()
    ID = auto()
    USERNAME = auto()
    ID_NUMBER = auto()
    EMAIL = auto()
    LMS_USER_ID = auto()
    FIRST_NAME = auto()
    LAST_NAME = auto()
    FULL_NAME = auto()
    GROUPS = auto()
    SECTION = auto()
    # Moodle's grading worksheet
    PARTICIPANT = auto()
    STATUS = auto()
    DUE_AT = auto()
    GRADE = auto()
    WORKFLOW_STATE = auto()
    IS_EDITABLE = auto()
    SUBMITTED_AT = auto()
    GRADED_AT = auto()


HEADINGS = {
    Column.STUDENT_ID: ["Student ID"],
    Column.ID: ["ID"],
    Column.USERNAME: ["Username", "Login ID", "SIS Login ID", "نام کاربری"],
    Column.ID_NUMBER: [
        *["ID number", "Student number", "Student no", "SIS User ID", "User ID"],
        *["شماره دانشجویی", "شماره‌ی دانشجویی", "شماره دانشجو", "شناسه", "کد شناسایی", "شماره شناسایی"],
    ],
    Column.EMAIL: [
        *["Email", "Email address"],
        *["ایمیل", "رایانامه", "آدرس ایمیل", "پست الکترونیک", "آدرس پست الکترونیک", "نشانی پست الکترونیک"],
    ],
    Column.LMS_USER_ID: ["LMS user ID", "Canvas user ID"],
    Column.FIRST_NAME: ["First name", "Given name", "نام"],
    Column.LAST_NAME: ["Last name", "Surname", "Family name", "نام خانوادگی"],
    Column.FULL_NAME: ["Name", "Full name", "Student", "نام کامل", "نام و نام خانوادگی"],
    Column.GROUPS: ["Group", "Groups", "Group name", "Team", "گروه", "گروه‌ها"],
    Column.SECTION: ["Section"],
    Column.PARTICIPANT: ["Identifier", "شناسه هویت"],
    Column.STATUS: ["Status", "وضعیت"],
    Column.DUE_AT: ["Due date", "مهلت تحویل"],
    Column.GRADE: ["Grade", "نمره"],
    Column.WORKFLOW_STATE: ["Marking workflow state", "وضعیت گردش‌کار تصحیح"],
    Column.IS_EDITABLE: ["Grade can be changed"],
    Column.SUBMITTED_AT: ["Last modified (submission)", "آخرین تغییر (تحویل)"],
    Column.GRADED_AT: ["Last modified (grade)", "آخرین تغییر (نمره)"],
}
HAMZA_TABLE = str.maketrans("ئۀة", "یهه")  # شناسائی and شناسایی are one word, as are شمارۀ and شماره


def normalize_label(text: str) -> str:
    """Return a comparison key for a heading, status or month name: its letters and digits, in lower case.

    Persian spellings with and without a hamza give the same key. Only the first `MAX_HEADING_LENGTH` characters of
    `text` are used.
    """
    return normalize_name(text[:MAX_HEADING_LENGTH]).translate(HAMZA_TABLE)


COLUMN_BY_HEADING = {normalize_label(heading): column for column in Column for heading in HEADINGS[column]}


class ColumnIndex(dict[Column, int]):
    """The index of each recognized column. Of two columns with the same meaning, the first counts."""

    def __init__(self, headings: list[str]) -> None:
        """Map each Column that `headings` name to the index of its first heading. Unrecognized headings are ignored."""
        super().__init__()
        for index, heading in enumerate(headings):
            if column := COLUMN_BY_HEADING.get(normalize_label(heading)):
                self.setdefault(column, index)

    def get_cell(self, row: list[str], column: Column) -> str:
        """Return the stripped cell, or an empty string if the table has no such column."""
        return row[self[column]].strip() if column in self else ""


def is_worksheet(table: LmsTable) -> bool:
    """Return True if `table` is a Moodle grading worksheet, judged by its English or Persian headings.

    It must have the columns that Moodle needs for an import: Identifier, Grade and Last modified (grade).
    """
    return {Column.PARTICIPANT, Column.GRADE, Column.GRADED_AT} <= ColumnIndex(table.headings).keys()


def is_canvas_export(table: LmsTable) -> bool:
    """Return True if `table` has the headings of Canvas's gradebook export.

    The first must be "Student" or "LastName", the second or third must be ID, and there must be a Section column.
    """
    columns = ColumnIndex(table.headings)
    has_student_columns = columns.get(Column.ID) in (1, 2) and Column.SECTION in columns
    return has_student_columns and table.headings[0] in ("Student", "LastName")


def parse_number(text: str) -> float | None:
    """Return the value of a grade such as 20, 20.00 or 1.000,00, or None if `text` is not an unsigned number.

    Moodle and Canvas always write the decimals, so the last dot or comma is the decimal separator: "1,000" gives 1.0.
    """
    match = re.fullmatch(r"(\d[\d.,]*?)(?:[.,](\d+))?", normalize_text(text).replace(" ", ""))
    if not match:
        return None
    integer_part = re.sub("[.,]", "", match[1])
    return float(f"{integer_part}.{match[2] or 0}")
