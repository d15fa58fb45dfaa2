"""Parses an answer, which is plain data or typed text, into numbers or letters.

The site's practice.js has the same rules, and a parity test compares the two.
"""

import re
from typing import Any

import numpy as np

from svmlab.i18n.normalization import normalize_text
from svmlab.utils.validation import Array

# What may separate letters. ">" may not, since "K > L" could mean either order.
SEPARATORS = r"""\b(?:AND|OR|THEN)\b|سپس|یا|[-=]+>|<=|[\s,;؛<≤و.'"“”‘’«»()\[\]{}&+/|–—→⇒-]"""

_SLASH_BETWEEN_INTEGERS = re.compile(r"(?<![\d.٫])(\d+)/(\d+)(?![\d.٫])")
_BEFORE_VULGAR_FRACTION = re.compile(r"(?<=\d)(?=[¼-¾])")
_FRACTION_SLASH = re.compile(r"\s*[/⁄]\s*")
_DECIMAL_COMMA = re.compile(r"^(\s*-?\d+),(\d+\s*)$")
_NUMBER_TOKEN = re.compile(r"[^\s,;؛()\[\]]+")


class AnswerFormatError(ValueError):
    """The answer cannot be parsed. `form` is a key in the catalog's section [form], and `values` fill that message."""

    def __init__(self, form: str, **values: str) -> None:
        """Use `form`, a key in the catalog's section [form], as the error's text. `values` fill that message."""
        super().__init__(form)
        self.values = values


def parse_numbers(answer: Any, shape: tuple[int, ...]) -> Array:
    """Return `answer` as finite floats of `shape`, or raise AnswerFormatError.

    `answer` is plain data: a float (not an int), typed text, or nested lists of those. Axes of length 1 are ignored,
    and the `shape` () means one number.
    """
    values = parse_any_numbers(answer, is_scalar=not shape)
    return reshape_answer(values, shape, is_text=isinstance(answer, str))


def parse_any_numbers(answer: Any, is_scalar: bool) -> Array:
    """Return `answer` as finite floats of any shape, or raise AnswerFormatError.

    `is_scalar` says that one number is expected, so that the text "1,5" is read as 1.5.
    """
    try:
        values = np.array(_convert_to_floats(answer, is_scalar), dtype=float)
    except AnswerFormatError:
        raise
    except (TypeError, ValueError, ZeroDivisionError):
        raise AnswerFormatError("numbers") from None
    if not np.isfinite(values).all():
        raise AnswerFormatError("finite")
    return values


def reshape_answer(values: Array, shape: tuple[int, ...], is_text: bool) -> Array:
    """Return `values` in `shape`, ignoring axes of length 1, or raise AnswerFormatError.

    If `is_text`, only the size must match, because typed text gives a matrix row by row.
    """
    if is_text:
        is_compatible = values.size == np.prod(shape)
    else:
        is_compatible = values.squeeze().shape == tuple(length for length in shape if length != 1)
    if not is_compatible:
        raise AnswerFormatError("shape", size=" × ".join(map(str, shape)) or "1")
    return values.reshape(shape)


def parse_letters(answer: Any, options: str, is_ordered: bool) -> str:
    """Return the upper-case letters in an answer such as "ab", "A, B", "A -> B" or ["A", "B"].

    Unless `is_ordered`, they are sorted and unique. Raise AnswerFormatError if `answer` is not text, has a letter
    outside `options`, or is a set of several items where an order is required.
    """
    if isinstance(answer, dict) and isinstance(answer.get("set"), list):
        if is_ordered and len(answer["set"]) > 1:
            raise AnswerFormatError("set")
        answer = answer["set"]
    items = list(map(_unwrap_singleton, answer)) if isinstance(answer, list) else [answer]
    if not all(isinstance(item, str) for item in items):
        raise AnswerFormatError("quotes")
    letters = re.sub(SEPARATORS, "", normalize_text(" ".join(items)).upper())
    if not letters or set(letters) - set(options):
        raise AnswerFormatError("letters", options=", ".join(options))
    return letters if is_ordered else "".join(sorted(set(letters)))


