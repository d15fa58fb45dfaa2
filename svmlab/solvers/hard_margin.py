"""The hard margin: minimise ½‖w‖² subject to yᵢ f(xᵢ) ≥ 1."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linprog

from svmlab.solution import Solution
from svmlab.solvers.exact.limits import check_size
from svmlab.solvers.fit import fit
from svmlab.utils.validation import Array, validate_binary_data

C_GROWTH_FACTOR = 1000  # a fit costs about the same at any C, so a large factor is cheapest


class NotSeparable(ValueError):
    """No hyperplane separates the two classes, so the hard-margin problem has no solution."""


def hard_margin(X: ArrayLike, y: ArrayLike) -> Solution:
    """Find the widest margin that no point violates.

    It solves the soft-margin problem with increasing C until no point has slack.

    Parameters
    ----------
    X : array-like of shape (n, d)
        One point per row.
    y : array-like of shape (n,)
        Any two labels, of which the later in sorted order is +1.

    Returns
    -------
    Solution
        The optimum, with C = ∞.

    Raises
    ------
    NotSeparable
        If the classes are not linearly separable.
    ValueError, NotCertified
        As in `fit`.
    """
    check_size(X, "linear")
    points, signs, _ = validate_binary_data(X, y)
    total_variance = points.var(axis=0).sum() or 1
    C = 1 / total_variance  # about the α of two points at a typical distance
    is_known_separable = False
    while True:
        solution = fit(X, y, C)
        if not solution.slack.any():  # the bound α ≤ C no longer has an effect
            return replace(solution, C=math.inf, upper=np.full(len(signs), math.inf))
        if not is_known_separable:
            has_no_errors = solution.margins.min() > 0  # this proves separability without a linear programme
            if not has_no_errors and not _is_separable(points, signs):
                raise NotSeparable(
                    "The classes are not linearly separable, so no (w, b) meets every constraint. "
                    "Use the soft margin: svmlab.fit(X, y, C)."
                )
            is_known_separable = True
        C *= C_GROWTH_FACTOR


def _is_separable(X: Array, y: Array) -> bool:
    """Return whether some (w, b) has yᵢ(wᵀxᵢ + b) ≥ 1 for every i, by a linear programme with a zero objective."""
    n, d = X.shape
    ranges = np.ptp(X, axis=0)
    scaled_X = (X - X.mean(axis=0)) / np.where(ranges > 0, ranges, 1)
    constraints = y[:, None] * np.c_[scaled_X, np.ones(n)]  # constraints @ (w, b) ≥ 1
    result = linprog(c=np.zeros(d + 1), A_ub=-constraints, b_ub=-np.ones(n), bounds=(None, None))
    return bool(result.success)
