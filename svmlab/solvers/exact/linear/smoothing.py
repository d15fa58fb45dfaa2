"""Step 1 of a linear fit: a warm start that identifies the points near the margin.

Smooth the hinge loss over a band of residuals |e| < width/2 (see exact/smoothed_hinge.py), and minimise over
(w, b) by Newton's method (Chapelle, 2007). Then reduce the width and repeat.
A poor warm start costs the later steps time, but does not affect their result.
"""

import math

import numpy as np

from svmlab.solvers.exact.dual import Box
from svmlab.solvers.exact.linear.dual import LinearDual
from svmlab.solvers.exact.linear.hessian import factorize_hessian
from svmlab.solvers.exact.smoothed_hinge import SmoothedHinge
from svmlab.utils.progress import Progress
from svmlab.utils.validation import Array

# The target size of the final band is the sum of two terms.
BAND_POINTS_PER_DIMENSION = 4  # times d + 1: that many points can be free, and their neighbours have similar residuals
BAND_POINTS_PER_SQRT_N = 0.5  # times √n: dense margins need more, and so many cost little beside one pass over X

INITIAL_WIDTH = 2.5  # at w = 0 every |e| is 1, so the width must exceed 2 for the band to hold every point
WIDTH_DIVISOR = 4  # a smaller one needs more widths, and a larger one more Newton steps at each
MIN_WIDTH = 1e-12  # below this, the residuals are mostly rounding error
MAX_STEPS_PER_WIDTH = 12  # one or two are usual; a warm start is not worth more
# A band narrower than STALL_WIDTH that keeps STALL_FRACTION of its points holds ties, so the iteration stops.
STALL_WIDTH = 0.05
STALL_FRACTION = 0.7
MAX_REUSED_BAND_PER_FEATURE = 4  # in a smaller band many points are free, and they stay in it as the width shrinks

# Wide bands are costly, so a large problem is first solved on a subsample.
SUBSAMPLE_STRIDE = 4  # the subsample has one point in this many
SUBSAMPLE_MIN_POINTS = 4000  # a problem is large above this many points,
SUBSAMPLE_POINTS_PER_HESSIAN_ENTRY = 4  # plus this many times d²
SUBSAMPLE_STALL_WIDTH = 1.0  # a subsample's ties say nothing about the full problem, so it stops at the first stall
SUBSAMPLE_MAX_BAND_FRACTION = 0.4  # if more of the subsample stays in the band, its solution is not used


class SmoothedPrimal:
    """The state of Newton's method on the primal objective, with the hinge smoothed over |e| < width/2.

    `w` and `b` are the current iterate. `residuals` and `beta`, of shape (n,), are its e and the loss's
    derivative. `band` holds the indices of the points with |e| < width/2.
    """

    def __init__(self, dual: LinearDual, *, width: float, w: Array, b: float) -> None:
        """Start at (w, b), with the hinge loss smoothed over the band of residuals e = y − f(x) with |e| < width/2."""
        self.dual = dual
        self.box = dual.box
        self.w = w
        self.b = b
        self.alpha_upper: Array = self.box.upper - self.box.lower
        self.box_centre: Array = 0.5 * (self.box.upper + self.box.lower)
        self.residuals: Array = self.box.y - b - dual.compute_scores(w)
        self._set_width(width)

    def take_newton_step(self) -> bool:
        """Take one Newton step. Return True if it was short enough to count as convergence at this width."""
        band = self.band
        if not len(band):  # b needs at least one equation
            band = abs(self.residuals).argmin(axis=0, keepdims=True)
        return self._move_along_newton_direction(band, self.beta) < self.width / 2

    def minimize_exactly(self) -> None:
        """Take Newton steps at the current width until one converges and leaves the band's set of points unchanged.

        The iterate is then the exact minimum of the smoothed objective. At most MAX_STEPS_PER_WIDTH steps are taken.
        """
        for _ in range(MAX_STEPS_PER_WIDTH):
            previous_band = self.band
            has_converged = self.take_newton_step()
            if has_converged and np.array_equal(previous_band, self.band):
                return

    def reduce_width(self) -> None:
        """Divide the width by at least WIDTH_DIVISOR, and adjust the iterate to the new width."""
        previous_band = self.band
        f_values: Array = self.box.y - self.residuals
        f_range = f_values[f_values.argmax()] - f_values[f_values.argmin()]
        if f_range < self.width / WIDTH_DIVISOR:
            # At a very small C, f is nearly constant, and any wider band holds a whole class. Skip those widths.
            shift = _compute_balancing_shift(self.residuals, self.box)
            self.b = self.b + shift
            self.residuals = self.residuals - shift
            self._set_width(max(f_range, MIN_WIDTH / WIDTH_DIVISOR))
            return
        self._set_width(self.width / WIDTH_DIVISOR)
        if 0 < len(previous_band) < MAX_REUSED_BAND_PER_FEATURE * len(self.w):
            # Step as if the previous band's points were still in the quadratic region.
            offsets: Array = self.loss.curvature[previous_band] * self.residuals[previous_band]
            unclipped_beta = self.beta.copy()
            unclipped_beta[previous_band] = self.box_centre[previous_band] + offsets
            self._move_along_newton_direction(previous_band, unclipped_beta)

    def _set_width(self, width: float) -> None:
        """Set the width, and recompute the loss, β and the band at the current residuals."""
        self.width = width
        self.loss = SmoothedHinge(self.box, self.box_centre, self.alpha_upper / width)
        self.beta = self.loss.compute_beta(self.residuals)
        self.band = self._find_band()

    def _find_band(self) -> Array:
        """Return the indices of the points whose residual e = y − f(x) has |e| < width/2."""
        magnitudes: Array = abs(self.residuals)
        return (magnitudes < self.width / 2).nonzero()[0]

    def _move_along_newton_direction(self, band: Array, beta: Array) -> float:
        """Update the iterate by a line search along the Newton direction, from `band`'s Hessian and `beta`'s gradient.

        Return the root-mean-square change of f on `band` after a full step, inf after a shortened step, and 0
        if no step was possible.
        """
        try:
            solve_hessian_system = factorize_hessian(self.dual.get_rows(band), self.loss.curvature[band])
        except ArithmeticError:
            return 0.0
        w_step, b_step = solve_hessian_system(self.dual.compute_w(beta) - self.w, float(beta.sum()))
        f_step = self.dual.compute_scores(w_step)
        f_step += b_step
        step_size, self.residuals, self.beta = self.loss.search_step_size(
            self.residuals,
            self.beta,
            f_step=f_step,
            w_dot_step=float(self.w.dot(w_step)),
            step_squared_norm=float(w_step.dot(w_step)),
        )
        self.w = self.w + step_size * w_step
        self.b = self.b + step_size * b_step
        self.band = self._find_band()
        if step_size == 0:
            return 0.0
        if step_size < 1:
            return math.inf
        band_f_step = f_step[band]
        return math.sqrt(band_f_step.dot(band_f_step) / len(band))


