"""What the KKT conditions say about a dual solution α. Each point is of one of three kinds:

α = 0      ⇒  y f(x) ≥ 1     "zero"
0 < α < C  ⇒  y f(x) = 1     "free"
α = C      ⇒  y f(x) ≤ 1     "bound"

Every array has one entry per point. C is a number, or an array of each point's own upper bound.
"""

import numpy as np

from svmlab.utils.validation import Array

KINDS = ("zero", "free", "bound")


def classify_alphas(alpha: Array, C: float | Array) -> Array:
    """Return each point's kind: "zero" where α = 0, "bound" where α = C > 0, and "free" in between.

    There is no tolerance: `alpha` must be exact, as svmlab.fit's is.
    """
    index_if_nonzero = np.where(alpha == C, KINDS.index("bound"), KINDS.index("free"))
    kind_index = np.where(alpha > 0, index_if_nonzero, KINDS.index("zero"))
    return np.array(KINDS).take(kind_index)


def compute_intercept_interval(alpha: Array, y: Array, scores: Array, C: float | Array) -> tuple[float, float]:
    """Return the lowest and the highest optimal b, given an optimal `alpha`, y = ±1 and `scores` = wᵀx.

    A free point lies on its margin, which fixes b. Without one, each point only bounds b from one side.
    """
    b_on_margin = y - scores  # the b that would give each point y f(x) = 1
    b_of_free_points = b_on_margin[(alpha > 0) & (alpha < C)]
    if len(b_of_free_points):
        b = float(b_of_free_points.sum()) / len(b_of_free_points)  # they differ only by rounding
        return b, b
    is_lower_bound = (y > 0) == (alpha == 0)  # y = +1 with α = 0, or y = −1 with α = C
    b_low = float(b_on_margin[is_lower_bound].max())
    b_high = float(b_on_margin[~is_lower_bound].min())
    return min(b_low, b_high), b_high  # rounding may put b_low above b_high


def compute_kkt_violations(alpha: Array, margins: Array, C: float | Array) -> Array:
    """Return how far each point's margin y f(x) is from the range that its α requires; 0 if it is inside.

    α < C requires y f(x) ≥ 1, and α > 0 requires y f(x) ≤ 1.
    """
    shortfall: Array = np.where(alpha < C, 1 - margins, 0.0)  # α < C requires y f(x) ≥ 1
    excess: Array = np.where(alpha > 0, margins - 1, 0.0)  # α > 0 requires y f(x) ≤ 1
    return np.maximum(shortfall, excess)
