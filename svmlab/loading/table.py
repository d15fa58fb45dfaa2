"""The table of named columns that every format's reader returns, and the options that the readers take."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from svmlab.loading.cells import normalize_cell
from svmlab.utils.validation import Array

MAX_CELLS = 20_000_000  # of a dense table that needs far more memory than its file, as sparse or one-hot data does


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What the caller knows about a file. None means that the reader infers the value."""

    decimal_separator: str | None = None
    header_row_number: int | None = None  # 0 if the file has no header
    sheet: str | None = None  # a worksheet's name, or comma-separated names of variables
    text_encoding: str | None = None
    expected_columns: Sequence[str] = ()
    categorical_columns: Sequence[str] = ()  # read as text, even where they resemble numbers or totals

    def is_categorical(self, column_name: str) -> bool:
        """Return True if `column_name` is one of `categorical_columns`, comparing both after `normalize_cell`."""
        return any(normalize_cell(column_name) == normalize_cell(name) for name in self.categorical_columns)


@dataclass(frozen=True)
class SparseFeatures:
    names: list[str]
    X: Any  # a SciPy CSR array with one column for each name


@dataclass(frozen=True, kw_only=True)
class Table:
    columns: dict[str, Array]  # by name; an unnamed column gets its number, counted from 1, as its name
    row_numbers: Array  # in the file, counted from 1
    notes: list[str] = field(default_factory=list)  # what the reader skipped or inferred
    unnamed_columns: frozenset[str] = frozenset()
    delimiter: str | None = None  # only for delimited text
    decimal_separator: str | None = None  # of the first rows, if they are unambiguous
    is_libsvm: bool = False
    sparse_features: SparseFeatures | None = None  # of a LIBSVM file beyond MAX_CELLS; `columns` then has the label

    @property
    def has_header(self) -> bool:
        """True if at least one column's name comes from the source, and was not generated."""
        return len(self.unnamed_columns) < len(self.columns)

    def has_blank_heading(self, column_name: str) -> bool:
        """Return True if the table has a header whose cell for this column is empty."""
        return self.has_header and column_name in self.unnamed_columns

    def drop_rows(self, mask: Array) -> Self:
        """Return the table without the rows where `mask` is True."""
        if not mask.any():
            return self
        columns = {name: cells[~mask] for name, cells in self.columns.items()}
        return replace(self, columns=columns, row_numbers=self.row_numbers[~mask])

    def with_note(self, note: str) -> Self:
        """Return a copy of the table with `note` appended to its notes."""
        return replace(self, notes=[*self.notes, note])

    def find_column(self, name: str | int) -> str | None:
        """Return the table's name for the column `name`, or None if there is no such column.

        An exact match is preferred. Otherwise the result is the first column name that equals `name` after
        `normalize_cell`. An integer is compared as text, and is not a position.
        """
        if str(name) in self.columns:
            return str(name)
        return next((other for other in self.columns if normalize_cell(other) == normalize_cell(name)), None)
