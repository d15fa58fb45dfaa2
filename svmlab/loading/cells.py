"""Operations on cells and columns.

A column is a one-dimensional array. It has a numeric dtype if a library could convert every cell. Otherwise it has
the dtype `object` and holds the cells unconverted.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import filterfalse
from typing import Any

import numpy as np

from svmlab.i18n.normalization import normalize_text
from svmlab.utils.validation import Array

SAMPLE_SIZE = 200  # cells or lines from which a column's type or a file's format is inferred
CELL_CACHE_SIZE = 2**16  # each cell of the first rows is inspected several times

_MISSING_VALUE = re.compile(r"|\?|na|n/a|nan|null|<na>|#.+[!?]|#n/a", re.IGNORECASE)


@lru_cache(maxsize=CELL_CACHE_SIZE, typed=True)
def is_missing(cell: Any) -> bool:
    """Return True for NaN, blank text, a marker such as ? or NA, or a spreadsheet error such as #DIV/0!."""
    if isinstance(cell, str):
        return bool(_MISSING_VALUE.fullmatch(cell.strip()))
    return bool(cell != cell)


def normalize_cell(cell: Any) -> str:
    """Return `cell` as text for comparison: case-folded, with single spaces and no invisible characters."""
    text = normalize_text(str(cell)).replace("\0", "")
    return collapse_whitespace(text.casefold())


def collapse_whitespace(text: str) -> str:
    """Strip `text`, and replace each run of whitespace inside it with one space."""
    return " ".join(text.split())


def map_cells(function: Callable[[Any], Any], cells: Array, dtype: type) -> Array:
    """Return the array of `function(cell)` for each of `cells`, calling `function` once for each distinct cell."""
    if cells.dtype != object:
        distinct_cells = np.unique(cells)
        distinct_results = np.array([function(cell) for cell in distinct_cells.tolist()], dtype)
        return distinct_results[np.searchsorted(distinct_cells, cells)]
    results_by_cell = {cell: function(cell) for cell in set(cells)}
    return np.fromiter(map(results_by_cell.__getitem__, cells), dtype, len(cells))


def sample_cells(cells: Array) -> list[Any]:
    """Take up to SAMPLE_SIZE evenly spaced cells, and return those that are not missing."""
    step = 1 + len(cells) // SAMPLE_SIZE
    return list(filterfalse(is_missing, cells[::step].tolist()))
