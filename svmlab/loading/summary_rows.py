"""Removes the rows that are not samples: totals, other statistics, and repeats of the header."""

import re
from dataclasses import dataclass

import numpy as np

from svmlab.loading.cells import map_cells, sample_cells
from svmlab.loading.messages import format_list
from svmlab.loading.numerals import is_mostly_numeric, parse_column
from svmlab.loading.table import ReadOptions, Table
from svmlab.utils.validation import Array

MIN_SUMMED_ROWS = 3  # with fewer, a sample may equal the sum of others by chance
MAX_FOOTER_ROWS = 10
SUM_RELATIVE_TOLERANCE = 0.005  # between a total and the sum of its rows, after a spreadsheet has rounded both
QUARTILE_KEYWORDS = ("25%", "50%", "75%")  # pandas' describe writes them between min and max

_SUMMARY_KEYWORD = re.compile(
    r"\W*((grand |sub-?)?totals?\b.*|.* total|sum|mean|average|avg|median|min|max|std|count|all|summe|gesamt|итого"
    r"|(جمع|مجموع|میانگین)( کل)?|کل)\W*",
    re.IGNORECASE,
)


@dataclass
class _RowEvidence:
    """What the columns show about each row. Every array has one element for each row."""

    has_keyword: Array  # a cell is a word such as Total
    has_unique_keyword: Array  # and no other row has that word in that column
    heading_counts: Array  # cells that equal their column's name
    numeric_columns: list[Array]


def drop_summary_rows(table: Table, options: ReadOptions) -> Table:
    """Return `table` without its summary rows and repeated headers, and with a note of their row numbers.

    A keyword such as Total suffices at the end of the table. Elsewhere the row must also hold the sums of other
    rows. In `options.categorical_columns`, a word such as Average is a category and not a keyword.
    """
    row_count = len(table.row_numbers)
    if table.is_libsvm or row_count < 2:
        return table
    evidence = _collect_evidence(table, options)
    numeric_columns = evidence.numeric_columns
    is_footer = np.logical_and.accumulate(evidence.has_unique_keyword[::-1])[::-1]
    named_column_count = len(table.columns) - len(table.unnamed_columns)
    is_repeated_header = evidence.heading_counts >= max(2, named_column_count - 1)
    is_summary = is_footer | is_repeated_header

    is_candidate = evidence.has_keyword & ~is_summary
    if is_candidate.any():
        is_sample = ~evidence.has_keyword & ~is_summary
        is_summary |= _find_sum_rows(numeric_columns, is_candidate, is_sample)
    elif not is_summary.any() and row_count > MIN_SUMMED_ROWS:  # a total in the last row may have no keyword
        last_row = np.array([values[-1] for values in numeric_columns])
        sums = np.array([np.nansum(values[:-1]) for values in numeric_columns])
        is_summary[-1] = _matches_sums(last_row, sums)

    if not is_summary.any() or is_summary.all():
        return table
    note = f"Left out as totals or headings, not samples: row {format_list(table.row_numbers[is_summary])}."
    return table.drop_rows(is_summary).with_note(note)


def _collect_evidence(table: Table, options: ReadOptions) -> _RowEvidence:
    """Return the values of the numeric columns, and each row's summary keywords and repeated column names.

    Keywords such as Total are ignored in `options.categorical_columns`. Only the last MAX_FOOTER_ROWS keywords of a
    column are tested for uniqueness in it.
    """
    row_count = len(table.row_numbers)
    evidence = _RowEvidence(
        has_keyword=np.zeros(row_count, bool),
        has_unique_keyword=np.zeros(row_count, bool),
        heading_counts=np.zeros(row_count, int),
        numeric_columns=[],
    )
    for name, cells in table.columns.items():
        if cells.dtype != object or is_mostly_numeric(sample_cells(cells)):
            values = parse_column(cells, table.decimal_separator or ".")
            evidence.numeric_columns.append(values)
            if cells.dtype != object or not np.isnan(values).any():  # the column has no text
                continue
        evidence.heading_counts += cells == name
        if options.is_categorical(name):
            continue
        has_keyword = map_cells(_is_summary_keyword, cells, bool)
        if has_keyword.any():
            has_keyword |= map_cells(QUARTILE_KEYWORDS.__contains__, cells, bool)
        evidence.has_keyword |= has_keyword
        for row_index in np.flatnonzero(has_keyword)[-MAX_FOOTER_ROWS:]:
            evidence.has_unique_keyword[row_index] |= np.count_nonzero(cells == cells[row_index]) == 1
    return evidence


def _is_summary_keyword(cell: object) -> bool:
    """Return True if `cell` is text that labels a summary row, such as Total or Mean, in any case.

    Some German, Russian and Persian words count too, and surrounding punctuation is ignored.
    """
    if not isinstance(cell, str):
        return False
    with_persian_letters = cell.replace("ي", "ی").replace("ك", "ک")
    return bool(_SUMMARY_KEYWORD.fullmatch(with_persian_letters))


def _find_sum_rows(numeric_columns: list[Array], is_candidate: Array, is_sample: Array) -> Array:
    """Return a mask of the candidate rows that hold the sums of all samples, or of those since the last candidate.

    `is_candidate` and `is_sample` are row masks. A sum counts only if it covers at least MIN_SUMMED_ROWS samples.
    """
    is_sum_row = np.zeros_like(is_candidate)
    if not numeric_columns:
        return is_sum_row
    values = np.array(numeric_columns)  # (n_columns, n_rows)
    candidate_indices = np.flatnonzero(is_candidate)
    candidate_values = values[:, candidate_indices]
    cumulative_sums = np.nancumsum(np.where(is_sample, values, 0), axis=1)
    is_total = _matches_sums(candidate_values, cumulative_sums[:, -1:]) & (is_sample.sum() >= MIN_SUMMED_ROWS)

    group_sums = np.diff(cumulative_sums[:, candidate_indices], prepend=0)
    group_sizes = np.diff(np.cumsum(is_sample)[candidate_indices], prepend=0)
    is_subtotal = _matches_sums(candidate_values, group_sums) & (group_sizes >= MIN_SUMMED_ROWS)
    is_sum_row[candidate_indices] = is_total | is_subtotal
    return is_sum_row


def _matches_sums(values: Array, sums: Array) -> Array:
    """Return a mask of the table rows whose `values` equal `sums`, within SUM_RELATIVE_TOLERANCE, in enough columns.

    Enough is at least two columns, and more than half of the columns where the row has a finite value. Axis 0 of both
    arrays runs over the table's columns. A value of 0 or ±1 never matches, since any column of signs or bits may sum to
    it.
    """
    is_match = np.isclose(values, sums, rtol=SUM_RELATIVE_TOLERANCE) & ~np.isin(values, (-1, 0, 1))
    match_counts = is_match.sum(axis=0)
    value_counts = np.isfinite(values).sum(axis=0)
    return (match_counts >= 2) & (2 * match_counts > value_counts)
