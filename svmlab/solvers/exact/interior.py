"""Step 2 of fit: cvxopt's interior-point method, using the problem's structure.

This is textbook_dual with three changes. P is a function and G is sparse. The iteration starts near the
warm start. And a `kktsolver` solves each Newton system, which for the linear kernel takes O(nd²) operations
instead of O(n³). The method is that of Vandenberghe (2010); the use of structure follows Fine and
Scheinberg (2001) and Ferris and Munson (2002). docs/solver.md has the references.

Each β has two bounds. For each bound, cvxopt keeps a slack s, the distance to the bound, and a Lagrange
multiplier z. It drives each product s z towards 0, and their sum is the duality gap. Arrays of shape (2n,)
hold the lower bounds first. This slack is not the lesson's ξ. cvxopt's x is our β, its y is our b, and its
b is the right-hand side of the equality constraint.
"""

import math
from collections.abc import Callable
from typing import Any, Protocol, Self

import numpy as np
from cvxopt import matrix, solvers, spmatrix
from scipy.linalg.blas import dasum  # Σ|xᵢ|

from svmlab.solvers.exact.dual import Box, InitialPoint
from svmlab.utils.progress import Progress
from svmlab.utils.validation import Array

# cvxopt stops when the gap has fallen to a fraction of its scale, and the active-set method does the rest.
# Below about 32 points a pivot is cheaper than an iteration, so one or two iterations are best. From about
# 300, each pivot factorises a large matrix, so cvxopt should leave no pivot to do.
GAP_TOLERANCES = ((32, 7e-2), (300, 1e-5), (math.inf, 1e-8))  # (for fewer points than this, the fraction)
MAX_ITERATIONS = 50  # about ten are usual; after fifty, rounding error has stopped all progress
MAX_ALPHA_RATIO = 4  # few α exceed the typical α by more than this factor, however large C is
MIN_INITIAL_SLACK = 0.1  # as a fraction of the slack's scale: close to a bound, steps are short
MIN_INITIAL_MULTIPLIER = 0.03  # as a fraction of the residuals' scale
INCONSISTENCY_WEIGHT = 0.04  # multipliers grow by this fraction of the mismatch between the initial residuals and β
MIN_RESIDUAL_SCALE = 1e-14  # keeps the scale positive when every initial residual is 0
MIN_TYPICAL_ALPHA = 1e-18  # as a fraction of C; keeps the scale positive when every initial α is 0

_as_array = np.frombuffer  # a NumPy view of a cvxopt vector's memory

# A function (r, t) -> (v, b) that solves (K + diag(diagonal)) v + b = r and Σv = t.
type NewtonSolver = Callable[[Array, float], tuple[Array, float]]
# A function that overwrites the right-hand side (x, y, z) of cvxopt's KKT system with its solution.
type KktSolver = Callable[[matrix, matrix, matrix], None]


class QuadraticProblem(Protocol):
    """What `solve_interior_point` requires of a problem."""

    box: Box

    def multiply_gram(self, v: Array) -> Array:
        """Return K v, for v of shape (n,)."""

    def compute_fixed_scores(self) -> Array:
        """Return the fixed points' contribution to each score, with shape (n,)."""

    def factorize_newton_system(self, diagonal: Array) -> NewtonSolver:
        """Return the NewtonSolver for K + diag(diagonal). Raise ArithmeticError if that matrix is singular."""

    def rescale_problem(self, typical_alpha: float) -> Self:
        """Return a problem with nearly the same solution that is well conditioned when α is about `typical_alpha`."""


