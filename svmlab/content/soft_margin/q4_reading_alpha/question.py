"""Question 4: reading α."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from svmlab.content.soft_margin.mistakes import Mistake
from svmlab.content.soft_margin.solved_problems import (
    SolvedProblem,
    generate_problem_with_free_points,
    generate_problem_without_free_points,
)
from svmlab.questions.parts import Choice, Numbers
from svmlab.questions.random_generator import RandomGenerator
from svmlab.questions.variant import Task, Variant

# The section [place] of words.toml: A is y f(x) > 1, B is y f(x) = 1, C is 0 < y f(x) < 1, and D is y f(x) ≤ 0.
REGION_LETTERS = "ABCD"
# The regions that the KKT conditions allow for α = 0, for 0 < α < C and for α = C.
REGIONS_BY_KIND = {"zero": "AB", "free": "B", "bound": "BCD"}
# For each kind of point, the mistake that explains a whole wrong answer.
REGION_MISTAKES = {
    "zero": {
        "A": "forgets_margin",
        "B": "zero_on_margin",
        **dict.fromkeys(["ABC", "ABD", "ABCD"], "slack_below_c"),
        **dict.fromkeys(["BCD", "CD", "D"], "kinds_swapped"),
    },
    "free": {
        "AB": "support_beyond",
        **dict.fromkeys(["BC", "BD", "BCD"], "slack_below_c"),
        **dict.fromkeys(["A", "C", "D", "CD", "AC", "ABC", "ABD", "ABCD"], "free_on_margin"),
    },
    "bound": {
        "CD": "forgets_margin",
        "BC": "support_between",
        "ABCD": "support_beyond",
        "B": "support_on_margin",
        "C": "bound_inside",
        **dict.fromkeys(["D", "BD"], "bound_misclassified"),
        **dict.fromkeys(["A", "AB"], "kinds_swapped"),
    },
}


def draw(rng: RandomGenerator) -> Variant:
    """Return a variant with independent random data for its four tasks on reading α.

    They ask for the regions that α allows, for w and b, for the interval of b without free points, and for α and y from
    `dual_coef_`. A parameter's suffix `_a` or `_c` is its task's letter.
    """
    C_a = rng.integer(2, 9)
    kinds = rng.shuffled(list(REGIONS_BY_KIND))
    alpha_by_kind = {"zero": 0, "free": rng.tenths(1, 10 * C_a - 1), "bound": C_a}
    alpha_a = [alpha_by_kind[kind] for kind in kinds]
    problem_b = generate_problem_with_free_points(rng)
    problem_c = generate_problem_without_free_points(rng)
    dual_coef = -Fraction(rng.integer(11, 99), 100)

    free_index = problem_b.is_free.argmax()
    x_c = problem_c.X[:, 0]
    b_limits = problem_c.y - problem_c.X @ problem_c.w
    lower_limits = b_limits[problem_c.is_lower_limit]
    upper_limits = b_limits[~problem_c.is_lower_limit]
    interval_part = Numbers(
        "b_interval",
        4,
        key=problem_c.b_interval,
        mistakes=[
            ("solver_failed", []),
            ("interval_bound_only", sorted(b_limits[problem_c.alpha > 0])),
            ("swapped", problem_c.b_interval[::-1]),
        ],
        also=_generate_interval_mistakes(problem_c),
        observations=[("seen.too_wide", [min(lower_limits), max(upper_limits)])],
    )
    return Variant(
        parameters={
            "C_a": C_a,
            "alpha_a": alpha_a,
            "X": problem_b.X,
            "y": problem_b.y,
            "C": problem_b.C,
            "alpha": problem_b.alpha,
            "x_c": x_c,
            "y_c": problem_c.y,
            "C_c": problem_c.C,
            "alpha_c": problem_c.alpha,
            "dual_coef": dual_coef,
        },
        tasks={
            "a": Task(
                [_create_region_part(number, kind) for number, kind in enumerate(kinds, 1)],
                table={"i": range(1, 4), "α": alpha_a},
                options={letter: f"place.{letter}" for letter in REGION_LETTERS},
            ),
            "b": Task(
                _create_classifier_parts(problem_b),
                variables="X y alpha C",
                table={"i": range(1, 6), "x": problem_b.X, "y": problem_b.y, "α": problem_b.alpha},
            ),
            "c": Task(
                [interval_part],
                variables="x_c y_c alpha_c C_c",
                table={"i": range(1, 5), "x": x_c, "y": problem_c.y, "α": problem_c.alpha},
            ),
            "d": Task([_create_dual_coef_part(dual_coef)]),
        },
        intermediate_values={
            "signed_alpha": problem_b.alpha * problem_b.y,
            "i": free_index + 1,
            "y_i": problem_b.y[free_index],
            "score_i": problem_b.X[free_index] @ problem_b.w,
            "w_c": problem_c.w[0],
            "lower_limit_1": lower_limits[0],
            "lower_limit_2": lower_limits[1],
            "upper_limit_1": upper_limits[0],
            "upper_limit_2": upper_limits[1],
        },
    )


def _create_region_part(point_number: int, kind: str) -> Choice:
    """Return the part of task a that asks in which regions a point of this `kind` can lie.

    `kind` is "zero", "free" or "bound". The part's variable is place_N, where N is `point_number`, counted from 1.
    """
    return Choice(
        f"place_{point_number}",
        2,
        key=REGIONS_BY_KIND[kind],
        options=REGION_LETTERS,
        mistake=REGION_MISTAKES[kind].get,
    )


def _create_classifier_parts(problem: SolvedProblem) -> list[Numbers]:
    """Return the parts of task b, which ask for w and b from the α of a problem with free points."""
    y = problem.y
    is_free = problem.is_free
    scores = problem.X @ problem.w
    b_candidates = y - scores
    w_without_labels = problem.alpha @ problem.X
    w_part = Numbers(
        "w_optimal",
        4,
        key=problem.w,
        mistakes=[("w_no_label", w_without_labels)],
        also=_generate_weight_mistakes(problem),
    )
    b_part = Numbers(
        "b_optimal",
        4,
        key=problem.b_interval[0],
        mistakes=[
            ("b_all_supports", np.mean(b_candidates[problem.alpha > 0])),
            ("b_from_signs", Fraction(sum((y - np.sign(scores))[is_free]), 2)),  # the mean over the two free points
            *(("b_from_bound", b) for b in b_candidates[problem.alpha == problem.C]),
            ("w_no_label", np.mean((y - problem.X @ w_without_labels)[is_free])),
        ],
        also=_generate_intercept_mistakes(problem),
        rests_on="w_optimal",
    )
    return [w_part, b_part]


def _create_dual_coef_part(dual_coef: Fraction) -> Numbers:
    """Return the part of task d, which asks for [α, y] from a negative entry αy of scikit-learn's `dual_coef_`."""
    alpha = -dual_coef
    return Numbers(
        "alpha_and_label",
        2,
        key=[alpha, -1],
        mistakes=[("alpha_negative", [-alpha, -1]), ("alpha_negative", [-alpha, 1]), ("swapped", [-1, alpha])],
        also=[("label_from_sign", [alpha, 1]), ("label_from_sign", [alpha, 0])],
    )


