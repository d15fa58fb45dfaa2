"""An approximate β from updating two of its entries at a time, which keeps Σβ = 0.

This is Platt's (1998) SMO, reduced to a warm start. It needs only the rows of K of the points that it updates.
solvers/smo.py is the version to learn from; the loop here is arranged for speed, and so calls few functions.
"""

import numpy as np
from scipy.linalg.blas import daxpy  # daxpy(x, y, n, a) is y += a x, in one pass; keywords would slow it

from svmlab.solvers.exact.dual import Box
from svmlab.solvers.exact.kernel.kernel_cache import KernelCache
from svmlab.utils.validation import Array

CURVATURE_DECAY = 0.8  # of the moving average that predicts the step size: it follows about the last five steps
STEP_OVERESTIMATE = 1.2  # the predicted step is slightly longer than the recent ones, so that it can grow
PREFETCH_ROW_COUNT = 16  # where single rows are expensive, this many of the likeliest are computed together
MIN_CURVATURE = 1e-100  # replaces a curvature of 0 in a division


def run_smo_steps(
    cache: KernelCache, box: Box, *, beta: Array, residuals: Array, max_steps: int, tolerance: float
) -> None:
    """Take up to `max_steps` SMO steps, updating `beta` and `residuals` = y − Kβ in place.

    Stop early once the maximal violating pair's residuals differ by less than `tolerance`.
    """
    n = cache.n
    rows = cache.rows
    diagonal = cache.diagonal
    lower = box.lower
    upper = box.upper
    diagonal_varies = diagonal.min() < diagonal.max()
    relative_curvature = 1.0  # a moving average of the pair's curvature over Kᵢᵢ

    # Added to the residuals, these masks exclude the points whose β cannot rise, or cannot fall.
    rise_mask: Array = np.where(beta < upper, 0, -np.inf)
    fall_mask: Array = np.where(beta > lower, 0, np.inf)
    rise_keys, fall_keys = np.empty((2, n))  # buffers for those sums

    for _ in range(max_steps):
        # The maximal violating pair: βᵢ is to rise, and βⱼ to fall.
        i = int(np.add(residuals, rise_mask, rise_keys).argmax())
        j = int(np.add(residuals, fall_mask, fall_keys).argmin())
        residual_i = residuals.item(i)
        violation = residual_i - residuals.item(j)
        if violation < tolerance:
            return
        beta_i = beta.item(i)
        max_rise = upper.item(i) - beta_i
        K_ii = diagonal.item(i) + MIN_CURVATURE
        if rows[i] is None:
            _fetch_row(cache, i, keys=rise_keys, threshold=residual_i - violation / 2, sign=1)

        # A step t gains t (eᵢ − eⱼ) − ½ t² (Kᵢᵢ − 2Kᵢⱼ + Kⱼⱼ). Select the j that gains most at the predicted t.
        predicted_step = min(max_rise, STEP_OVERESTIMATE * violation / (relative_curvature * K_ii))
        daxpy(rows[i], fall_keys, n, -predicted_step)
        if diagonal_varies:
            daxpy(diagonal, fall_keys, n, predicted_step / 2)
        best_j = int(fall_keys.argmin())
        if residuals.item(best_j) < residual_i:
            j = best_j
        else:  # no j gains at so long a step, so predict a shorter one next time
            relative_curvature *= 2
        if rows[j] is None:
            _fetch_row(cache, j, keys=residuals + fall_mask, threshold=residual_i - violation / 2, sign=-1)

        # Take the optimal step for the pair, clipped to the box.
        beta_j = beta.item(j)
        max_fall = beta_j - lower.item(j)
        curvature = max(K_ii - 2 * rows[i].item(j) + diagonal.item(j), MIN_CURVATURE)
        unclipped_step = (residual_i - residuals.item(j)) / curvature
        step = min(max_rise, max_fall, unclipped_step)
        average_increment = (1 - CURVATURE_DECAY) * violation / (unclipped_step * K_ii)
        relative_curvature = CURVATURE_DECAY * relative_curvature + average_increment
        if step == max_rise:
            beta[i] = upper[i]
            rise_mask[i] = -np.inf
        else:
            beta[i] = beta_i + step
            rise_mask[i] = 0.0
        if step == max_fall:
            beta[j] = lower[j]
            fall_mask[j] = np.inf
        else:
            beta[j] = beta_j - step
            fall_mask[j] = 0.0
        fall_mask[i] = 0.0
        rise_mask[j] = 0.0
        daxpy(rows[i], residuals, n, -step)
        daxpy(rows[j], residuals, n, step)


def _fetch_row(cache: KernelCache, index: int, *, keys: Array, threshold: float, sign: int) -> None:
    """Compute row `index` of K. Where batches are faster, also prefetch up to PREFETCH_ROW_COUNT other rows.

    Those are the uncached rows whose `keys` are farthest above `threshold` if `sign` is 1, or below it if −1.
    """
    if cache.row_count < cache.single_row_limit:
        cache.compute_row(index)
        return
    is_beyond_threshold = sign * (keys - threshold) > 0
    prefetched = (is_beyond_threshold & ~cache.is_cached).nonzero()[0]
    if len(prefetched) > PREFETCH_ROW_COUNT:
        farthest = np.argpartition(-sign * keys[prefetched], PREFETCH_ROW_COUNT)[:PREFETCH_ROW_COUNT]
        prefetched = prefetched[farthest]
    cache.ensure_rows(np.append(prefetched[prefetched != index], index))
