"""Task 5c: `read_alpha(alpha, X, y, C)` returns each point's kind ("zero", "free" or "bound") and the intercept b."""

from functools import partial
from typing import Any

import numpy as np

from svmlab.content.soft_margin.q5_dual.intercept_mistakes import (
    INTERCEPT_MISTAKES,
    is_intercept_missing,
    match_without_free_points,
)
from svmlab.content.soft_margin.q5_dual.kind_mistakes import (
    WRONG_KIND_RULES,
    has_renamed_kinds,
    matches_rule_intercept,
    matches_rule_kinds,
)
from svmlab.content.soft_margin.q5_dual.reference_solution import (
    compute_correct_kinds,
    has_correct_intercept,
    has_correct_kinds,
)
from svmlab.content.soft_margin.solved_problems import (
    generate_problem_with_free_points,
    generate_problem_without_free_points,
)
from svmlab.questions.functions import Function, RaisedError, ResultPredicate
from svmlab.questions.parts import Case, Remark
from svmlab.questions.random_generator import RandomGenerator

SOLVER_NOISE = 1e-9  # the unit of the noise that is added to α, relative to C

# x, y, α/C and C: free points close to a bound, and intervals of b that contain no mean or median of y − wᵀx.
_EDGE_CASES: list[tuple[list[float], list[int], list[float], float]] = [
    ([-1, 1], [-1, 1], [1, 1], 0.25),
    ([0, 4], [-1, 1], [0.002, 0.002], 62.5),
    ([0, 4], [-1, 1], [0.998, 0.998], 0.125 / 0.998),
    ([-1, 1, 1.5, 9, 12], [-1, 1, 1, 1, 1], [1, 1, 0, 0, 0], 0.25),
    ([1, -1, -1.5, -9, -12], [1, -1, -1, -1, -1], [1, 1, 0, 0, 0], 0.25),
]


def _generate_cases(rng: RandomGenerator) -> list[Case]:
    """Return solved problems, in ascending point count, with noise in α that imitates a numerical solver's error.

    The noise moves each α that equals 0 or C slightly into the interval (0, C). Some problems have a very small or very
    large C: scaling x by s, and α and C by 1/s², changes neither the kinds nor b.
    """
    cases: list[Case] = []
    for coordinates, y, alpha_ratios, C in _EDGE_CASES:
        noisy_alpha = [C * (ratio - SOLVER_NOISE * (2 * ratio - 1)) for ratio in alpha_ratios]
        cases.append({"alpha": noisy_alpha, "X": [[x] for x in coordinates], "y": y, "C": C})
    for generate_problem in (generate_problem_without_free_points, generate_problem_with_free_points):
        for scale in (1, 1, 1000, 0.01):
            problem = generate_problem(rng)
            noise_signs = [-1 if alpha == problem.C else 1 for alpha in problem.alpha]
            noise = [rng.integer(1, 9) * SOLVER_NOISE * problem.C * sign for sign in noise_signs]
            cases.append(
                {
                    "alpha": np.array((problem.alpha + noise) / scale**2, float).tolist(),
                    "X": (problem.X * scale).tolist(),
                    "y": problem.y.tolist(),
                    "C": float(problem.C / scale**2),
                }
            )
    return sorted(cases, key=lambda case: len(case["y"]))


def _matches_with_correct_kinds(predicate: ResultPredicate, case: Case, result: Any) -> bool:
    """Return True if `predicate` holds and the kinds are correct.

    If `result` is None or a RaisedError, it has no kinds, and `predicate` alone decides.
    """
    has_kinds = result is not None and not isinstance(result, RaisedError)
    if has_kinds and not has_correct_kinds(case, result):
        return False
    return predicate(case, result)


def _describe_intercept_failure(case: Case, result: Any) -> Remark | None:
    """Return a remark on whether the failing case has a free point, or None if the function raised."""
    if isinstance(result, RaisedError):
        return None
    has_free_point = "free" in compute_correct_kinds(case)
    return Remark("seen.with_free_point" if has_free_point else "seen.without_free_point")


_FORMAT_MISTAKES: list[tuple[str, ResultPredicate]] = [
    ("pair_swapped", lambda case, result: has_correct_kinds(case, result[::-1])),
    ("kinds_alone", lambda case, result: has_correct_kinds(case, [result, None])),
]

PARTS = [
    Function(
        "read_alpha",
        4,
        cases=_generate_cases,
        accepts=has_correct_kinds,
        mistakes=[
            *((name, partial(matches_rule_kinds, rule)) for name, rule in WRONG_KIND_RULES),
            ("kind_names", has_renamed_kinds),
            ("solver_failed", match_without_free_points(is_intercept_missing, otherwise=has_correct_kinds)),
            *_FORMAT_MISTAKES,
        ],
        aspect="kinds",
        shown=slice(0, 1),
    ),
    Function(
        "read_alpha",
        4,
        cases=_generate_cases,
        accepts=has_correct_intercept,
        mistakes=[
            *((name, partial(matches_rule_intercept, rule)) for name, rule in WRONG_KIND_RULES),
            *((name, partial(_matches_with_correct_kinds, predicate)) for name, predicate in INTERCEPT_MISTAKES),
            *_FORMAT_MISTAKES,
        ],
        aspect="b",
        shown=slice(1, 2),
        observations=_describe_intercept_failure,
        patterns=[("no_free_point", match_without_free_points(lambda case, result: True))],
    ),
]
