"""The correct formulas that several questions share."""

from svmlab.utils.validation import Array


def compute_intercept_candidates(alpha: Array, K: Array, y: Array) -> Array:
    """Return the lessons' v = y − K(αy): for each point, the b that would put it on its margin boundary."""
    return y - K @ (alpha * y)
