"""Infers which of a file's first rows is the header, and which are titles or units. An ambiguous row counts as data."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

from svmlab.loading.cells import is_missing
from svmlab.loading.numerals import is_integer, is_integer_literal, is_number, parse_numeral

MAX_PREAMBLE_ROWS = 50  # rows that are searched for the header
MAX_CATEGORY_COUNT = 10  # of a column that counts as categorical; its values must also occur twice on average
MIN_ROWS_FOR_NUMBER_FORMAT = 3  # fewer rows do not establish how a column's numbers are written
LONG_RUN_LENGTH = 5  # numbers that count up or are monotonic for this long are names; a sample's features seldom are

type Cells = Sequence[Any]


@dataclass(frozen=True)
class HeaderLocation:
    header_index: int | None  # None if there is no header
    first_data_index: int

    @classmethod
    def from_header_index(cls, header_index: int) -> Self:
        """Return the location of a header that the data follows directly."""
        return cls(header_index, header_index + 1)


class _ColumnProfile:
    """The columns' values and types in the lower half of `rows`, which is assumed to be data."""

    def __init__(self, rows: list[list[Any]]) -> None:
        """Classify the columns by their non-missing values in the lower half of `rows`, which is assumed to be data.

        A column is used if it has a value, numeric if most values are numbers, and categorical if it has few distinct
        values. Rows without a number are ignored if most rows have one.
        """
        data_rows = rows[len(rows) // 2 :]
        rows_with_numbers = [row for row in data_rows if any(map(is_number, row))]  # a repeated header has none
        if 2 * len(rows_with_numbers) > len(data_rows):
            data_rows = rows_with_numbers
        self.values = [[cell for cell in column if not is_missing(cell)] for column in zip(*data_rows, strict=True)]
        self.used_indices: list[int] = []
        self.numeric_indices: set[int] = set()
        self.categorical_indices: set[int] = set()
        for index, values in enumerate(self.values):
            if not values:
                continue
            self.used_indices.append(index)
            if 2 * sum(map(is_number, values)) > len(values):
                self.numeric_indices.add(index)
            if len(set(values)) <= min(MAX_CATEGORY_COUNT, len(values) / 2):
                self.categorical_indices.add(index)

    def is_complete_sample(self, row: Cells) -> bool:
        """Return True if `row` has a number in each numeric column and a value in each other used column."""
        return all(
            is_number(row[index]) if index in self.numeric_indices else not is_missing(row[index])
            for index in self.used_indices
        )

    def is_text_row(self, row: Cells) -> bool:
        """Return True if `row` has text and no number in the numeric columns, and none of the data's categories."""
        cells = [row[index] for index in self.numeric_indices if not is_missing(row[index])]
        if not cells or any(map(is_number, cells)):
            return False
        return not any(row[index] in self.values[index] for index in self.categorical_indices)

    def count_names(self, row: Cells) -> int:
        """Count the distinct cells of `row` in the used columns, except blanks and units such as (cm) or [kg]."""
        cells = self.select_used_cells(row)
        return len({cell for cell in cells if cell != "" and not str(cell).startswith(("(", "["))})

    def select_used_cells(self, row: Cells) -> list[Any]:
        """Return the cells of `row` in the used columns: those that have a value in the data rows."""
        return [row[index] for index in self.used_indices]


def locate_header(rows: Sequence[Cells]) -> HeaderLocation:
    """Return the indices in `rows` of the header (None if there is no header) and of the first data row.

    The header is the text row with the most names above the first complete sample, provided that it has several names
    and names more than half of the used columns. Otherwise it is the first row below any titles, provided that the
    numbers in that row look like column names. `rows` must not be empty.
    """
    padded_rows = _strip_and_pad_rows(rows)
    profile = _ColumnProfile(padded_rows)
    sample_indices = (i for i, row in enumerate(padded_rows[:MAX_PREAMBLE_ROWS]) if profile.is_complete_sample(row))
    preamble_length = next(sample_indices, min(MAX_PREAMBLE_ROWS, len(rows) // 2))

    first_data_index = 0
    text_row_indices = [index for index in range(preamble_length) if profile.is_text_row(padded_rows[index])]
    if text_row_indices:
        first_data_index = text_row_indices[-1] + 1
        header_index = max(text_row_indices, key=lambda index: profile.count_names(padded_rows[index]))
        if profile.count_names(padded_rows[header_index]) > max(1, len(profile.used_indices) // 2):
            return HeaderLocation(header_index, first_data_index)

    while first_data_index < preamble_length and _is_title(padded_rows[first_data_index]):
        first_data_index += 1
    rows_below = padded_rows[first_data_index + 1 :]
    if rows_below and _is_numeric_header(padded_rows[first_data_index], rows_below, profile):
        return HeaderLocation.from_header_index(first_data_index)
    return HeaderLocation(None, first_data_index)


def measure_default_name_run(row: Cells) -> int:
    """Return the length of the longest run 0, 1, 2, … if `row` consists of such runs, and 0 otherwise.

    These are pandas' default column names. They restart from 0 where frames were concatenated.
    """
    if row and row[0] == "":  # an index has no name
        row = row[1:]
    run_length = 0
    longest_run_length = 0
    for cell in row:
        name = str(cell).strip()
        if name not in ("0", str(run_length)):
            return 0
        run_length = int(name) + 1
        longest_run_length = max(longest_run_length, run_length)
    return longest_run_length


def is_possible_header(row: Cells, rows_below: Sequence[Cells]) -> bool:
    """Return True if `row`, which was read as data, resembles a header of numbers enough to warrant a note."""
    return measure_default_name_run(row) >= 2 or _has_different_number_format(row, rows_below)


def _strip_and_pad_rows(rows: Sequence[Cells]) -> list[list[Any]]:
    """Return copies of `rows` with their text cells stripped of whitespace, padded with "" to the longest row."""
    width = max(map(len, rows))
    return [
        [cell.strip() if isinstance(cell, str) else cell for cell in row] + [""] * (width - len(row)) for row in rows
    ]


def _is_title(row: Cells) -> bool:
    """Return True if `row` has exactly one non-blank cell, which is not a number."""
    return sum(cell != "" for cell in row) == 1 and not any(map(is_number, row))


def _is_numeric_header(row: Cells, rows_below: Sequence[Cells], profile: _ColumnProfile) -> bool:
    """Return True if the numbers in `row` are column names: 0, 1, 2, …, or years or the like beside a text name."""
    unique_indices = [  # of categorical columns whose cell in `row` never occurs below
        index
        for index in profile.categorical_indices
        if str(row[index]).casefold() not in {str(other_row[index]).casefold() for other_row in rows_below}
    ]
    used_cells = profile.select_used_cells(row)
    used_cells_below = [profile.select_used_cells(other_row) for other_row in rows_below]

    run_length = measure_default_name_run(used_cells)
    if run_length > LONG_RUN_LENGTH:
        return True
    is_short_run = run_length >= 2 and len(used_cells) > 2
    if is_short_run and (
        unique_indices or used_cells[0] == "" or _has_different_number_format(used_cells, used_cells_below)
    ):
        return True

    has_text_name = any(
        not is_number(row[index]) and not is_missing(row[index]) and len(set(profile.values[index])) > 1
        for index in unique_indices
    )
    return has_text_name and _is_measurement_axis(used_cells, used_cells_below[0])


def _has_different_number_format(row: Cells, rows_below: Sequence[Cells]) -> bool:
    """Return True if `row` has an integer literal in at least two columns where no row below has one.

    Return False if there are fewer than MIN_ROWS_FOR_NUMBER_FORMAT `rows_below`.
    """
    if len(rows_below) < MIN_ROWS_FOR_NUMBER_FORMAT:
        return False
    columns_below = zip(*rows_below, strict=False)
    different_column_count = sum(
        is_integer_literal(cell) and not any(map(is_integer_literal, column))
        for cell, column in zip(row, columns_below, strict=False)
    )
    return different_column_count >= 2


def _is_measurement_axis(row: Cells, next_row: Cells) -> bool:
    """Return True if the numbers in `row` could name columns, as years or wavelengths do.

    They must be evenly spaced integers, or else at least LONG_RUN_LENGTH strictly monotonic numbers while those of
    `next_row` are not. Cells that are not numbers are ignored.
    """
    has_only_integers = all(is_integer(cell) for cell in row if is_number(cell))
    if has_only_integers and len(set(_compute_differences(row))) <= 1:
        return True
    return _is_long_monotonic_run(row) and not _is_long_monotonic_run(next_row)


def _compute_differences(row: Cells) -> list[float]:
    """Return the differences between consecutive numbers in `row`, skipping the other cells."""
    numbers = [parse_numeral(cell).get(".", 0) for cell in row if is_number(cell)]
    return [second - first for first, second in pairwise(numbers)]


def _is_long_monotonic_run(row: Cells) -> bool:
    """Return True if `row` has at least LONG_RUN_LENGTH numbers, and they all strictly increase or decrease."""
    differences = _compute_differences(row)
    return len(differences) >= LONG_RUN_LENGTH - 1 and (min(differences) > 0 or max(differences) < 0)
