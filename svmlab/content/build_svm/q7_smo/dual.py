"""The dual problem with an upper bound cₖ for each point: its objective, its feasibility and the step on a pair.

A step of size t on the pair (i, j) adds t yᵢ to αᵢ and subtracts t yⱼ from αⱼ, which keeps Σαy constant.
"""

from typing import Any

import numpy as np

from svmlab.content.build_svm.formulas import compute_intercept_candidates
from svmlab.questions.answer_parsing import AnswerFormatError, parse_numbers
from svmlab.questions.parts import Remark
from svmlab.utils.validation import Array

FEASIBILITY_TOLERANCE = 1e-6  # relative to the largest bound; allows for a solver's rounding


def compute_dual_objective(alpha: Array, K: Array, y: Array) -> float:
    """Return Σα − ½(αy)ᵀK(αy)."""
    signed_alpha: Array = alpha * y
    quadratic_term = float(signed_alpha @ K @ signed_alpha)
    return float(alpha.sum()) - quadratic_term / 2


def compute_box_violations(alpha: Array, c: Array) -> Array:
    """Return each αₖ's distance outside [0, cₖ]. It is negative inside."""
    return np.maximum(-alpha, alpha - c)


def describe_infeasibility(result: Any, y: Array, c: Array) -> Remark | None:
    """Return a remark if `result` has the wrong format, violates 0 ≤ α ≤ c or violates Σαy = 0; otherwise None."""
    try:
        alpha = parse_numbers(result, y.shape)
    except AnswerFormatError:
        return Remark("seen.no_alpha", {"size": len(y)})
    tolerance = FEASIBILITY_TOLERANCE * c.max()
    violations = compute_box_violations(alpha, c)
    if violations.max() > tolerance:
        index = int(violations.argmax())
        return Remark("seen.outside_box", {"index": index, "value": f"{alpha[index]:.7g}", "bound": f"{c[index]:.7g}"})
    signed_sum = float(alpha @ y)
    if abs(signed_sum) > tolerance:
        return Remark("seen.unbalanced", {"total": f"{signed_sum:.3g}"})
    return None


def apply_step(alpha: Array, i: int, j: int, y: Array, t: float) -> Array:
    """Return a copy of `alpha` with t yᵢ added to αᵢ and t yⱼ subtracted from αⱼ, without clipping."""
    direction: Array = np.zeros(len(y))
    direction[i] = y[i]
    direction[j] = -y[j]
    return alpha + t * direction


def compute_coordinate_limits(alpha: Array, k: int, sign: float, c: Array) -> tuple[float, float]:
    """Return the smallest and the largest t for which αₖ + `sign` × t is in [0, cₖ]."""
    if sign > 0:
        return -alpha[k], c[k] - alpha[k]
    return alpha[k] - c[k], alpha[k]


def compute_step_limits(alpha: Array, i: int, j: int, y: Array, c: Array) -> tuple[float, float]:
    """Return the smallest and the largest t that keep αᵢ + t yᵢ in [0, cᵢ] and αⱼ − t yⱼ in [0, cⱼ]."""
    low_i, high_i = compute_coordinate_limits(alpha, i, y[i], c)
    low_j, high_j = compute_coordinate_limits(alpha, j, -y[j], c)
    return max(low_i, low_j), min(high_i, high_j)


def compute_curvature(K: Array, i: int, j: int) -> float:
    """Return η = Kᵢᵢ + Kⱼⱼ − 2Kᵢⱼ, which is 0 if the two points coincide."""
    return K[i, i] + K[j, j] - 2 * K[i, j]


def compute_unclipped_step_size(alpha: Array, i: int, j: int, K: Array, y: Array) -> float:
    """Return (vᵢ − vⱼ)/η, the step size that maximises the dual if the bounds are ignored.

    v is y − K(αy), and η is Kᵢᵢ + Kⱼⱼ − 2Kᵢⱼ. If the two points coincide, the result is infinite for different labels
    and 0 for equal ones.
    """
    v = compute_intercept_candidates(alpha, K, y)
    slope = v[i] - v[j]
    eta = compute_curvature(K, i, j)
    if eta != 0:
        return slope / eta
    if slope != 0:
        return np.copysign(np.inf, slope)
    return 0.0


def apply_optimal_step(alpha: Array, i: int, j: int, K: Array, y: Array, c: Array) -> Array:
    """Return the feasible α with the largest dual objective among those that differ from `alpha` only at i and j."""
    t = compute_unclipped_step_size(alpha, i, j, K, y)
    low, high = compute_step_limits(alpha, i, j, y, c)
    return apply_step(alpha, i, j, y, np.clip(t, low, high))
