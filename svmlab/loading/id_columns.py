"""Detects the columns that identify rows, such as an id or an index, and so must not become features."""

import re
import shlex

import numpy as np

from svmlab.loading.cells import SAMPLE_SIZE, normalize_cell
from svmlab.loading.numerals import is_integer, parse_column, parse_numeral
from svmlab.loading.table import Table
from svmlab.utils.validation import Array

MIN_ROW_COUNT = 10  # with fewer rows, a feature may number them by chance
MIN_ROW_COUNT_FOR_LONG_IDS = 20
MIN_LONG_ID = 10_000  # five digits
MIN_CONSECUTIVE_FRACTION = 0.85  # of an index's values; it restarts where two tables were concatenated
MIN_DISTINCT_FRACTION_OF_LONG_IDS = 0.85  # one patient may have several rows
MIN_DISTINCT_FRACTION_OF_NAMED_IDS = 0.25
MIN_EXPECTED_COLLISIONS = 5  # if random integers would repeat this often and none repeats, they number the rows
POSSIBLE_INDEX_NAMES = ("X", "Row")

_ID_NAME = re.compile(
    r"(.*[ _.-])?id|id[ _].*|index|idx|rowid|row ?names?|no\.?|#|level_0|\.\.\.1|unnamed: 0(\.\d+)*"
    r"|(sample|row|serial|case)[ _]?(code )?(no\.?|number)|شناسه|ردیف"
)
_CAMEL_CASE_ID_SUFFIX = re.compile("[a-z]I[Dd]$")


def find_id_columns(table: Table, candidates: set[str], notes: list[str]) -> list[str]:
    """Return those of `candidates` that certainly hold ids or an index, and append a note for each to `notes`.

    An index is expected to the left of every feature, or under a blank heading. Raise ValueError for a column that
    probably holds ids, so that the user decides. A column that only possibly does gets a note and is not returned.
    """
    if table.is_libsvm:
        return []
    id_columns = []
    is_leading = True  # no feature and no named non-candidate lies to the left
    for name, cells in table.columns.items():
        if name not in candidates:
            is_leading = is_leading and table.has_blank_heading(name)
            continue
        if _is_named_id_column(name, cells):
            is_id = True
        elif table.has_blank_heading(name):  # as pandas and R write an index
            is_id = is_leading and not _has_fractions(cells)
            if not is_id:
                notes.append(_describe_possible_index(name))
        else:
            is_id = is_leading and _is_integer_index(table, name, notes)

        if is_id:
            id_columns.append(name)
        elif not is_leading and _is_row_counter(cells):
            raise _create_probable_id_error(table, name)
        else:
            is_leading = False
    for name in id_columns:
        notes.append(f"Dropped '{name}', which holds ids or an index; --keep {shlex.quote(name)} keeps it.")
    return id_columns


def _is_named_id_column(name: str, cells: Array) -> bool:
    """Return True if `name` is typical of ids, and `cells` has no fractions and enough distinct values."""
    has_id_name = _ID_NAME.fullmatch(normalize_cell(name)) or _CAMEL_CASE_ID_SUFFIX.search(name)
    if not has_id_name or _has_fractions(cells):
        return False
    return len(set(cells.tolist())) > MIN_DISTINCT_FRACTION_OF_NAMED_IDS * len(cells)


def _has_fractions(cells: Array) -> bool:
    """Return True if one of the first SAMPLE_SIZE cells, read with a decimal point, is a non-integer number."""
    return any("." in parse_numeral(cell) and not is_integer(cell) for cell in cells[:SAMPLE_SIZE].tolist())


def _is_integer_index(table: Table, name: str, notes: list[str]) -> bool:
    """Return True if the leading column `name` is unnamed and holds a permutation of 0…n−1 or of 1…n.

    Otherwise, raise ValueError if its values are probably ids, and append to `notes` if they possibly are. With fewer
    than MIN_ROW_COUNT rows, it returns False and at most appends the note.
    """
    cells = table.columns[name]
    if not all(map(is_integer, cells[:SAMPLE_SIZE].tolist())):
        return False
    values = parse_column(cells, ".")
    minimum = values.min()
    if np.isnan(minimum) or minimum < 0:
        return False

    row_count = len(values)
    value_range = np.ptp(values)
    distinct_count = 1 + np.count_nonzero(np.diff(np.sort(values)))
    is_unique = distinct_count == row_count
    is_unnamed = name in table.unnamed_columns
    is_permutation = is_unique and minimum in (0, 1) and value_range == row_count - 1
    expected_collisions = row_count**2 / (2 * (value_range + 1))  # as in the birthday problem
    is_improbably_unique = is_unique and expected_collisions >= MIN_EXPECTED_COLLISIONS
    is_likely_index = is_improbably_unique or np.mean(np.diff(values) == 1) > MIN_CONSECUTIVE_FRACTION
    has_long_ids = (
        row_count >= MIN_ROW_COUNT_FOR_LONG_IDS
        and minimum >= MIN_LONG_ID
        and distinct_count > MIN_DISTINCT_FRACTION_OF_LONG_IDS * row_count
    )

    if row_count >= MIN_ROW_COUNT:
        if is_permutation and is_unnamed:
            return True
        if is_permutation or (is_unnamed and (is_likely_index or has_long_ids)):
            raise _create_probable_id_error(table, name)
    if is_likely_index or is_permutation or (is_unique and (is_unnamed or name in POSSIBLE_INDEX_NAMES)):
        notes.append(_describe_possible_index(name))
    return False


def _is_row_counter(cells: Array) -> bool:
    """Return True if there are at least MIN_ROW_COUNT cells, and they are 0, 1, 2, … or 1, 2, 3, … in order."""
    if len(cells) < MIN_ROW_COUNT:
        return False
    first_value = parse_numeral(cells[0]).get(".", np.nan)
    return first_value in (0, 1) and np.array_equal(parse_column(cells, "."), first_value + np.arange(len(cells)))


def _describe_possible_index(name: str) -> str:
    """Return the note that column `name` may be an index but is used as a feature, and that --drop excludes it."""
    return f"Column '{name}' may be an index, but is fitted as a feature; --drop {shlex.quote(name)} leaves it out."


def _create_probable_id_error(table: Table, name: str) -> ValueError:
    """Return the error that column `name` looks like ids. It quotes the first cell, and suggests --drop or --keep."""
    quoted_name = shlex.quote(name)
    return ValueError(
        f"Column '{name}' looks like ids ({table.columns[name][0]} in row {table.row_numbers[0]}); "
        f"use --drop {quoted_name}, or --keep {quoted_name} if it is a feature."
    )