def solve_interior_point(dual: QuadraticProblem, start: InitialPoint, progress: Progress) -> Array:
    """Return a nearly optimal β inside the box, with the entries that converge to a bound set to that bound.

    If cvxopt fails, return `start.beta`: the active-set method can start from any β in the box.
    """
    box = dual.box
    n = len(start.beta)
    dual = dual.rescale_problem(start.typical_alpha)

    def multiply_by_P(v: matrix, out: matrix, alpha: float = 1.0, beta: float = 0.0) -> None:
        """Set out = alpha Kv + beta out. cvxopt requires these two names: they are scalars, not our α and β."""
        out_array = _as_array(out)
        np.add(alpha * dual.multiply_gram(_as_array(v)), beta * out_array, out_array)

    def factorize_kkt_system(scaling: dict[str, Any]) -> KktSolver:
        """Return the solver for one iteration, given cvxopt's scaling W."""
        progress.advance()
        return _create_kkt_solver(dual, _as_array(scaling["di"]))

    q = dual.compute_fixed_scores() - box.y
    G = spmatrix([-1.0] * n + [1.0] * n, range(2 * n), [*range(n)] * 2)  # −β ≤ −lower, then β ≤ upper
    h = np.concatenate([-box.lower, box.upper])

    # The scales of the multipliers, the slacks and the gap. Every tolerance is relative to these.
    residual_scale = max(dasum(start.residuals) / n, MIN_RESIDUAL_SCALE)
    alpha_upper = box.upper - box.lower
    typical_alpha = max(start.typical_alpha, MIN_TYPICAL_ALPHA * alpha_upper[0])
    alpha_scales: Array = np.minimum(alpha_upper, MAX_ALPHA_RATIO * typical_alpha)
    gap_scale = residual_scale * dasum(alpha_scales)
    slack_scales: Array = np.concatenate([alpha_scales, alpha_scales])

    # Each point gives an estimate of −b. They are equal if the initial residuals are those of the initial β.
    negative_b = dual.multiply_gram(start.beta) + q + start.residuals
    inconsistency = negative_b[negative_b.argmax()] - negative_b[negative_b.argmin()]
    q -= negative_b[0]  # Σβ is constant, so this does not change the solution

    # The initial slacks and multipliers must be strictly positive.
    distances: Array = h - np.concatenate([-start.beta, start.beta])
    slacks: Array = np.maximum(distances, MIN_INITIAL_SLACK * slack_scales)
    signed_residuals: Array = np.concatenate([-start.residuals, start.residuals])
    extra_multiplier = MIN_INITIAL_MULTIPLIER * (residual_scale + INCONSISTENCY_WEIGHT * inconsistency)
    multipliers: Array = np.maximum(signed_residuals, 0)
    multipliers += extra_multiplier * slack_scales / slacks
    initial_values = {"x": matrix(start.beta), "s": matrix(slacks), "z": matrix(multipliers)}

    gap_tolerance = next(tolerance for point_limit, tolerance in GAP_TOLERANCES if n < point_limit)
    options = {
        "show_progress": False,
        "maxiters": MAX_ITERATIONS,
        "abstol": gap_tolerance * gap_scale,
        "reltol": 0.0,
        "feastol": math.inf,  # only the gap decides; the active-set method restores the constraints exactly
    }
    try:
        with np.errstate(over="raise", invalid="raise"):
            result = solvers.coneqp(
                P=multiply_by_P,
                q=matrix(q),
                G=G,
                h=matrix(h),
                A=matrix(1.0, (1, n)),
                b=matrix(-box.fixed_beta_sum),
                initvals=initial_values,
                kktsolver=factorize_kkt_system,
                options=options,
            )
    except (ArithmeticError, ValueError):  # the feasible set has no interior
        return start.beta

    # By complementary slackness, either s or z tends to 0. A bound is active if s is the smaller, relative to scale.
    is_active = _as_array(result["s"]) * residual_scale < _as_array(result["z"]) * slack_scales
    beta = box.clip_beta(_as_array(result["x"]))
    beta = np.where(is_active[n:], box.upper, beta)
    return np.where(is_active[:n], box.lower, beta)


def _create_kkt_solver(dual: QuadraticProblem, inverse_scaling: Array) -> KktSolver:
    """Factorise the KKT system of one cvxopt iteration, and return the function that solves it.

    That function overwrites the right-hand side (x, y, z) with the solution. `inverse_scaling`, of shape (2n,), is
    √(z/s) for each bound's multiplier z and slack s, with the lower bounds first. Raise ArithmeticError if the system
    is singular.
    """
    n = len(inverse_scaling) // 2
    barrier_weights = inverse_scaling * inverse_scaling
    solve_newton_system = dual.factorize_newton_system(barrier_weights[:n] + barrier_weights[n:])

    def solve_kkt_system(x: matrix, y: matrix, z: matrix) -> None:
        """Eliminate the multipliers z, solve for (x, y), and recover z, all in place."""
        x_array = _as_array(x)
        z_array = _as_array(z)
        weighted_z = barrier_weights * z_array
        x_array[:], y[0] = solve_newton_system(x_array + weighted_z[n:] - weighted_z[:n], y[0])
        z_array[:] = inverse_scaling * (np.concatenate([-x_array, x_array]) - z_array)

    return solve_kkt_system
