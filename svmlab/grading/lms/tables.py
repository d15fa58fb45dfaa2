"""Reads a table of students from a CSV file or a workbook."""

import codecs
import csv
import io
import re
import warnings
from pathlib import Path
from zipfile import BadZipFile

from svmlab.grading.errors import CourseError
from svmlab.grading.lms.columns import ColumnIndex
from svmlab.grading.lms.interface import LmsTable
from svmlab.loading.text import decode_text
from svmlab.loading.worksheets import WorkbookError, read_worksheets

MAX_BYTES = 20_000_000
MAX_TITLE_ROWS = 20  # the headings must be within this many rows of the top
DELIMITERS = ",;\t؛|"
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

type Rows = list[list[str]]


def read_table(path: Path, encoding: str | None = None) -> LmsTable:
    """Read the CSV file or workbook at `path`, and return its headings and rows as text.

    The heading row is the row with the most recognized headings among the first `MAX_TITLE_ROWS`, trying every sheet or
    delimiter. Short rows are padded with "". `encoding` overrides the detection of a CSV file's encoding; reading one
    also sets the process-wide `csv.field_size_limit`.

    Raise CourseError if the file is too large, malformed or empty, if several sheets have the table, or if a row has
    more cells than there are headings.
    """
    if path.stat().st_size > MAX_BYTES:
        raise CourseError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB for a class list.")
    content = path.read_bytes()
    is_workbook = content.startswith(WORKBOOK_SIGNATURES)
    notes: list[str] = []
    try:
        if is_workbook:
            candidates = _read_sheets(content)
        else:
            text, notes = decode_text(content, encoding)
            csv.field_size_limit(MAX_BYTES)  # a worksheet holds whole online-text submissions
            candidates = [list(csv.reader(io.StringIO(text, newline=""), delimiter=char)) for char in DELIMITERS]
    except (WorkbookError, BadZipFile, csv.Error) as error:
        raise CourseError(
            f"{path} is not a table ({error}); save it again as CSV or .xlsx, with no password."
        ) from None

    tables = [(rows[index], rows, index) for rows in candidates for index in range(min(len(rows), MAX_TITLE_ROWS))]
    if not tables:
        raise CourseError(f"{path} is empty; download it again.")
    headings, rows, heading_index = max(tables, key=lambda table: len(ColumnIndex(table[0])))
    if is_workbook and _count_sheets_with_columns(candidates, ColumnIndex(headings)) > 1:
        raise CourseError(f"{path} has such a table on several sheets; save each as a file of its own.")

    first_row_number = heading_index + 2
    data_rows = []
    for row_number, row in enumerate(rows[heading_index + 1 :], first_row_number):
        if any(row[len(headings) :]):
            raise CourseError(
                f"Row {row_number} has more cells than there are headings; put quotes around a name's comma."
            )
        data_rows.append((row + [""] * len(headings))[: len(headings)])
    return LmsTable(
        file_name=path.name,
        headings=headings,
        rows=data_rows,
        first_row_number=first_row_number,
        has_bom=content.startswith(codecs.BOM_UTF8),
        notes=notes,
    )


def _count_sheets_with_columns(sheets: list[Rows], columns: ColumnIndex) -> int:
    """Count the sheets where one of the first `MAX_TITLE_ROWS` rows has exactly these recognized `columns`.

    Return 0 if `columns` is empty.
    """
    if not columns:
        return 0
    return sum(any(ColumnIndex(row).keys() == columns.keys() for row in rows[:MAX_TITLE_ROWS]) for rows in sheets)


def _read_sheets(content: bytes) -> list[Rows]:
    """Return each sheet of the workbook `content` as rows of text, with any leading zeros that .xlsx displays."""
    sheets = {}
    for name, worksheet in read_worksheets(content).items():
        sheets[name] = [list(map(_format_cell, row)) for row in worksheet]
    if b"xl/styles.xml" in content:
        _restore_leading_zeros(content, sheets)
    return list(sheets.values())


def _format_cell(value: object) -> str:
    """Return `value` as text, with no ".0" on a whole number."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _restore_leading_zeros(xlsx_content: bytes, sheets: dict[str, Rows]) -> None:
    """Pad the numbers in `sheets`, in place, by number formats such as 000000, which shows 1234 as 001234.

    `sheets` is keyed by sheet name. The formats are read from `xlsx_content`, since Calamine does not expose them.
    """
    import openpyxl  # slow to import, and needed only for .xlsx files

    with warnings.catch_warnings(action="ignore"):  # about unsupported styles and extensions
        workbook = openpyxl.load_workbook(io.BytesIO(xlsx_content), data_only=True)
    for sheet in workbook:
        for cells, row in zip(sheet.iter_rows(), sheets[sheet.title], strict=False):
            for index, (cell, text) in enumerate(zip(cells, row, strict=False)):
                if text.isdecimal() and cell.data_type == "n" and re.fullmatch("0+", cell.number_format):
                    row[index] = text.zfill(len(cell.number_format))
