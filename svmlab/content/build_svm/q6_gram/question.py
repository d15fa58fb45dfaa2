"""Question 6: the RBF kernel's Gram matrix, without loops."""

from collections.abc import Callable
from typing import Any

import numpy as np

from svmlab.content.build_svm.cases import create_case, generate_points
from svmlab.content.build_svm.parts import create_function_part, match_formula
from svmlab.questions.functions import RaisedError, ResultPredicate, is_close
from svmlab.questions.parts import Case
from svmlab.questions.random_generator import RandomGenerator
from svmlab.questions.variant import Task, Variant
from svmlab.utils.validation import Array

# The row counts of A and of B, and the feature count.
CASE_SHAPES = [(2, 2, 2), (2, 3, 2), (3, 2, 1), (1, 4, 3), (4, 1, 3), (5, 5, 4), (30, 25, 5)]


def draw(rng: RandomGenerator) -> Variant:
    """Return the variant whose only task is to write `rbf_gram`. It is the same for every student; `rng` is unused."""
    is_correct = match_formula(_compute_gram)
    values_part = create_function_part(
        "rbf_gram", 6, cases=_generate_cases, accepts=is_correct, mistakes=_MISTAKES, aspect="values"
    )
    vectorization_part = create_function_part(
        "rbf_gram", 4, cases=_generate_cases, accepts=is_correct, aspect="values without a loop", no_loops=True
    )
    return Variant(parameters={}, tasks={"a": Task([values_part, vectorization_part])})


def _generate_cases(rng: RandomGenerator) -> list[Case]:
    """Return random arguments A, B and gamma of `rbf_gram` for each of `CASE_SHAPES`."""
    return [
        create_case(A=generate_points(rng, m, d), B=generate_points(rng, n, d), gamma=rng.choice([0.1, 0.2, 0.25, 0.4]))
        for m, n, d in CASE_SHAPES
    ]


def _compute_squared_distances(A: Array, B: Array, cross_factor: float = -2) -> Array:
    """Return ‖a‖² + `cross_factor` aᵀb + ‖b‖² for each row a of A and b of B. The default gives ‖a − b‖²."""
    squared_norms_A: Array = (A * A).sum(axis=1)
    squared_norms_B: Array = (B * B).sum(axis=1)
    return squared_norms_A[:, None] + cross_factor * A @ B.T + squared_norms_B


def _compute_gram(A: Array, B: Array, gamma: float, cross_factor: float = -2) -> Array:
    """Return exp(−γ‖a − b‖²) for each row a of A and b of B, with `cross_factor` as the factor of aᵀb in ‖a − b‖²."""
    return np.exp(-gamma * _compute_squared_distances(A, B, cross_factor))


def _match_kernel(kernel: Callable[[float, Array], Array]) -> ResultPredicate:
    """Return a predicate that holds if the student's result is close to the matrix `kernel(γ, ‖a − b‖²)`.

    a and b are the rows of the case's A and B. `kernel` is a wrong formula that replaces exp(−γ‖a − b‖²).
    """
    return match_formula(lambda A, B, gamma: kernel(gamma, _compute_squared_distances(A, B)))


def _uses_rowwise_differences(case: Case, result: Any) -> bool:
    """Return True if the result uses A − B, which subtracts corresponding rows and not all pairs of rows.

    The squares may be summed in each row or over the whole array. Where A − B cannot broadcast, the result must be
    that error.
    """
    try:
        differences = case["A"] - case["B"]
    except ValueError:
        return isinstance(result, RaisedError) and "broadcast" in result
    squared_distances = (differences**2).sum(axis=1)
    if not isinstance(result, list):
        squared_distances = squared_distances.sum()
    return is_close(result, np.exp(-case["gamma"] * squared_distances))


_MISTAKES = [
    ("rbf_sign", _match_kernel(lambda gamma, squared_distance: np.exp(gamma * squared_distance))),
    ("rbf_not_squared", _match_kernel(lambda gamma, squared_distance: np.exp(-gamma * np.sqrt(squared_distance)))),
    ("rbf_no_exp", _match_kernel(lambda gamma, squared_distance: -gamma * squared_distance)),
    ("rbf_no_exp", _match_kernel(lambda gamma, squared_distance: squared_distance)),
    ("rbf_no_gamma", match_formula(_compute_gram, gamma=1)),
    ("rbf_width", _match_kernel(lambda gamma, squared_distance: np.exp(-squared_distance / (2 * gamma**2)))),
    ("rbf_width", _match_kernel(lambda gamma, squared_distance: np.exp(-squared_distance / gamma))),
    ("rbf_halved", _match_kernel(lambda gamma, squared_distance: np.exp(-gamma * squared_distance / 2))),
    ("rbf_cross_term", match_formula(_compute_gram, cross_factor=2)),
    ("rbf_cross_term", match_formula(_compute_gram, cross_factor=-1)),
    ("rbf_transposed", match_formula(lambda A, B, gamma: _compute_gram(B, A, gamma))),
    ("rbf_one_set", match_formula(lambda A, B, gamma: _compute_gram(A, A, gamma))),
    ("rbf_squared_sum", match_formula(lambda A, B, gamma: np.exp(-gamma * (A[:, None] - B).sum(axis=2) ** 2))),
    ("rbf_no_axis", match_formula(lambda A, B, gamma: np.exp(-gamma * ((A[:, None] - B) ** 2).sum()))),
    ("rbf_row_by_row", _uses_rowwise_differences),
]
