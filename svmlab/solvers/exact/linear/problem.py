"""A linear SVM's data in the solver's coordinates, and the conversion of a dual solution to a classifier."""

import numpy as np

from svmlab.kernels import Kernel
from svmlab.solution import Classifier
from svmlab.solvers.exact.certificate import Candidate
from svmlab.solvers.exact.dual import BasicSolution, Box, NotCertified
from svmlab.solvers.exact.linear.coordinates import Coordinates
from svmlab.solvers.exact.linear.dual import LinearDual
from svmlab.solvers.exact.linear.working_set import LinearWorkingSet
from svmlab.utils.progress import Progress
from svmlab.utils.validation import Array, Points

# w may differ from Σαᵢyᵢxᵢ by the sum of two relative tolerances.
W_TOLERANCE = 1e-9  # relative to w: well below the certificate's tolerance
CANCELLATION_TOLERANCE = 1e-11  # relative to the sum's terms, which cancel at a large C and leave rounding error
LINEAR_KERNEL = Kernel()


class LinearProblem:
    """The points X, of shape (n, d), and their labels y of ±1, prepared for fits at any C."""

    def __init__(self, X: Points, y: Array) -> None:
        """Store the labels y of ±1, and a copy of X in the solver's coordinates: centred, with no constant features."""
        self.coordinates = Coordinates(X)
        self.y = y

    def create_dual(self, alpha_upper: Array | float) -> LinearDual:
        """Return the dual problem in all points, with 0 ≤ αᵢ ≤ alpha_upperᵢ."""
        box = Box.from_labels(self.y, alpha_upper)
        return LinearDual.from_points(box, self.coordinates.X, self.coordinates.feature_scales)

    def select_working_set(self, alpha_upper: Array | float, progress: Progress) -> LinearWorkingSet:
        """Compute a warm start for 0 ≤ αᵢ ≤ alpha_upperᵢ, and return the working set that it suggests."""
        return LinearWorkingSet(self.create_dual(alpha_upper), progress)

    def build_candidate(self, solution: BasicSolution) -> Candidate:
        """Return `solution` as α and a classifier in the original coordinates, ready for certification.

        `solution.w` comes from the margin equations. Raise NotCertified unless it also equals Σαᵢyᵢxᵢ.
        """
        coordinates = self.coordinates
        w = solution.w
        alpha = abs(solution.beta)
        dual_w = (alpha * self.y) @ coordinates.X
        errors: Array = abs(w - dual_w)
        tolerances: Array = W_TOLERANCE * abs(w) + CANCELLATION_TOLERANCE * alpha.sum() * coordinates.feature_scales
        if np.count_nonzero(errors > tolerances):
            raise NotCertified(f"w differs from Σαᵢyᵢxᵢ by up to {errors.max():.1e}")
        original_w = coordinates.to_original(w)
        f = Classifier(kernel=LINEAR_KERNEL, vectors=coordinates.centre[None], weights=original_w, offset=0.0)
        return Candidate(
            alpha=alpha,
            f=f,
            scores=coordinates.X @ w,
            centre_score=float(coordinates.centre @ f.weights),
            squared_norm=float(w @ w),
            dual_squared_norm=float(dual_w @ dual_w),
        )
