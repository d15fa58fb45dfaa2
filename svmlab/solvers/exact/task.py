"""Conversion of fit's arguments to a problem for the solver, and of its solution back to the caller's points."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from svmlab.kernels import Kernel, KernelLike, create_kernel
from svmlab.solution import Solution
from svmlab.solvers.exact.kernel.problem import KernelProblem
from svmlab.solvers.exact.limits import MAX_RANK, check_size
from svmlab.solvers.exact.linear.problem import LinearProblem
from svmlab.utils.progress import NO_PROGRESS, Progress
from svmlab.utils.validation import (
    Array,
    ClassWeight,
    Points,
    combine_frame_rows,
    compute_sample_weights,
    densify_if_small,
    encode_signs,
    get_column_names,
    validate_features,
)

# A fit within both limits takes milliseconds, and needs no progress bar.
MAX_POINTS_WITHOUT_PROGRESS = 600
MAX_FEATURES_WITHOUT_PROGRESS = 100


class FitTask:
    """The validated arguments of svmlab.fit, apart from C.

    `X`, `y` (±1) and `weights` cover all n points. Points of weight 0 are excluded from `problem`, and
    `included_weights` has the weights of the rest.
    """

    def __init__(
        self,
        X: ArrayLike | Points,
        y: ArrayLike,
        *,
        weights: ArrayLike | None = None,
        class_weight: ClassWeight = None,
        kernel: KernelLike = "linear",
        gamma: float | None = None,
        degree: int = 3,
        coef0: float = 0.0,
    ) -> None:
        """Validate the arguments, which are those of `svmlab.fit`, and build `problem` from the points of weight > 0.

        Raise ValueError if an argument is invalid or X exceeds the size limits.
        """
        check_size(X, kernel if isinstance(kernel, str) else "own")  # before X is copied
        self.X = validate_features(combine_frame_rows(X))
        self.columns = get_column_names(X)
        n, d = self.X.shape
        self.kernel = create_kernel(kernel, d, gamma=gamma, degree=degree, coef0=coef0)
        check_size(self.X, self.kernel.name)  # a list has no shape until it is converted
        self.y, self.classes = encode_signs(y, n)
        class_indices = (self.y > 0).astype(int)
        self.weights = compute_sample_weights(weights, class_weight, class_indices, self.classes)

        included_X = self.X
        included_y = self.y
        self.included_weights = self.weights
        if np.count_nonzero(self.weights) < n:
            included = self.weights.nonzero()[0]
            included_X = self.X[included]
            included_y = self.y[included]
            self.included_weights = self.weights[included]
        if not self.kernel.function:  # a user-defined kernel receives X as sparse or dense as the caller gave it
            included_X = densify_if_small(included_X)
        self.problem = create_problem(self.kernel, included_X, included_y)

    def create_progress(self, fit_count: int = 1) -> Progress:
        """Return a progress bar for `fit_count` fits, or NO_PROGRESS if they are too small to need one."""
        n, d = self.X.shape
        if fit_count * n <= MAX_POINTS_WITHOUT_PROGRESS and d <= MAX_FEATURES_WITHOUT_PROGRESS:
            return NO_PROGRESS
        return Progress("svmlab.fit")

    def expand_solution(self, solution: Solution) -> Solution:
        """Return the `solution` of `problem` with X's column names, and with entries for the points of weight 0."""
        n = len(self.y)
        if len(self.included_weights) < n:
            is_included = self.weights > 0
            alpha = np.zeros(n)
            alpha[is_included] = solution.alpha
            margins = np.empty(n)
            margins[is_included] = solution.margins
            margins[~is_included] = self.y[~is_included] * solution.f(self.X[~is_included])
            solution = replace(solution, upper=solution.C * self.weights, alpha=alpha, margins=margins, y=self.y)
        if self.columns:
            solution = replace(solution, columns=self.columns)
        return solution


def create_problem(kernel: Kernel, X: Points, y: Array) -> LinearProblem | KernelProblem:
    """Return a LinearProblem, which works with w itself, or a KernelProblem, which works with the Gram matrix K.

    It is a KernelProblem if `kernel` is not linear, if min(n, d) > MAX_RANK, or if X is sparse and d > n.
    """
    if kernel.name == "linear" and not _needs_gram_matrix(X):
        return LinearProblem(X, y)
    return KernelProblem(kernel, X, y)


def _needs_gram_matrix(X: Points) -> bool:
    """Return True if X has too many features for a d × d Hessian, and cannot be rotated into fewer.

    That is so if min(n, d) > MAX_RANK, or if X is sparse and d > n.
    """
    n, d = X.shape
    is_sparse = not isinstance(X, np.ndarray)
    return min(n, d) > MAX_RANK or (is_sparse and d > n)
