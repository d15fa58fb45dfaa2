"""Stratified folds and feature scaling, for evaluation on held-out samples."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from svmlab.utils.validation import Array, Columns, Points, align_columns, get_column_names, validate_labels


def create_stratified_folds(y: ArrayLike, folds: int = 5, seed: int = 0) -> list[Array]:
    """Return one boolean mask of shape (n,) for each fold, which is True at the fold's held-out points.

    Each point is held out once, and each class of `y` is spread evenly over the folds; `seed` fixes the shuffle.
    Raise ValueError unless 2 ≤ `folds` ≤ n and every class has at least two points.
    """
    labels = validate_labels(y, "y")
    n = len(labels)
    if not isinstance(folds, int | np.integer) or not 2 <= folds <= n:
        raise ValueError(f"folds must be a whole number from 2 to the number of points, {n}, not {folds!r}.")
    _, class_sizes = np.unique(labels, return_counts=True)
    if class_sizes.min() < 2:
        raise ValueError("One class has a single point, which no fold can both train on and test; add more.")

    shuffled_rows = np.random.RandomState(seed).permutation(n)
    rows_by_class = shuffled_rows[np.argsort(labels[shuffled_rows], kind="stable")]
    fold_of_row = np.empty(n, int)
    fold_of_row[rows_by_class] = np.arange(n) % folds  # round-robin
    return [fold_of_row == fold for fold in range(folds)]


def compute_variances(X: Any) -> Array:
    """Return the variance of each column of a dense or sparse X. It is exactly 0 for a constant, despite rounding."""
    if _is_sparse(X):
        return _compute_sparse_variances(X.tocsr())
    X = np.asarray(X, dtype=float)
    return np.where(np.ptp(X, axis=0) == 0, 0.0, X.var(axis=0))


def _compute_sparse_variances(X: Points) -> Array:
    """Return the variance of each column of the CSR matrix X, counting its implicit zeros, without making it dense.

    The divisor is the row count n. The variance of a constant column is exactly 0.
    """
    n, d = X.shape
    means = np.ravel(X.mean(axis=0))
    squared_deviations = (X.data - means[X.indices]) ** 2  # of the stored entries, whose columns are X.indices
    zero_counts = n - np.bincount(X.indices, minlength=d)
    sums_of_squares = np.bincount(X.indices, weights=squared_deviations, minlength=d) + zero_counts * means**2
    ranges = np.ravel((X.max(axis=0) - X.min(axis=0)).toarray())
    return np.where(ranges == 0, 0.0, sums_of_squares / n)


def _is_sparse(X: Any) -> bool:
    return hasattr(X, "toarray")  # which avoids importing SciPy


@dataclass(frozen=True, eq=False)
class Scaling:
    """The standardisation x ↦ (x − mean) / deviation. Learn it from the training points alone, and apply it to all.

    Attributes
    ----------
    mean, deviation : ndarray of shape (d,)
        Each feature's mean and standard deviation. A constant feature has deviation 1.
    columns : tuple or None
        The column names of the data frame that it was learnt from.
    """

    mean: Array
    deviation: Array
    columns: Columns = None

    @classmethod
    def from_data(cls, X: Any) -> Self:
        """Return the scaling that gives each feature of X mean 0 and standard deviation 1.

        For a sparse X, `mean` is 0, because centring would fill in the zeros.
        """
        variances = compute_variances(X)
        mean = np.zeros(len(variances)) if _is_sparse(X) else np.asarray(X, dtype=float).mean(axis=0)
        deviation = np.sqrt(np.where(variances > 0, variances, 1))
        return cls(mean, deviation, get_column_names(X))

    def __call__(self, X: Any) -> Any:
        """Return (X − mean) / deviation as a copy. A sparse X stays sparse if `mean` is 0.

        A data frame's columns are matched by name. Raise ValueError if X does not have the scaling's features.
        """
        X = align_columns(X, self.columns)
        if self.mean.ndim and np.shape(X)[-1:] != self.mean.shape:  # NumPy would broadcast a single column
            raise ValueError(
                f"X has the shape {np.shape(X)}, but the scaling is for {len(self.mean)} features; "
                "pass the same columns."
            )
        if _is_sparse(X):
            if not self.mean.any():
                return X.multiply(1 / self.deviation).tocsr()
            X = X.toarray()
        return (X - self.mean) / self.deviation
