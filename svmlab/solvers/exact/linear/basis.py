"""The margin equations of a basis, solved for w by a QR factorisation."""

import math
from typing import Protocol

import numpy as np
from scipy.linalg import lapack

from svmlab.solvers.exact.dual import ROUNDING_ERROR, Box
from svmlab.utils.validation import Array, Points, to_dense

INDEPENDENCE_TOLERANCE = 1e-7  # an initial basis omits points closer than this to the others' span; pivots may add them
DEPENDENCE_ERROR_FACTOR = 1000  # a point within this many rounding errors of the basis's span lies in it
WORKSPACE_PER_COLUMN = 64  # values, which lets LAPACK use its blocked algorithms


class LinearData(Protocol):
    """What LinearBasis requires of a problem. LinearDual implements and documents it."""

    box: Box
    feature_scales: Array

    def get_rows(self, indices: Array) -> Points: ...

    def compute_w(self, beta: Array) -> Array: ...


def select_independent_rows(X: Array, feature_scales: Array, priorities: Array) -> Array:
    """Return the indices of linearly independent rows of X[1:] − X[0], by QR with column pivoting.

    X has shape (m, d) and `feature_scales` shape (d,). Rows with higher `priorities`, of shape (m,), are preferred.
    """
    differences: Array = (X[1:] - X[0]) / feature_scales
    R, pivots, *_ = lapack.dgeqp3(differences.T * priorities[1:], lwork=WORKSPACE_PER_COLUMN * (len(X) + 1))
    order = pivots[: len(feature_scales)] - 1  # LAPACK counts from 1
    magnitudes: Array = 1 + abs(differences).max(axis=1)
    thresholds: Array = INDEPENDENCE_TOLERANCE * priorities[1:] * magnitudes
    is_independent = abs(R.diagonal()) > thresholds[order]
    return order[np.logical_and.accumulate(is_independent)]  # up to the first dependent row


