"""The textbook solvers, subgradient descent and the hard margin, against svmlab.fit and LIBSVM."""

import numpy as np
import pytest
from sklearn.svm import SVC

import svmlab
from svmlab import datasets
from tests.problems import generate_blobs

X, y = generate_blobs(np.random.default_rng(0), 60, 3)
C = 2


@pytest.fixture(scope="module")
def optimum():
    return svmlab.fit(X, y, C)


def test_textbook_primal_matches_fit(optimum):
    w, b, xi = svmlab.textbook_primal(X, y, C)
    assert [*w, b, *xi] == pytest.approx([*optimum.w, optimum.b, *optimum.slack], abs=1e-3)


def test_textbook_dual_matches_fit(optimum):
    assert svmlab.textbook_dual(X, y, C) == pytest.approx(optimum.alpha, abs=1e-2)


@pytest.mark.parametrize(
    "options", [{"kernel": "rbf"}, {"kernel": "rbf", "gamma": 2}, {"kernel": lambda A, B: np.exp(A @ B.T / 4)}]
)
def test_textbook_dual_matches_fit_with_kernel(options):
    points, labels = datasets.rings(30)
    expected = svmlab.fit(points, labels, **options).alpha
    assert svmlab.textbook_dual(points, labels, **options) == pytest.approx(expected, abs=2e-2)


def test_textbook_dual_rejects_indefinite_kernel():
    with pytest.raises(ValueError, match="positive semidefinite"):
        svmlab.textbook_dual(*datasets.rings(30), kernel=lambda A, B: np.cos(A @ B.T))


def test_subgradient_descent_approaches_optimum(optimum):
    descent = svmlab.subgradient_descent(X, y, C)
    assert descent.objective == descent.history.min()
    assert optimum.objective <= descent.objective < optimum.objective * 1.001


def test_hard_margin_matches_libsvm_on_rescaled_features():
    points, labels = datasets.outlier()
    reference = SVC(kernel="linear", C=1e6, tol=1e-9).fit(points, labels)
    assert svmlab.hard_margin(1e-4 * points, labels).w == pytest.approx(1e4 * reference.coef_[0], rel=1e-5)


def test_hard_margin_finds_narrow_margin():
    assert svmlab.hard_margin([[0], [1], [1 + 1e-4], [9]], [0, 0, 1, 1]).width == pytest.approx(1e-4)


@pytest.mark.parametrize(("points", "labels"), [datasets.overlap(), ([[1], [1]], [0, 1])])
def test_hard_margin_rejects_inseparable_classes(points, labels):
    with pytest.raises(svmlab.NotSeparable, match="not linearly separable"):
        svmlab.hard_margin(points, labels)
