"""Validation of a user-defined kernel on the training points.

A K that is not symmetric and positive semidefinite is not a matrix of inner products. The dual is then
not convex, and the KKT conditions do not prove optimality.
"""

import numpy as np
from scipy.linalg import lapack

from svmlab.kernels import Kernel
from svmlab.utils.validation import Array, Points

RELATIVE_TOLERANCE = 1e-9  # the fraction of k(x, x) that may be rounding error in the user's function
VALUES_PER_BATCH = 2**20  # compared together, so that the symmetry check needs no second copy of K


def compute_validated_gram_matrix(kernel: Kernel, X: Points) -> Array:
    """Return K = kernel(X, X), with shape (n, n), made exactly symmetric.

    Raise ValueError, naming the points at fault, unless K is symmetric and positive semidefinite within
    RELATIVE_TOLERANCE.
    """
    K = kernel(X, X)
    diagonal = K.diagonal().copy()
    if diagonal.min() < 0:
        i = int(diagonal.argmin())
        evidence = f"k(x, x) is a squared length, but for point {i} it is {K[i, i]:.3g}"
        raise _create_kernel_error("positive semidefinite", evidence)
    _check_symmetry(K, np.sqrt(diagonal))

    # A Cholesky factor exists if and only if every eigenvalue is positive. It overwrites K's upper triangle.
    np.fill_diagonal(K, diagonal * (1 + RELATIVE_TOLERANCE) + np.finfo(float).tiny)
    _, failed_minor = lapack.dpotrf(K.T, lower=True, overwrite_a=True, clean=False)
    if failed_minor:
        evidence = f"its matrix for points 0 to {failed_minor - 1} has a negative eigenvalue"
        raise _create_kernel_error("positive semidefinite", evidence)
    for i in range(len(K)):  # restore the diagonal and the upper triangle
        K[i, i] = diagonal[i]
        K[i, i + 1 :] = K[i + 1 :, i]
    return K


def _check_symmetry(K: Array, norms: Array) -> None:
    """Raise ValueError if some Kᵢⱼ and Kⱼᵢ differ by more than rounding error. `norms` holds each √Kᵢᵢ."""
    rows_per_batch = 1 + VALUES_PER_BATCH // len(K)
    for first_row in range(0, len(K), rows_per_batch):
        rows = slice(first_row, first_row + rows_per_batch)
        tolerances: Array = np.outer(norms[rows], norms)
        tolerances += abs(K[rows])
        tolerances *= RELATIVE_TOLERANCE
        is_asymmetric = abs(K[rows] - K[:, rows].T) > tolerances
        if is_asymmetric.any():
            i, j = np.argwhere(is_asymmetric)[0] + (first_row, 0)
            evidence = f"for points {i} and {j} it gives {K[i, j]:.10g}, and swapped {K[j, i]:.10g}"
            raise _create_kernel_error("symmetric", evidence)


def _create_kernel_error(missing_property: str, evidence: str) -> ValueError:
    """Return the error that says the kernel is not `missing_property`, with the `evidence` and the remedy."""
    return ValueError(
        f"The kernel is not {missing_property}: {evidence}. So it is not an inner product, and the dual is not convex. "
        "Build it from sums and products of known kernels, and compute it in float64."
    )
