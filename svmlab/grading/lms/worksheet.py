"""Parses Moodle's grading worksheet, the only export that links participant numbers to people and times."""

import html
import re
from collections.abc import Collection
from datetime import datetime

from svmlab.grading.errors import CourseError
from svmlab.grading.lms.columns import Column, ColumnIndex, is_worksheet, normalize_label, parse_number
from svmlab.grading.lms.dates import parse_moodle_date
from svmlab.grading.lms.interface import LmsName, LmsTable, SubmissionStatus, Uploader, WorksheetRow
from svmlab.grading.roster.names import normalize_name
from svmlab.i18n.normalization import normalize_text

LANGUAGE_REMEDY = "In Moodle's preferences choose English and the Gregorian calendar, and download the worksheet again."
PARTICIPANT_PATTERN = re.compile(r"(?P<prefix>\D*)(?P<number>\d+)")
TIME_PATTERN = re.compile(r"\d:\d\d")
UNSAFE_CHARACTERS = re.compile(r"""[&<>"`|':\\/]""")  # Moodle removes them from file names
EMPTY_DATE = "-"
STATUS_SEPARATOR = " - "
STATUS_PREFIXES = {
    SubmissionStatus.NONE: ("No submission", "تحویل نداده است"),
    SubmissionStatus.DRAFT: ("Draft", "پیش‌نویس"),
    SubmissionStatus.REOPENED: ("Reopened", "دوباره بازشده"),
}
EXTENSION_KEYWORDS = ("extension", "تمدید")
IDENTIFIER_COLUMNS = (Column.ID_NUMBER, Column.USERNAME, Column.EMAIL)


def parse_worksheet(table: LmsTable) -> list[WorksheetRow]:
    """Return a WorksheetRow for each non-empty row of `table`.

    Raise CourseError if `table` is not a Moodle grading worksheet, or a participant number or a date is unreadable.
    """
    if not is_worksheet(table):
        raise CourseError(
            f"{table.file_name} is not a grading worksheet with the headings Identifier, Grade and Last modified "
            f"(grade); it has {', '.join(table.headings[:8])}. {LANGUAGE_REMEDY}"
        )
    columns = ColumnIndex(table.headings)
    rows = []
    for row_number, cells in enumerate(table.rows, table.first_row_number):
        try:
            if any(cells):
                rows.append(_parse_row(cells, columns))
        except CourseError as error:
            raise CourseError(
                f"Row {row_number} of {table.file_name}: {error} {LANGUAGE_REMEDY} Do not save it from a spreadsheet."
            ) from None
    return rows


def _parse_row(cells: list[str], columns: ColumnIndex) -> WorksheetRow:
    """Return the WorksheetRow of `cells`. Its name is "" under blind marking.

    Raise CourseError if the participant number or a date is unreadable.
    """
    participant = columns.get_cell(cells, Column.PARTICIPANT)
    match = PARTICIPANT_PATTERN.fullmatch(normalize_text(participant))
    if not match:
        raise CourseError(f"'{participant}' is not like 'Participant 12'.")
    name = columns.get_cell(cells, Column.FULL_NAME)
    if normalize_name(name) == normalize_name(participant):  # blind marking
        name = ""
    identifiers = [normalize_text(columns.get_cell(cells, column)) for column in IDENTIFIER_COLUMNS]
    status_text = columns.get_cell(cells, Column.STATUS)
    submitted_at = _parse_date_cell(columns.get_cell(cells, Column.SUBMITTED_AT))
    return WorksheetRow(
        number=match["number"],
        name=name,
        identifiers=tuple(filter(None, identifiers)),
        group=columns.get_cell(cells, Column.GROUPS),
        status=_parse_status(status_text, submitted_at),
        submitted_at=submitted_at,
        due_at=_parse_date_cell(columns.get_cell(cells, Column.DUE_AT)),
        extended_until=_parse_extension(status_text),
    )


def _parse_date_cell(text: str) -> datetime | None:
    """Return the naive datetime in `text`, or None for "" or "-". Raise CourseError if it is unreadable."""
    if text in ("", EMPTY_DATE):
        return None
    try:
        return parse_moodle_date(text)
    except ValueError:
        raise CourseError(f"the date in '{text}' is not like 'Monday, 1 February 2027, 9:15 PM'.") from None


def _parse_status(text: str, submitted_at: datetime | None) -> SubmissionStatus:
    """Return the submission status that `text`, a worksheet's status cell, starts with, by `STATUS_PREFIXES`.

    If no prefix matches, return SUBMITTED, or NONE if `submitted_at` is None.
    """
    for status, prefixes in STATUS_PREFIXES.items():
        if normalize_label(text).startswith(tuple(map(normalize_label, prefixes))):
            return status
    return SubmissionStatus.SUBMITTED if submitted_at else SubmissionStatus.NONE


