"""The dual problem in the form that the exact solver uses, and the records that its steps exchange.

With βᵢ = αᵢyᵢ the labels drop out of the quadratic term:

    minimise ½ βᵀKβ − yᵀβ   subject to   Σβᵢ = 0,   βᵢ between 0 and Cᵢyᵢ.

The score of point i is wᵀxᵢ, without b. Its residual is eᵢ = yᵢ − f(xᵢ). The KKT conditions are

    eᵢ > 0  ⇒  βᵢ is at its upper bound,        eᵢ < 0  ⇒  βᵢ is at its lower bound.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg.blas import dasum  # Σ|xᵢ|

from svmlab.utils.validation import Array

ROUNDING_ERROR = 4 * float(np.finfo(float).eps)  # the relative error of a few consecutive operations
LINEAR_SOLVE_ERROR = 8 * ROUNDING_ERROR  # the relative error of β after a factorisation and two triangular solves


class NotCertified(ArithmeticError):
    """The solver found no solution that passes its optimality checks in floating-point arithmetic.

    The usual causes are a very large C, and features whose scales differ by many orders of magnitude.

    Attributes
    ----------
    args : tuple of str
        `args[0]` describes the check that failed. `str(error)` adds the remedy.
    """

    def __str__(self) -> str:
        """Return a message with the failed check, `args[0]`, and the advice to standardise or to reduce C."""
        return f"The optimum could not be certified: {self.args[0]}. Standardise the features, or use a smaller C."


def clip_values(values: Array, lower: Array, upper: Array) -> Array:
    """Return np.clip(values, lower, upper), with less overhead on small arrays."""
    raised: Array = np.maximum(values, lower)
    return np.minimum(raised, upper)


@dataclass(slots=True)
class Box:
    """The constraints lower ≤ β ≤ upper and Σβ + fixed_beta_sum = 0. Each array has shape (n,).

    The bounds apply to β, so a negative point has upper = 0. A subproblem has only some of the points.
    The others are fixed: their β is constant.
    """

    y: Array
    lower: Array
    upper: Array
    fixed_beta_sum: float = 0.0  # Σβ over the fixed points
    fixed_alpha_sum: float = 0.0  # Σα over the fixed points; rounding error grows with it

    @classmethod
    def from_labels(cls, y: Array, alpha_upper: Array | float) -> Self:
        """Return the constraints on β that mean 0 ≤ αᵢ ≤ alpha_upperᵢ, for labels y of ±1."""
        nonzero_bound = alpha_upper * y
        return cls(y, np.minimum(0, nonzero_bound), np.maximum(0, nonzero_bound))

    def restrict_to(self, indices: Array, fixed_beta: Array) -> Self:
        """Return the constraints on the points `indices`. `fixed_beta`, of shape (n,), is β with 0 at `indices`."""
        return type(self)(
            y=self.y[indices],
            lower=self.lower[indices],
            upper=self.upper[indices],
            fixed_beta_sum=float(fixed_beta.sum()),
            fixed_alpha_sum=float(fixed_beta @ self.y),
        )

    def clip_beta(self, beta: Array) -> Array:
        """Return a copy of `beta` with each entry clipped to its bounds."""
        return clip_values(beta, self.lower, self.upper)

    def compute_distance_to_bound(self, beta: Array) -> Array:
        """Return each β's distance to its nearer bound: positive for a free point, negative outside the box."""
        return np.minimum(beta - self.lower, self.upper - beta)

    def compute_residuals(self, scores: Array, anchor: int) -> Array:
        """Return y − f(x) for each point, with the b that puts the point with index `anchor` on its margin.

        The differences are taken first, so that adding ±1 does not round away very small scores.
        """
        return (self.y - self.y[anchor]) - (scores - scores[anchor])

    def compute_kkt_violations(self, beta: Array, residuals: Array) -> Array:
        """Return each point's KKT violation: |eᵢ| if βᵢ can move in the direction of its residual eᵢ, and otherwise 0.

        `residuals` holds eᵢ = yᵢ − f(xᵢ). βᵢ can move if eᵢ > 0 and βᵢ < upperᵢ, or if eᵢ < 0 and βᵢ > lowerᵢ.
        """
        upward: Array = residuals * (beta < self.upper)  # masking by a product is faster than np.where
        downward: Array = -residuals * (beta > self.lower)
        return np.maximum(upward, downward)

    def sum_alpha(self, beta: Array) -> float:
        """Return Σα = Σ|β|, including the fixed points."""
        return self.fixed_alpha_sum + dasum(beta)

    def estimate_beta_error(self, beta: Array) -> float:
        """Return the absolute rounding error of a solved βᵢ. It grows with Σα, since βᵢ cancels a sum of the rest."""
        return LINEAR_SOLVE_ERROR * self.sum_alpha(beta)

    def round_to_bounds(self, beta: Array, tolerance: float) -> None:
        """Set each entry of `beta` that is within `tolerance` of a bound to that bound, in place."""
        nearer_bound: Array = np.where(beta - self.lower < self.upper - beta, self.lower, self.upper)
        np.putmask(beta, abs(beta - nearer_bound) <= tolerance, nearer_bound)


@dataclass(slots=True)
class InitialPoint:
    """The estimate of a subproblem's solution from which the interior-point method starts."""

    beta: Array  # shape (n,), inside the box
    residuals: Array  # shape (n,)
    typical_alpha: float  # the mean α, which may be far below C


@dataclass(slots=True)
class BasicSolution:
    """A β that satisfies the KKT conditions up to rounding error, with its w and its basis."""

    beta: Array  # shape (n,)
    w: Array  # shape (d,); with a kernel it is β, which represents w = Σβᵢφ(xᵢ)
    basis: Array  # the indices of affinely independent points on their margins; the first determines b
