"""Step 3 of fit: the active-set method, which turns a nearly optimal β into an exact one.

An interior-point α is never exactly 0 or C, and no threshold classifies every case correctly. So this
method keeps a basis of points on their margins, and solves their margin equations. A basis point whose α
would leave [0, C] stops at the bound and leaves the basis. A point that violates its KKT condition enters
the basis. Each such pivot improves the objective or, in a degenerate case, changes only the basis, as in
the simplex method. It ends when no condition is violated. Scheinberg (2006) describes it for the SVM.
"""

from typing import Protocol

import numpy as np

from svmlab.solvers.exact.dual import BasicSolution, Box, NotCertified, clip_values
from svmlab.utils.progress import Progress
from svmlab.utils.validation import Array

MAX_VIOLATORS_TO_PIVOT = 8  # up to this many KKT violators, pivots alone are faster than another call of cvxopt
MAX_DEPENDENT_TO_ROUND = 3  # so few free points outside the basis are converging to a bound; more mean degeneracy
# A few pivots in total are usual. Reaching BASE_PIVOT_LIMIT + PIVOT_LIMIT_PER_POINT × n means no convergence.
BASE_PIVOT_LIMIT = 1000
PIVOT_LIMIT_PER_POINT = 50
PIVOTS_BEFORE_CYCLE_CHECK = 10  # detecting cycling costs time, so short runs skip it
TOLERANCE_GROWTH = 4  # on cycling (a repeated basis), the rounding tolerances are multiplied by this
MIN_BLOCKING_COMPONENT = 1e-11  # relative to a direction's largest; less is rounding error and must not block a step


class Basis(Protocol):
    """The factorised margin equations y f(x) = 1 of m affinely independent points."""

    def solve_margin_equations(self, nonbasic_beta: Array) -> tuple[Array, Array]:
        """Return the basis's β, of shape (m,), and w. `nonbasic_beta`, of shape (n,), is β with 0 on the basis."""

    def find_affine_combination(self, index: int) -> Array | None:
        """Return the coefficients, with sum 1, that express point `index` as a combination of the basis points.

        Return None if the point is outside their affine span.
        """


class ScoredProblem(Protocol):
    """What `find_kkt_violators` requires of a problem."""

    box: Box

    def estimate_score_error(self, w: Array, indices: Array) -> Array:
        """Return the absolute rounding error in the score of each point in `indices`."""


class ActiveSetProblem(ScoredProblem, Protocol):
    """What `solve_active_set` requires of a problem."""

    def compute_scores(self, w: Array) -> Array:
        """Return wᵀxᵢ for every point, with shape (n,)."""

    def select_independent(self, indices: Array, priorities: Array) -> Array:
        """Return indices into `indices[1:]` of points whose differences from `indices[0]` are linearly independent.

        `priorities` has a value in (0, 1] for each of `indices`, in descending order. Higher ones are preferred.
        """

    def factorize_basis(self, indices: Array) -> Basis:
        """Return the factorised margin equations of the points `indices`."""


def solve_active_set(
    dual: ActiveSetProblem, beta: Array, progress: Progress, *, basis: Array | None = None
) -> BasicSolution:
    """Return the optimum of `dual`, by pivoting from any `beta` inside the box. `beta` is not modified.

    `basis` holds the indices of the initial basis; by default they are selected from the free points.
    Raise NotCertified if the pivot limit is reached.
    """
    box = dual.box
    beta = beta.copy()
    if basis is None:
        basis = _select_initial_basis(dual, beta)
    tolerance_factor = 1.0
    visited_states: set[int] = set()
    max_pivots = BASE_PIVOT_LIMIT + PIVOT_LIMIT_PER_POINT * len(beta)

    for pivot_count in range(max_pivots):
        progress.advance()

        # Solve the margin equations, ignoring the bounds of the basis points.
        current = beta[basis]
        equations = dual.factorize_basis(basis)
        beta[basis] = 0
        target, w = equations.solve_margin_equations(beta)
        clipped = clip_values(target, box.lower[basis], box.upper[basis])
        beta[basis] = clipped
        beta_tolerance = tolerance_factor * box.estimate_beta_error(beta)

        # If the target is outside the box, the first point to reach a bound leaves the basis.
        is_outside = abs(target - clipped) > beta_tolerance
        if np.count_nonzero(is_outside):
            if len(basis) == 1:  # this point cannot restore Σβ = 0, so replace it with one that can move
                sign = np.sign(target - clipped)[0]
                basis = _select_max_violator(box, beta, scores=dual.compute_scores(w), sign=sign)
            else:
                beta[basis] = current
                basis = _move_to_first_bound(box, beta, basis=basis, direction=target - current, can_block=is_outside)
            continue

        solution = BasicSolution(beta, w, basis)
        residuals = box.compute_residuals(dual.compute_scores(w), basis[0])
        violators = find_kkt_violators(dual, solution, residuals, tolerance_factor=tolerance_factor)
        if not len(violators):
            box.round_to_bounds(beta, beta_tolerance)
            return solution

        # Rounding error can cause cycling. Wider tolerances end it, and the certificate still checks the result.
        if pivot_count > PIVOTS_BEFORE_CYCLE_CHECK:
            state = _hash_state(beta, basis)
            if state in visited_states:
                tolerance_factor *= TOLERANCE_GROWTH
            visited_states.add(state)

        # The point with the largest KKT violation enters the basis.
        entering = violators[0]
        coefficients = equations.find_affine_combination(entering)
        basis = np.concatenate([basis, [entering]])
        if coefficients is not None:  # it depends on the basis: exchange β between them, which leaves w unchanged
            direction = np.sign(residuals[entering]) * np.concatenate([-coefficients, [1]])
            can_block = abs(direction) > MIN_BLOCKING_COMPONENT * abs(direction).max()
            basis = _move_to_first_bound(box, beta, basis=basis, direction=direction, can_block=can_block)

    raise NotCertified(f"the active-set method did not converge in {max_pivots:,} pivots on {len(beta):,} points")


