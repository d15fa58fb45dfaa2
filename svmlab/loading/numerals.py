"""Parses numerals in local notations, such as 1,234.5 or 1.234,5 or ۱۲۳۴٫۵. An ambiguous numeral is never guessed."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np

from svmlab.i18n.normalization import normalize_text
from svmlab.loading.cells import CELL_CACHE_SIZE
from svmlab.utils.validation import Array

SEPARATOR_VOTE_COUNT = 15  # unambiguous cells that decide a column's decimal separator, even if a few are typos

_NUMERAL_BY_DECIMAL_SEPARATOR = {
    decimal: re.compile(rf"[-+]?([1-9]\d{{0,2}}([{thousands} '’]\d{{3}})+|\d*)([{decimal}]\d*)?([eE][-+]?\d+)?")
    for decimal, thousands in [(".", ","), (",", ".")]
}
# The most common cell. It does not have three decimals, so its point cannot be a thousands separator.
_PLAIN_DECIMAL = re.compile(r"-?\d{1,20}\.(\d\d?|\d{4,})", re.ASCII)
_PERSIAN_SEPARATORS = frozenset("٫٬")  # unambiguous: normalize_text maps the decimal one to "." and the other to ","


@lru_cache(maxsize=CELL_CACHE_SIZE, typed=True)
def parse_numeral(cell: Any) -> dict[str, float]:
    """Return the value of `cell` under each decimal separator for which it is a finite number.

    "1,234" gives {".": 1234.0, ",": 1.234}, "1.5" gives {".": 1.5}, and "cat" gives {}.
    """
    if not isinstance(cell, str):
        has_numeric_type = isinstance(cell, int | float | np.number) and not isinstance(cell, bool)
        if has_numeric_type and math.isfinite(cell):
            return dict.fromkeys(_NUMERAL_BY_DECIMAL_SEPARATOR, float(cell))
        return {}
    if _PLAIN_DECIMAL.fullmatch(cell):
        return {".": float(cell)}

    text = normalize_text(cell).strip()
    values = {}
    for separator, pattern in _NUMERAL_BY_DECIMAL_SEPARATOR.items():
        if not pattern.fullmatch(text):
            continue
        if separator == "," and not _PERSIAN_SEPARATORS.isdisjoint(cell):
            continue
        literal = re.sub(rf"[^-+\deE{separator}]", "", text).replace(separator, ".")
        if re.match(r"[-+]?\.?\d", literal) and math.isfinite(float(literal)):
            values[separator] = float(literal)
    return values


def is_number(cell: Any) -> bool:
    """Return True if `cell` is a finite number under either decimal separator."""
    return bool(parse_numeral(cell))


def is_integer(cell: Any) -> bool:
    """Return True if `cell`, read with a decimal point, is a number with no fractional part."""
    return parse_numeral(cell).get(".", math.nan).is_integer()


def is_integer_literal(cell: Any) -> bool:
    """Return True if `cell` is written as digits alone, with an optional minus sign: 7 but not 7.0."""
    return str(cell).strip().lstrip("-").isdecimal()


def is_mostly_numeric(cells: list[Any]) -> bool:
    """Return True if at least half of `cells` are numbers, or if `cells` is empty.

    The other cells then count as typos to report, not as text.
    """
    number_count = sum(map(bool, map(parse_numeral, cells)))
    return 2 * number_count >= len(cells)


def infer_decimal_separator(cells: Iterable[Any]) -> str | None:
    """Return "." or ",": the more common decimal separator in the first SEPARATOR_VOTE_COUNT unambiguous `cells`.

    A cell is unambiguous if it is a number under exactly one of the two separators. Return None if no cell is.
    """
    separators = (separator for values in map(parse_numeral, cells) if len(values) == 1 for separator in values)
    votes = Counter(islice(separators, SEPARATOR_VOTE_COUNT))
    return votes.most_common(1)[0][0] if votes else None


def parse_column(cells: Array, decimal_separator: str | None) -> Array:
    """Return `cells` as floats, with NaN where a cell is not a finite number.

    If `decimal_separator` is None, a cell whose value depends on the separator is NaN too.
    """
    if cells.dtype != object:
        values = cells.astype(float, copy=False)
        is_infinite = np.isinf(values)
        return np.where(is_infinite, np.nan, values) if is_infinite.any() else values
    if decimal_separator:
        return np.array([parsed.get(decimal_separator, np.nan) for parsed in map(parse_numeral, cells)])
    with_point = parse_column(cells, ".")
    with_comma = parse_column(cells, ",")
    return np.where(with_point == with_comma, with_point, np.nan)
