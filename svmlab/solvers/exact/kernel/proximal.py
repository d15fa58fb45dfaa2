"""The proximal point method (Rockafellar, 1976), which updates all free β together where SMO converges slowly.

Centre a smoothed hinge loss (see exact/smoothed_hinge.py) on each βᵢ, and minimise the smooth objective by
Newton's method. Then centre the losses on the new β, increase their curvature and repeat.
"""

import numpy as np

from svmlab.solvers.exact.dual import Box
from svmlab.solvers.exact.kernel.cholesky import factorize_bordered_system
from svmlab.solvers.exact.kernel.kernel_cache import KernelCache
from svmlab.solvers.exact.smoothed_hinge import SmoothedHinge
from svmlab.utils.progress import Progress
from svmlab.utils.validation import Array

INITIAL_CURVATURE = 0.1  # initially a residual of 1 changes β by this fraction of C,
MAX_INITIAL_SCORE_CHANGE = 30  # or less if its own score would change by more than this: Newton's method would zigzag
CURVATURE_GROWTH = 4  # a smaller one needs more proximal iterations, and a larger one more Newton steps in each
MAX_BAND_CHANGE = 0.3  # Newton's method has converged after a full step that changes at most this fraction of the band
MAX_NEWTON_STEPS = 100  # in total; ten to forty are usual


class ProximalNewton:
    """The state of Newton's method on one proximal subproblem.

    `coefficients` represents w = Σ coefficientsᵢ φ(xᵢ). `beta` is the loss's derivative at `residuals`, and
    equals `coefficients` at the minimum. All three have shape (n,).
    """

    def __init__(self, cache: KernelCache, loss: SmoothedHinge, residuals: Array) -> None:
        """Start Newton's method at the β on which `loss` is centred, whose residuals y − f(x) are `residuals`."""
        self.cache = cache
        self.loss = loss
        self.coefficients = loss.centre
        self.residuals = residuals
        self.beta = loss.compute_beta(residuals)

    def compute_band_mask(self) -> Array:
        """Return a mask of the band: the points whose residuals are in the quadratic region of the smoothed loss.

        If no point is in that region, the mask selects the nearest point, since at least one is needed to determine b.
        """
        unclipped_beta = self.loss.centre + self.loss.curvature * self.residuals
        distances = self.loss.box.compute_distance_to_bound(unclipped_beta)
        return distances >= min(0, distances[distances.argmax()])

    def take_newton_step(self, band: Array) -> float:
        """Update `coefficients`, `residuals` and `beta` by one Newton step, and return its step size in [0, 1].

        `band` holds the indices of the points that are assumed to stay in the quadratic region of the loss. Raise
        ArithmeticError if the Newton system is singular.
        """
        cache = self.cache
        coefficients = self.coefficients

        # Outside the band, the coefficients move to β.
        outer_step = self.beta - coefficients
        outer_step[band] = 0
        score_step = cache.multiply_gram(outer_step)

        # In the band, they move so that coefficient = centre + curvature × residual, and their total is 0.
        curvature = self.loss.curvature[band]
        solve_newton_system = factorize_bordered_system(cache.gather_block(band, band), 1 / curvature)
        proximal_term: Array = (self.loss.centre[band] - coefficients[band]) / curvature
        right_side: Array = proximal_term + self.residuals[band] - score_step[band]
        required_sum = -float((coefficients + outer_step).sum())
        band_step = np.zeros(cache.n)
        band_step[band], b_step = solve_newton_system(right_side, required_sum)
        score_step += cache.multiply_gram(band_step)

        step = outer_step + band_step
        step_size, self.residuals, self.beta = self.loss.search_step_size(
            self.residuals,
            self.beta,
            f_step=score_step + b_step,
            w_dot_step=coefficients.dot(score_step),
            step_squared_norm=step.dot(score_step),
        )
        self.coefficients = coefficients + step_size * step
        return step_size

    def start_next_subproblem(self) -> None:
        """Centre the loss on the current β, and multiply its curvature by CURVATURE_GROWTH."""
        self.loss = SmoothedHinge(self.loss.box, self.beta, CURVATURE_GROWTH * self.loss.curvature)
        self.beta = self.loss.compute_beta(self.residuals)


def run_proximal_point(
    cache: KernelCache, box: Box, *, beta: Array, residuals: Array, tolerance: float, progress: Progress
) -> tuple[Array, Array]:
    """Return an improved `beta` and its `residuals`. The new β is inside the box, but Σβ is only near 0.

    Stop when every KKT violation is below `tolerance`, after MAX_NEWTON_STEPS, or at a singular Newton system.
    """
    curvature: Array = INITIAL_CURVATURE * (box.upper - box.lower)
    divisors: Array = np.maximum(1, curvature * cache.diagonal / MAX_INITIAL_SCORE_CHANGE)
    newton = ProximalNewton(cache, SmoothedHinge(box, beta, curvature / divisors), residuals)
    in_band = newton.compute_band_mask()
    is_band_reused = False
    for _ in range(MAX_NEWTON_STEPS):
        progress.advance()
        try:
            step_size = newton.take_newton_step(in_band.nonzero()[0])
        except ArithmeticError:
            break
        was_in_band = in_band
        in_band = newton.compute_band_mask()
        if step_size == 1:
            changed_count = np.count_nonzero(in_band != was_in_band)
            has_converged = bool(changed_count <= MAX_BAND_CHANGE * np.count_nonzero(in_band))
        else:  # no descent means a minimum, unless the direction came from the previous subproblem's band
            has_converged = step_size == 0 and not is_band_reused
        is_band_reused = False
        if has_converged:
            if box.compute_kkt_violations(newton.beta, newton.residuals).max() < tolerance:
                break
            newton.start_next_subproblem()
            is_band_reused = True  # the next step keeps this band, which predicts the new minimum's better
    return newton.beta, newton.residuals
