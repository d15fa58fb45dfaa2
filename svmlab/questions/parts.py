"""The classes of part, which is one answer and the rule that grades it. `Function` is in functions.py.

A false explanation is worse than none. So the reason "mistake.NAME" is given only if that mistake, and no other known
one, produces the answer. The reasons "form.NAME" and "seen.NAME" describe the answer and claim no cause.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from svmlab.questions.answer_parsing import (
    AnswerFormatError,
    is_blank,
    parse_any_numbers,
    parse_letters,
    reshape_answer,
)
from svmlab.questions.answers import ITERATOR_MARKER, ExtractedAnswer
from svmlab.questions.answers import Case as Case
from svmlab.questions.results import PartResult, PartStatus
from svmlab.utils.validation import Array

TWO_DECIMALS_TOLERANCE = 0.005
FLOAT_ERROR = 1e-9
MIN_SEPARATION = 0.0314  # It decides which draws are accepted, so changing it changes students' variants.
NEAR_MISS_FACTOR = 4  # Rounding intermediate values usually moves an answer by less than this many tolerances.


class Remark(NamedTuple):
    """An explanation of a wrong answer.

    Attributes
    ----------
    reason
        The key of a message, such as "mistake.NAME" or "seen.NAME" for NAME in that section of a words.toml.
    values
        The values for the message's placeholders.
    """

    reason: str
    values: Mapping[str, Any] = {}


@dataclass(frozen=True)
class Part:
    """One answer, which earns all of its points or none. A subclass implements `find_fault`.

    Attributes
    ----------
    name
        The name of the variable or function that the student defines.
    points
        The score for a right answer.
    """

    name: str
    points: float

    @property
    def label(self) -> str:
        """The name that results show: `name`, followed by `aspect` if the part has one."""
        aspect = getattr(self, "aspect", "")
        return f"{self.name}: {aspect}" if aspect else self.name

    def generate_calls(self, secret: str | None) -> list[Case] | None:
        """Return None, since this answer is not a function. `Function` overrides it to return the cases to call."""
        return None

    def grade_answer(self, answer: ExtractedAnswer, secret: str | None) -> PartResult:
        """Grade `answer`, which `extract_answer` returned, with `find_fault`.

        A blank value or an iterator is unanswered. An error or a value that cannot be parsed is wrong. `secret` is the
        course's secret in the grader, and None in a visible check.
        """
        if "error" in answer:
            return self.create_result(PartStatus.WRONG, Remark("form.error", {"error": answer["error"]}))
        value = answer.get("value")
        if is_blank(value):
            return self.create_result(PartStatus.UNANSWERED)
        if value == ITERATOR_MARKER:
            return self.create_result(PartStatus.UNANSWERED, Remark("form.iterator"))
        try:
            fault = self.find_fault(value, secret)
        except AnswerFormatError as error:
            fault = Remark(f"form.{error}", error.values)
        if fault:
            return self.create_result(PartStatus.WRONG, fault)
        return self.create_result(PartStatus.RIGHT)

    def find_fault(self, answer: Any, secret: str | None) -> Remark | None:
        """Return the explanation if the plain data `answer` is wrong, and None if it is right.

        A subclass implements this method, and raises AnswerFormatError if `answer` cannot be parsed. The base class
        raises NotImplementedError. `secret` is the course's secret in the grader, and None in a visible check.
        """
        raise NotImplementedError

    def find_suppressed_error(self, answer: ExtractedAnswer, secret: str | None) -> Exception | None:
        """Return None, since this class suppresses no exception.

        `Function` overrides it to return the exception in the question's own code that made `grade_answer` reject
        `answer`.
        """
        return None

    def find_fitting_mistakes(self, answer: Any) -> set[str]:
        """Return an empty set. `Numbers` overrides it to return the names of the mistakes whose value is `answer`."""
        return set()

    def create_result(self, status: PartStatus, *remarks: Remark, call: str = "") -> PartResult:
        """Return this part's result, with the reasons and placeholder values of `remarks`.

        `call` is Python source that repeats a function's failing call, or "" if there is none.
        """
        values: dict[str, Any] = {}
        for remark in remarks:
            values.update(remark.values)
        reasons = tuple(remark.reason for remark in remarks)
        return PartResult(self.label, self.points, status, reasons=reasons, values=values, call=call)


class WrongValue(NamedTuple):
    """An answer within `tolerance` of the flat array `value` is explained by the message `reason`."""

    value: Array
    tolerance: float
    reason: str


@dataclass(frozen=True)
class Numbers(Part):
    """A number, a list or a matrix.

    Attributes
    ----------
    name, points
        As in `Part`.
    key
        The right answer. Its shape is the expected shape.
    mistakes
        Pairs of a mistake's name in [mistake] and the answer that it produces. A variant is drawn again until these
        answers and `key` differ pairwise by more than MIN_SEPARATION, so changing them changes students' variants.
    also
        More pairs like `mistakes`, which do not affect the draw. A generator is read only when they are needed.
    tolerance
        The largest accepted absolute error in each entry. The default accepts rounding to two decimals.
    observations
        Pairs of a full message key, such as "seen.NAME", and an answer that the message describes. They apply if no
        single mistake explains the answer, as when several mistakes produce it.
    rests_on
        The name of an earlier part of the task from which this one is computed. See `resolve_dependent_results`.
    """

    key: Any
    mistakes: Sequence[tuple[str, Any]] = ()
    also: Iterable[tuple[str, Any]] = ()
    tolerance: float = TWO_DECIMALS_TOLERANCE
    observations: Sequence[tuple[str, Any]] = ()
    rests_on: str = ""

    @property
    def effective_tolerance(self) -> float:
        """`tolerance`, with an allowance for floating-point error."""
        return self.tolerance + FLOAT_ERROR

    @cached_property
    def known_mistakes(self) -> list[tuple[str, Array]]:
        """Each mistake's name and flat value, from `mistakes` and `also`.

        If `tolerance` is the default, the list also has the mistake one_decimal: `key` rounded to one decimal.
        """
        mistakes = [*self.mistakes, *self.also]
        if self.tolerance == TWO_DECIMALS_TOLERANCE:
            mistakes.append(("one_decimal", _flatten_numbers(self.key).round(1)))
        return [(name, _flatten_numbers(value)) for name, value in mistakes]

    @cached_property
    def wrong_values(self) -> list[WrongValue]:
        """The wrong answers that have their own message, each as a flat value, a tolerance and the message's key.

        In order, they are the unambiguous mistakes, `observations`, values near `key`, and the negated `key`. An answer
        is explained by the first item that it matches.
        """
        key = _flatten_numbers(self.key)
        tolerance = self.effective_tolerance
        wrong_values = []
        for size in sorted({value.size for _, value in self.known_mistakes}):
            wrong_values += self._list_unambiguous_mistakes(size)
        for reason, value in self.observations:
            wrong_values.append(WrongValue(_flatten_numbers(value), tolerance, reason))
        wrong_values.append(WrongValue(key, NEAR_MISS_FACTOR * tolerance, "form.close"))
        wrong_values.append(WrongValue(-key, tolerance, "form.sign"))
        return wrong_values

    def has_distinct_values(self) -> bool:
        """Return True if `key` and the values of `mistakes` differ pairwise by more than MIN_SEPARATION."""
        values = [_flatten_numbers(self.key)]
        values += [_flatten_numbers(value) for _, value in self.mistakes]
        return not any(_is_within(first, second, MIN_SEPARATION) for first, second in combinations(values, 2))

    def find_fitting_mistakes(self, answer: Any) -> set[str]:
        """Return the names of the known mistakes within the tolerance of `answer`; none if it cannot be parsed."""
        try:
            values = parse_any_numbers(answer, is_scalar=not np.shape(self.key)).ravel()
        except AnswerFormatError:
            return set()
        return {name for name, value in self.known_mistakes if _is_within(values, value, self.effective_tolerance)}

    def find_fault(self, answer: Any, secret: str | None) -> Remark | None:
        """Return None if every entry of `answer` is within the tolerance of `key`, and otherwise a remark.

        The remark is that of the first matching item of `wrong_values`. Otherwise it reports decimal commas, whether a
        single number is too large or too small, or which entries are wrong. Raise AnswerFormatError if `answer` is not
        finite numbers, or has a wrong shape that no remark explains. `secret` is unused.
        """
        key = _flatten_numbers(self.key)
        shape = np.shape(self.key)
        values = parse_any_numbers(answer, is_scalar=not shape)
        flat_values = values.ravel()
        if values.size == key.size:
            reshaped_values = reshape_answer(values, shape, is_text=isinstance(answer, str))
            if _is_within(reshaped_values.ravel(), key, self.effective_tolerance):
                return None
        for wrong_value in self.wrong_values:
            if _is_within(flat_values, wrong_value.value, wrong_value.tolerance):
                return Remark(wrong_value.reason)
        if isinstance(answer, list) and _has_decimal_commas(flat_values, key):
            return Remark("form.comma", {"count": values.size, "size": key.size})
        errors = reshape_answer(flat_values, shape, is_text=True) - key.reshape(shape)
        if key.size == 1:
            return Remark("form.too_large" if flat_values[0] > key[0] else "form.too_small")
        is_wrong = abs(errors) > self.effective_tolerance
        return Remark("form.all_entries") if is_wrong.all() else _describe_wrong_entries(is_wrong)

    def _list_unambiguous_mistakes(self, size: int) -> list[WrongValue]:
        """Return the known mistakes' finite values with `size` entries, without duplicates and ambiguous values.

        A value is ambiguous if it is within twice the tolerance of `key` or of a mistake with another name, since one
        answer could then match both.
        """
        key = _flatten_numbers(self.key)
        key_name = ""
        candidates = [(name, value) for name, value in [(key_name, key), *self.known_mistakes] if value.size == size]
        names = np.array([name for name, _ in candidates])
        values = np.array([value for _, value in candidates])
        distances = abs(values[:, None] - values).max(axis=2, initial=0)
        is_ambiguous = ((distances <= 2 * self.effective_tolerance) & (names[:, None] != names)).any(axis=1)
        is_duplicate = np.tril(distances <= FLOAT_ERROR, -1).any(axis=1)
        is_usable = ~is_ambiguous & ~is_duplicate & (names != key_name) & np.isfinite(values).all(axis=1)
        return [
            WrongValue(values[index], self.effective_tolerance, f"mistake.{names[index]}")
            for index in np.flatnonzero(is_usable)
        ]


@dataclass(frozen=True)
class Choice(Part):
    """A set or a sequence of letters.

    Attributes
    ----------
    name, points
        As in `Part`.
    key
        The right letters, in upper case, such as "AC".
    options
        All the valid letters, in upper case, such as "ABCD".
    ordered
        True if the answer is a sequence, in which a letter may repeat. False if it is a set.
    mistake
        A function from wrong letters, which are sorted unless `ordered`, to the name in [mistake] of the one mistake
        that produces them, or to None. `match_unique_mistake` builds one.
    """

    key: str
    options: str
    ordered: bool = False
    mistake: Callable[[str], str | None] = lambda _: None

    @property
    def normalized_key(self) -> str:
        """`key` in the form that `parse_letters` returns."""
        return self.key if self.ordered else "".join(sorted(self.key))

    def generate_wrong_choices(self) -> Iterator[str]:
        """Yield each wrong sequence of the length of `key` or, unless `ordered`, each wrong non-empty set."""
        choices: list[tuple[str, ...]] = []
        if self.ordered:
            choices += product(self.options, repeat=len(self.key))
        else:
            for size in range(1, len(self.options) + 1):
                choices += combinations(sorted(self.options), size)
        return (letters for letters in map("".join, choices) if letters != self.normalized_key)

    def find_fault(self, answer: Any, secret: str | None) -> Remark | None:
        """Return None if the letters in `answer` are `key`, and otherwise a remark.

        The remark reports a sequence's wrong length, or else the mistake that `mistake` names, or else how the letters
        differ from `key`. Raise AnswerFormatError if `answer` is not letters from `options`. `secret` is unused.
        """
        letters = parse_letters(answer, self.options, self.ordered)
        if letters == self.normalized_key:
            return None
        if self.ordered and len(letters) != len(self.key):
            return Remark("form.length", {"size": len(self.key)})
        if mistake_name := self.mistake(letters):
            return Remark(f"mistake.{mistake_name}")
        if len(letters) == len(self.key) == 1:
            return Remark("form.other_option")
        if self.ordered:
            is_wrong = [expected != actual for expected, actual in zip(self.key, letters, strict=True)]
            return _describe_wrong_entries(is_wrong)
        extra_letters = set(letters) - set(self.key)
        missing_letters = set(self.key) - set(letters)
        if extra_letters and missing_letters:
            return Remark("form.extra_and_missing")
        return Remark("form.extra" if extra_letters else "form.missing")


@dataclass(frozen=True)
class Custom(Part):
    """An answer with no single key, such as a setting that is evaluated on held-out data.

    Attributes
    ----------
    name, points
        As in `Part`.
    test
        `test(answer, secret)` returns None for a right answer and a `Remark` for a wrong one. `answer` is plain data
        (see `convert_to_plain_data` in answer_extraction.py), and is not blank. `secret` is the course's secret in
        the grader, and None in a visible check.
    aspect
        What this part tests, if several parts have the same `name`. It is shown after the name.
    """

    test: Callable[[Any, str | None], Remark | None]
    aspect: str = ""

    def find_fault(self, answer: Any, secret: str | None) -> Remark | None:
        """Return `test(answer, secret)`: None for a right answer, and a remark for a wrong one."""
        return self.test(answer, secret)


@dataclass(frozen=True)
class Written(Part):
    """A text answer that the instructor grades manually. It is the only part of its task, which has no check.

    Attributes
    ----------
    name
        Identifies the part. The student defines no variable.
    points
        The maximum manual grade.
    """


def match_unique_mistake(mistakes: Iterable[tuple[str, str]]) -> Callable[[str], str | None]:
    """Return a function from a wrong answer's letters to the name of the only mistake that produces those letters.

    The function is for `Choice.mistake`, and returns None if no mistake or several mistakes produce the letters.
    `mistakes` holds pairs of a mistake's name and its letters, and is not iterated until the function's first call.
    """
    list_mistakes = cache(lambda: list(mistakes))

    def find_mistake(letters: str) -> str | None:
        """Return the name of the only mistake that produces `letters`, or None if there are none or several."""
        names = {name for name, mistaken_letters in list_mistakes() if mistaken_letters == letters}
        return names.pop() if len(names) == 1 else None

    return find_mistake


def resolve_dependent_results(parts: Sequence[Part], results: Sequence[PartResult]) -> list[PartResult]:
    """Return a copy of `results`, one for each of `parts`, without explanations that a wrong part makes unreliable.

    Correct work on a wrong earlier answer can produce any value, including a known mistake's. So "form.rests_on"
    replaces the "mistake." or "seen." reason of a `Numbers` part if the part that its `rests_on` names is wrong too,
    and has different reasons. No score changes.
    """
    reasons_by_wrong_label = {result.label: result.reasons for result in results if result.status is PartStatus.WRONG}
    resolved_results = []
    for part, result in zip(parts, results, strict=True):
        earlier_label = part.rests_on if isinstance(part, Numbers) else ""
        earlier_reasons = reasons_by_wrong_label.get(earlier_label)
        is_explained = any(reason.startswith(("mistake.", "seen.")) for reason in result.reasons)
        if is_explained and earlier_reasons is not None and earlier_reasons != result.reasons:
            result = part.create_result(PartStatus.WRONG, Remark("form.rests_on", {"earlier": earlier_label}))
        resolved_results.append(result)
    return resolved_results


def _flatten_numbers(value: Any) -> Array:
    """Return the number or nested sequence `value` as a one-dimensional float array."""
    return np.asarray(value, float).ravel()


def _is_within(first: Array, second: Array, tolerance: float) -> bool:
    """Return True if the flat arrays have the same size, and no entries differ by more than `tolerance`."""
    return first.size == second.size and bool((abs(first - second) <= tolerance).all())


def _has_decimal_commas(values: Array, key: Array) -> bool:
    """Return True if `values` look like decimals that were typed with commas: Python reads 5,25 as two integers.

    That is, they are all integers while `key` is not, and there are more than in `key`, but at most twice as many.
    """
    are_values_integers = not (values % 1).any()
    has_fractional_key = bool((key % 1).any())
    return are_values_integers and has_fractional_key and key.size < values.size <= 2 * key.size


def _describe_wrong_entries(is_wrong: ArrayLike) -> Remark:
    """Return the remark that lists the 1-based indices at which `is_wrong` is True, as in "(1, 2) (2, 2)"."""
    indices = [", ".join(map(str, index)) for index in np.argwhere(is_wrong) + 1]
    return Remark("form.entries", {"entries": " ".join(f"({index})" for index in indices)})
