"""The Gram matrix K, computed row by row on demand. Only support vectors need their rows, so most are skipped."""

from typing import Any

import numpy as np
from scipy.linalg.blas import daxpy  # daxpy(x, y, n, a) is y += a x, in one pass

from svmlab.kernels import Kernel
from svmlab.solvers.exact.kernel.semidefinite import compute_validated_gram_matrix
from svmlab.utils.validation import Array, Points

VALUES_PER_CHUNK = 2**20  # allocated together: 8 MB, which the operating system can serve in large pages
ROWS_PER_BATCH = 32  # computed together: enough for a matrix product's full speed, and still within the CPU cache
SINGLE_ROW_MAX_VALUES = 300_000  # computing one row reads all of X, which is fast up to this size
SINGLE_ROW_MAX_FEATURES = 24  # with more features, a row costs several times less as part of a batch
PREFETCH_FROM_FRACTION = 0.3  # once this fraction of the rows has been needed, most prefetched rows will be too
CALL_OVERHEAD_VALUES = 2_000  # a call from Python takes as long as a pass over this many values
MAX_KERNEL_VALUE = 1e100  # above this, products of kernel values overflow


class KernelCache:
    """The rows of the n × n Gram matrix of X that have been computed so far. No row is evicted.

    The constructor raises ValueError if the kernel's values are too large, or a user-defined kernel is invalid.

    Attributes
    ----------
    rows : list of length n
        `rows[i]` is row i of K, or None until it is computed.
    is_cached : array of bool, of shape (n,)
    row_count : int
        The number of cached rows.
    single_row_limit : float
        While `row_count` is below this, computing rows singly is faster than prefetching them in batches.
    diagonal, norms : arrays of shape (n,)
        k(x, x) and its square root, for every point.
    """

    def __init__(self, kernel: Kernel, X: Points) -> None:
        """Compute the diagonal of X's Gram matrix. Rows are computed on demand, or all now for a user-defined kernel.

        Raise ValueError if the kernel's values are too large, or a user-defined kernel is invalid.
        """
        n = X.shape[0]
        self.n = n
        self.rows: list[Any] = [None] * n
        self.is_cached = np.zeros(n, bool)
        self.row_count = 0
        self.single_row_limit = _compute_single_row_limit(X)
        self._chunks: list[Array] = []  # the rows' storage, in order of computation
        self._stored_indices = np.empty(n, int)  # the point index of each stored row, in that order
        if kernel.function:  # a user-defined kernel's matrix is computed in full, in order to validate it
            K = compute_validated_gram_matrix(kernel, X)
            self._rows_per_chunk = n
            self._chunks.append(K)
            self._register_rows(np.arange(n), K)
            self.diagonal = K.diagonal().copy()
        else:
            self._rows_per_chunk = min(n, VALUES_PER_CHUNK // n)
            with np.errstate(over="ignore"):
                self.diagonal = kernel.compute_diagonal(X)
                self._evaluate_rows = kernel.prepare_matrix(X, X)
        if not self.diagonal.max() < MAX_KERNEL_VALUE:
            raise ValueError(
                f"The kernel's values overflow: k(x, x) reaches {self.diagonal.max():.3g}, and the limit is "
                f"{MAX_KERNEL_VALUE:g}. Standardise the features, or lower gamma or degree."
            )
        self.norms = np.sqrt(self.diagonal)

    def compute_row(self, index: int) -> None:
        """Compute and cache row `index`, which must not be cached yet. X must be dense."""
        self.rows[index] = self._evaluate_rows(index, self._allocate_rows()[0])
        self.is_cached[index] = True
        self._stored_indices[self.row_count] = index
        self.row_count += 1

    def ensure_rows(self, indices: Array) -> None:
        """Compute and cache those of the distinct rows `indices` that are not cached yet."""
        missing = indices[~self.is_cached[indices]]
        while len(missing):
            storage = self._allocate_rows()[: min(len(missing), ROWS_PER_BATCH)]
            batch = missing[: len(storage)]
            self._register_rows(batch, self._evaluate_rows(batch, storage))
            missing = missing[len(storage) :]

    def multiply_gram(self, v: Array) -> Array:
        """Return K v, for v of shape (n,), after computing and caching any missing rows of K where v is nonzero."""
        nonzero = (v != 0).nonzero()[0]
        self.ensure_rows(nonzero)
        product = np.zeros(self.n)
        row_by_row_cost = len(nonzero) * (self.n + CALL_OVERHEAD_VALUES)
        if row_by_row_cost < self.row_count * self.n:
            for index, coefficient in zip(nonzero.tolist(), v[nonzero].tolist(), strict=True):
                daxpy(self.rows[index], product, self.n, coefficient)
            return product
        stored_v = v[self._stored_indices[: self.row_count]]
        for chunk_index, chunk in enumerate(self._chunks):
            first_row = chunk_index * self._rows_per_chunk
            coefficients = stored_v[first_row : first_row + self._rows_per_chunk]
            product += coefficients @ chunk[: len(coefficients)]
        return product

    def gather_block(self, row_indices: Array, column_indices: Array) -> Array:
        """Return a copy of K[row_indices][:, column_indices], computing any missing rows."""
        self.ensure_rows(row_indices)
        block = np.empty((len(row_indices), len(column_indices)))
        for index, block_row in zip(row_indices.tolist(), block, strict=True):
            self.rows[index].take(column_indices, out=block_row, mode="clip")  # "clip" avoids a check and a copy
        return block

    def _allocate_rows(self) -> Array:
        """Return the unused rows of the last chunk, after allocating a new chunk if that one is full."""
        used_count = self.row_count % self._rows_per_chunk
        if not used_count:
            chunk_height = min(self._rows_per_chunk, self.n - self.row_count)
            self._chunks.append(np.empty((chunk_height, self.n)))
        return self._chunks[-1][used_count:]

    def _register_rows(self, indices: Array, rows: Array) -> None:
        """Mark `rows`, the next unused rows of the storage, as the rows `indices` of K."""
        self.is_cached[indices] = True
        self._stored_indices[self.row_count : self.row_count + len(indices)] = indices
        self.row_count += len(indices)
        for index, row in zip(indices.tolist(), rows, strict=True):
            self.rows[index] = row


def _compute_single_row_limit(X: Points) -> float:
    """Return how many rows of K to compute singly before batches become faster.

    The result is 0 for a sparse or large X, all n rows for an X with few features, and otherwise PREFETCH_FROM_FRACTION
    × n.
    """
    n, d = X.shape
    if not isinstance(X, np.ndarray) or X.size > SINGLE_ROW_MAX_VALUES:
        return 0
    if d <= SINGLE_ROW_MAX_FEATURES:
        return n
    return PREFETCH_FROM_FRACTION * n
