"""The working set of a kernel problem: the free points, and the points at a bound that are near the margin.

The others are fixed at α = 0 or α = C. Points that will remain free are eliminated (schur_complement.py),
so the subproblem has only the points whose kind is uncertain.
"""

import numpy as np

from svmlab.solvers.exact.active_set import MAX_VIOLATORS_TO_PIVOT, find_kkt_violators
from svmlab.solvers.exact.dual import BasicSolution, Box, InitialPoint
from svmlab.solvers.exact.kernel.dual import KernelDual, estimate_kernel_score_error
from svmlab.solvers.exact.kernel.kernel_cache import KernelCache
from svmlab.solvers.exact.kernel.schur_complement import SchurComplement
from svmlab.solvers.exact.kernel.warm_start import MIN_RESIDUAL_TOLERANCE, WarmStart
from svmlab.utils.validation import Array

EXTRA_POINT_COUNT = 8  # selected however small the residual bound is: they cost little, and may save a second round
MAX_NEAR_MARGIN_FRACTION = 0.5  # however large it is, it selects at most this fraction of the support vector count
MIN_FREE_TO_ELIMINATE = 60  # with fewer free points, cvxopt is faster than elimination
MIN_ELIMINATED_FRACTION = 0.25  # and so it is if less than this fraction of the working set can be eliminated
RESIDUAL_BOUND_GROWTH = 2  # after a round that leaves violations, the residual bound grows by up to this factor


