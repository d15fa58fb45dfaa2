"""The margin equations of a basis, f(xᵢ) − f(x₀) = yᵢ − y₀, solved for β by a Cholesky factorisation.

G is the Gram matrix of the differences φ(xᵢ) − φ(x₀), where x₀ is the first point of the basis.
"""

from typing import Protocol

import numpy as np
from scipy.linalg import lapack

from svmlab.solvers.exact.dual import ROUNDING_ERROR, Box, NotCertified
from svmlab.utils.validation import Array

INDEPENDENCE_TOLERANCE = 1e-13  # an initial basis omits points at a smaller relative squared distance from the span
PRIORITY_EXPONENT = 0.25  # points are scaled by priority to this power; more would push some below the tolerance
# Near-duplicates can make G numerically indefinite, so these relative ridges are tried in turn.
RIDGES = (ROUNDING_ERROR, 1e1 * ROUNDING_ERROR, 1e2 * ROUNDING_ERROR, 1e4 * ROUNDING_ERROR)
SQUARED_DISTANCE_ERROR = 4 * ROUNDING_ERROR  # a squared distance sums four entries of K, each with its rounding error


class KernelData(Protocol):
    """What KernelBasis requires of a problem. KernelDual implements and documents it."""

    box: Box
    K: Array
    norms: Array

    def compute_difference_gram(self, indices: Array) -> Array: ...

    def compute_scores(self, w: Array) -> Array: ...


def convert_to_difference_gram(K: Array, origin_row: Array) -> Array:
    """Overwrite K, the Gram matrix of x₁ … xₘ, with the Gram matrix of φ(xᵢ) − φ(x₀), and return it.

    `origin_row` is k(x₀, xᵢ) for i = 0 … m.
    """
    K -= origin_row[1:, None]
    K -= origin_row[1:] - origin_row[0]
    return K


def select_independent_differences(G: Array, norms: Array, priorities: Array) -> Array:
    """Return the indices of linearly independent rows of G, by a pivoted Cholesky factorisation that overwrites G.

    G is the Gram matrix of the differences φ(xᵢ) − φ(x₀). `norms`, which holds ‖φ(x)‖, and `priorities` have an entry
    for x₀, then one for each row of G. Higher priorities are preferred.
    """
    scales = priorities[1:] ** PRIORITY_EXPONENT
    G *= scales
    G *= scales[:, None]
    min_pivot = INDEPENDENCE_TOLERANCE * (norms.max() * scales[0]) ** 2
    if not G.diagonal().max() > min_pivot:  # LAPACK does not compare the first pivot with `tol`
        return np.zeros(0, int)
    _, pivots, rank, _ = lapack.dpstrf(G.T, tol=min_pivot, lower=True, overwrite_a=True)
    return pivots[:rank] - 1  # LAPACK counts from 1


class KernelBasis:
    """The margin equations of the m points `indices`. It implements active_set.Basis."""

    def __init__(self, dual: KernelData, indices: Array) -> None:
        """Factorise the margin equations of the points `indices`. Raise NotCertified if they are singular."""
        self.dual = dual
        self.indices = indices
        self.cholesky_factor = _factorize_difference_gram(dual, indices)

    def solve_margin_equations(self, nonbasic_beta: Array) -> tuple[Array, Array]:
        """Solve for the β that puts every basis point on its margin and makes Σβ = 0, ignoring the bounds.

        `nonbasic_beta` is the β of all points, with 0 on the basis. Return the β of the basis points, and the β of all
        points, which represents w.
        """
        dual = self.dual
        indices = self.indices
        beta = nonbasic_beta.copy()
        beta[indices[0]] = -dual.box.fixed_beta_sum - beta.sum()
        for _ in range(2):  # the second pass is iterative refinement
            residuals = dual.box.compute_residuals(dual.compute_scores(beta), indices[0])
            beta[indices] += self._solve_for_scores(residuals[indices])
        return beta[indices], beta

    def find_affine_combination(self, index: int) -> Array | None:
        """Return the coefficients, with sum 1, that express point `index` as a combination of the basis points.

        Return None if the point is outside their affine span, in the kernel's feature space, by more than rounding
        error.
        """
        K = self.dual.K
        norms = self.dual.norms
        origin = self.indices[0]
        inner_products = K[index, self.indices] - K[origin, self.indices]
        coefficients = self._solve_for_scores(inner_products)
        squared_distance_to_origin = K[index, index] - 2 * K[index, origin] + K[origin, origin]
        squared_distance_to_span = squared_distance_to_origin - coefficients @ inner_products
        coefficients[0] += 1
        tolerance = SQUARED_DISTANCE_ERROR * (norms[index] ** 2 + coefficients**2 @ norms[self.indices] ** 2)
        if squared_distance_to_span > tolerance:
            return None
        return coefficients

    def _solve_for_scores(self, scores: Array) -> Array:
        """Return the β on the basis, with sum 0, that gives the basis points these m `scores` up to a constant."""
        if len(scores) == 1:
            return np.zeros(1)
        beta = lapack.dpotrs(self.cholesky_factor, scores[1:] - scores[0], lower=True)[0]
        return np.concatenate([[-beta.sum()], beta])


def _factorize_difference_gram(dual: KernelData, indices: Array) -> Array:
    """Return the lower Cholesky factor of the Gram matrix of φ(xᵢ) − φ(x₀), where x₀ is point `indices[0]`.

    i runs over `indices[1:]`. The diagonal is increased by ridge × max(k(xᵢ, xᵢ), k(x₀, x₀)), with the smallest of
    RIDGES that succeeds. Raise NotCertified if none does. Only the result's lower triangle is meaningful.
    """
    if len(indices) == 1:
        return np.empty((0, 0))
    norms: Array = dual.norms[indices]
    max_norms: Array = np.maximum(norms[1:], norms[0])
    for ridge in RIDGES:
        G = dual.compute_difference_gram(indices)
        diagonal: Array = G.reshape(-1)[:: len(G) + 1]  # a writable view
        diagonal += ridge * max_norms**2
        factor, failed_minor = lapack.dpotrf(G.T, lower=True, overwrite_a=True, clean=False)
        if not failed_minor:
            return factor
    raise NotCertified(f"the kernel matrix of the {len(indices):,} points on the margin is numerically singular")
