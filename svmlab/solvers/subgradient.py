"""Subgradient descent on ½‖w‖² + C Σ max(0, 1 − yᵢ f(xᵢ)). It converges slowly to the optimum of the QP."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from svmlab.losses import hinge_loss
from svmlab.utils.progress import Progress
from svmlab.utils.validation import Array, validate_binary_data, validate_positive

# For an exponent p with ½ < p ≤ 1, the step lengths 1/tᵖ have an infinite sum, and their squares a finite one.
STEP_DECAY_EXPONENT = 0.75


@dataclass(frozen=True)
class Descent:
    """The best iterate of subgradient descent. That need not be the last, since a step may raise the objective.

    Attributes
    ----------
    w : ndarray of shape (d,)
    b : float
    objective : float
        The objective at (w, b), which is the minimum of `history`.
    history : ndarray of shape (steps + 1,)
        The objective at the start and after each step.
    """

    w: Array
    b: float
    objective: float
    history: Array = field(repr=False)


def subgradient_descent(X: ArrayLike, y: ArrayLike, C: float = 1.0, steps: int = 2000, rate: float = 1.0) -> Descent:
    """Minimise ½‖w‖² + C Σ max(0, 1 − yᵢ f(xᵢ)) by subgradient descent from w = 0, b = 0.

    Parameters
    ----------
    X : array-like of shape (n, d)
        One point per row. It converges fastest on standardised features.
    y : array-like of shape (n,)
        Any two labels, of which the later in sorted order is +1.
    C : float, default 1.0
        The cost of one unit of slack.
    steps : int, default 2000
        The number of steps.
    rate : float, default 1.0
        Step t has the length rate / t^¾.

    Returns
    -------
    Descent
        The best `w`, `b` and `objective`, and the objective's `history`.

    Raises
    ------
    ValueError
        If X or y is invalid, C or `rate` is not positive, or `steps` is not a positive integer.
    """
    X, y, _ = validate_binary_data(X, y)
    C = validate_positive(C, "C")
    rate = validate_positive(rate, "rate")
    if not isinstance(steps, int | np.integer) or steps < 1:
        raise ValueError(f"steps must be a whole number from 1 up, not {steps!r}.")

    signed_costs = C * y
    w: Array = np.zeros(X.shape[1])
    b = 0.0
    best_w, best_b = w, b
    best_objective = math.inf
    history = []
    with Progress("svmlab.subgradient_descent", steps) as progress:
        for t in range(1, steps + 2):  # the extra iteration evaluates the result of the last step
            slack = hinge_loss(y * (X @ w + b))
            objective = float(w @ w / 2 + C * slack.sum())
            history.append(objective)
            if objective < best_objective:
                best_w, best_b = w, b
                best_objective = objective

            # The subgradient (g_w, g_b). At the kink y f(x) = 1, the hinge's slope is taken to be 0.
            coefficients = np.where(slack > 0, signed_costs, 0.0)  # only points with slack contribute
            g_w = w - coefficients @ X
            g_b = -coefficients.sum()
            g_norm = math.sqrt(g_w @ g_w + g_b**2) or 1

            eta = rate / t**STEP_DECAY_EXPONENT / g_norm
            w = w - eta * g_w
            b = float(b - eta * g_b)
            progress.advance()
    return Descent(w=best_w, b=best_b, objective=best_objective, history=np.array(history))
