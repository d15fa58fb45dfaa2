"""The dual's linear algebra for K = XXᵀ, in O(nd²) time and without forming K."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from svmlab.solvers.exact.dual import ROUNDING_ERROR, Box
from svmlab.solvers.exact.interior import NewtonSolver
from svmlab.solvers.exact.linear.basis import LinearBasis, select_independent_rows
from svmlab.solvers.exact.linear.hessian import factorize_hessian
from svmlab.utils.validation import Array, Points, densify_if_small, to_dense

RELATIVE_SCORE_ERROR = 100 * ROUNDING_ERROR  # w comes from a QR factorisation, which costs about two more digits
MAX_SCALED_ALPHA = 1e5  # above this α × scale², a feature's part of ‖w‖² is negligible, even once it is scaled down


@dataclass(slots=True)
class LinearDual:
    """A dual problem or subproblem with the linear kernel."""

    box: Box
    X: Points  # shape (n, d)
    feature_scales: Array  # the typical magnitude of each feature, with shape (d,)
    fixed_w: Array  # Σβx over the fixed points, with shape (d,)

    @classmethod
    def from_points(cls, box: Box, X: Points, feature_scales: Array) -> Self:
        """Return the problem in all of X, with no fixed point."""
        return cls(box=box, X=X, feature_scales=feature_scales, fixed_w=np.zeros(len(feature_scales)))

    def restrict_to(self, indices: Array, beta: Array) -> Self:
        """Return the subproblem in the points `indices`, with the others fixed at their entries of `beta`."""
        fixed_beta = beta.copy()
        fixed_beta[indices] = 0
        return type(self)(
            box=self.box.restrict_to(indices, fixed_beta),
            X=densify_if_small(self.get_rows(indices)),
            feature_scales=self.feature_scales,
            fixed_w=self.compute_w(fixed_beta),
        )

    def get_rows(self, indices: Array) -> Points:
        """Return a copy of X[indices]."""
        if isinstance(self.X, np.ndarray):
            return self.X.take(indices, axis=0)  # faster than indexing
        return self.X[indices]

    def compute_w(self, beta: Array) -> Array:
        """Return w = Σβᵢxᵢ, including the fixed points."""
        return self.fixed_w + beta @ self.X

    # The methods of interior.QuadraticProblem.

    def multiply_gram(self, v: Array) -> Array:
        """Return K v = X(Xᵀv)."""
        return self.X.dot(v @ self.X)

    def compute_fixed_scores(self) -> Array:
        """Return the fixed points' contribution to each score, with shape (n,)."""
        return self.X @ self.fixed_w

    def factorize_newton_system(self, diagonal: Array) -> NewtonSolver:
        """Return a function (r, t) -> (v, b) that solves (K + diag(diagonal)) v + b = r and Σv = t.

        With w = Xᵀv, v = (r − Xw − b) / diagonal. That leaves a d × d system in w. Raise ArithmeticError if that system
        is not numerically positive definite.
        """
        inverse_diagonal = 1 / diagonal
        solve_hessian_system = factorize_hessian(self.X, inverse_diagonal)

        def solve_newton_system(r: Array, t: float) -> tuple[Array, float]:
            """Return the vector v and the scalar b that solve (XXᵀ + diag(diagonal)) v + b = r and Σv = t."""
            scaled_r = inverse_diagonal * r
            w, b = solve_hessian_system(scaled_r @ self.X, scaled_r.sum() - t)
            v = scaled_r - inverse_diagonal * (self.X.dot(w) + b)
            return v, b

        return solve_newton_system

    def rescale_problem(self, typical_alpha: float) -> Self:
        """Return the problem with each feature scaled down until typical_alpha × scale² ≤ MAX_SCALED_ALPHA."""
        max_scale = self.feature_scales[self.feature_scales.argmax()]
        if typical_alpha * max_scale**2 <= MAX_SCALED_ALPHA:
            return self
        divisors: Array = np.maximum(1, self.feature_scales * (typical_alpha / MAX_SCALED_ALPHA) ** 0.5)
        return type(self)(
            box=self.box,
            X=self.X / divisors,
            feature_scales=self.feature_scales / divisors,
            fixed_w=self.fixed_w / divisors,
        )

    # The methods of active_set.ActiveSetProblem.

    def compute_scores(self, w: Array) -> Array:
        """Return wᵀxᵢ for every point, with shape (n,)."""
        return self.X.dot(w)

    def estimate_score_error(self, w: Array, indices: Array) -> Array:
        """Return the absolute rounding error in the score of each point in `indices`."""
        w_magnitudes = abs(w)
        term_sums = abs(self.get_rows(indices)) @ w_magnitudes
        return RELATIVE_SCORE_ERROR * (term_sums + self.feature_scales @ w_magnitudes)

    def select_independent(self, indices: Array, priorities: Array) -> Array:
        """Return indices into `indices[1:]` of points whose differences from `indices[0]` are linearly independent."""
        return select_independent_rows(to_dense(self.get_rows(indices)), self.feature_scales, priorities)

    def factorize_basis(self, indices: Array) -> LinearBasis:
        """Return the factorised margin equations of the points `indices`."""
        return LinearBasis(self, indices)
