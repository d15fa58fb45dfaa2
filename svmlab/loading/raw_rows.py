"""Builds a Table from the rows of a text file or a worksheet, which may include titles, a header and units."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from svmlab.loading.cells import SAMPLE_SIZE, collapse_whitespace, is_missing, map_cells, normalize_cell, sample_cells
from svmlab.loading.header import HeaderLocation, is_possible_header, locate_header, measure_default_name_run
from svmlab.loading.long_text import LongText
from svmlab.loading.messages import format_list
from svmlab.loading.numerals import infer_decimal_separator, is_mostly_numeric
from svmlab.loading.table import ReadOptions, Table
from svmlab.utils.validation import Array

PREVIEW_ROW_COUNT = 400  # enough to infer the header, the decimal separator and the text columns
MAX_QUOTED_TITLE_LENGTH = 30


class Row(NamedTuple):
    number: int  # in the file, counted from 1
    cells: Sequence[Any]


@dataclass(frozen=True)
class RawRows:
    rows: list[Row]  # the non-blank rows; with `long_text`, only the first PREVIEW_ROW_COUNT
    notes: list[str] = field(default_factory=list)
    delimiter: str | None = None  # None for a worksheet
    declared_header: Row | None = None  # column names from outside the rows: a comment, or ARFF's attributes
    long_text: LongText | None = None


@dataclass(frozen=True)
class _Header:
    cells: Sequence[Any]  # empty if the file has no header
    first_data_index: int  # into RawRows.rows
    notes: list[str] = field(default_factory=list)


def build_table(raw_rows: RawRows, options: ReadOptions) -> Table:
    """Return the data rows as named columns, without blank rows and without the rows above the data.

    Raise ValueError if there is no data row, or if a row has a cell beyond the last column.
    """
    header = _read_header(raw_rows, options)
    data_rows = raw_rows.rows[header.first_data_index :]
    if not data_rows:
        raise ValueError("The file has no data rows; export the data again.")
    names = [collapse_whitespace(str(cell)) for cell in header.cells]
    row_numbers = np.array([row.number for row in data_rows])
    columns = [np.array(cells, object) for cells in zip_longest(*(row.cells for row in data_rows), fillvalue="")]
    widths = Counter(_measure_width(row.cells) for row in data_rows[:SAMPLE_SIZE])
    modal_width = widths.most_common(1)[0][0]
    if names and modal_width == len(names) + 1 and _is_row_name_column(columns[0]):
        names.insert(0, "")  # R writes nothing above its row names, not even a delimiter

    decimal_separator = options.decimal_separator or _infer_shared_decimal_separator(columns, raw_rows.delimiter)
    text_indices = {index for index, name in enumerate(names[: len(columns)]) if options.is_categorical(name)}
    if raw_rows.long_text:
        text_indices |= {index for index, cells in enumerate(columns) if not is_mostly_numeric(sample_cells(cells))}
        row_numbers, columns = raw_rows.long_text.read_columns(data_rows[0].number, text_indices, decimal_separator)
    elif decimal_separator == ".":
        columns = [cells if index in text_indices else _try_cast_to_float(cells) for index, cells in enumerate(columns)]

    named_columns, unnamed_columns = _name_columns(
        names=names, columns=columns, row_numbers=row_numbers, modal_width=modal_width
    )
    table = Table(
        columns=named_columns,
        row_numbers=row_numbers,
        notes=raw_rows.notes + header.notes,
        unnamed_columns=unnamed_columns,
        delimiter=raw_rows.delimiter,
        decimal_separator=decimal_separator,
    )
    table = table.drop_rows(_find_empty_rows(table))
    return _add_multiline_row_note(table) if raw_rows.delimiter else table


def _read_header(raw_rows: RawRows, options: ReadOptions) -> _Header:
    """Return the header's cells, the index of the first data row, and notes on the skipped rows.

    The header is in row `options.header_row_number`, where 0 means that there is none and None that it is inferred. If
    inference finds none, `raw_rows.declared_header` is used, if there is one.
    """
    rows = raw_rows.rows
    declared_header = raw_rows.declared_header
    header_row_number = options.header_row_number
    if header_row_number == 0:
        return _Header(cells=(), first_data_index=0)
    if declared_header and header_row_number == declared_header.number:
        return _Header(cells=declared_header.cells, first_data_index=0)

    if header_row_number is None:
        location, notes = _infer_header(rows[:PREVIEW_ROW_COUNT], options.expected_columns)
    else:
        location = _locate_given_header(rows, header_row_number)
        notes = []
    rows_above_data = rows[: location.first_data_index]
    titles = [_describe_title(row) for index, row in enumerate(rows_above_data) if index != location.header_index]
    if titles:
        notes.append(f"Skipped as titles or units: {format_list(titles)}.")

    header_row = declared_header if location.header_index is None else rows[location.header_index]
    return _Header(header_row.cells if header_row else (), location.first_data_index, notes)


def _locate_given_header(rows: list[Row], header_row_number: int) -> HeaderLocation:
    """Return the location in `rows` of the row whose number in the file is `header_row_number`.

    Raise ValueError if `rows` has no such row.
    """
    for index, row in enumerate(rows):
        if row.number == header_row_number:
            return HeaderLocation.from_header_index(index)
    raise ValueError(
        f"Row {header_row_number} is empty or too far down to be the header; give the header's row with --header."
    )


def _infer_header(rows: list[Row], expected_columns: Sequence[str]) -> tuple[HeaderLocation, list[str]]:
    """Return the header's location, and a note if a row of numbers could be either a header or a sample.

    If `locate_header` finds none, the first data row is the header provided that `expected_columns` is not empty and
    the row contains all of them.
    """
    if not rows:
        return HeaderLocation(None, 0), []
    cell_rows = [row.cells for row in rows]
    location = locate_header(cell_rows)
    if location.header_index is None and expected_columns:  # a file to predict may have too few rows for inference
        index = min(location.first_data_index, len(rows) - 1)
        if set(map(normalize_cell, expected_columns)) <= set(map(normalize_cell, cell_rows[index])):
            location = HeaderLocation(index, location.first_data_index + 1)

    notes = []
    if location.header_index is not None:
        row = rows[location.header_index]
        if measure_default_name_run(row.cells):
            notes.append(f"Read row {row.number} as the columns' names; if it is data, use --header 0.")
    elif location.first_data_index < len(rows):
        row = rows[location.first_data_index]
        if is_possible_header(row.cells, cell_rows[location.first_data_index + 1 :]):
            notes.append(f"Read row {row.number} as data; if it names the columns, use --header {row.number}.")
    return location, notes


def _describe_title(row: Row) -> str:
    """Return "row N (text)" for a note, with the row's cells joined and cut to MAX_QUOTED_TITLE_LENGTH characters."""
    text = collapse_whitespace(" ".join(map(str, row.cells)))
    return f"row {row.number} ({text[:MAX_QUOTED_TITLE_LENGTH]})"


