"""Step 1 of a kernel fit: a warm start, which is a β with the correct kind (zero, free or bound) for most points.

SMO steps (pairs.py) are cheap, and often sufficient. Where they converge slowly, as at a large C, Newton's
method continues: proximal.py, or the linear warm start if φ(x) is short (monomials.py).
A poor warm start costs the later steps time, but does not affect their result.
"""

from typing import NamedTuple

import numpy as np

from svmlab.solvers.exact.dual import Box
from svmlab.solvers.exact.kernel.kernel_cache import KernelCache
from svmlab.solvers.exact.kernel.monomials import MonomialMap
from svmlab.solvers.exact.kernel.pairs import run_smo_steps
from svmlab.solvers.exact.kernel.proximal import run_proximal_point
from svmlab.solvers.exact.linear.dual import LinearDual
from svmlab.solvers.exact.linear.smoothing import minimize_smoothed_primal
from svmlab.utils.progress import Progress
from svmlab.utils.validation import Array

RESIDUAL_TOLERANCE = 0.03  # at this residual bound few points' kinds are uncertain; LIBSVM continues to 0.001
MAX_NEAR_MARGIN_POINTS = 100  # more points at a bound within the tolerance would slow cvxopt, so it is reduced
MIN_RESIDUAL_TOLERANCE = 1e-12  # the rounding error of the residuals
LOOSE_RESIDUAL_TOLERANCE = 0.15  # below this, cvxopt alone is faster than Newton's method followed by cvxopt
# Between two convergence checks, SMO takes MIN_STEPS_PER_CHECK steps plus STEPS_PER_CHECK_GROWTH of all so far.
MIN_STEPS_PER_CHECK = 100
STEPS_PER_CHECK_GROWTH = 0.25
SMO_BUDGET_IN_NEWTON_STEPS = 5  # SMO gets the time of this many, about a third of what Newton's method would need
SUPPORT_VECTORS_PER_MONOMIAL = 2  # with more support vectors for each entry of φ(x), the linear warm start is faster


class WarmStart(NamedTuple):
    """An approximate solution of the dual."""

    beta: Array  # feasible, with shape (n,)
    residuals: Array  # shape (n,)
    residual_bound: float  # an estimate of how far the residuals may be from the optimum's


def compute_warm_start(
    cache: KernelCache, box: Box, *, initial_beta: Array, monomial_map: MonomialMap, progress: Progress
) -> WarmStart:
    """Return an approximate dual solution: a feasible β, its residuals y − f(x), and an estimate of their error.

    SMO starts from the feasible `initial_beta`, which is overwritten. If it converges slowly, Newton's method
    continues: on the explicit features of `monomial_map` if they are few, and otherwise on the kernel matrix.
    """
    max_support_count = SUPPORT_VECTORS_PER_MONOMIAL * monomial_map.dimension
    smo_start, tolerance = _run_smo(
        cache, box, beta=initial_beta, max_support_count=max_support_count, progress=progress
    )
    if smo_start.residual_bound < tolerance:
        return smo_start
    if smo_start.residual_bound < LOOSE_RESIDUAL_TOLERANCE:
        near_margin_count = np.count_nonzero(abs(smo_start.residuals) < smo_start.residual_bound)
        if near_margin_count <= MAX_NEAR_MARGIN_POINTS:
            return smo_start

    if np.count_nonzero(smo_start.beta) > max_support_count:
        features = monomial_map.features
        linear_dual = LinearDual.from_points(box, features, abs(features).max(axis=0))
        primal = minimize_smoothed_primal(linear_dual, progress)
        primal.minimize_exactly()
        beta = primal.beta
        residuals = primal.residuals
        residual_bound = primal.width / 2
    else:
        beta, residuals = run_proximal_point(
            cache, box, beta=smo_start.beta, residuals=smo_start.residuals, tolerance=tolerance / 2, progress=progress
        )
        residual_bound = float(box.compute_kkt_violations(beta, residuals).max())

    feasible_beta = _restore_zero_sum(box, beta)
    if feasible_beta is None:
        return smo_start
    return WarmStart(feasible_beta, residuals, residual_bound)


def _run_smo(
    cache: KernelCache, box: Box, *, beta: Array, max_support_count: float, progress: Progress
) -> tuple[WarmStart, float]:
    """Improve `beta` in place by SMO. Return the warm start, and the tolerance that its residual bound should meet.

    Stop when it meets that tolerance, when the time budget is spent, or above `max_support_count` support vectors.
    """
    residuals = box.y - cache.multiply_gram(beta)  # without b
    tolerance = RESIDUAL_TOLERANCE
    total_steps = 0
    while True:
        progress.advance()
        step_count = MIN_STEPS_PER_CHECK + int(STEPS_PER_CHECK_GROWTH * total_steps)
        total_steps += step_count
        run_smo_steps(cache, box, beta=beta, residuals=residuals, max_steps=step_count, tolerance=tolerance)

        # At the optimum, max_rising ≤ b ≤ min_falling.
        max_rising = float(np.where(beta < box.upper, residuals, -np.inf).max())
        min_falling = float(np.where(beta > box.lower, residuals, np.inf).min())
        is_free = box.compute_distance_to_bound(beta) > 0
        free_count = np.count_nonzero(is_free)
        b = float(residuals @ is_free / free_count) if free_count else (max_rising + min_falling) / 2
        start = WarmStart(beta, residuals - b, max(0.0, max_rising - min_falling))

        if start.residual_bound < LOOSE_RESIDUAL_TOLERANCE:
            margin_distances = abs(start.residuals[~is_free])
            if np.count_nonzero(margin_distances < tolerance) > MAX_NEAR_MARGIN_POINTS:
                cutoff = np.partition(margin_distances, MAX_NEAR_MARGIN_POINTS)[MAX_NEAR_MARGIN_POINTS]
                tolerance = max(float(cutoff), MIN_RESIDUAL_TOLERANCE)
            if start.residual_bound < tolerance:
                return start, tolerance

        is_violator = box.compute_kkt_violations(beta, start.residuals) > 0
        band_size = int(np.count_nonzero(is_free | is_violator))
        time_spent = total_steps * _estimate_smo_step_time(cache.n)
        time_budget = SMO_BUDGET_IN_NEWTON_STEPS * _estimate_newton_step_time(band_size, cache.n)
        if time_spent > time_budget or np.count_nonzero(beta) > max_support_count:
            return start, tolerance


def _restore_zero_sum(box: Box, beta: Array) -> Array | None:
    """Return a copy of `beta` with Σβ = 0, by shifting each entry in proportion to its distance to its nearer bound.

    Return None if |Σβ| is at least the sum of those distances, since the result could then leave the box.
    """
    distances = box.compute_distance_to_bound(beta)
    total_distance = distances.sum()
    excess = beta.sum()
    if not abs(excess) < total_distance:
        return None
    return beta - excess * distances / total_distance


def _estimate_smo_step_time(n: int) -> float:
    """Return the nanoseconds of one SMO step on n points: Python's overhead, and six passes over the residuals.

    The coefficients were measured. Only the ratio to `_estimate_newton_step_time` matters.
    """
    return 3_000 + 1.3 * n


def _estimate_newton_step_time(band_size: int, n: int) -> float:
    """Return the nanoseconds of one Newton step on n points, `band_size` of them in the band.

    The terms are Python's overhead, gathering the band's block of K, factorising it, and a pass over its rows.
    """
    return 100_000 + 3 * band_size**2 + band_size**3 / 250 + band_size * n / 2
