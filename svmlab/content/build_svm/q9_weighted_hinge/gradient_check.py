"""Task 9b: `passes_check(J, u, g)` returns whether g lies between J's backward and forward differences at u."""

from collections.abc import Callable
from typing import Any

import numpy as np

from svmlab.content.build_svm.cases import create_case, generate_points
from svmlab.content.build_svm.parts import create_function_part, match_formula, skip_raised_errors
from svmlab.questions.parts import Case, Remark
from svmlab.questions.random_generator import RandomGenerator
from svmlab.utils.validation import Array

# Both as in the statement.
STEP_SIZE = 1e-5
TOLERANCE = 1e-3

# For each coordinate of a case: g's offset from the centre of the subdifferential, and whether J has a kink there.
# An offset of 0 is valid anywhere, and one in [−1, 1] at a kink.
CASE_OFFSETS: list[tuple[list[float], list[bool]]] = [
    ([0], [False]),
    ([0.5], [False]),
    ([-0.5], [False]),
    ([0], [True]),
    ([0.5], [True]),
    ([1], [True]),
    ([-1], [True]),
    ([1.5], [True]),
    ([-1.5], [True]),
    ([0, 0], [False, False]),
    ([0.25, 0], [False, False]),
    ([0, -0.25], [False, False]),
    ([0.5, -0.5], [False, False]),
    ([-0.75, 0], [True, False]),
    ([0, 1.25], [False, True]),
    ([0, 0.5, 0], [False, True, False]),
    ([0, 0, 0.125], [True, False, False]),
    ([1, -1, 0], [True, True, False]),
    # Just inside and just outside TOLERANCE.
    ([0.0005], [False]),
    ([-1.0005], [True]),
    ([1.002], [True]),
    ([-0.002], [False]),
]

type Objective = Callable[[Array], float]


def _generate_cases(rng: RandomGenerator) -> list[Case]:
    """Return cases with J(u) = ½‖u‖² + Σ|uₖ − kinkₖ|, whose subgradients are known exactly.

    Cases of equal dimension are shuffled, so that the expected result cannot be inferred from a case's index.
    """
    cases = []
    for offsets, kink_flags in sorted(rng.shuffled(CASE_OFFSETS), key=lambda row: len(row[0])):
        u = generate_points(rng, 1, len(offsets))[0]
        signs = np.array([0 if has_kink else rng.sign() for has_kink in kink_flags])  # of u − kink
        kinks = u - signs
        J = {"code": f"lambda u: np.dot(u, u) / 2 + np.abs(u - np.array({kinks.tolist()})).sum()"}
        cases.append(create_case(J=J, u=u, g=(u + signs + offsets).round(4)))
    return cases


def _compute_finite_differences(J: Objective, u: Array) -> tuple[Array, Array]:
    """Return the backward and the forward difference quotients of J at u, along each coordinate."""
    steps = STEP_SIZE * np.eye(len(u))
    value = J(u)
    backward = np.array([value - J(u - step) for step in steps]) / STEP_SIZE
    forward = np.array([J(u + step) - value for step in steps]) / STEP_SIZE
    return backward, forward


def _check_subgradient(
    J: Objective,
    u: Array,
    g: Array,
    *,
    get_limits: Callable[[Array, Array], tuple[Any, Any]] = lambda backward, forward: (backward, forward),
    tolerance: float = TOLERANCE,
    aggregate: Callable[[Array], Any] = np.all,
) -> bool:
    """Return True if the entries of g are within their limits. The defaults give the correct check.

    `get_limits` maps the backward and forward differences to the lower and upper limits, which `tolerance` widens.
    `aggregate` reduces the entries' results to one.
    """
    low, high = get_limits(*_compute_finite_differences(J, u))
    is_within_limits = (low - tolerance <= g) & (g <= high + tolerance)
    return bool(aggregate(is_within_limits))


def _get_central_limits(backward: Array, forward: Array) -> tuple[Array, Array]:
    """Return the central difference as both limits, which is wrong at a kink."""
    central = (backward + forward) / 2
    return central, central


def _describe_failure(case: Case, result: Any) -> Remark:
    """Return a remark with the case's finite differences and the expected result."""
    backward, forward = _compute_finite_differences(case["J"], case["u"])
    values = {
        "back": _format_differences(backward),
        "forward": _format_differences(forward),
        "verdict": str(_check_subgradient(**case)),
    }
    return Remark("seen.differences", values)


def _format_differences(differences: Array) -> str:
    """Return `differences` as the text of a Python list, rounded to five decimals and without negative zeros."""
    rounded = differences.round(5) + 0  # adding 0 turns −0.0 into 0.0
    return str(rounded.tolist())


_MISTAKES = [
    ("check_one_slope", match_formula(_check_subgradient, get_limits=_get_central_limits)),
    ("check_one_slope", match_formula(_check_subgradient, get_limits=lambda backward, forward: (forward, forward))),
    ("check_one_slope", match_formula(_check_subgradient, get_limits=lambda backward, forward: (backward, backward))),
    ("check_one_side", match_formula(_check_subgradient, get_limits=lambda backward, forward: (-np.inf, forward))),
    ("check_one_side", match_formula(_check_subgradient, get_limits=lambda backward, forward: (backward, np.inf))),
    ("check_no_allowance", match_formula(_check_subgradient, tolerance=0)),
    ("check_kinks", match_formula(_check_subgradient, get_limits=lambda backward, forward: (forward, backward))),
    ("check_not_all", match_formula(_check_subgradient, aggregate=np.any)),
    ("check_not_all", match_formula(_check_subgradient, aggregate=lambda results: results[0])),
    ("check_not_all", match_formula(_check_subgradient, aggregate=lambda results: results[-1])),
]
PARTS = [
    create_function_part(
        "passes_check",
        7,
        cases=_generate_cases,
        accepts=match_formula(_check_subgradient),
        mistakes=_MISTAKES,
        observations=skip_raised_errors(_describe_failure),
    )
]
