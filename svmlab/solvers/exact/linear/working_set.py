"""The working set of a linear problem: the points near the margin. The others are fixed at α = 0 or α = C."""

import numpy as np

from svmlab.solvers.exact.active_set import MAX_VIOLATORS_TO_PIVOT, find_kkt_violators
from svmlab.solvers.exact.dual import BasicSolution, InitialPoint
from svmlab.solvers.exact.linear.dual import LinearDual
from svmlab.solvers.exact.linear.smoothing import compute_target_band_size, minimize_smoothed_primal
from svmlab.utils.progress import Progress
from svmlab.utils.validation import Array

BAND_SIZE_FACTOR = 1.1  # the working set also takes a few points just outside the band
SIZE_GROWTH = 2  # after a poor warm start: few rounds are then needed, and together they cost about twice the last


class LinearWorkingSet:
    """The points that the next subproblem optimises, initially those that the warm start puts nearest the margin.

    Call `build_subproblem` and `merge_solution` alternately. `is_selected` is the working set as a mask of
    shape (n,), and `indices` holds the last subproblem's points. `beta` is the current β of all points.
    `needs_interior_point` is False when the next subproblem needs only a few pivots.
    """

    def __init__(self, dual: LinearDual, progress: Progress) -> None:
        """Compute a warm start, and select the points that it puts nearest the margin.

        Each point's β starts at the bound that its residual's sign indicates. The selection grows until it can satisfy
        Σβ = 0 strictly inside its bounds.
        """
        box = dual.box
        primal = minimize_smoothed_primal(dual, progress)
        self.dual = dual
        self.smoothed_residuals = primal.residuals
        self.smoothed_beta = primal.beta
        self.beta: Array = np.where(primal.residuals > 0, box.upper, box.lower)
        self.needs_interior_point = True
        self.target_size = max(int(BAND_SIZE_FACTOR * len(primal.band)), compute_target_band_size(dual))
        self.is_selected = np.zeros(len(box.y), bool)
        self._select_nearest_points()
        while not self._is_strictly_feasible():
            self.target_size *= SIZE_GROWTH
            self._select_nearest_points()

    def build_subproblem(self) -> tuple[LinearDual, InitialPoint]:
        """Return the dual restricted to the working set, and an estimate of its solution."""
        self.indices = self.is_selected.nonzero()[0]
        source_beta = self.smoothed_beta if self.needs_interior_point else self.beta
        beta = source_beta[self.indices]
        mean_alpha = self.dual.box.sum_alpha(beta) / len(beta)
        start = InitialPoint(beta, self.smoothed_residuals[self.indices], mean_alpha)
        return self.dual.restrict_to(self.indices, self.beta), start

    def merge_solution(self, subproblem_solution: BasicSolution) -> BasicSolution | None:
        """Store the subproblem's optimum in `beta`, and return the full problem's optimum if that is reached.

        If fixed points violate their KKT conditions, enlarge the working set with them and return None.
        """
        self.beta[self.indices] = subproblem_solution.beta
        solution = BasicSolution(self.beta, subproblem_solution.w, self.indices[subproblem_solution.basis])
        scores = self.dual.compute_scores(solution.w)
        residuals = self.dual.box.compute_residuals(scores, solution.basis[0])
        violators = find_kkt_violators(self.dual, solution, residuals)
        violators = violators[~self.is_selected[violators]]
        if not len(violators):
            return solution
        self.is_selected[violators[: self.target_size]] = True
        self.needs_interior_point = len(violators) > MAX_VIOLATORS_TO_PIVOT
        if self.needs_interior_point:  # the warm start was poor
            self.target_size *= SIZE_GROWTH
            self._select_nearest_points()
        return None

    def _select_nearest_points(self) -> None:
        """Add the `target_size` points with the smallest |residual| in the warm start to the working set."""
        distances: Array = abs(self.smoothed_residuals)
        partition_index = min(self.target_size, len(distances) - 1)
        nearest = distances.argpartition(partition_index)[: self.target_size]
        self.is_selected[nearest] = True

    def _is_strictly_feasible(self) -> bool:
        """Return True if the working set can satisfy Σβ = 0 with every β strictly inside its bounds."""
        box = self.dual.box
        indicator = self.is_selected.astype(float)
        fixed_beta_sum = self.beta.dot(1 - indicator)
        return bool(box.lower.dot(indicator) < -fixed_beta_sum < box.upper.dot(indicator))
