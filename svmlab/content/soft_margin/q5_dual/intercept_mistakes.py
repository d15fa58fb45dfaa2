"""Task 5c's mistakes in b, given the correct kinds.

A point's candidate for b is y − wᵀx. The correct b is a free point's candidate. If no point is free, each candidate
is a lower or an upper limit on b.
"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from svmlab.content.soft_margin.q5_dual.reference_solution import (
    compute_correct_kinds,
    compute_exact_alpha,
    compute_scores,
    has_correct_intercept,
    has_finite_intercept,
    has_intercept_between,
    is_empty_selection_error,
)
from svmlab.kkt import compute_intercept_interval
from svmlab.questions.functions import RaisedError, ResultPredicate, match_correct_or
from svmlab.questions.parts import Case
from svmlab.utils.validation import Array

# An error that the student's own code raises to report that no point is free, or that the solver failed.
NO_FREE_POINT_ERROR = re.compile(r"(Value|Runtime|Assertion)Error.*(free|fail)")


def _match_wrong_candidates(compute_candidates: Callable[[Case], Array]) -> ResultPredicate:
    """Return a predicate that holds if the student's b comes from `compute_candidates(case)` in place of y − wᵀx.

    `compute_candidates` returns one candidate b for each point. If the case has free points (0 < α < C), b must be the
    candidate of a free point or the mean of those candidates. Otherwise b must be correct, or between the largest lower
    limit and the smallest upper limit that the candidates give.
    """

    def matches_candidates(case: Case, result: Any) -> bool:
        """Return True if b in `result` follows from `compute_candidates(case)`, or is correct with no free point."""
        candidates = compute_candidates(case)
        kinds = compute_correct_kinds(case)
        if "free" in kinds:
            free_candidates = candidates[kinds == "free"]
            return any(has_intercept_between(result, b) for b in [*free_candidates, free_candidates.mean()])
        if has_correct_intercept(case, result):
            return True
        is_lower_limit = (case["y"] > 0) == (kinds == "zero")
        return has_intercept_between(result, candidates[is_lower_limit].max(), candidates[~is_lower_limit].min())

    return matches_candidates


def _match_wrong_alpha(compute_alpha: Callable[[Case], Array]) -> ResultPredicate:
    """Return a predicate for the correct method with `compute_alpha(case)` in place of α in w = Σ αᵢ yᵢ xᵢ."""
    return _match_wrong_candidates(lambda case: case["y"] - compute_scores(case, compute_alpha(case)))


def _match_aggregate(*used_kinds: str, aggregate: Callable[[Array], Any] = np.mean) -> ResultPredicate:
    """Return a predicate for b = `aggregate` of y − wᵀx over the points whose kind is in `used_kinds`.

    The kinds are "zero", "free" and "bound". If there is no such point, b must not be a finite number. A correct b also
    matches in that case, and when no point is free, since the student may handle those cases separately.
    """

    def matches_aggregate(case: Case, result: Any) -> bool:
        """Return True if the b in `result` is `aggregate` of y − wᵀx over the points of `used_kinds`.

        Without such points, b must be correct or not a finite number. Without free points, a correct b matches too.
        """
        candidates = case["y"] - compute_scores(case)
        kinds = compute_correct_kinds(case)
        has_used_point = bool(set(used_kinds) & set(kinds))
        is_special_case = "free" not in kinds or not has_used_point
        if is_special_case and has_correct_intercept(case, result):
            return True
        if not has_used_point:
            return not has_finite_intercept(result)
        return has_intercept_between(result, aggregate(candidates[np.isin(kinds, used_kinds)]))

    return matches_aggregate


def _uses_largest_alpha(case: Case, result: Any) -> bool:
    """Return True if b is y − wᵀx at the point with the largest α, whether or not that point is free."""
    candidates = case["y"] - compute_scores(case)
    return has_intercept_between(result, candidates[case["alpha"].argmax()])


def _uses_bound_points_only(case: Case, result: Any) -> bool:
    """Return True if b is the midpoint or an end of the interval that ignores the points with α = 0."""
    is_bound = compute_correct_kinds(case) == "bound"
    alpha = compute_exact_alpha(case)
    scores = compute_scores(case)
    low, high = compute_intercept_interval(alpha[is_bound], case["y"][is_bound], scores[is_bound], case["C"])
    return any(has_intercept_between(result, b) for b in ((low + high) / 2, low, high))


def match_without_free_points(
    predicate: ResultPredicate, otherwise: ResultPredicate = has_correct_intercept
) -> ResultPredicate:
    """Return a predicate that applies `predicate` to the cases without a free point, and `otherwise` to the rest."""

    def matches_case(case: Case, result: Any) -> bool:
        """Return `otherwise(case, result)` if `case` has a free point, and `predicate(case, result)` if not."""
        if "free" in compute_correct_kinds(case):
            return otherwise(case, result)
        return predicate(case, result)

    return matches_case


def is_intercept_missing(case: Case, result: Any) -> bool:
    """Return True if the result or its b is None, b is not finite, or an error shows that no free point was found."""
    if isinstance(result, RaisedError):
        return is_empty_selection_error(case, result) or bool(NO_FREE_POINT_ERROR.match(result))
    return result is None or result[1] is None or not np.isfinite(result[1]).all()


INTERCEPT_MISTAKES: list[tuple[str, ResultPredicate]] = [
    ("b_from_signs", _match_wrong_candidates(lambda case: case["y"] - np.sign(compute_scores(case).round(9)))),
    ("b_from_signs", _match_wrong_candidates(lambda case: case["y"] - np.sign(compute_scores(case, case["alpha"])))),
    ("w_no_label", _match_wrong_alpha(lambda case: case["alpha"] * case["y"])),  # y² = 1 cancels the label
    ("w_free_only", _match_wrong_alpha(lambda case: case["alpha"] * (compute_correct_kinds(case) == "free"))),
    ("w_no_alpha", _match_wrong_alpha(lambda case: abs(case["y"]))),
    ("w_no_alpha", _match_wrong_alpha(lambda case: compute_exact_alpha(case) > 0)),
    ("b_reversed", _match_wrong_candidates(lambda case: compute_scores(case) - case["y"])),
    ("b_reversed", _match_wrong_candidates(lambda case: compute_scores(case) + case["y"])),
    ("b_wrong_target", _match_wrong_candidates(lambda case: 1 - compute_scores(case))),
    ("b_wrong_target", _match_wrong_candidates(lambda case: 1 - case["y"] * compute_scores(case))),
    ("b_all_supports", _match_aggregate("free", "bound")),
    ("b_every_point", _match_aggregate("zero", "free", "bound")),
    ("b_from_bound", _match_aggregate("bound")),
    ("b_any_support", _match_aggregate("free", "bound", aggregate=lambda candidates: candidates[0])),
    ("b_largest_alpha", _uses_largest_alpha),
    ("b_summed", _match_aggregate("free", aggregate=np.sum)),
    ("solver_failed", match_without_free_points(is_intercept_missing)),
    (
        "interval_bound_only",
        match_without_free_points(match_correct_or(has_correct_intercept, _uses_bound_points_only)),
    ),
]
