"""Task 7a: `smo_step(alpha, i, j, K, y, c)` returns the best feasible α that differs from `alpha` only at i and j."""

from collections.abc import Callable
from enum import Enum, auto
from itertools import product
from typing import Any

import numpy as np

from svmlab.content.build_svm.cases import create_case
from svmlab.content.build_svm.parts import create_function_part, match_formula, skip_raised_errors
from svmlab.content.build_svm.q7_smo.dual import (
    apply_optimal_step,
    compute_dual_objective,
    compute_step_limits,
    describe_infeasibility,
)
from svmlab.content.build_svm.q7_smo.states import generate_distinct_points, generate_index_pair, generate_state
from svmlab.content.build_svm.q7_smo.step_mistakes import STEP_MISTAKES
from svmlab.questions.answer_parsing import parse_numbers
from svmlab.questions.functions import RaisedError
from svmlab.questions.parts import Case, Remark
from svmlab.questions.random_generator import RandomGenerator

TOLERANCE = 1e-7  # absolute on the change of the other α, and relative on the dual objective

type CaseFilter = Callable[[Case], bool]


class ActiveBound(Enum):
    """The bound at which a step ends. The order determines the generated cases."""

    NONE = auto()
    I_LOWER = auto()
    I_UPPER = auto()
    J_LOWER = auto()
    J_UPPER = auto()


def _describe_failure(case: Case, result: Any) -> Remark | None:
    """Return a remark if `result` is infeasible, changes an α outside the pair or is suboptimal; otherwise None."""
    K = case["K"]
    y = case["y"]
    if remark := describe_infeasibility(result, y, case["c"]):
        return remark
    alpha = parse_numbers(result, y.shape)
    other_changes = np.delete(alpha - case["alpha"], [case["i"], case["j"]])
    if abs(other_changes).max() > TOLERANCE:
        return Remark("seen.others_moved")
    actual = compute_dual_objective(alpha, K, y)
    optimal = compute_dual_objective(apply_optimal_step(**case), K, y)
    if actual < optimal - TOLERANCE * (1 + abs(optimal)):
        initial = compute_dual_objective(case["alpha"], K, y)
        values = {"before": f"{initial:.8g}", "after": f"{actual:.8g}", "best": f"{optimal:.8g}"}
        return Remark("seen.step_short", values)
    return None


def _is_optimal_step(case: Case, result: Any) -> bool:
    """Return True if `result` is a feasible α that changes only αᵢ and αⱼ, and maximises the dual over that pair."""
    return _describe_failure(case, result) is None


def _generate_case(rng: RandomGenerator, n: int, is_suitable: CaseFilter, *, duplicate_point: bool = False) -> Case:
    """Return random arguments of `smo_step` for `n` points, sampled until cᵢ ≠ cⱼ and `is_suitable(case)` holds.

    `duplicate_point` sets xⱼ = xᵢ, which makes the curvature η zero.
    """
    while True:
        X = generate_distinct_points(rng, n)
        i, j = generate_index_pair(rng, n)
        if duplicate_point:
            X[j] = X[i]
        alpha, K, y, c = generate_state(rng, X)
        arguments: Case = {"alpha": alpha, "i": i, "j": j, "K": K, "y": y, "c": c}
        if c[i] != c[j] and is_suitable(arguments):
            return create_case(**arguments)


def _create_step_filter(expected_bound: ActiveBound, sign: int) -> CaseFilter:
    """Return a filter for the cases whose optimal step size has this `sign` and ends at `expected_bound` alone.

    `sign` is 1 or −1. `ActiveBound.NONE` requires that neither αᵢ nor αⱼ ends at a bound.
    """

    def has_expected_step(case: Case) -> bool:
        alpha, i, j, _, y, c = case.values()
        new_alpha = apply_optimal_step(**case)
        is_active = {
            ActiveBound.I_LOWER: new_alpha[i] == 0,
            ActiveBound.I_UPPER: new_alpha[i] == c[i],
            ActiveBound.J_LOWER: new_alpha[j] == 0,
            ActiveBound.J_UPPER: new_alpha[j] == c[j],
        }
        active_bounds = [bound for bound in is_active if is_active[bound]] or [ActiveBound.NONE]
        t = y[i] * (new_alpha[i] - alpha[i])
        return active_bounds == [expected_bound] and sign * t > 0

    return has_expected_step


def _has_no_feasible_step(case: Case) -> bool:
    """Return True if the bounds allow only the step size 0."""
    alpha, i, j, _, y, c = case.values()
    return compute_step_limits(alpha, i, j, y, c) == (0, 0)


def _has_equal_labels(case: Case) -> bool:
    """Return True if yᵢ = yⱼ."""
    return case["y"][case["i"]] == case["y"][case["j"]]


def _generate_cases(rng: RandomGenerator) -> list[Case]:
    """Return cases with η > 0: steps of both signs that end at each `ActiveBound`, and a pair that cannot move."""
    cases = [
        _generate_case(rng, n, _create_step_filter(bound, sign))
        for n, bound, sign in product((3, 4), ActiveBound, (1, -1))
    ]
    cases.append(_generate_case(rng, 4, _has_no_feasible_step))
    return cases


def _generate_zero_curvature_cases(rng: RandomGenerator) -> list[Case]:
    """Return cases with xᵢ = xⱼ. With different labels the step ends at a bound; with equal ones the dual is flat."""
    cases = [
        _generate_case(rng, 3, _create_step_filter(bound, sign), duplicate_point=True)
        for bound, sign in product((ActiveBound.I_UPPER, ActiveBound.J_UPPER), (1, -1))
    ]
    cases.append(_generate_case(rng, 3, _has_equal_labels, duplicate_point=True))
    return cases


def _matches_division_by_zero(case: Case, result: Any) -> bool:
    """Return True if the student's `result` is what dividing by the curvature η gives in a case with η = 0.

    Plain Python raises ZeroDivisionError. In NumPy, different labels give an infinite step, which clipping makes the
    optimal step, and equal labels give 0/0, so that the result contains NaN.
    """
    if isinstance(result, RaisedError):
        return result.startswith("ZeroDivisionError")
    if _has_equal_labels(case):
        return bool(np.isnan(result).any())
    return _is_optimal_step(case, result)


PARTS = [
    create_function_part(
        "smo_step",
        12,
        cases=_generate_cases,
        accepts=_is_optimal_step,
        mistakes=STEP_MISTAKES,
        aspect="η > 0",
        observations=skip_raised_errors(_describe_failure),
    ),
    create_function_part(
        "smo_step",
        3,
        cases=_generate_zero_curvature_cases,
        accepts=_is_optimal_step,
        mistakes=[
            ("flat_skipped", match_formula(lambda alpha, **_: alpha)),
            ("flat_divided", _matches_division_by_zero),
        ],
        aspect="η = 0",
        observations=skip_raised_errors(_describe_failure),
    ),
]
