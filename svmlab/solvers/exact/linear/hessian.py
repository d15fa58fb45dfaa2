"""The d × d linear system of a Newton step, in both the warm start and the interior-point method."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from svmlab.utils.validation import Array, Points

RIDGE = 1e-13  # this fraction of the diagonal is added to it, to keep H positive definite after rounding


def factorize_hessian(X: Points, curvatures: Array) -> Callable[[Array, float], tuple[Array, float]]:
    """Factorise the Hessian in (w, b) of ½‖w‖² + ½ Σ curvaturesᵢ (wᵀxᵢ + b)², for X of shape (n, d).

    Return a function that maps a right-hand side (w_rhs, b_rhs) to the solution (w, b) of the Hessian's system.
    Raise ArithmeticError if the Hessian is not numerically positive definite.
    """
    curvature_sum = float(curvatures.sum())
    mean = curvatures @ X / curvature_sum  # centring on the weighted mean decouples b from w
    if isinstance(X, np.ndarray):
        weighted_columns = (X - mean).T
        weighted_columns *= np.sqrt(curvatures)
        H = weighted_columns.dot(weighted_columns.T)
    else:  # centring X would make it dense, so centre the product instead
        H = (X.T @ X.multiply(curvatures[:, None])).toarray(order="C")
        H -= np.outer((1 - RIDGE) * curvature_sum * mean, mean)
    diagonal = H.ravel()[:: len(H) + 1]  # a writable view
    diagonal += 1 + RIDGE * diagonal
    factor, failed_minor = lapack.dpotrf(H.T, overwrite_a=True, clean=False)
    if failed_minor:
        raise ArithmeticError(f"The {len(H)} × {len(H)} Hessian is not positive definite at pivot {failed_minor}.")

    def solve_hessian_system(w_rhs: Array, b_rhs: float) -> tuple[Array, float]:
        """Return the (w, b) whose product with the factorised Hessian is (`w_rhs`, `b_rhs`)."""
        w = lapack.dpotrs(factor, w_rhs - b_rhs * mean)[0]
        b = b_rhs / curvature_sum - mean.dot(w)
        return w, b

    return solve_hessian_system