def is_blank(answer: Any) -> bool:
    """Return True for None, an empty or all-whitespace string, or a non-empty list of blank items. [] is not blank."""
    if isinstance(answer, list):
        return bool(answer) and all(map(is_blank, answer))
    return answer is None or (isinstance(answer, str) and not answer.strip())


def format_value(value: Any) -> str:
    """Return a number as text with at most 10 significant digits, or a nested sequence of numbers in brackets.

    None, a string or a dictionary gives `str(value)`.
    """
    if isinstance(value, list | tuple | np.ndarray):
        return "[" + ", ".join(map(format_value, value)) + "]"
    if value is None or isinstance(value, str | dict):
        return str(value)
    return f"{float(value):z.10g}"


def _convert_to_floats(answer: Any, is_scalar: bool) -> Any:
    """Return `answer`, a float, typed text or nested lists of those, as a float or nested lists of floats.

    If `is_scalar`, and always inside a list, "1,5" is read as 1.5. Raise TypeError or ValueError if `answer` holds
    anything else, and ZeroDivisionError for a zero denominator.
    """
    if isinstance(answer, float):
        return answer
    if isinstance(answer, list):
        return [
            item if isinstance(item, float) else _convert_to_floats(_unwrap_singleton(item), is_scalar=True)
            for item in answer
        ]
    if not isinstance(answer, str):
        raise TypeError(f"expected a float, a list or a string, not {type(answer).__name__}")
    values = _parse_number_text(answer, is_scalar)
    return values[0] if len(values) == 1 else values


def _unwrap_singleton(item: Any) -> Any:
    """Return the entry of a one-entry list, or else `item`.

    An answer can mix the two: `max(0, row)` returns the scalar 0 for some rows and a one-entry array for others.
    """
    return item[0] if isinstance(item, list) and len(item) == 1 else item


def _parse_number_text(text: str, is_scalar: bool) -> list[float]:
    """Return the decimals and fractions in `text`, which may use Persian digits and punctuation.

    If `is_scalar`, "1,5" is read as 1.5 and not as two numbers. Raise ValueError for a token that is not a number.
    """
    text = _SLASH_BETWEEN_INTEGERS.sub(_disambiguate_slash, text)
    text = _BEFORE_VULGAR_FRACTION.sub("+", text)  # Normalization would otherwise turn 1½ into 11/2.
    text = _FRACTION_SLASH.sub("/", normalize_text(text))
    if is_scalar:
        text = _DECIMAL_COMMA.sub(r"\1.\2", text)
    return [_parse_fraction(token) for token in _NUMBER_TOKEN.findall(text)]


def _disambiguate_slash(match: re.Match[str]) -> str:
    """Return the matched text INTEGER/INTEGER unchanged if it is a fraction, or as "0.DIGITS" if it is a decimal.

    Persian also uses the slash as a decimal separator. ASCII digits with a nonzero first integer, such as 3/4, are a
    fraction. Persian digits with a zero first integer, such as ۰/۷۵, are a decimal. Raise AnswerFormatError for the
    other cases, such as ۱/۵ and 0/4, which could be either.
    """
    is_ascii = match[0].isascii()
    starts_with_zero = int(match[1]) == 0
    if is_ascii == starts_with_zero:
        raise AnswerFormatError("slash")
    return match[0] if is_ascii else f"0.{match[2]}"


def _parse_fraction(token: str) -> float:
    """Return the value of "3/4", or of a plain number such as "0.75".

    Raise ValueError if `token` has neither form, and ZeroDivisionError for a zero denominator.
    """
    numerator, slash, denominator = token.partition("/")
    return float(numerator) / float(denominator) if slash else float(numerator)
