"""Step 4 of fit: check the KKT conditions independently of the solver, and only then return a Solution."""

from dataclasses import dataclass

import numpy as np

from svmlab.kkt import compute_intercept_interval, compute_kkt_violations
from svmlab.solution import Classifier, Solution
from svmlab.solvers.exact.dual import NotCertified
from svmlab.utils.validation import Array

OPTIMALITY_TOLERANCE = 1e-6  # on each y f(x), and on the relative duality gap: the guarantee in docs/api.md
EQUALITY_TOLERANCE = 1e-9  # on |Σαᵢyᵢ| / Σαᵢ: above the rounding error of a sum of millions of terms
MARGIN_ROUNDING_ERROR = 1e-14  # a y f(x) this close to 1 is reported as 1


@dataclass(slots=True)
class Candidate:
    """A dual solution and its classifier, not yet checked for optimality."""

    alpha: Array  # shape (n,)
    f: Classifier  # with offset 0
    scores: Array  # f at each point, with shape (n,)
    centre_score: float  # wᵀ centre if f centres its input, else 0; b is f's final offset minus this
    squared_norm: float  # ‖w‖² of f
    dual_squared_norm: float  # ‖Σαᵢyᵢxᵢ‖²


def certify_candidate(candidate: Candidate, *, y: Array, classes: Array, C: float, alpha_upper: Array) -> Solution:
    """Compute b, and return `candidate` as a Solution if it is optimal. Otherwise raise NotCertified.

    The checks are 0 ≤ αᵢ ≤ alpha_upperᵢ, Σαᵢyᵢ = 0, each point's KKT condition and the duality gap.
    `y` holds ±1. `classes` and `C` are only stored in the result.
    """
    alpha = candidate.alpha
    alpha_sum = float(alpha.sum())

    # Each comparison below is written so that NaN fails it.
    infeasible_count = len(alpha) - np.count_nonzero((alpha >= 0) & (alpha <= alpha_upper))
    if infeasible_count:
        raise NotCertified(f"0 ≤ αᵢ ≤ Cᵢ fails for {infeasible_count:,} of {len(alpha):,} points (C={C:g})")
    if not abs(alpha @ y) <= EQUALITY_TOLERANCE * alpha_sum:
        raise NotCertified(f"Σαᵢyᵢ is {alpha @ y:.1e}, not 0 (C={C:g})")

    min_offset, max_offset = compute_intercept_interval(alpha, y, candidate.scores, alpha_upper)
    offset = (min_offset + max_offset) / 2
    margins = y * (candidate.scores + offset)
    violations = compute_kkt_violations(alpha, margins, alpha_upper)
    if not violations.max() <= OPTIMALITY_TOLERANCE:
        raise NotCertified(
            f"the largest KKT violation is {violations.max():.1e}, "
            f"above the tolerance {OPTIMALITY_TOLERANCE:g} (C={C:g})"
        )
    is_on_margin = (violations > 0) | (abs(margins - 1) < MARGIN_ROUNDING_ERROR)
    margins[is_on_margin] = 1  # otherwise C would multiply the rounding error in ξ

    f = candidate.f
    solution = Solution(
        C=C,
        upper=alpha_upper,
        alpha=alpha,
        margins=margins,
        b_interval=(min_offset - candidate.centre_score, max_offset - candidate.centre_score),
        norm=candidate.squared_norm**0.5,
        dual_objective=alpha_sum - candidate.dual_squared_norm / 2,
        y=y,
        classes=classes,
        f=Classifier(kernel=f.kernel, vectors=f.vectors, weights=f.weights, offset=offset),
    )
    if not solution.gap <= OPTIMALITY_TOLERANCE:
        raise NotCertified(
            f"the relative duality gap is {solution.gap:.1e}, above the tolerance {OPTIMALITY_TOLERANCE:g} (C={C:g})"
        )
    return solution