def compute_target_band_size(dual: LinearDual) -> int:
    """Return the number of points near the margin at or below which the warm start stops narrowing its band.

    For n points and d features it is BAND_POINTS_PER_DIMENSION × (d + 1) + ⌊BAND_POINTS_PER_SQRT_N × √n⌋.
    """
    n, d = dual.X.shape
    return BAND_POINTS_PER_DIMENSION * (d + 1) + int(BAND_POINTS_PER_SQRT_N * n**0.5)


def minimize_smoothed_primal(dual: LinearDual, progress: Progress, stall_width: float = STALL_WIDTH) -> SmoothedPrimal:
    """Minimise the smoothed objective at decreasing widths, and return the final state.

    Stop when the band reaches its target size, when it stops shrinking at a width below `stall_width`, or
    when the width is below MIN_WIDTH.
    """
    primal = _initialize_primal(dual, progress)
    target_size = compute_target_band_size(dual)
    previous_size = math.inf
    while True:
        for _ in range(MAX_STEPS_PER_WIDTH):
            progress.advance()
            if primal.take_newton_step():
                break
        band_size = len(primal.band)
        has_stalled = band_size > STALL_FRACTION * previous_size and primal.width < stall_width
        if band_size <= target_size or has_stalled or primal.width < MIN_WIDTH:
            return primal
        previous_size = band_size
        primal.reduce_width()


def _initialize_primal(dual: LinearDual, progress: Progress) -> SmoothedPrimal:
    """Return the first iterate: a subsample's solution if the problem is large and that is informative, else w = 0."""
    n, d = dual.X.shape
    box = dual.box
    if n > SUBSAMPLE_MIN_POINTS + SUBSAMPLE_POINTS_PER_HESSIAN_ENTRY * d**2:
        indices_by_class = [(box.y == label).nonzero()[0][::SUBSAMPLE_STRIDE] for label in (-1, 1)]
        indices: Array = np.concatenate(indices_by_class)
        # Each sampled point represents SUBSAMPLE_STRIDE points, so its bounds are that many times wider.
        lower: Array = SUBSAMPLE_STRIDE * box.lower[indices]
        upper: Array = SUBSAMPLE_STRIDE * box.upper[indices]
        sample_box = Box(box.y[indices], lower, upper)
        sample_dual = LinearDual.from_points(sample_box, dual.get_rows(indices), dual.feature_scales)
        sample_primal = minimize_smoothed_primal(sample_dual, progress, SUBSAMPLE_STALL_WIDTH)
        if len(sample_primal.band) < SUBSAMPLE_MAX_BAND_FRACTION * len(indices):
            return SmoothedPrimal(dual, width=sample_primal.width, w=sample_primal.w, b=sample_primal.b)
    return SmoothedPrimal(dual, width=INITIAL_WIDTH, w=np.zeros(d), b=0.0)


def _compute_balancing_shift(residuals: Array, box: Box) -> float:
    """Return the change of b after which the margin violators of the two classes have the same total Cᵢ."""
    order: Array = np.argsort(residuals)
    alpha_upper: Array = box.upper - box.lower
    cumulative_upper: Array = np.cumsum(alpha_upper[order])
    positive_total = float(box.upper.sum())
    rank = int(cumulative_upper.searchsorted(positive_total, side="right"))
    rank = min(rank, len(residuals) - 1)
    return float(residuals[order[rank]])
