"""Constructors for the three types of exercise. Exercises are not graded, so every part is worth one point."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from svmlab.questions.functions import Function, RaisedError, ResultPredicate, is_close
from svmlab.questions.parts import Case, Choice, Numbers
from svmlab.questions.variant import Task


def create_number_part(name: str, key: Any, **mistakes: Any) -> Numbers:
    """Return a one-point part for the variable `name`, whose correct value is `key`, a number or a list.

    `mistakes` maps a mistake's name to the wrong value that it produces.
    """
    return Numbers(name, 1, key=key, mistakes=list(mistakes.items()))


def create_explanation_task(key: str, **mistakes: str) -> Task:
    """Return a single-choice task for the variable `why`.

    `key` is the correct letter, and `mistakes` maps each other letter to the name of its mistake.
    """
    options = "".join(sorted([key, *mistakes]))
    return Task([Choice("why", 1, key=key, options=options, mistake=mistakes.get)])


def create_function_task(
    name: str,
    *,
    cases: Sequence[Case],
    solutions: Sequence[Callable[..., Any]],
    mistakes: Mapping[str, Callable[..., Any]],
) -> Task:
    """Return a task to complete the function `name`, which must agree with one of `solutions` on each of `cases`.

    `mistakes` maps a mistake's name to its wrong formula. Solutions and formulas get a case's arguments by keyword.
    """

    def is_correct(case: Case, result: Any) -> bool:
        """Return True if `result` is close to the value of any of `solutions` for `case`."""
        return any(is_close(result, solution(**case)) for solution in solutions)

    predicates = [(mistake, _match_value_or_error(formula)) for mistake, formula in mistakes.items()]
    return Task([Function(name, 1, cases=lambda rng: list(cases), accepts=is_correct, mistakes=predicates)])


def _match_value_or_error(formula: Callable[..., Any]) -> ResultPredicate:
    """Return a predicate that holds if the result is close to `formula(**case)`.

    If `formula` raises ValueError, as for incompatible shapes, it holds if the student's function raised any error.
    """

    def matches_formula(case: Case, result: Any) -> bool:
        """Return True if `result` is close to `formula(**case)`, or is an error where `formula` raises ValueError."""
        try:
            expected = formula(**case)
        except ValueError:
            return isinstance(result, RaisedError)
        return is_close(result, expected)

    return matches_formula
