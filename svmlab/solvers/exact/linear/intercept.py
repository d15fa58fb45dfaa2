"""The interval of optimal b along the path.

Point i lies on its margin at b = yᵢ − wᵀxᵢ. An optimal b leaves as many margin violators in one class as in
the other. So with k positive points, it lies between the kth smallest of those values and the next.
"""

import numpy as np

from svmlab.solvers.exact.linear.path_following import TIE_TOLERANCE, Piece
from svmlab.utils.validation import Array


def compute_interval_for_w(X: Array, y: Array, w: Array) -> Array:
    """Return the lowest and the highest b that minimise the total hinge loss for `w`, with shape (2,)."""
    k = np.count_nonzero(y > 0)
    margin_intercepts = y - X @ w
    return np.partition(margin_intercepts, [k - 1, k])[k - 1 : k + 1]


def find_interval_knots(X: Array, y: Array, piece: Piece) -> list[float]:
    """Return the values of C inside `piece` at which an end of the interval of optimal b changes slope.

    The list is empty if the piece's basis has several points, since b is then unique and linear in C.
    """
    if len(piece.basis) > 1:
        return []
    # Point i lies on its margin at b = constants[i] + C × slopes[i].
    constants = y - X @ piece.w_constant
    slopes = -X @ piece.w_slope
    middle_C = (piece.start + piece.end) / 2
    order = np.argsort(constants + middle_C * slopes)
    below, above = np.split(order, [np.count_nonzero(y > 0)])
    lower_knots = _find_envelope_knots(constants[below], slopes[below], piece)
    upper_knots = _find_envelope_knots(-constants[above], -slopes[above], piece)
    return lower_knots + upper_knots


def _find_envelope_knots(constants: Array, slopes: Array, piece: Piece) -> list[float]:
    """Return the values of C inside `piece` at which max(constants + C × slopes) changes slope."""
    knots = []
    highest = (constants + piece.start * slopes).argmax()
    while len(steeper := (slopes > slopes[highest]).nonzero()[0]):
        crossings = (constants[highest] - constants[steeper]) / (slopes[steeper] - slopes[highest])
        highest = steeper[crossings.argmin()]
        C = float(crossings.min())
        if piece.start * (1 + TIE_TOLERANCE) < C < piece.end * (1 - TIE_TOLERANCE):
            knots.append(C)
    return knots
