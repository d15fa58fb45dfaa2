"""A kernel SVM's deduplicated data, and the conversion of a dual solution to a classifier."""

import numpy as np

from svmlab.kernels import Kernel
from svmlab.solution import Classifier
from svmlab.solvers.exact.certificate import Candidate
from svmlab.solvers.exact.dual import BasicSolution, Box
from svmlab.solvers.exact.kernel.deduplication import group_duplicates
from svmlab.solvers.exact.kernel.kernel_cache import KernelCache
from svmlab.solvers.exact.kernel.monomials import MonomialMap
from svmlab.solvers.exact.kernel.warm_start import compute_warm_start
from svmlab.solvers.exact.kernel.working_set import KernelWorkingSet
from svmlab.utils.progress import Progress
from svmlab.utils.validation import Array, Points

# If this fraction of the support vectors is at α = C, returning them to the bound would be most of the next fit.
MOSTLY_BOUND_FRACTION = 0.6


class KernelProblem:
    """The points X, of shape (n, d), and their labels y of ±1, prepared for fits at any C.

    The solver sees one representative of each group of duplicates. Successive fits share the kernel cache,
    and each starts from the previous solution.
    """

    def __init__(self, kernel: Kernel, X: Points, y: Array) -> None:
        """Group the duplicate points, unless the kernel is user-defined, and create the kernel cache. `y` holds ±1."""
        self.kernel = kernel
        self.X = X
        self.y = y
        self.representatives: Array
        self.group_indices: Array
        if kernel.function:  # errors about a user-defined kernel name points, so their indices must not change
            self.representatives = self.group_indices = np.arange(len(y))
        else:
            self.representatives, self.group_indices = group_duplicates(X, y)
        distinct_X = X[self.representatives] if len(self.representatives) < len(y) else X
        self.cache = KernelCache(kernel, distinct_X)
        self.monomial_map = MonomialMap(kernel, distinct_X)

        # The state of the previous fit.
        self.alpha_upper: Array = np.ones(len(y))
        self.alpha_fractions: Array = np.zeros(len(self.representatives))  # α/C of each group
        self.best_alpha_multiple = np.inf  # the t that maximises the dual objective at tα, ignoring the bounds

    def select_working_set(self, alpha_upper: Array, progress: Progress) -> KernelWorkingSet:
        """Compute a warm start for 0 ≤ αᵢ ≤ alpha_upperᵢ, and return the working set that it suggests.

        The warm start begins at the previous fit's solution. The bounds are stored for `build_candidate`.
        """
        # Keeping the previous α/C suits the bound points. If many are free, scale α by at most its best multiple.
        fractions = self.alpha_fractions
        if np.count_nonzero(fractions == 1) < MOSTLY_BOUND_FRACTION * np.count_nonzero(fractions):
            fractions = fractions * min(1.0, self.best_alpha_multiple * self.alpha_upper[0] / alpha_upper[0])
        self.alpha_upper = alpha_upper
        self.group_alpha_upper = np.bincount(self.group_indices, alpha_upper)
        box = Box.from_labels(self.y[self.representatives], self.group_alpha_upper)
        initial_beta = fractions * self.group_alpha_upper * box.y
        warm_start = compute_warm_start(
            self.cache, box, initial_beta=initial_beta, monomial_map=self.monomial_map, progress=progress
        )
        return KernelWorkingSet(self.cache, box, warm_start)

    def build_candidate(self, solution: BasicSolution) -> Candidate:
        """Return `solution`, which has one β per group of duplicates, as an uncertified Candidate for all n points.

        A group's α is divided among its points in proportion to the bounds from the last `select_working_set`. This
        also stores `alpha_fractions` and `best_alpha_multiple`, from which the next fit starts.
        """
        self.alpha_fractions = abs(solution.beta) / self.group_alpha_upper
        alpha = self.alpha_fractions[self.group_indices] * self.alpha_upper  # in proportion, so 0 and C stay exact
        beta = alpha * self.y
        group_beta = np.bincount(self.group_indices, beta)
        scores = self.cache.multiply_gram(group_beta)[self.group_indices]
        if self.kernel.name == "linear":  # sparse X with many features is solved through K
            origin = np.zeros((1, self.X.shape[1]))
            f = Classifier(kernel=self.kernel, vectors=origin, weights=beta @ self.X, offset=0.0)
        else:
            support = alpha.nonzero()[0]
            f = Classifier(kernel=self.kernel, vectors=self.X[support], weights=beta[support], offset=0.0)
        squared_norm = max(0.0, float(beta @ scores))
        self.best_alpha_multiple = float(alpha.sum()) / squared_norm if squared_norm else np.inf  # of tΣα − ½t²‖w‖²
        return Candidate(
            alpha=alpha,
            f=f,
            scores=scores,
            centre_score=0.0,
            squared_norm=squared_norm,
            dual_squared_norm=squared_norm,
        )
