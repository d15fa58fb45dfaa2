"""Encodes a table's columns as the matrix X, by the same rules for training and for prediction."""

import shlex
from collections.abc import Sequence
from typing import Any

import numpy as np

from svmlab.loading.cells import SAMPLE_SIZE, is_missing, map_cells, normalize_cell
from svmlab.loading.columns import (
    BOOLEAN_VALUES,
    Column,
    ColumnKind,
    normalize_category,
    quote_cell,
    strip_percent_sign,
)
from svmlab.loading.numerals import infer_decimal_separator, is_integer_literal, is_number, parse_column, parse_numeral
from svmlab.loading.table import Table
from svmlab.utils.validation import Array

TRANSPOSE_BLOCK_ROWS = 4096  # a block of this many rows fits in the processor's cache
EXPECTED_VALUE_BY_KIND = {
    ColumnKind.NUMBER: "a finite number",
    ColumnKind.PERCENT: "a percentage",
    ColumnKind.BOOLEAN: "True or False",
}


def encode_features(
    table: Table, *, columns: Sequence[Column], decimal_separator: str | None, notes: list[str]
) -> Array:
    """Return X of shape (n_rows, n_features), with NaN for a missing value. Append to `notes` any decimal comma.

    If `decimal_separator` is None, it is inferred for each column. Raise ValueError for a cell that does not fit its
    column's kind, or whose value depends on a separator that cannot be inferred.
    """
    numerals = {}
    for column in columns:
        if column.kind is ColumnKind.NUMBER:
            numerals[column.name] = table.columns[column.name]
        elif column.kind is ColumnKind.PERCENT:
            numerals[column.name] = map_cells(strip_percent_sign, table.columns[column.name], object)
    separators = _resolve_decimal_separators(table, numerals, decimal_separator)
    if "," in separators.values():
        notes.append("Read the comma as the decimal mark.")

    features: list[Array] = []
    for column in columns:
        cells = table.columns[column.name]
        if column.kind is ColumnKind.CATEGORY:
            features += _encode_one_hot(column, cells)
            continue
        if column.kind is ColumnKind.BOOLEAN:
            values = map_cells(_parse_boolean, cells, float)
        else:
            values = parse_column(numerals[column.name], separators[column.name])
        _check_parsed_values(table, column, values)
        features.append(values / 100 if column.kind is ColumnKind.PERCENT else values)
    return _stack_columns(features)


def _encode_one_hot(column: Column, cells: Array) -> list[Array]:
    """Return one mask for each of `column.categories`. A missing, unknown or excluded category is in none of them."""
    indices_by_category = {
        category: index
        for index, category in enumerate(column.categories)
        if category not in column.excluded_categories
    }
    category_indices = map_cells(lambda cell: indices_by_category.get(normalize_category(cell), -1), cells, int)
    return [category_indices == index for index in range(len(column.categories))]


def _stack_columns(features: list[Array]) -> Array:
    """Return what numpy.column_stack would, as floats. Copying in blocks makes it faster for many rows."""
    X = np.empty((len(features[0]), len(features)))
    for start in range(0, len(X), TRANSPOSE_BLOCK_ROWS):
        block = slice(start, start + TRANSPOSE_BLOCK_ROWS)
        X[block] = np.array([values[block] for values in features]).T
    return X


def _parse_boolean(cell: Any) -> float:
    """Return 1 for True or 1, 0 for False or 0, and NaN for anything else."""
    number = parse_numeral(cell).get(".", np.nan)
    return number if number in (0, 1) else BOOLEAN_VALUES.get(normalize_cell(cell), np.nan)


def _resolve_decimal_separators(
    table: Table, numerals: dict[str, Array], given_separator: str | None
) -> dict[str, str | None]:
    """Return the decimal separator of each column in `numerals`, or None where a cell such as 1.234 stays ambiguous.

    The order of priority is `given_separator`, the column's own cells, and the separator on which the other columns
    agree. If no column shows one, it is a point, unless the file has semicolons or may have thousands separators.
    """
    unparsed_columns = {name: cells for name, cells in numerals.items() if cells.dtype == object}
    separators = {
        name: given_separator or infer_decimal_separator(cells[:SAMPLE_SIZE]) or infer_decimal_separator(set(cells))
        for name, cells in unparsed_columns.items()
    }
    known_separators = {*separators.values(), table.decimal_separator} - {None}
    for name, cells in unparsed_columns.items():
        if separators[name]:
            continue
        if len(known_separators) == 1:
            (separators[name],) = known_separators
        elif not known_separators and table.delimiter != ";" and not _can_have_thousands(set(cells), table.delimiter):
            separators[name] = "."
    return dict.fromkeys(numerals, table.decimal_separator) | separators


def _can_have_thousands(cells: set[Any], delimiter: str | None) -> bool:
    """Return True if `cells`, whose decimal separator is ambiguous, may contain thousands separators.

    That is so if a cell has a comma, as 1,234 does. Unless `delimiter` is a comma, it is also so if a cell is an
    integer literal: a program that wrote 14.300 as a decimal would have written 950 as 950.000.
    """
    if any("," in str(cell) for cell in cells):
        return True
    return delimiter != "," and any(map(is_integer_literal, cells))


def _check_parsed_values(table: Table, column: Column, values: Array) -> None:
    """Raise ValueError for the first NaN in `values` that comes from an unparsable cell and not a missing value."""
    cells = table.columns[column.name]
    nan_indices = np.flatnonzero(np.isnan(values))
    invalid_indices = nan_indices[~map_cells(is_missing, cells[nan_indices], bool)]
    if len(invalid_indices) == 0:
        return
    row_index = invalid_indices[0]
    cell = cells[row_index]
    subject = f"Row {table.row_numbers[row_index]}, column '{column.name}': {quote_cell(cell)}"
    numeral = strip_percent_sign(cell) if column.kind is ColumnKind.PERCENT else cell
    if column.kind is not ColumnKind.BOOLEAN and is_number(numeral):
        raise ValueError(
            f"{subject} depends on the decimal mark; "
            "use one mark throughout, and name it with --decimal . or --decimal ,"
        )
    raise ValueError(
        f"{subject} is not {EXPECTED_VALUE_BY_KIND[column.kind]}; "
        f"correct it, or fit without the column: --drop {shlex.quote(column.name)}."
    )
