"""Task 8a: `find_intercept(alpha, K, y, c)` returns any optimal b for the optimal `alpha`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from svmlab.content.build_svm.cases import create_case, generate_bounds, generate_labels, generate_points
from svmlab.content.build_svm.formulas import compute_intercept_candidates
from svmlab.content.build_svm.parts import create_function_part, match_formula
from svmlab.kkt import compute_intercept_interval, compute_kkt_violations
from svmlab.questions.answer_parsing import parse_numbers
from svmlab.questions.functions import RaisedError, ResultPredicate, is_close
from svmlab.questions.parts import Case, Remark
from svmlab.questions.random_generator import RandomGenerator
from svmlab.solution import Solution
from svmlab.solvers.fit import fit
from svmlab.utils.validation import Array

B_TOLERANCE = 1e-6
MIN_SEPARATION = 0.01  # keeps the cases away from those in which a student's tolerance would change the result
CASE_SIZES = (4, 4, 5, 5, 6, 8)


def _get_free_mask(alpha: Array, c: Array) -> Array:
    """Return the mask of the points with 0 < α < c, compared without a tolerance."""
    return (alpha > 0) & (alpha < c)


def _is_suitable_solution(solution: Solution, c: Array, has_free_points: bool) -> bool:
    """Return True if `solution`, for the upper bounds `c`, is unambiguous and exposes the known mistakes.

    All of these conditions must hold. Each free α (0 < αₖ < cₖ) is at least `MIN_SEPARATION` × cₖ from both of its
    bounds. If `has_free_points`, some α is free; otherwise the interval of optimal b is wider than `MIN_SEPARATION`.
    Some α is 0, and some α is at an upper bound below max(c). That interval is at least `MIN_SEPARATION` from 0.
    """
    alpha = solution.alpha
    low, high = solution.b_interval
    is_free = _get_free_mask(alpha, c)
    distances_to_bounds = np.minimum(alpha, c - alpha)
    if (distances_to_bounds < MIN_SEPARATION * c)[is_free].any():
        return False
    is_requested_type = is_free.any() if has_free_points else high - low > MIN_SEPARATION
    has_zero_alpha = (alpha == 0).any()
    has_alpha_at_smaller_bound = ((alpha == c) & (c < c.max())).any()
    is_zero_near_optimal = low - MIN_SEPARATION < 0 < high + MIN_SEPARATION
    return bool(is_requested_type and has_zero_alpha and has_alpha_at_smaller_bound and not is_zero_near_optimal)


def _generate_cases(rng: RandomGenerator, has_free_points: bool) -> list[Case]:
    """Return a linear problem and the exact solver's α for each of `CASE_SIZES`.

    Problems are sampled until `_is_suitable_solution` holds: with a free point (0 < α < c) if `has_free_points`, and
    otherwise with an interval of optimal intercepts.
    """
    bound_divisor = 2 if has_free_points else 16  # with small bounds, most α end at one
    cases: list[Case] = []
    for n in CASE_SIZES:
        while True:
            X = generate_points(rng, n)
            y = generate_labels(rng, n)
            c = generate_bounds(rng, n) / bound_divisor
            solution = fit(X, y, C=1, weights=c)
            if _is_suitable_solution(solution, c, has_free_points):
                break
        cases.append(create_case(alpha=solution.alpha, K=X @ X.T, y=y, c=c))
    return cases


def _is_optimal_intercept(case: Case, result: Any) -> bool:
    """Return True if the number `result` is within `B_TOLERANCE` of the case's interval of optimal intercepts."""
    alpha, K, y, c = case.values()
    low, high = compute_intercept_interval(alpha, y, K @ (alpha * y), c)
    return bool(low - B_TOLERANCE <= parse_numbers(result, ()) <= high + B_TOLERANCE)


def _describe_failure(case: Case, result: Any) -> Remark | None:
    """Return a remark on the point whose KKT condition the student's intercept `result` violates most.

    It has the point's index, its margin, and the relation (≥, = or ≤) that the margin must have to 1. Raise
    AnswerFormatError if `result` is not one finite number.
    """
    alpha, K, y, c = case.values()
    b = parse_numbers(result, ())
    scores: Array = K @ (alpha * y)
    margins: Array = y * (scores + b)
    index = int(compute_kkt_violations(alpha, margins, c).argmax())
    if alpha[index] == 0:
        relation = "≥"
    elif alpha[index] == c[index]:
        relation = "≤"
    else:
        relation = "="
    return Remark("seen.kkt_broken", {"index": index, "margin": f"{margins[index]:.7g}", "needed": relation})


def _match_mean(get_mask: Callable[[Array, Array], Array], sign: int = 1) -> ResultPredicate:
    """Return a predicate that holds if the result is `sign` × the mean of y − K(αy) over `get_mask(alpha, c)`."""

    def compute_mean(alpha: Array, K: Array, y: Array, c: Array) -> float:
        v = compute_intercept_candidates(alpha, K, y)
        return sign * v[get_mask(alpha, c)].mean()

    return match_formula(compute_mean)


def _uses_unsigned_alpha(case: Case, result: Any) -> bool:
    """Return True if b is y − Kα, in place of y − K(αy), at one free point or as the mean over them."""
    alpha, K, y, c = case.values()
    free_values = (y - K @ alpha)[_get_free_mask(alpha, c)]
    return any(is_close(result, b) for b in [*free_values, free_values.mean()])


def _uses_empty_selection(case: Case, result: Any) -> bool:
    """Return True if `result` is NaN or an error that contains "size 0".

    NumPy gives these for the mean and for the first item of an empty selection of points.
    """
    if isinstance(result, RaisedError):
        return "size 0" in result
    return bool(np.isnan(result))


PARTS = [
    create_function_part(
        "find_intercept",
        5,
        cases=partial(_generate_cases, has_free_points=True),
        accepts=_is_optimal_intercept,
        mistakes=[
            ("b_all_supports", _match_mean(lambda alpha, c: alpha > 0)),
            ("b_all_points", _match_mean(lambda alpha, c: alpha >= 0)),
            ("one_bound", _match_mean(lambda alpha, c: _get_free_mask(alpha, c.max()))),
            ("kernel_no_label", _uses_unsigned_alpha),
            ("b_negated", _match_mean(_get_free_mask, sign=-1)),
        ],
        aspect="free points",
        observations=_describe_failure,
    ),
    create_function_part(
        "find_intercept",
        3,
        cases=partial(_generate_cases, has_free_points=False),
        accepts=_is_optimal_intercept,
        mistakes=[
            ("b_all_supports", _match_mean(lambda alpha, c: alpha > 0)),
            ("b_needs_free", _uses_empty_selection),
            ("b_zero", match_formula(lambda **case: 0)),
        ],
        aspect="no free point",
        observations=_describe_failure,
    ),
]
