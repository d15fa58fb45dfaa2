"""The built-in kernels' values, and custom kernel functions."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

import svmlab
from svmlab.kernels import Kernel
from tests.problems import generate_blobs

pytestmark = pytest.mark.filterwarnings("error")
X, y = generate_blobs(np.random.default_rng(0), 120, 3)


def compute_laplacian_kernel(A, B):
    return np.exp(-cdist(A, B, "cityblock"))


@pytest.mark.parametrize("convert_A", [np.array, sparse.csr_array])
@pytest.mark.parametrize("convert_B", [np.array, sparse.csr_matrix])
def test_values_match_formulas(convert_A, convert_B):
    A = np.r_[X[:20], X[:20] + 1e5]  # two clusters, so that no centre is near both
    B = A[::3] + 0.1
    expected_rbf = np.exp(-0.3 * ((A[:, None] - B) ** 2).sum(axis=2))
    assert Kernel("rbf", gamma=0.3)(convert_A(A), convert_B(B)) == pytest.approx(expected_rbf, rel=1e-12, abs=1e-20)
    assert Kernel("linear")(convert_A(A), convert_B(B)) == pytest.approx(A @ B.T)
    for degree in range(1, 8):
        poly = Kernel("poly", gamma=0.3, degree=degree, coef0=2)
        assert poly(convert_A(A), convert_B(B)) == pytest.approx((0.3 * A @ B.T + 2) ** degree)
        assert poly.compute_diagonal(convert_A(A)) == pytest.approx(poly(A, A).diagonal())


@pytest.mark.parametrize("C", [0.01, 1, 100])
def test_custom_kernel_matches_libsvm(C):
    solution = svmlab.fit(X, y, C, kernel=compute_laplacian_kernel)
    reference = SVC(C=C, kernel=compute_laplacian_kernel, tol=1e-10).fit(X, y)
    assert solution.decision_function(X + 0.1) == pytest.approx(reference.decision_function(X + 0.1), abs=1e-5)
    assert solution.gap < 1e-10
    assert compute_laplacian_kernel.__name__ in repr(solution)


@pytest.mark.parametrize("convert", [np.array, sparse.csr_matrix])
def test_rank_deficient_custom_kernel_is_accepted(convert):
    points = np.r_[X, X[:5], np.zeros((1, 3))]
    labels = np.r_[y, y[:5], 1]
    solution = svmlab.fit(convert(points), labels, kernel=lambda A, B: A @ B.T)
    assert solution.decision_function(X) == pytest.approx(svmlab.fit(points, labels).decision_function(X), abs=1e-9)


def test_custom_kernel_shares_no_memory_with_solver():
    results_and_copies = []

    def compute_kernel_and_mutate_input(A, B):
        A *= 2
        K = A @ B.T / 2
        results_and_copies.append((K, K.copy()))
        return K

    assert svmlab.fit(X, y, kernel=compute_kernel_and_mutate_input).margins == pytest.approx(svmlab.fit(X, y).margins)
    assert results_and_copies
    assert all(np.array_equal(K, copy) for K, copy in results_and_copies)


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (lambda A, B: np.tanh(A @ B.T + 1), "not positive semidefinite.*negative eigenvalue"),
        (lambda A, B: cdist(A, B), "not positive semidefinite.*negative eigenvalue"),
        (lambda A, B: A @ B.T - 1e-4 * np.outer(A[:, 0] ** 2, B[:, 0] ** 2), "negative eigenvalue"),
        (lambda A, B: -A @ B.T, "not positive semidefinite.*squared length"),
        (lambda A, B: compute_laplacian_kernel(A, B + 1), "not symmetric"),
        (lambda A, B: (A * B).sum(), r"shape \(\), not \(120, 120\)"),
        (lambda A, B: np.nan * A @ B.T, "not a finite real number"),
        (X @ X.T, "a name or a function"),
    ],
)
def test_invalid_kernel_raises_with_cause(kernel, message):
    with pytest.raises(ValueError, match=message):
        svmlab.fit(X, y, kernel=kernel)