def _parse_extension(status_text: str) -> datetime | None:
    """Return the extended deadline in a status cell, or None if it has none. Raise CourseError if it is unreadable.

    No other part of a status holds a time of day, so an extension is found even if a site rewords it.
    """
    for part in normalize_text(status_text).split(STATUS_SEPARATOR):
        if TIME_PATTERN.search(part) or any(keyword in part.casefold() for keyword in EXTENSION_KEYWORDS):
            return _parse_date_cell(part)
    return None


def has_worksheet_layout(table: LmsTable) -> bool:
    """Return True if the data rows of `table` look like those of a Moodle grading worksheet, in any language.

    The first column must hold one prefix followed by a number, as in "Participant 12". Some column must hold the same
    nonzero number in every row, the maximum grade. At least two columns must hold only dates or "-".
    """
    columns = list(zip(*filter(any, table.rows), strict=True))
    if not columns:
        return False
    matches = [PARTICIPANT_PATTERN.fullmatch(cell) for cell in columns[0]]
    prefixes = {match["prefix"] if match else "" for match in matches}
    has_participants = len(prefixes) == 1 and "" not in prefixes
    has_maximum = any(len(set(column)) == 1 and parse_number(column[0]) for column in columns)
    date_columns = [column for column in columns if all(c == EMPTY_DATE or TIME_PATTERN.search(c) for c in column)]
    return has_participants and has_maximum and len(date_columns) >= 2


def find_upload_rows(rows: list[WorksheetRow], uploader: Uploader) -> list[WorksheetRow]:
    """Return the worksheet row of `uploader`, or its members' rows if it is a group; [] if it is not from Moodle."""
    if uploader.lms != LmsName.MOODLE:
        return []
    return find_rows(rows, name=uploader.name, number=uploader.number, is_anonymous=uploader.is_anonymous)


def is_worksheet_for(rows: list[WorksheetRow], uploaders: Collection[Uploader]) -> bool:
    """Return True if `rows` list at least half of `uploaders`, so that both come from one assignment in Moodle."""
    listed_count = sum(1 for uploader in uploaders if find_upload_rows(rows, uploader))
    return 2 * listed_count >= len(uploaders)


def require_worksheet_for(worksheet: LmsTable, uploaders: Collection[Uploader]) -> None:
    """Raise CourseError if Moodle's grading `worksheet` cannot be parsed, or lists fewer than half of `uploaders`."""
    if not is_worksheet_for(parse_worksheet(worksheet), uploaders):
        raise CourseError(
            f"{worksheet.file_name} does not list this assignment's uploads; "
            "download its own worksheet, from the same assignment as the zip."
        )


def find_rows(rows: list[WorksheetRow], *, name: str, number: str, is_anonymous: bool) -> list[WorksheetRow]:
    """Return the row of the uploader with this `name` and `number` in a zip, or the rows of that group's members.

    A group's number is not a participant number, so a group is found by its name alone. The row with `number` counts
    only if the words of its name are in `name`, or either side is anonymous. Return [] if nothing matches.
    """
    numbered_rows = [row for row in rows if row.number == number]
    if any(row.name and normalize_name(row.name) == normalize_name(name) for row in numbered_rows):
        return numbered_rows
    if members := find_group_members(rows, name):
        return members
    return [
        row for row in numbered_rows if is_anonymous or not (row.name or row.group) or _is_name_within(row.name, name)
    ]


def find_group_members(rows: list[WorksheetRow], group_name: str) -> list[WorksheetRow]:
    """Return the rows of the one group that a zip calls `group_name`, or no rows if several groups match."""
    groups = {row.group for row in rows if row.group}
    matches = [group for group in groups if _format_group_name(group) == group_name]
    if not matches:  # compared loosely, "Team 1-1" would also match "Team 11"
        matches = [group for group in groups if normalize_name(group) == normalize_name(group_name)]
    return [row for row in rows if row.group == matches[0]] if len(matches) == 1 else []


def _format_group_name(group: str) -> str:
    """Return the group's name in a zip, where Moodle escapes it as HTML and then cleans it: R&D_1 is "Ramp;D 1"."""
    return UNSAFE_CHARACTERS.sub("", html.escape(group, quote=False)).replace("_", " ")


def _is_name_within(name: str, entry_prefix: str) -> bool:
    """Return True if `name` is not empty and each of its words is a substring of `entry_prefix`, once normalized.

    In an entry's name, older versions of Moodle put the group's name before the student's, and some sites add the
    login.
    """
    return bool(name) and all(normalize_name(word) in normalize_name(entry_prefix) for word in name.split())
