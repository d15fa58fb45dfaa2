"""Kernels k(x, x′), with LIBSVM's parameters.

`Kernel` states the formulas. The private functions below it evaluate them quickly, for dense and sparse points.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from svmlab.utils.validation import REAL_DTYPE_KINDS, Array, Points, Real, to_dense, validate_positive

type KernelFunction = Callable[[Any, Any], Any]  # k(A, B): the matrix for the rows of A and the rows of B
type KernelLike = str | KernelFunction
type RowIndex = int | slice | Array  # an int only where the points are dense
# A matrix that is computed on demand: called with (rows, out), it returns those rows, in `out` if that is not None.
type LazyMatrix = Callable[[RowIndex, Array | None], Array]

BUILT_IN_KERNELS = ("linear", "rbf", "poly")
CUSTOM_KERNEL = "own"  # the name of a kernel that the caller gives as a function

CANCELLATION_THRESHOLD = 100  # where γ‖a‖² is above this, expanding ‖a − b‖² loses over two digits to cancellation
NEGLIGIBLE_EXPONENT = -50  # the exponential of less than this is below any rounding error
PAIR_BATCH_SIZE = 10_000  # the number of sparse differences a − b that are formed at once


@dataclass(frozen=True)
class Kernel:
    """A kernel and its parameters. Calling it with (A, B) returns the kernel matrix.

    Attributes
    ----------
    name : str
        "linear" for xᵀx′, "rbf" for exp(−γ‖x − x′‖²), "poly" for (γ xᵀx′ + coef0)^degree, or "own" for `function`.
    gamma : float
        γ, which must be positive.
    degree : int
        1 or more.
    coef0 : float
        0 or more.
    function : callable or None
        The caller's k(A, B), if `name` is "own".

    Raises
    ------
    ValueError
        If `name` is unknown or a parameter is out of range.
    """

    name: str = "linear"
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0
    function: KernelFunction | None = None

    def __post_init__(self) -> None:
        """Raise ValueError unless `name` is valid, gamma > 0, degree is a whole number ≥ 1, and coef0 ≥ 0.

        The numbers must be finite. `name` must be "own" if `function` is given, and otherwise one of BUILT_IN_KERNELS.
        """
        valid_names = (CUSTOM_KERNEL,) if self.function else BUILT_IN_KERNELS
        if self.name not in valid_names:
            raise ValueError(f"There is no kernel {self.name!r}; choose 'linear', 'rbf', 'poly' or a function k(A, B).")
        validate_positive(self.gamma, "gamma")
        if not isinstance(self.degree, Real) or not 1 <= self.degree < math.inf or self.degree % 1:
            raise ValueError(f"degree must be a whole number from 1 up, not {self.degree!r}.")
        if not isinstance(self.coef0, Real) or not 0 <= self.coef0 < math.inf:
            raise ValueError(f"coef0 must be 0 or more, not {self.coef0!r}: below 0 the dual is not convex.")

    def __str__(self) -> str:
        """Return a user-defined function's name, "linear", or the kernel's name and γ, as in "rbf, γ = 0.5"."""
        if self.function:
            return str(getattr(self.function, "__name__", type(self.function).__name__))
        if self.name == "linear":
            return self.name
        return f"{self.name}, γ = {self.gamma:.4g}"

    def __call__(self, A: Points, B: Points) -> Array:
        """Return the matrix K of shape (n, m) with K[i, j] = k(A[i], B[j]), for A of shape (n, d) and B of (m, d)."""
        A = A if sparse.issparse(A) else np.asarray(A, float)
        B = B if sparse.issparse(B) else np.asarray(B, float)
        compute_rows = self.prepare_matrix(A, B)
        return compute_rows(slice(None), None)

    def prepare_matrix(self, A: Points, B: Points) -> LazyMatrix:
        """Return a function of (rows, out) that computes the given rows of the kernel matrix of A and B."""
        if self.function:
            return partial(_evaluate_custom_kernel, self.function, A, B)
        if self.name == "rbf":
            return _prepare_rbf(A, B, self.gamma)
        if self.name == "poly":
            compute_products = _prepare_inner_products(A, self.gamma * B)
            return lambda rows, out: self._compute_polynomial(compute_products(rows, None), out)
        return _prepare_inner_products(A, B)

    def compute_diagonal(self, X: Points) -> Array:
        """Return k(x, x) for each row of X. This is valid for the `BUILT_IN_KERNELS` only."""
        if self.name == "rbf":
            return np.ones(X.shape[0])
        if self.name == "poly":
            return self._compute_polynomial(self.gamma * _compute_squared_norms(X), None)
        return _compute_squared_norms(X)

    def _compute_polynomial(self, base: Array, out: Array | None) -> Array:
        """Return (base + coef0)^degree, in `out` if that is not None. It may overwrite `base`.

        Exponentiation by squaring is many times faster than NumPy's power.
        """
        if self.degree == 1:
            return np.add(base, self.coef0, out=out)
        if self.coef0:
            base += self.coef0
        power = base
        for bit in bin(int(self.degree)).removeprefix("0b1"):
            power = np.multiply(power, power, out=out)
            out = power  # later squarings work in place
            if bit == "1":
                power *= base
        return power


def create_kernel(
    kernel: KernelLike, d: int, gamma: float | None = None, degree: int = 3, coef0: float = 0.0
) -> Kernel:
    """Return the `Kernel` for a name or a function k(A, B). `gamma` defaults to 1/d, where d counts the features.

    A `Kernel` is returned unchanged. Raise ValueError for an unknown kernel or an invalid parameter.
    """
    if isinstance(kernel, Kernel):
        return kernel
    if callable(kernel):
        return Kernel(CUSTOM_KERNEL, function=kernel)
    if not isinstance(kernel, str):
        raise ValueError(f"kernel must be a name or a function k(A, B), not {type(kernel).__name__}.")
    if gamma is None:
        gamma = 1 / d
    return Kernel(kernel, gamma=gamma, degree=degree, coef0=coef0)


def _compute_squared_norms(X: Points) -> Array:
    """Return ‖x‖² for each row of X."""
    if isinstance(X, np.ndarray):
        return np.einsum("ij,ij->i", X, X)
    return np.ravel(X.multiply(X).sum(axis=1))


def _is_dense_pair(A: Points, B: Points) -> bool:
    """Return True if A and B are both dense NumPy arrays."""
    return isinstance(A, np.ndarray) and isinstance(B, np.ndarray)


def _prepare_inner_products(A: Points, B: Points) -> LazyMatrix:
    """Return a function of (rows, out) that computes aᵀb for each row a of A[rows] and each row b of B.

    Its result is a dense array, which is written to `out` unless that is None.
    """
    if _is_dense_pair(A, B):
        dense_transpose = B.T.copy()
        return lambda rows, out: np.dot(A[rows], dense_transpose, out)
    A = sparse.csr_array(A)
    sparse_transpose = sparse.csr_array(B.T)
    return lambda rows, out: (A[rows] @ sparse_transpose).toarray(out=out)


def _prepare_rbf(A: Points, B: Points, gamma: float) -> LazyMatrix:
    """Return a function of (rows, out) that computes exp(−γ‖a − b‖²) for each row a of A[rows] and each row b of B.

    Its result is a dense array, which is written to `out` unless that is None.
    """
    prepare_exponents = _prepare_dense_exponents if _is_dense_pair(A, B) else _prepare_sparse_exponents
    compute_exponents = prepare_exponents(A, B, gamma)

    def compute_rows(rows: RowIndex, out: Array | None) -> Array:
        """Return exp(−γ‖a − b‖²) for each row a of A[rows] and b of B, in `out` unless that is None."""
        exponents = compute_exponents(rows, out)
        return np.exp(exponents, exponents)  # in place

    return compute_rows


def _prepare_dense_exponents(A: Array, B: Array, gamma: float) -> LazyMatrix:
    """Return a function of (rows, out) that computes −γ‖a − b‖² for each row a of A[rows] and each row b of B.

    It is one matrix product, because −γ‖a − b‖² = (a, 1, −γ‖a‖²) · (2γb, −γ‖b‖², 1). Moving the origin to the mean of
    B limits the cancellation in that sum. Rows that are still far from the origin are recomputed from a − b.
    """
    d = B.shape[1]
    centre = np.ones(len(B)) @ B / len(B)

    left = np.ones((len(A), d + 2))
    centred_A = np.subtract(A, centre, out=left[:, :d])
    left[:, d + 1] = -gamma * _compute_squared_norms(centred_A)

    right = np.ones((d + 2, len(B)))
    centred_B = np.subtract(B.T, centre[:, None], out=right[:d]).T
    right[d] = -gamma * _compute_squared_norms(centred_B)
    right[:d] *= 2 * gamma

    is_far = left[:, d + 1] < -CANCELLATION_THRESHOLD
    if not is_far.any():
        return lambda rows, out: np.dot(left[rows], right, out)

    from scipy.spatial.distance import cdist  # slow to import, and seldom needed

    def compute_rows(rows: RowIndex, out: Array | None) -> Array:
        """Return −γ‖a − b‖² for each row a of A[rows] and b of B, in `out` unless that is None.

        Rows that are far from the mean of B are recomputed from a − b, to avoid cancellation.
        """
        exponents = np.dot(left[rows], right, out)
        needs_recomputing = is_far[rows]
        if needs_recomputing.any():
            exponents[needs_recomputing] = -gamma * cdist(A[rows][needs_recomputing], B, "sqeuclidean")
        return exponents

    return compute_rows


def _prepare_sparse_exponents(A: Points, B: Points, gamma: float) -> LazyMatrix:
    """Return a function of (rows, out) that computes −γ‖a − b‖² for each row a of A[rows] and each row b of B.

    A or B is sparse, and the formula is 2γ aᵀb − γ‖a‖² − γ‖b‖².

    Centring would fill in the zeros. Instead, where a is far from the origin, each entry that may not be
    negligible is recomputed from a − b.
    """
    A = sparse.csr_array(A)
    B = sparse.csr_array(B)
    compute_products = _prepare_inner_products(A, 2 * gamma * B)
    a_terms = gamma * _compute_squared_norms(A)[:, None]
    b_terms = gamma * _compute_squared_norms(B)

    def compute_rows(rows: RowIndex, out: Array | None) -> Array:
        """Return −γ‖a − b‖² for each row a of A[rows] and b of B, in `out` unless that is None.

        Where a is far from the origin, entries that may not be negligible are recomputed from a − b.
        """
        exponents = compute_products(rows, out)
        exponents -= a_terms[rows]
        exponents -= b_terms
        is_far = a_terms[rows] > CANCELLATION_THRESHOLD
        if is_far.any():
            selected_A = A[rows]
            error_bound = A.shape[1] * np.finfo(float).eps * a_terms[rows]
            pairs = np.argwhere(is_far & (exponents > NEGLIGIBLE_EXPONENT - error_bound))
            for start in range(0, len(pairs), PAIR_BATCH_SIZE):
                i, j = pairs[start : start + PAIR_BATCH_SIZE].T
                exponents[i, j] = -gamma * _compute_squared_norms(selected_A[i] - B[j])
        return exponents

    return compute_rows


def _evaluate_custom_kernel(function: KernelFunction, A: Points, B: Points, rows: RowIndex, out: Array | None) -> Array:
    """Return `function`(A[rows], B) as a new float array; `out` is ignored.

    The function gets copies, which it may modify, both in the format of B. Raise ValueError if its result has the
    wrong shape or a value that is not a finite real number.
    """
    A = to_dense(A[rows]).copy() if isinstance(B, np.ndarray) else type(B)(A[rows], copy=True)
    result = function(A, B.copy())
    K = np.asarray(to_dense(result) if sparse.issparse(result) else result)
    expected_shape = (A.shape[0], B.shape[0])
    if K.shape != expected_shape:
        raise ValueError(
            f"The kernel returned shape {K.shape}, not {expected_shape}; k(A, B) must return the matrix "
            "with an entry for each row of A and each row of B."
        )
    if K.dtype.kind not in REAL_DTYPE_KINDS or not np.isfinite(K).all():
        raise ValueError("The kernel returned a value that is not a finite real number; check it on a few points.")
    return np.array(K, float, order="C")
