"""Task 7a's mistakes for η > 0. Each changes one formula of the correct step."""

from collections.abc import Callable

import numpy as np

from svmlab.content.build_svm.parts import match_formula
from svmlab.content.build_svm.q7_smo.dual import (
    apply_step,
    compute_coordinate_limits,
    compute_curvature,
    compute_step_limits,
    compute_unclipped_step_size,
)
from svmlab.questions.functions import ResultPredicate
from svmlab.utils.validation import Array


class _Step:
    """One case and the terms of its correct step, from which the wrong formulas are built."""

    def __init__(self, alpha: Array, i: int, j: int, K: Array, y: Array, c: Array) -> None:
        """Store the case, and compute its curvature `eta`, unclipped step size `t` and limits `low` and `high`."""
        self.alpha = alpha
        self.i = i
        self.j = j
        self.K = K
        self.y = y
        self.c = c
        self.eta = compute_curvature(K, i, j)
        self.t = compute_unclipped_step_size(alpha, i, j, K, y)
        self.low, self.high = compute_step_limits(alpha, i, j, y, c)

    def compute_alpha(self, t: float | None = None, limits: tuple[float, float] | None = None) -> Array:
        """Return α after a step of size `t` that is clipped to `limits`. Both default to the correct values."""
        if t is None:
            t = self.t
        low, high = limits or (self.low, self.high)
        return apply_step(self.alpha, self.i, self.j, self.y, np.clip(t, low, high))


def _apply_step_with_unsigned_alpha(step: _Step) -> Array:
    """Return α after the step for v = y − Kα in place of y − K(αy)."""
    v = step.y - step.K @ step.alpha
    return step.compute_alpha(t=(v[step.i] - v[step.j]) / step.eta)


def _apply_unclipped_step(step: _Step) -> Array:
    """Return α after the step of size (vᵢ − vⱼ)/η without clipping, so that it may violate 0 ≤ α ≤ c."""
    return step.compute_alpha(limits=(-np.inf, np.inf))


def _apply_step_with_one_box(step: _Step, index: int, sign: float) -> Array:
    """Return α after a step that keeps only α[`index`] within its bounds. That α changes by `sign` × t."""
    return step.compute_alpha(limits=compute_coordinate_limits(step.alpha, index, sign, step.c))


def _apply_step_except_at(step: _Step, index: int) -> Array:
    """Return α after the correct step, but with α[`index`] left unchanged."""
    alpha = step.compute_alpha()
    alpha[index] = step.alpha[index]
    return alpha


def _apply_step_with_common_bound(step: _Step, C: float) -> Array:
    """Return α after a step that uses `C` as the upper bound of both points."""
    common_bounds = np.full_like(step.c, C)
    return step.compute_alpha(limits=compute_step_limits(step.alpha, step.i, step.j, step.y, common_bounds))


def _match_step(formula: Callable[[_Step], Array]) -> ResultPredicate:
    """Return a predicate that holds if the result is close to `formula`'s value for the case."""
    return match_formula(lambda **case: formula(_Step(**case)))


_WRONG_STEPS: list[tuple[str, Callable[[_Step], Array]]] = [
    ("step_backwards", lambda step: step.compute_alpha(t=-step.t)),
    # η is taken as Kᵢᵢ + Kⱼⱼ − Kᵢⱼ, as Kᵢᵢ + Kⱼⱼ + 2Kᵢⱼ, and as 1.
    ("step_curvature", lambda step: step.compute_alpha(t=step.t * step.eta / (step.eta + step.K[step.i, step.j]))),
    ("step_curvature", lambda step: step.compute_alpha(t=step.t * step.eta / (step.eta + 4 * step.K[step.i, step.j]))),
    ("step_curvature", lambda step: step.compute_alpha(t=step.t * step.eta)),
    ("kernel_no_label", _apply_step_with_unsigned_alpha),
    ("step_unclipped", _apply_unclipped_step),
    ("step_each_clipped", lambda step: _apply_unclipped_step(step).clip(0, step.c)),
    ("step_one_way", lambda step: step.compute_alpha(limits=(0, step.high))),
    ("step_one_way", lambda step: step.compute_alpha(limits=(-np.inf, step.high))),
    ("step_one_box", lambda step: _apply_step_with_one_box(step, step.i, step.y[step.i])),
    ("step_one_box", lambda step: _apply_step_with_one_box(step, step.j, -step.y[step.j])),
    ("step_one_moved", lambda step: _apply_step_except_at(step, step.i)),
    ("step_one_moved", lambda step: _apply_step_except_at(step, step.j)),
    ("one_bound", lambda step: _apply_step_with_common_bound(step, step.c[step.i])),
    ("one_bound", lambda step: _apply_step_with_common_bound(step, step.c[step.j])),
    ("step_two_only", lambda step: step.compute_alpha()[[step.i, step.j]]),
]
STEP_MISTAKES = [(name, _match_step(formula)) for name, formula in _WRONG_STEPS]