def find_kkt_violators(
    problem: ScoredProblem, solution: BasicSolution, residuals: Array, *, tolerance_factor: float = 1.0
) -> Array:
    """Return the indices of the nonbasic points that violate their KKT condition, the largest violation first.

    A violation counts only if it exceeds `tolerance_factor` times the rounding error of the residual.
    """
    violations = problem.box.compute_kkt_violations(solution.beta, residuals)
    violations[solution.basis] = 0
    violators = (violations > 0).nonzero()[0]
    if not len(violators):
        return violators
    anchor = solution.basis[:1]  # it determines b, so the error of its score is part of every residual's
    score_errors = problem.estimate_score_error(solution.w, np.concatenate([violators, anchor]))
    residual_errors = score_errors[:-1] + score_errors[-1]
    violators = violators[violations[violators] > tolerance_factor * residual_errors]
    return violators[(-violations[violators]).argsort()]


def _select_initial_basis(dual: ActiveSetProblem, beta: Array) -> Array:
    """Return the indices of affinely independent free points, preferring those farthest from their bounds.

    If no point is free, return a single point, which determines b. If at most MAX_DEPENDENT_TO_ROUND free
    points are left out, set their entries of `beta` to the nearer bound, in place.
    """
    box = dual.box
    distances = box.compute_distance_to_bound(beta)
    candidate_count = max(1, np.count_nonzero(distances))
    candidates = (-distances).argsort()[:candidate_count]
    if len(candidates) == 1:
        return candidates
    priorities = distances[candidates] / distances[candidates[0]]
    independent = candidates[1:][dual.select_independent(candidates, priorities)]
    basis = np.concatenate([candidates[:1], independent])
    if 0 < len(candidates) - len(basis) <= MAX_DEPENDENT_TO_ROUND:
        distances[basis] = 0
        for i in distances.nonzero()[0]:
            is_nearer_lower = beta[i] - box.lower[i] == distances[i]
            beta[i] = box.lower[i] if is_nearer_lower else box.upper[i]
    return basis


def _move_to_first_bound(box: Box, beta: Array, *, basis: Array, direction: Array, can_block: Array) -> Array:
    """Move `beta[basis]` along `direction`, in place, until an entry reaches a bound. Return `basis` without it.

    This is the simplex method's ratio test. Only the entries in the mask `can_block` limit the step.
    """
    lower = box.lower[basis]
    upper = box.upper[basis]
    bounds: Array = np.where(direction > 0, upper, lower)
    distances: Array = bounds - beta[basis]
    max_steps: Array = np.full(len(basis), np.inf)
    np.divide(distances, direction, out=max_steps, where=can_block)
    blocking = max_steps.argmin()
    beta[basis] = clip_values(beta[basis] + max_steps[blocking] * direction, lower, upper)
    beta[basis[blocking]] = bounds[blocking]
    return basis[basis != basis[blocking]]


def _select_max_violator(box: Box, beta: Array, *, scores: Array, sign: float) -> Array:
    """Return, with shape (1,), the index of the point with the largest sign × (y − score) among those that can move.

    A point can move if its β is below its upper bound for `sign` > 0, and otherwise if it is above its lower bound.
    """
    can_move = beta < box.upper if sign > 0 else beta > box.lower
    gains: Array = np.where(can_move, sign * (box.y - scores), -np.inf)
    return gains.argmax(axis=0, keepdims=True)


def _hash_state(beta: Array, basis: Array) -> int:
    """Return a hash of the set `basis` and of the nonbasic entries of `beta`, which together determine the iterate."""
    return hash((np.sort(basis).tobytes(), np.delete(beta, basis).tobytes()))
