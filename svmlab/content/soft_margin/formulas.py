"""The correct formulas that several questions share. They accept floats, and object arrays of exact fractions."""

import numpy as np

from svmlab.utils.validation import Array


def hinge(y: Array, f: Array) -> Array:
    """Return each point's hinge loss max(0, 1 − y f), for the labels `y` and the scores `f`."""
    return np.maximum(0, 1 - y * f)


def compute_norm(w: Array) -> float:
    """Return the Euclidean norm ‖w‖."""
    return float(w @ w) ** 0.5
