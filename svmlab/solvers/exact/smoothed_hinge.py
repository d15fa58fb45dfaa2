"""The smoothed hinge loss, which the linear and the kernel warm start minimise by Newton's method.

The hinge loss's derivative, βᵢ, jumps from one bound to the other as the residual eᵢ passes 0. The smoothed
loss replaces the jump with a linear segment. It is piecewise quadratic and differentiable, and so is the
objective ½‖w‖² + Σ loss(eᵢ). The band is the set of points whose residual is in the quadratic region.
"""

from dataclasses import dataclass

import numpy as np

from svmlab.solvers.exact.dual import Box
from svmlab.utils.validation import Array

SLOPE_TOLERANCE = 0.2  # a line search ends at this fraction of the initial slope: the next Newton step gains more
MAX_LINE_SEARCH_ITERATIONS = 30  # half of them bisect, so these give over four digits of the step size


@dataclass(slots=True)
class SmoothedHinge:
    """The loss whose derivative at residual e is β = clip(centre + curvature × e, box.lower, box.upper)."""

    box: Box
    centre: Array  # β at e = 0, with shape (n,)
    curvature: Array  # the second derivative in the band, with shape (n,)

    def compute_beta(self, residuals: Array) -> Array:
        """Return the loss's derivative β at each of the n residuals."""
        beta: Array = self.curvature * residuals
        beta += self.centre
        np.maximum(beta, self.box.lower, out=beta)
        np.minimum(beta, self.box.upper, out=beta)
        return beta

    def search_step_size(
        self, residuals: Array, beta: Array, *, f_step: Array, w_dot_step: float, step_squared_norm: float
    ) -> tuple[float, Array, Array]:
        """Return the step size t in [0, 1] that roughly minimises the objective, and the residuals and β at t.

        `residuals` and `beta` are the values at t = 0. The full step changes w by Δw, and each f(xᵢ) by
        `f_step[i]`. `w_dot_step` is wᵀΔw, and `step_squared_norm` is ‖Δw‖². t is 0 if the step does not descend.
        """
        initial_slope = w_dot_step - float(beta.dot(f_step))  # the objective's derivative in t
        if not initial_slope < 0:
            return 0.0, residuals, beta

        # The minimum is bracketed by [low, high]. Try the full step, then alternate false position with bisection.
        low, low_slope = 0.0, initial_slope
        high, high_slope = 1.0, 0.0
        for iteration in range(MAX_LINE_SEARCH_ITERATIONS):
            if iteration == 0:
                t = 1.0
            elif iteration % 2:
                t = low + (high - low) * low_slope / (low_slope - high_slope)
            else:
                t = (low + high) / 2
            f_change: Array = f_step if iteration == 0 else t * f_step
            new_residuals: Array = residuals - f_change
            new_beta = self.compute_beta(new_residuals)
            slope = w_dot_step + t * step_squared_norm - float(new_beta.dot(f_step))
            if slope <= 0:
                if t == 1 or slope > SLOPE_TOLERANCE * initial_slope:
                    break
                low, low_slope = t, slope
                continue
            # t is past the minimum. A small slope may have lasted long, so also require a lower objective.
            if slope < -SLOPE_TOLERANCE * initial_slope:
                change = t * initial_slope + t * t * step_squared_norm / 2
                if change + self._compute_linearization_error(beta, new_beta, new_residuals) < 0:
                    break
            high, high_slope = t, slope
        return t, new_residuals, new_beta

    def _compute_linearization_error(self, beta: Array, new_beta: Array, new_residuals: Array) -> float:
        """Return the total loss at `new_residuals` minus its tangent at the old residuals, whose slope is `beta`."""
        changed = (new_beta != beta).nonzero()[0]
        old: Array = beta[changed]
        new: Array = new_beta[changed]
        mean_beta: Array = (old + new) / 2
        centred_beta: Array = mean_beta - self.centre[changed]
        residuals_at_mean: Array = centred_beta / self.curvature[changed]
        residual_excess: Array = new_residuals[changed] - residuals_at_mean
        beta_change: Array = new - old
        return float(beta_change.dot(residual_excess))
