"""Infers what each feature column holds: numbers, percentages, Booleans or categories."""

import re
import shlex
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from svmlab.loading.cells import is_missing, normalize_cell, sample_cells
from svmlab.loading.numerals import is_mostly_numeric, is_number, parse_numeral
from svmlab.loading.table import MAX_CELLS, Table
from svmlab.utils.validation import Array

MAX_CATEGORIES = 200  # of one text column that is to be one-hot encoded
MAX_QUOTED_CELL_LENGTH = 40
BOOLEAN_VALUES = {"false": 0.0, "true": 1.0}


class ColumnKind(StrEnum):
    """Saved models store the values."""

    NUMBER = "number"
    PERCENT = "percent"
    BOOLEAN = "truth"
    CATEGORY = "category"


@dataclass(frozen=True)
class Column:
    """How one column of a table is encoded as features."""

    name: str
    kind: ColumnKind
    categories: tuple[str, ...] = ()  # one feature each
    excluded_categories: tuple[str, ...] = ()  # those that occur only in rows that were not fitted
    mean: float = 0.0  # imputed for a missing value

    @property
    def feature_names(self) -> list[str]:
        """The feature names: "name=category" for each category of a categorical column, or else the column's name."""
        if self.kind is ColumnKind.CATEGORY:
            return [f"{self.name}={category}" for category in self.categories]
        return [self.name]


def infer_columns(table: Table, *, names: list[str], text_policy: str | None, notes: list[str]) -> list[Column]:
    """Return a Column for each of `names` that yields features. Append the conversions to `notes`.

    `text_policy` is "drop" or "one-hot", and applies to text and Boolean columns. If it is None, Booleans become 1 and
    0, and a text column raises ValueError. A column with too many categories to one-hot encode also raises ValueError.
    """
    columns = [Column(name, _infer_kind(table.columns[name])) for name in names]
    text_kinds = {ColumnKind.CATEGORY, ColumnKind.BOOLEAN} if text_policy else {ColumnKind.CATEGORY}
    text_names = [column.name for column in columns if column.kind in text_kinds]
    if text_names and text_policy is None:
        raise _create_text_column_error(table, text_names)

    numeric_columns = [column for column in columns if column.kind not in text_kinds]
    if percent_names := [column.name for column in numeric_columns if column.kind is ColumnKind.PERCENT]:
        notes.append(f"Read percentages as fractions in: {', '.join(percent_names)}.")
    if boolean_names := [column.name for column in numeric_columns if column.kind is ColumnKind.BOOLEAN]:
        notes.append(f"Read True as 1 and False as 0 in: {', '.join(boolean_names)}.")
    if not text_names:
        return columns
    if text_policy == "drop":
        notes.append(f"Dropped the text columns: {', '.join(text_names)}.")
        return numeric_columns
    notes.append(f"One-hot encoded, with all zeros for a missing value, the text columns: {', '.join(text_names)}.")
    return [
        _create_categorical_column(column.name, table.columns[column.name]) if column.kind in text_kinds else column
        for column in columns
    ]


def list_feature_names(columns: list[Column] | tuple[Column, ...]) -> list[str]:
    """Return the feature names of `columns` in order: "name=category" for each category, or else the column's name."""
    return [name for column in columns for name in column.feature_names]


def normalize_category(cell: Any) -> str:
    """Return the category of `cell`, or "" if it is missing. The code 7 is "7" even if a library has read it as 7.0."""
    if is_missing(cell):
        return ""
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return normalize_cell(cell)


def strip_percent_sign(cell: Any) -> str:
    """Return the numeral before or after the percent sign, or "" if `cell` is not a percentage.

    Without the sign, 7 could mean 7% or 700%, so only 0 may omit it.
    """
    numeral, sign_count = re.subn("[%٪]", "", str(cell))
    if sign_count == 1 or parse_numeral(cell).get(".") == 0:
        return numeral.strip()
    return ""


def quote_cell(cell: Any) -> str:
    """Return the start of `cell` in quotation marks, for a message."""
    return repr(str(cell)[:MAX_QUOTED_CELL_LENGTH])


def _infer_kind(cells: Array) -> ColumnKind:
    """Return the first kind that fits `cells`, in the order NUMBER, PERCENT, BOOLEAN, CATEGORY.

    NUMBER and PERCENT need at least half of a sample of the cells to match, and BOOLEAN needs all cells to. Missing
    cells are ignored, so a column with no values is NUMBER.
    """
    if cells.dtype != object:
        return ColumnKind.NUMBER
    sample = sample_cells(cells)
    if is_mostly_numeric(sample):
        return ColumnKind.NUMBER
    if is_mostly_numeric([strip_percent_sign(cell) for cell in sample]):
        return ColumnKind.PERCENT
    if all(normalize_cell(cell) in BOOLEAN_VALUES for cell in set(cells) if not is_missing(cell)):
        return ColumnKind.BOOLEAN
    return ColumnKind.CATEGORY


def _create_categorical_column(name: str, cells: Array) -> Column:
    """Return the Column with the sorted categories of `cells`. Raise ValueError if there are too many to encode."""
    categories = sorted(set(map(normalize_category, set(cells))) - {""})
    if len(categories) > MAX_CATEGORIES or len(categories) * len(cells) > MAX_CELLS:
        raise ValueError(
            f"Column '{name}' has {len(categories):,} categories, too many to encode (the limits are "
            f"{MAX_CATEGORIES} categories and {MAX_CELLS:,} cells); use --drop {shlex.quote(name)}."
        )
    return Column(name, ColumnKind.CATEGORY, categories=tuple(categories))


def _create_text_column_error(table: Table, text_names: list[str]) -> ValueError:
    """Return the error for the text columns `text_names`. It quotes the first text cell of the first of them."""
    cells = table.columns[text_names[0]]
    row_index = next(index for index, cell in enumerate(cells) if not is_missing(cell) and not is_number(cell))
    example = f"{quote_cell(cells[row_index])} in row {table.row_numbers[row_index]}"
    problem = f"Column '{text_names[0]}' holds text ({example})"
    if len(text_names) > 1:
        problem += f", as do {len(text_names) - 1} more"
    return ValueError(f"{problem}; use --text drop to leave such columns out, or --text one-hot to encode them.")
