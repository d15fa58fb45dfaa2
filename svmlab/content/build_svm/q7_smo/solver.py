"""Task 7c: `solve_dual(K, y, c)` returns any feasible α whose relative duality gap is small."""

from collections.abc import Callable
from typing import Any

import numpy as np

from svmlab.content.build_svm.cases import create_case, generate_bounds, generate_labels, generate_points
from svmlab.content.build_svm.formulas import compute_intercept_candidates
from svmlab.content.build_svm.parts import create_function_part, match_formula, skip_raised_errors
from svmlab.content.build_svm.q7_smo.dual import (
    FEASIBILITY_TOLERANCE,
    compute_box_violations,
    compute_dual_objective,
    describe_infeasibility,
)
from svmlab.content.build_svm.q7_smo.states import generate_distinct_points
from svmlab.kernels import Kernel
from svmlab.questions.answer_parsing import parse_numbers
from svmlab.questions.functions import ResultPredicate
from svmlab.questions.parts import Case, Remark
from svmlab.questions.random_generator import RandomGenerator
from svmlab.utils.validation import Array

MAX_DUALITY_GAP = 1e-3 * 1.001  # the statement's 0.001, with a tolerance for a solver that stops exactly at it
SMALL_CASE_SIZES = (2, 3, 4, 4, 5, 6)
# The point count, the kernel and C.
LARGE_CASE_SETTINGS = [(20, "rbf", 1), (30, "linear", 0.1), (30, "rbf", 0.01), (40, "poly", 0.5), (50, "rbf", 5)]


def compute_duality_gap(alpha: Array, K: Array, y: Array, c: Array, b: float | None = None) -> float:
    """Return (primal − dual) / primal for the classifier that `alpha` and `b` define.

    By default `b` is the intercept that minimises the primal objective, which is always an entry of y − K(αy).
    """
    v = compute_intercept_candidates(alpha, K, y)
    slack_costs: list[float] = []
    for intercept in v if b is None else [b]:
        margin_violations: Array = y * (v - intercept)  # 1 − y f(x)
        slacks: Array = np.maximum(0, margin_violations)
        slack_costs.append(float(c @ slacks))
    signed_alpha: Array = alpha * y
    scores: Array = y - v
    primal_objective = signed_alpha @ scores / 2 + min(slack_costs)
    return float(1 - compute_dual_objective(alpha, K, y) / primal_objective)


def _describe_failure(case: Case, result: Any) -> Remark | None:
    """Return a remark if `result` is infeasible or its gap exceeds `MAX_DUALITY_GAP`, and otherwise None."""
    if remark := describe_infeasibility(result, case["y"], case["c"]):
        return remark
    gap = compute_duality_gap(parse_numbers(result, case["y"].shape), **case)
    if gap <= MAX_DUALITY_GAP:
        return None
    return Remark("seen.gap_open", {"gap": f"{gap:.3g}"})


def _is_solution(case: Case, result: Any) -> bool:
    """Return True if `result` is a feasible α whose relative duality gap is at most `MAX_DUALITY_GAP`."""
    return _describe_failure(case, result) is None


def _generate_small_cases(rng: RandomGenerator) -> list[Case]:
    """Return a linear problem on distinct points for each of `SMALL_CASE_SIZES`."""
    point_sets = [generate_distinct_points(rng, n) / 2 for n in SMALL_CASE_SIZES]
    return [create_case(K=X @ X.T, y=generate_labels(rng, len(X)), c=generate_bounds(rng, len(X))) for X in point_sets]


def _generate_large_cases(rng: RandomGenerator) -> list[Case]:
    """Return a problem for each of `LARGE_CASE_SETTINGS`, with overlapping classes.

    A quarter of the points are positive and have the bound 3C; the others have C. Points 0 and 1 coincide and have
    different labels.
    """
    cases = []
    for n, kernel_name, C in LARGE_CASE_SETTINGS:
        y = np.where(np.arange(n) % 4 == 1, 1.0, -1.0)
        X = generate_points(rng, n, max_coordinate=10) / 10 + y[:, None] / 4
        X[1] = X[0]
        K = Kernel(kernel_name, gamma=1, degree=2, coef0=1)(X, X)
        cases.append(create_case(K=(K + K.T) / 2, y=y, c=C * np.where(y > 0, 3.0, 1.0)))
    return cases


def _match_modified_problem(get_overrides: Callable[..., Case]) -> ResultPredicate:
    """Return a predicate that holds if the result solves a modified version of the case's dual problem.

    `get_overrides(K, y, c)` returns the arguments to replace, by name.
    """
    return lambda case, result: _is_solution(case | get_overrides(**case), result)


def _is_solution_without_equality(case: Case, result: Any) -> bool:
    """Return True if `result` solves the dual without the constraint Σαy = 0, which is the dual for b = 0."""
    alpha = parse_numbers(result, case["y"].shape)
    c = case["c"]
    is_in_box = compute_box_violations(alpha, c).max() <= FEASIBILITY_TOLERANCE * c.max()
    return is_in_box and compute_duality_gap(alpha, **case, b=0) <= MAX_DUALITY_GAP


def _is_signed_solution(case: Case, result: Any) -> bool:
    """Return True if `result` is αy for a solution α."""
    alpha = parse_numbers(result, case["y"].shape) * case["y"]
    return _is_solution(case, alpha.tolist())


_MISTAKES = [
    ("one_bound", _match_modified_problem(lambda K, y, c: {"c": np.full_like(c, c.max())})),
    ("one_bound", _match_modified_problem(lambda K, y, c: {"c": np.full_like(c, c[0])})),
    ("dual_no_labels", _match_modified_problem(lambda K, y, c: {"K": K * np.outer(y, y)})),  # y² = 1 cancels them
    ("dual_half", _match_modified_problem(lambda K, y, c: {"K": K / 2})),
    ("dual_half", _match_modified_problem(lambda K, y, c: {"K": K * 2})),
    ("alpha_unmoved", match_formula(lambda K, y, c: np.zeros_like(c))),
    ("dual_no_equality", _is_solution_without_equality),
    ("alpha_signed", _is_signed_solution),
]
PARTS = [
    create_function_part(
        "solve_dual",
        8,
        cases=_generate_small_cases,
        accepts=_is_solution,
        mistakes=_MISTAKES,
        aspect="n ≤ 6",
        observations=skip_raised_errors(_describe_failure),
    ),
    create_function_part(
        "solve_dual",
        10,
        cases=_generate_large_cases,
        accepts=_is_solution,
        mistakes=_MISTAKES,
        aspect="n ≤ 50",
        observations=skip_raised_errors(_describe_failure),
    ),
]
