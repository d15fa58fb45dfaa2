"""Task 8b: `kernel_scores(X_new, X, y, alpha, b, k)` returns the scores f(x) of new points."""

from collections.abc import Callable
from itertools import cycle

import numpy as np

from svmlab.content.build_svm.cases import create_case, generate_bounds, generate_labels, generate_points
from svmlab.content.build_svm.parts import create_function_part, match_formula
from svmlab.questions.parts import Case
from svmlab.questions.random_generator import RandomGenerator
from svmlab.utils.validation import Array

CASE_SIZES = [(2, 2), (2, 3), (1, 3), (4, 2), (5, 5), (7, 12)]  # the counts of new points and of training points
# A case is plain data, so it holds a kernel as source code.
KERNEL_SOURCES = [
    "lambda A, B: (1 + A @ B.T) ** 2",
    "lambda A, B: 1 / (1 + np.abs(A[:, None] - B).sum(axis=2))",
]


def _generate_cases(rng: RandomGenerator) -> list[Case]:
    """Return cases whose α and b are round numbers and not optimal, since the formula holds for any α and b."""
    return [
        create_case(
            X_new=generate_points(rng, new_count),
            X=generate_points(rng, training_count),
            y=generate_labels(rng, training_count),
            alpha=generate_bounds(rng, training_count),
            b=rng.sign() * rng.integer(1, 6) / 4,
            k={"code": kernel_source},
        )
        for (new_count, training_count), kernel_source in zip(CASE_SIZES, cycle(KERNEL_SOURCES))
    ]


def _compute_scores(
    X_new: Array, X: Array, y: Array, alpha: Array, b: float, k: Callable[[Array, Array], Array]
) -> Array:
    """Return f(x) = Σ αᵢ yᵢ k(x, xᵢ) + b for each row x of `X_new`."""
    return k(X_new, X) @ (alpha * y) + b


_MISTAKES = [
    ("kernel_no_label", match_formula(_compute_scores, y=1)),
    ("score_no_b", match_formula(_compute_scores, b=0)),
    ("score_minus_b", match_formula(lambda b, **case: _compute_scores(b=-b, **case))),
    ("score_b_in_sum", match_formula(lambda b, **case: _compute_scores(b=b * len(case["y"]), **case))),
    ("score_linear", match_formula(_compute_scores, k=lambda A, B: A @ B.T)),
    ("score_signs", match_formula(lambda **case: np.sign(_compute_scores(**case)))),
    ("score_training", match_formula(lambda X_new, **case: _compute_scores(X_new=case["X"], **case))),
]
PARTS = [
    create_function_part(
        "kernel_scores", 6, cases=_generate_cases, accepts=match_formula(_compute_scores), mistakes=_MISTAKES
    )
]