def _name_columns(
    *, names: list[str], columns: list[Array], row_numbers: Array, modal_width: int
) -> tuple[dict[str, Array], frozenset[str]]:
    """Return the columns by name, and the names that were generated for columns without one.

    A generated name is the column's number, and a repeated name gets that number as a suffix: "age (3)". A column
    with neither a name nor a value is omitted. Raise ValueError for a value beyond the table's last column.
    """
    named_columns: dict[str, Array] = {}
    generated_names = set()
    table_width = min(len(names) or modal_width, max(_measure_width(names), modal_width))
    for column_number, (name, cells) in enumerate(zip_longest(names, columns), 1):
        if cells is None:
            cells = np.full(len(row_numbers), "", object)
        if not name:
            row_index = _find_first_nonblank_index(cells)
            if row_index is None:
                continue
            if column_number > table_width:
                raise ValueError(
                    f"Row {row_numbers[row_index]} has a cell beyond the table's columns, '{cells[row_index]}'; "
                    "remove it, or quote the value it belongs to."
                )
            name = str(column_number)
            generated_names.add(name)
        if name in named_columns:
            name = f"{name} ({column_number})"
        named_columns[name] = cells
    return named_columns, frozenset(generated_names)


def _measure_width(cells: Sequence[Any]) -> int:
    """Return the number of cells up to and including the last that is not blank."""
    return next((index + 1 for index in reversed(range(len(cells))) if str(cells[index]).strip()), 0)


def _is_row_name_column(cells: Array) -> bool:
    """Return True if the cells are distinct and none shows a decimal separator, as with R's row names.

    An ambiguous numeral such as 1.234 does not show one.
    """
    return len(set(cells)) == len(cells) and infer_decimal_separator(cells) is None


def _infer_shared_decimal_separator(columns: list[Array], delimiter: str | None) -> str | None:
    """Return the decimal separator on which the columns agree, or None if they disagree or are all ambiguous.

    Comma-delimited text with no comma inside a cell counts as using a point.
    """
    separators = {infer_decimal_separator(cells[:SAMPLE_SIZE]) for cells in columns} - {None}
    if not separators and delimiter == "," and not any("," in cell for cells in columns for cell in cells):
        return "."
    return separators.pop() if len(separators) == 1 else None


def _try_cast_to_float(cells: Array) -> Array:
    """Return `cells` as floats if Python can convert them all, which is faster than parsing each; else unchanged.

    A column with no decimal point stays as written, since it may hold ids.
    """
    text = " ".join(map(str, cells))
    if "." in text and "_" not in text:  # Python reads 1_0 as 10
        with suppress(ValueError):
            return cells.astype(float)
    return cells


def _find_first_nonblank_index(cells: Array) -> int | None:
    """Return the index of the first cell that is neither NaN nor blank text, or None if there is none."""
    if cells.dtype != object:
        is_nan = np.isnan(cells)
        return None if is_nan.all() else int(is_nan.argmin())
    return next((index for index, cell in enumerate(cells) if cell == cell and str(cell).strip()), None)


def _find_empty_rows(table: Table) -> Array:
    """Return a mask of the rows in which every value is missing."""
    is_empty = np.ones(len(table.row_numbers), bool)
    for cells in sorted(table.columns.values(), key=lambda cells: cells.dtype == object):  # numeric ones are faster
        candidates = cells[is_empty]
        is_empty[is_empty] = map_cells(is_missing, candidates, bool) if cells.dtype == object else np.isnan(candidates)
        if not is_empty.any():
            break
    return is_empty


def _add_multiline_row_note(table: Table) -> Table:
    """Return `table` with a note of the rows whose quoted cells span lines, if there are any.

    An accidental quotation mark opens a cell that runs to the next one, and so hides the rows in between.
    """
    text_columns = [cells for cells in table.columns.values() if cells.dtype == object]
    line_counts = np.diff(table.row_numbers, append=np.inf)  # including any blank lines that follow
    line_ranges = []
    for row_index in np.flatnonzero(line_counts > 1):
        newline_count = sum(str(cells[row_index]).count("\n") for cells in text_columns)
        if newline_count:
            first_line = table.row_numbers[row_index]
            line_ranges.append(f"{first_line} to {first_line + newline_count}")
    if not line_ranges:
        return table
    return table.with_note(
        f"Joined lines {format_list(line_ranges)} into one row, since quotation marks span them; "
        "remove any unintended one."
    )
