"""Task 5c's reference solution, and its comparison with a student's result, which is the pair (kinds, b)."""

from typing import Any

import numpy as np

from svmlab.kkt import classify_alphas, compute_intercept_interval
from svmlab.questions.answer_parsing import parse_numbers
from svmlab.questions.functions import match_error_message
from svmlab.questions.parts import Case
from svmlab.utils.validation import Array

B_TOLERANCE = 1e-4  # far above the error in b that the noise in α causes

# Matches the errors from taking the mean, the maximum or the first item of an empty selection of points.
is_empty_selection_error = match_error_message(
    "zero-size array", "empty", "out of bounds", "out of range", "division by zero"
)


def compute_exact_alpha(case: Case) -> Array:
    """Return the case's α without the solver's noise, by rounding α/C to six decimals."""
    return np.round(case["alpha"] / case["C"], 6) * case["C"]


def compute_correct_kinds(case: Case) -> Array:
    """Return each point's kind from its α without noise: "zero" for α = 0, "bound" for α = C, and otherwise "free"."""
    return np.array(classify_alphas(compute_exact_alpha(case), case["C"]))


def compute_scores(case: Case, alpha: Array | None = None) -> Array:
    """Return each point's wᵀx, without b, for w = Σ αᵢ yᵢ xᵢ. `alpha` defaults to the case's exact α."""
    if alpha is None:
        alpha = compute_exact_alpha(case)
    w = (alpha * case["y"]) @ case["X"]
    return case["X"] @ w


def parse_kinds(result: Any) -> list[str]:
    """Return the kinds in `result`, the student's pair (kinds, b), as a flat list of stripped lower-case strings."""
    kinds, _ = result
    return [str(kind).strip().lower() for kind in np.ravel(kinds)]


def has_correct_kinds(case: Case, result: Any) -> bool:
    """Return True if the kinds in `result`, the pair (kinds, b), are correct, ignoring case and outer whitespace."""
    return parse_kinds(result) == list(compute_correct_kinds(case))


def has_intercept_between(result: Any, *values: float) -> bool:
    """Return True if the student's b is between the smallest and the largest of `values`, within `B_TOLERANCE`.

    `result` is the student's pair (kinds, b). Raise AnswerFormatError if b is not one finite number.
    """
    _, b = result
    return bool(min(values) - B_TOLERANCE <= parse_numbers(b, ()) <= max(values) + B_TOLERANCE)


def has_correct_intercept(case: Case, result: Any) -> bool:
    """Return True if the student's b is in the interval of optimal intercepts.

    `result` is the student's pair (kinds, b), and the tolerance is `B_TOLERANCE`. Raise AnswerFormatError if b is not
    one finite number.
    """
    low, high = compute_intercept_interval(compute_exact_alpha(case), case["y"], compute_scores(case), case["C"])
    return has_intercept_between(result, low, high)


def has_finite_intercept(result: Any) -> bool:
    """Return True if `result` is a list whose second item is a finite float."""
    return isinstance(result, list) and isinstance(result[1], float) and bool(np.isfinite(result[1]))
