"""Selects the worksheet that holds a workbook's table, and converts it to rows."""

from typing import Any

from svmlab.loading.raw_rows import RawRows, Row
from svmlab.loading.worksheets import WorkbookError, Worksheet, read_worksheets

MIN_TABLE_ROWS = 10  # a worksheet with this many rows of several cells holds a table, and not only remarks
INT64_LIMIT = 2**63


def read_workbook_rows(content: bytes, sheet_name: str | None) -> RawRows:
    """Return the non-blank rows of the worksheet `sheet_name` or, if that is None, of the only one with a table.

    Raise ValueError if the workbook cannot be opened, has no such worksheet, or has tables on several.
    """
    try:
        worksheets = read_worksheets(content, sheet_name)
    except WorkbookError as error:
        raise ValueError(f"The workbook cannot be opened ({error}); save it again, without a password.") from None
    selected_name = _select_worksheet(worksheets)
    rows = []
    for row_number, values in enumerate(worksheets[selected_name], 1):
        cells = list(map(_convert_cell, values))
        if any(str(cell).strip() for cell in cells):
            rows.append(Row(row_number, cells))
    notes = [f"Read the sheet '{selected_name}'."] if len(worksheets) > 1 else []
    return RawRows(rows, notes)


def _select_worksheet(worksheets: dict[str, Worksheet]) -> str:
    """Return the name of the worksheet with the most rows that have at least two non-empty cells.

    Raise ValueError if another worksheet has at least MIN_TABLE_ROWS such rows, or more than half as many.
    """
    row_counts = {name: sum(map(_has_several_cells, rows)) for name, rows in worksheets.items()}
    largest_name = max(row_counts, key=row_counts.__getitem__)
    table_names = [
        name for name, count in row_counts.items() if count >= MIN_TABLE_ROWS or 2 * count > row_counts[largest_name]
    ]
    if len(table_names) > 1:
        raise ValueError(
            f"The workbook has tables on several sheets ({', '.join(table_names)}); choose one with --sheet."
        )
    return largest_name


def _has_several_cells(row: list[Any]) -> bool:
    """Return True if at least two cells of `row` are not ""."""
    return sum(cell != "" for cell in row) > 1


def _convert_cell(value: Any) -> int | float | str:
    """Return `value` as an int if it is a whole number within int64, a float if another number, else str.

    A workbook stores 7 as 7.0, which is wrong for a name or a category. Booleans and dates become text.
    """
    if type(value) not in (int, float):
        return str(value)
    if float(value).is_integer() and abs(value) < INT64_LIMIT:
        return int(value)
    return value
