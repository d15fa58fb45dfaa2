"""The primal and the dual exactly as lessons 1 and 4 pass them to cvxopt, for reading and comparing.

cvxopt minimises ½ xᵀPx + qᵀx subject to Gx ≤ h and Ax = b. These dense versions take O(n³) time,
and their answers are close but not exact: no α is ever exactly 0 or C. svmlab.fit has neither drawback.
"""

from typing import Any

import numpy as np
from cvxopt import matrix, solvers
from numpy.typing import ArrayLike

from svmlab.kernels import create_kernel
from svmlab.solvers.exact.kernel.semidefinite import compute_validated_gram_matrix
from svmlab.utils.validation import Array, validate_binary_data, validate_positive

MAX_SIZE = 3_000  # of n, and of d in the primal


def textbook_primal(X: ArrayLike, y: ArrayLike, C: float = 1.0) -> tuple[Array, float, Array]:
    """Minimise ½‖w‖² + CΣξᵢ subject to yᵢ(wᵀxᵢ + b) ≥ 1 − ξᵢ and ξᵢ ≥ 0, as one dense QP.

    Parameters
    ----------
    X : array-like of shape (n, d)
        One point per row. n and d may each be up to 3,000.
    y : array-like of shape (n,)
        Any two labels, of which the later in sorted order is +1.
    C : float, default 1.0
        The cost of one unit of slack.

    Returns
    -------
    w : ndarray of shape (d,)
    b : float
    xi : ndarray of shape (n,)
        The slack ξ.

    Raises
    ------
    ValueError
        If X, y or C is invalid, or X is too large.
    ArithmeticError
        If cvxopt does not converge.
    """
    X, y, _ = validate_binary_data(X, y)
    n, d = X.shape
    _check_size(max(n, d))
    C = validate_positive(C, "C")

    # The unknown is x = (w, b, ξ).
    P = np.diag(np.r_[np.ones(d), np.zeros(1 + n)])
    q = np.r_[np.zeros(d + 1), np.full(n, C)]
    margin_constraints = [y[:, None] * X, y[:, None], np.eye(n)]  # yᵢ(wᵀxᵢ + b) + ξᵢ ≥ 1
    slack_constraints = [np.zeros((n, d + 1)), np.eye(n)]  # ξᵢ ≥ 0
    G = -np.block([margin_constraints, slack_constraints])
    h = np.r_[-np.ones(n), np.zeros(n)]
    x = _solve_qp(P=P, q=q, G=G, h=h)

    w = x[:d]
    b = float(x[d])
    xi = x[d + 1 :]
    return w, b, xi


def textbook_dual(X: ArrayLike, y: ArrayLike, C: float = 1.0, kernel: Any = None, **parameters: Any) -> Array:
    """Maximise Σαᵢ − ½ ΣΣ αᵢαⱼyᵢyⱼ k(xᵢ, xⱼ) subject to 0 ≤ αᵢ ≤ C and Σαᵢyᵢ = 0, as one dense QP.

    Parameters
    ----------
    X : array-like of shape (n, d)
        One point per row. n may be up to 3,000.
    y : array-like of shape (n,)
        Any two labels, of which the later in sorted order is +1.
    C : float, default 1.0
        The upper bound of each αᵢ.
    kernel : str or callable, optional
        As in `fit`. By default k(xᵢ, xⱼ) = xᵢᵀxⱼ.
    **parameters
        The kernel's `gamma`, `degree` and `coef0`, as in `fit`.

    Returns
    -------
    ndarray of shape (n,)
        α, to cvxopt's tolerance.

    Raises
    ------
    ValueError
        If X, y, C or the kernel is invalid, or X is too large.
    ArithmeticError
        If cvxopt does not converge.
    """
    X, y, _ = validate_binary_data(X, y)
    n, d = X.shape
    _check_size(n)
    k = create_kernel(kernel or "linear", d, **parameters)
    K = compute_validated_gram_matrix(k, X) if k.function else k(X, X)
    C = validate_positive(C, "C")

    # The unknown is α. cvxopt minimises, so the objective is negated.
    P = np.outer(y, y) * K
    q = -np.ones(n)
    G = np.vstack([-np.eye(n), np.eye(n)])  # −αᵢ ≤ 0 and αᵢ ≤ C
    h = np.r_[np.zeros(n), np.full(n, C)]
    A = y[None, :]  # Σαᵢyᵢ = 0
    b = np.zeros(1)
    return _solve_qp(P=P, q=q, G=G, h=h, A=A, b=b)


def _solve_qp(**arrays: Array) -> Array:
    """Return the x that cvxopt finds for P, q, G, h and optionally A, b. Raise ArithmeticError if it finds none."""
    matrices = {name: matrix(array) for name, array in arrays.items()}
    result = solvers.qp(**matrices, options={"show_progress": False})
    if result["status"] != "optimal":
        raise ArithmeticError("cvxopt did not converge on the textbook problem; use svmlab.fit.")
    return np.ravel(result["x"])


def _check_size(size: int) -> None:
    """Raise ValueError if `size`, a number of points or features, exceeds MAX_SIZE."""
    if size > MAX_SIZE:
        raise ValueError(
            f"The textbook solvers take up to {MAX_SIZE:,} points and features, not {size:,}; use svmlab.fit."
        )
