"""Random dual problems with a feasible α, as a solver has them between two steps."""

from typing import NamedTuple

import numpy as np

from svmlab.content.build_svm.cases import generate_bounds, generate_labels, generate_points
from svmlab.content.build_svm.q7_smo.dual import apply_step, compute_step_limits
from svmlab.questions.random_generator import RandomGenerator
from svmlab.utils.validation import Array

ALPHA_RESOLUTION = 0.25  # a generated α is a multiple of this, so its floating-point arithmetic is exact


class SolverState(NamedTuple):
    """A feasible `alpha` of the problem with the Gram matrix `K`, the labels `y` and the upper bounds `c`."""

    alpha: Array
    K: Array
    y: Array
    c: Array


def generate_distinct_points(rng: RandomGenerator, n: int) -> Array:
    """Return n different points in the plane, with integer coordinates."""
    while True:
        X = generate_points(rng, n)
        if len(np.unique(X, axis=0)) == n:
            return X


def generate_index_pair(rng: RandomGenerator, n: int) -> list[int]:
    """Return two different indices below n."""
    return rng.shuffled(range(n))[:2]


def generate_state(rng: RandomGenerator, X: Array) -> SolverState:
    """Return a random dual problem with the linear kernel on the points `X`, and a feasible α for it.

    The labels y and the upper bounds c are random. α results from 2 × len(X) random clipped steps from α = 0, so many
    αₖ are at a bound.
    """
    n = len(X)
    y = generate_labels(rng, n)
    c = generate_bounds(rng, n)
    alpha = np.zeros(n)
    for _ in range(2 * n):
        i, j = generate_index_pair(rng, n)
        t = ALPHA_RESOLUTION * rng.integer(-6, 6)
        low, high = compute_step_limits(alpha, i, j, y, c)
        alpha = apply_step(alpha, i, j, y, min(max(t, low), high))
    return SolverState(alpha=alpha, K=X @ X.T, y=y, c=c)