def _generate_weight_mistakes(problem: SolvedProblem) -> Iterator[Mistake]:
    """Yield (mistake name, wrong vector) pairs for the weights w = Σ αᵢ yᵢ xᵢ of `problem`."""
    X = problem.X
    y = problem.y
    signed_alpha = problem.alpha * y
    is_support = problem.alpha > 0
    is_bound = problem.alpha == problem.C
    yield "w_negated", -problem.w
    yield "w_no_alpha", y @ X
    yield "w_no_alpha", (y * is_support) @ X
    yield "w_free_only", (signed_alpha * ~is_bound) @ X
    yield "w_bound_only", (signed_alpha * is_bound) @ X
    yield "w_positives_only", (signed_alpha * (y > 0)) @ X
    for divisor in (len(y), int(sum(is_support)), sum(problem.alpha)):
        yield "w_averaged", problem.w / divisor
    yield "w_times_c", problem.C * problem.w
    yield "w_halved", problem.w / 2


def _generate_intercept_mistakes(problem: SolvedProblem) -> Iterator[Mistake]:
    """Yield (mistake name, wrong value) pairs for the intercept b, which is y − wᵀx at a point with 0 < α < C."""
    y = problem.y
    is_free = problem.is_free
    scores = problem.X @ problem.w
    yield "b_reversed", -problem.b_interval[0]
    for b in (y + scores)[is_free]:
        yield "b_reversed", b
    yield "b_from_zero", (y - scores)[problem.alpha == 0]
    yield "b_every_point", np.mean(y - scores)
    yield "b_wrong_target", 1 - scores[is_free & (y < 0)]  # solves f(x) = 1 for a negative point
    for score in scores[is_free]:
        yield "b_wrong_target", -score  # solves f(x) = 0


def _generate_interval_mistakes(problem: SolvedProblem) -> Iterator[Mistake]:
    """Yield (mistake name, wrong answer) pairs for the interval of optimal b in a `problem` without free points.

    The correct interval is [largest lower limit, smallest upper limit], where each point's y − wᵀx is one limit.
    """
    low, high = problem.b_interval
    midpoint = (low + high) / 2
    b_limits = problem.y - problem.X @ problem.w
    zero_limits = b_limits[problem.alpha == 0]
    bound_limits = b_limits[problem.alpha > 0]
    is_lower_limit = problem.is_lower_limit
    yield "b_reversed", [-high, -low]
    yield "interval_zero_only", sorted(zero_limits)
    yield "interval_not_turned", [max(zero_limits), min(bound_limits)]  # y = −1 does not reverse the inequality
    yield "interval_loosest", [min(b_limits[is_lower_limit]), max(b_limits[~is_lower_limit])]
    yield "interval_one_value", midpoint
    yield "interval_one_value", [midpoint, midpoint]
    yield "interval_one_value", [np.mean(bound_limits)] * 2
    w_without_labels = problem.alpha @ problem.X
    wrong_limits = problem.y - problem.X @ w_without_labels
    yield "w_no_label", [max(wrong_limits[is_lower_limit]), min(wrong_limits[~is_lower_limit])]