class LinearBasis:
    """The margin equations of the m points `indices`. It implements active_set.Basis.

    Let the rows of D be the differences xᵢ − x₀ of the basis points. They lie on their margins if
    Dw = yᵢ − y₀. With Dᵀ = QR, that determines w's component in D's row space. The orthogonal component
    is that of the nonbasic points' Σβx. Computing w this way, and not from the full sum Σβx, keeps it
    accurate at C = 10⁸.
    """

    def __init__(self, dual: LinearData, indices: Array) -> None:
        """Factorise Dᵀ = QR, where the rows of D are xᵢ − x₀, x₀ is point `indices[0]` and i runs over the others."""
        X = to_dense(dual.get_rows(indices))
        y = dual.box.y[indices]
        self.dual = dual
        self.origin = X[0]
        self.D = X[1:] - X[0]  # shape (m − 1, d)
        self.label_differences = y[1:] - y[0]
        if len(self.D):
            workspace_size = WORKSPACE_PER_COLUMN * len(indices)
            packed_qr, tau, *_ = lapack.dgeqrf(self.D.T, lwork=workspace_size)
            self.Q = lapack.dorgqr(packed_qr, tau, lwork=workspace_size)[0]
            self.R = packed_qr  # only its upper triangle is read
        else:  # a single point gives no equation, and both factors are empty
            self.Q = self.R = self.D.T

    def solve_margin_equations(self, nonbasic_beta: Array) -> tuple[Array, Array]:
        """Return the β of the basis points, and w, that put every basis point on its margin, ignoring the bounds.

        `nonbasic_beta` is the β of all points, with 0 on the basis. The result is the sum of `solve_constant_term` and
        `solve_linear_term`. Near-duplicate points make each term's β very large, so the terms are added before solving
        with the triangular factor R.
        """
        w_coordinates = self._solve_row_space_coordinates()
        beta_sum, nonbasic_w, alpha_sum = self._sum_nonbasic_terms(nonbasic_beta)
        w = self.Q.dot(w_coordinates)
        if len(self.D) < len(w):
            _, orthogonal_w = self._project_on_row_space(nonbasic_w, alpha_sum)
            w += orthogonal_w
        coefficients = self._solve_triangular(w_coordinates - nonbasic_w.dot(self.Q))
        return _prepend_remainder(coefficients, -beta_sum), w

    def solve_constant_term(self) -> tuple[Array, Array]:
        """Return the term of the basis's β, and of w, that is due to the labels and so does not depend on C."""
        w_coordinates = self._solve_row_space_coordinates()
        beta = _prepend_remainder(self._solve_triangular(w_coordinates), 0)
        return beta, self.Q.dot(w_coordinates)

    def solve_linear_term(self, nonbasic_beta: Array) -> tuple[Array, Array]:
        """Return the term of the basis's β, and of w, that is linear in `nonbasic_beta` and so proportional to C."""
        beta_sum, nonbasic_w, alpha_sum = self._sum_nonbasic_terms(nonbasic_beta)
        coefficients, orthogonal_w = self._project_on_row_space(nonbasic_w, alpha_sum)
        return _prepend_remainder(-coefficients, -beta_sum), orthogonal_w

    def find_affine_combination(self, index: int) -> Array | None:
        """Return the coefficients, with sum 1, that express point `index` as a combination of the basis points.

        Return None if the point is outside their affine span by more than rounding error.
        """
        x = to_dense(self.dual.get_rows(np.array([index])))[0]
        coefficients, orthogonal = self._project_on_row_space(x - self.origin, DEPENDENCE_ERROR_FACTOR)
        if orthogonal.any():
            return None
        return _prepend_remainder(coefficients, 1)

    def _solve_triangular(self, v: Array, transpose: bool = False) -> Array:
        """Return R⁻¹v, or R⁻ᵀv if `transpose` is set."""
        if not len(v):
            return v
        is_lower = False  # passed by position: keywords slow this frequent call
        return lapack.dtrtrs(self.R[: len(v)], v, is_lower, transpose)[0]

    def _project_on_row_space(self, v: Array, error_factor: float) -> tuple[Array, Array]:
        """Return (coefficients, orthogonal) such that v = Dᵀ coefficients + orthogonal and D orthogonal = 0.

        The rows of D are the basis's differences xᵢ − x₀. `orthogonal` is exactly 0 if it is within rounding error.
        `error_factor` is v's own error, in multiples of one point's rounding error.
        """
        coordinates = v.dot(self.Q)
        coefficients = self._solve_triangular(coordinates)
        if len(self.D) < len(v):
            orthogonal = v - self.Q.dot(coordinates)
            orthogonal -= self.Q.dot(orthogonal.dot(self.Q))  # reorthogonalisation
            relative_error = ROUNDING_ERROR * (error_factor + abs(coefficients).sum())
            if np.count_nonzero(abs(orthogonal) > relative_error * self.dual.feature_scales):
                return coefficients, orthogonal
        return coefficients, np.zeros(len(v))

    def _solve_row_space_coordinates(self) -> Array:
        """Return Qᵀw from the margin equations Dw = yᵢ − y₀, where Dᵀ = QR, with one step of iterative refinement."""
        coordinates = self._solve_triangular(self.label_differences, transpose=True)
        equation_errors = self.label_differences - self.D.dot(self.Q.dot(coordinates))
        return coordinates + self._solve_triangular(equation_errors, transpose=True)

    def _sum_nonbasic_terms(self, nonbasic_beta: Array) -> tuple[float, Array, float]:
        """Return Σβ, Σβ(x − x₀) and Σα over the nonbasic points, including the fixed ones."""
        box = self.dual.box
        beta_sum = box.fixed_beta_sum + float(nonbasic_beta.sum())
        nonbasic_w = self.dual.compute_w(nonbasic_beta) - beta_sum * self.origin
        return beta_sum, nonbasic_w, box.sum_alpha(nonbasic_beta)


def _prepend_remainder(values: Array, total: float) -> Array:
    """Return [total − Σvalues, *values], whose sum is `total`."""
    result = np.empty(1 + len(values))
    result[0] = total - math.fsum(values.tolist())
    result[1:] = values
    return result