class KernelWorkingSet:
    """The points that the next subproblem optimises, selected from a warm start.

    Call `build_subproblem` and `merge_solution` alternately. `is_selected` is the working set as a mask of
    shape (n,), and `indices` holds those of its points that the last subproblem did not eliminate. `beta`,
    `scores` and `residuals` cover all points. `needs_interior_point` is False when a few pivots will do.
    """

    def __init__(self, cache: KernelCache, box: Box, warm_start: WarmStart) -> None:
        """Start with no point selected. `warm_start.beta` is not copied, and `merge_solution` modifies it."""
        self.cache = cache
        self.box = box
        self.beta = warm_start.beta
        self.residuals = warm_start.residuals
        self.residual_bound = warm_start.residual_bound
        self.scores = cache.multiply_gram(self.beta)
        self.is_selected = np.zeros(cache.n, bool)
        # A past violator is never fixed or eliminated again, which guarantees that the rounds terminate.
        self.has_violated = np.zeros(cache.n, bool)
        self.schur_complement: SchurComplement | None = None
        # In a sequence of C, the previous solution is often still optimal.
        self.needs_interior_point = self.residual_bound > MIN_RESIDUAL_TOLERANCE

    def build_subproblem(self) -> tuple[KernelDual, InitialPoint]:
        """Update the working set. Return the dual in its uncertain points, and an estimate of that dual's solution."""
        box = self.box
        beta = self.beta
        distances = box.compute_distance_to_bound(beta)
        is_free = distances > 0
        self.is_selected |= is_free | self.has_violated
        self.is_selected[self._find_near_margin_points(is_free)] = True

        self.schur_complement = self._eliminate_free_points(distances)
        if self.schur_complement is None:
            self.indices = self.is_selected.nonzero()[0]
            K = self.cache.gather_block(self.indices, self.indices)
            initial_beta = beta[self.indices]
            residuals = self.residuals[self.indices]
            subproblem = KernelDual(
                box=box.restrict_to(self.indices, fixed_beta=beta * ~self.is_selected),
                K=K,
                norms=self.cache.norms[self.indices],
                fixed_scores=self.scores[self.indices] - K @ initial_beta,
            )
        else:
            is_remaining = self.is_selected.copy()
            is_remaining[self.schur_complement.eliminated] = False
            is_remaining[self.schur_complement.anchor] = False
            self.indices = is_remaining.nonzero()[0]
            subproblem, initial_beta = self.schur_complement.build_subproblem(
                box, beta=beta, scores=self.scores, remaining=self.indices
            )
            residuals = subproblem.box.compute_residuals(subproblem.compute_scores(initial_beta), anchor=0)

        mean_alpha = float(abs(beta) @ self.is_selected) / np.count_nonzero(self.is_selected)
        return subproblem, InitialPoint(subproblem.box.clip_beta(initial_beta), residuals, mean_alpha)

    def merge_solution(self, subproblem_solution: BasicSolution) -> BasicSolution | None:
        """Store the subproblem's optimum in `beta`, and return the full problem's optimum if that is reached.

        If fixed points violate their KKT conditions, or eliminated points leave the box, mark them for the next
        subproblem and return None. The result's basis holds only the point that determines b.
        """
        box = self.box
        beta = self.beta
        if self.schur_complement is None:
            beta[self.indices] = subproblem_solution.beta
            anchor = self.indices[subproblem_solution.basis[0]]
        else:
            self.schur_complement.substitute_solution(beta, self.indices, subproblem_solution.beta)
            box.round_to_bounds(beta, box.estimate_beta_error(beta))
            anchor = self.schur_complement.anchor
            self.schur_complement = None  # releases its factor
        self.scores = self.cache.multiply_gram(beta)
        self.residuals = box.compute_residuals(self.scores, anchor)
        solution = BasicSolution(beta=beta, w=beta, basis=np.array([anchor]))

        violators = find_kkt_violators(self, solution, self.residuals)
        violators = violators[~self.is_selected[violators]]
        infeasible = (box.compute_distance_to_bound(beta) < 0).nonzero()[0]
        violation_count = len(violators) + len(infeasible)
        if not violation_count:
            return solution

        max_added_count = EXTRA_POINT_COUNT + np.count_nonzero(beta)
        self.has_violated[violators[:max_added_count]] = True
        self.has_violated[infeasible] = True
        self.needs_interior_point = violation_count > MAX_VIOLATORS_TO_PIVOT
        self.residual_bound *= RESIDUAL_BOUND_GROWTH
        if not len(infeasible):  # β is feasible, so it is a new warm start from which to select again
            self.residual_bound = min(self.residual_bound, abs(self.residuals[violators[0]]))
            self.is_selected[:] = False
            self.is_selected[anchor] = True
        return None

    def estimate_score_error(self, w: Array, indices: Array) -> Array:
        """Return the absolute rounding error in the score of each point in `indices`. `w` is represented by β."""
        return estimate_kernel_score_error(self.cache.norms, w, indices)

    def _find_near_margin_points(self, is_free: Array) -> Array:
        """Return the indices of the points at a bound that are closest to violating their KKT condition.

        These are the points within `residual_bound` of a violation, up to a limit, and EXTRA_POINT_COUNT more.
        """
        kkt_slack: Array = np.where(self.beta >= self.box.upper, self.residuals, -self.residuals)
        kkt_slack[is_free] = np.inf
        uncertain_count = int(np.count_nonzero(kkt_slack < self.residual_bound))
        max_count = int(MAX_NEAR_MARGIN_FRACTION * np.count_nonzero(self.beta))
        count = min(uncertain_count, max_count) + EXTRA_POINT_COUNT
        count = min(count, self.cache.n - 1)
        return np.argpartition(kkt_slack, count)[:count]

    def _eliminate_free_points(self, distances: Array) -> SchurComplement | None:
        """Return the elimination of the points that will remain free, or None if they are too few to save time.

        `distances` holds the distance of each point's β to its nearer bound.
        """
        free_indices = ((distances > 0) & ~self.has_violated).nonzero()[0]
        if len(free_indices) < MIN_FREE_TO_ELIMINATE:
            return None
        free_indices = free_indices[np.argsort(-distances[free_indices])]
        schur_complement = SchurComplement(
            self.cache, free_indices, distances=distances[free_indices], residual_bound=self.residual_bound
        )
        if len(schur_complement.eliminated) < MIN_ELIMINATED_FRACTION * np.count_nonzero(self.is_selected):
            return None
        return schur_complement
