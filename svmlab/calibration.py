"""Platt scaling: P(y = +1 | x) = 1 / (1 + exp(A f(x) + B)), fitted by maximum likelihood.

J. Platt, "Probabilistic outputs for support vector machines and comparisons to regularized likelihood methods",
Advances in Large Margin Classifiers, 1999. Newton's method with backtracking follows H.-T. Lin, C.-J. Lin and
R. C. Weng, "A note on Platt's probabilistic outputs for support vector machines", Machine Learning 68, 2007.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from svmlab.metrics import validate_scores
from svmlab.utils.validation import Array, compute_sample_weights, encode_signs

MAX_NEWTON_STEPS = 200  # about ten are needed, and more for each outlier among the scores
RELATIVE_TOLERANCE = 1e-13  # a predicted decrease below this fraction of the loss is lost in rounding


@dataclass(frozen=True)
class Platt:
    """The sigmoid P(y = +1 | x) = 1 / (1 + exp(A f(x) + B)).

    Attributes
    ----------
    A : float
        The slope. It is negative if the probability rises with the score f(x).
    B : float
        The offset. The probability is ½ at f(x) = −B / A.
    """

    A: float
    B: float

    def predict_proba(self, scores: ArrayLike) -> Array:
        """Return the probability of the class +1 for each score f(x), in the shape of `scores`."""
        return _compute_probability(self.A * np.asarray(scores, dtype=float) + self.B)


def platt(scores: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None) -> Platt:
    """Fit a sigmoid that turns an SVM's scores into probabilities.

    Parameters
    ----------
    scores : array-like of shape (n,)
        f(x), preferably of points that the SVM was not trained on. `platt_cv` computes such scores.
    y : array-like of shape (n,)
        Any two labels, of which the later in sorted order is +1.
    weights : array-like of shape (n,), optional
        An integer weight equals repeating the point. By default every weight is 1.

    Returns
    -------
    Platt
        `A`, `B` and `predict_proba`.

    Raises
    ------
    ValueError
        If the shapes disagree, a score is not finite, a weight is negative, or y does not have two classes.
    ArithmeticError
        If Newton's method does not converge.
    """
    f = validate_scores(scores)
    signs, classes = encode_signs(y, len(f))
    is_positive = signs > 0
    weights = compute_sample_weights(weights, class_weight=None, index=is_positive.astype(int), classes=classes)

    # Platt's targets stop short of 0 and 1, which keeps A finite when the scores separate the classes.
    positive_count = weights @ is_positive
    negative_count = weights @ ~is_positive
    targets = np.where(is_positive, 1 - 1 / (positive_count + 2), 1 / (negative_count + 2))

    # Fit in centred and scaled units, so that scores near 10⁶ lose no precision.
    centre = np.median(f)
    spread = np.ptp(f) or 1.0
    design = np.c_[(f - centre) / spread, np.ones(len(f))]
    A, B = _minimize_cross_entropy(design, targets, weights)
    return Platt(A=float(A / spread), B=float(B - A * centre / spread))


def _minimize_cross_entropy(design: Array, targets: Array, weights: Array) -> Array:
    """Return the θ = (A, B) that minimises the weighted cross-entropy of `targets` and 1 / (1 + exp(design @ θ)).

    It uses Newton's method with backtracking, and raises ArithmeticError after `MAX_NEWTON_STEPS`.
    """

    def compute_loss(theta: Array) -> float:
        """Return the weighted sum of the cross-entropies of `targets` and 1 / (1 + exp(design @ theta))."""
        u = design @ theta
        return float(weights @ (np.logaddexp(0, u) - (1 - targets) * u))

    theta = np.zeros(2)
    for _ in range(MAX_NEWTON_STEPS):
        p = _compute_probability(design @ theta)
        gradient: Array = (weights * (targets - p)) @ design
        curvatures: Array = weights * p * (1 - p)
        hessian: Array = (design.T * curvatures) @ design
        step = _solve_newton_step(hessian, gradient)
        loss = compute_loss(theta)
        if -gradient @ step <= RELATIVE_TOLERANCE * loss:
            return theta + step
        while compute_loss(theta + step) > loss:
            step /= 2
        theta += step
    raise ArithmeticError(
        f"Platt scaling did not converge in {MAX_NEWTON_STEPS} Newton steps; look for extreme outliers in scores."
    )


def _solve_newton_step(hessian: Array, gradient: Array) -> Array:
    """Solve hessian @ step = −gradient, scaled to a unit diagonal. Least squares allows a singular Hessian."""
    scale = np.sqrt(np.where(hessian.diagonal() > 0, hessian.diagonal(), 1))
    scaled_step = np.linalg.lstsq(hessian / np.outer(scale, scale), gradient / scale)[0]
    return -scaled_step / scale


def _compute_probability(u: Array) -> Array:
    """Return 1 / (1 + exp(u)), without overflow."""
    return np.exp(-np.logaddexp(0, u))
