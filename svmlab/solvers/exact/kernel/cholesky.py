"""The linear system of a Newton step with a kernel, in both the warm start and the interior-point method."""

import numpy as np
from scipy.linalg import blas, lapack

from svmlab.solvers.exact.interior import NewtonSolver
from svmlab.utils.validation import Array

FLOAT32_MIN_POINTS = 150  # from this size, factorising in single precision saves time
FLOAT32_MIN_PIVOT = 1e-5  # it keeps the two digits that a Newton step needs if each Lᵢᵢ² exceeds this fraction of Kᵢᵢ
FLOAT32_MAX_DIAGONAL = 1e24  # it neither overflows nor underflows between this value and its inverse


def factorize_bordered_system(K: Array, added_diagonal: Array) -> NewtonSolver:
    """Return a function (r, t) -> (v, b) that solves (K + diag(added_diagonal)) v + b = r and Σv = t.

    K has shape (n, n) and is not modified. The solution may have only single precision.
    Raise ArithmeticError if the matrix is not numerically positive definite.
    """
    diagonal = K.diagonal() + added_diagonal
    L = _factorize_in_float32(K, diagonal)
    solve_triangular = blas.strsv
    if L is None:
        L = _factorize_in_float64(K, diagonal)
        solve_triangular = blas.dtrsv

    def solve_cholesky(r: Array) -> Array:
        """Return (LLᵀ)⁻¹r in double precision."""
        intermediate = solve_triangular(L, r, lower=True)
        return solve_triangular(L, intermediate, lower=True, trans=1).astype(float, copy=False)

    ones_solution = solve_cholesky(np.ones(len(K)))
    ones_solution_sum = ones_solution.sum()

    def solve_bordered_system(r: Array, t: float) -> tuple[Array, float]:
        """Return the vector v and the scalar b that solve (K + diag(added_diagonal)) v + b = r and Σv = t."""
        v = solve_cholesky(r)
        b = (v.sum() - t) / ones_solution_sum
        return v - b * ones_solution, b

    return solve_bordered_system


def _factorize_in_float32(K: Array, diagonal: Array) -> Array | None:
    """Return the lower Cholesky factor of K with its diagonal replaced, or None if float32 is slower or inaccurate."""
    if len(K) < FLOAT32_MIN_POINTS:
        return None
    if not 1 / FLOAT32_MAX_DIAGONAL < diagonal.min() <= diagonal.max() < FLOAT32_MAX_DIAGONAL:
        return None
    matrix = _copy_with_diagonal(K, diagonal, np.float32)
    L, failed_minor = lapack.spotrf(matrix, lower=True, overwrite_a=True, clean=False)
    if failed_minor:
        return None
    is_accurate = (L.diagonal() ** 2 > FLOAT32_MIN_PIVOT * K.diagonal()).all()
    return L if is_accurate else None


def _factorize_in_float64(K: Array, diagonal: Array) -> Array:
    """Return the lower Cholesky factor of K with its diagonal replaced, or raise ArithmeticError."""
    matrix = _copy_with_diagonal(K, diagonal, np.float64)
    L, failed_minor = lapack.dpotrf(matrix, lower=True, overwrite_a=True, clean=False)
    if failed_minor:
        raise ArithmeticError(f"The {len(K)} × {len(K)} Newton system is not positive definite at row {failed_minor}.")
    return L


def _copy_with_diagonal(K: Array, diagonal: Array, dtype: type) -> Array:
    """Return a copy of the symmetric K with its diagonal replaced, in Fortran order so that LAPACK can overwrite it."""
    matrix: Array = K.astype(dtype)
    matrix.reshape(-1)[:: len(K) + 1] = diagonal
    return matrix.T
