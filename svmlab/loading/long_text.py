"""Reads the data rows of a long delimited text with pandas.

pandas parses a long file three times as fast as the csv module, but importing it adds a third to the time of
`svmlab fit` on a short one. So delimited.py reads the first rows with csv, and this module runs only if more follow.
"""

import io
import re
import warnings
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from svmlab.loading.cells import map_cells
from svmlab.loading.lines import iter_lines
from svmlab.utils.validation import Array

UNCLOSED_QUOTE_MESSAGE = "The file is not a table; look for a quotation mark that is never closed"
# pandas converts a column only if it recognizes every missing value. Rarer markers go through `is_missing`.
COMMON_MISSING_VALUES = ["", "?", "NA", "NaN", "nan", "N/A", "NULL"]
UNUSED_CHARACTER = "\x01"  # as the decimal separator, it makes pandas leave a cell such as 1.234 as text
FIRST_EXACT_PANDAS_VERSION = (3, 1)  # earlier versions lose a float's last digit by default


@dataclass(frozen=True)
class Dialect:
    delimiter: str  # " " stands for any run of spaces and tabs
    quote_character: str = '"'
    escape_character: str | None = None


@dataclass(frozen=True)
class LongText:
    text: str
    dialect: Dialect
    column_count: int  # of the widest of the first rows

    def read_columns(
        self, first_row_number: int, text_column_indices: set[int], decimal_separator: str | None
    ) -> tuple[Array, list[Array]]:
        """Return the row numbers and the columns, from the line `first_row_number` to the end.

        A column is numeric if pandas can convert every cell and its index is not in `text_column_indices`.
        Raise ValueError if a quotation is never closed or a row has too many cells.
        """
        frame = self._read_frame(first_row_number, text_column_indices, decimal_separator)
        columns = [frame[index].to_numpy(None if frame[index].dtype.kind in "iuf" else object) for index in frame]
        line_counts = np.ones(len(frame), int)
        if '"' in self.text:  # a quoted cell may span lines
            for index in text_column_indices:
                line_counts += map_cells(lambda cell: str(cell).count("\n"), columns[index], int)
        row_numbers = first_row_number + np.cumsum(line_counts) - line_counts
        return row_numbers, columns

    def _read_frame(self, first_row_number: int, text_column_indices: set[int], decimal_separator: str | None) -> Any:
        """Return the lines from `first_row_number` (counted from 1) on as a pandas data frame, including blank lines.

        Its columns are numbered from 0, with one spare column at the end. Those in `text_column_indices` stay text, as
        do decimal fractions if `decimal_separator` is None or is the delimiter. Raise ValueError if a quotation is
        never closed or a row has too many cells.
        """
        import pandas as pd

        stream = io.BytesIO(self.text.encode())
        skipped_lines = islice(iter_lines(self.text), first_row_number - 1)
        stream.seek(sum(len(line.encode()) for line in skipped_lines))

        delimiter = self.dialect.delimiter
        if not decimal_separator or decimal_separator == delimiter:
            decimal_separator = UNUSED_CHARACTER
        pandas_version = tuple(map(int, pd.__version__.split(".")[:2]))
        precision_options = {} if pandas_version >= FIRST_EXACT_PANDAS_VERSION else {"float_precision": "round_trip"}
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):  # numbers mixed with text
                return pd.read_csv(
                    stream,
                    sep=r"\s+" if delimiter == " " else delimiter,
                    quotechar=self.dialect.quote_character,
                    escapechar=self.dialect.escape_character,
                    names=range(self.column_count + 1),  # the spare column receives an extra cell, reported later
                    dtype=dict.fromkeys(text_column_indices, object),
                    decimal=decimal_separator,
                    na_values=COMMON_MISSING_VALUES,
                    keep_default_na=False,
                    skipinitialspace=True,
                    skip_blank_lines=False,  # blank lines count in the row numbers
                    **precision_options,
                )
        except pd.errors.ParserError as error:
            too_many_fields = re.search(r"fields in line (\d+)", str(error))
            if not too_many_fields:
                raise ValueError(f"{UNCLOSED_QUOTE_MESSAGE}, from row {first_row_number} on ({error}).") from None
            row_number = first_row_number - 1 + int(too_many_fields[1])
            raise ValueError(
                f"Row {row_number} has cells beyond the table's columns; "
                "remove them, or quote the value they belong to."
            ) from None
