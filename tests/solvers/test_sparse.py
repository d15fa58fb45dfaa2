"""Sparse X against its dense copy."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import svmlab
from svmlab.solvers.exact.active_set import solve_active_set
from svmlab.solvers.exact.certificate import certify_candidate
from svmlab.solvers.exact.dual import InitialPoint
from svmlab.solvers.exact.interior import solve_interior_point
from svmlab.solvers.exact.linear.problem import LinearProblem
from svmlab.solvers.exact.task import FitTask, create_problem
from svmlab.solvers.fit import solve_task
from svmlab.utils.progress import NO_PROGRESS
from tests.problems import generate_blobs

pytestmark = pytest.mark.filterwarnings("error")
SPARSE_FORMATS = [sparse.csr_array, sparse.csr_matrix, sparse.csc_matrix, sparse.coo_array, sparse.lil_matrix]


def generate_sparse_problem(rng, n, d, per_row):
    """Return a sparse X with up to `per_row` nonzeros in each row, and noisy_scores linear labels."""
    rows = np.arange(n).repeat(per_row)
    columns = rng.integers(d, size=n * per_row)
    X = sparse.csr_array((rng.exponential(size=n * per_row), (rows, columns)), shape=(n, d))
    noisy_scores = X @ rng.normal(size=d) + rng.normal(size=n)
    return X, np.where(noisy_scores > np.median(noisy_scores), 1, -1)


def fit_without_densifying(X, y, C, **options):
    """Return svmlab.fit's solution, but with a small X kept sparse, as a large one is."""
    task = FitTask(X, y, **options)
    included = task.weights.nonzero()[0]
    task.problem = create_problem(task.kernel, task.X[included], task.y[included])
    return solve_task(task, C, NO_PROGRESS)


@given(
    st.integers(0, 10**6),
    st.sampled_from([(90, 8), (30, 70)]),
    st.sampled_from(["linear", "rbf", "poly"]),
    st.floats(-3, 2),
    st.sampled_from(SPARSE_FORMATS),
    st.booleans(),
)
def test_sparse_equals_dense(seed, shape, kernel, log_C, sparse_format, stays_sparse):
    rng = np.random.default_rng(seed)
    X, y = generate_sparse_problem(rng, *shape, 2)
    X = np.c_[X.toarray(), 3 + rng.normal(size=len(y)), np.zeros(len(y))]  # a full column, and an empty one
    options = {"C": 10**log_C, "kernel": kernel, "weights": rng.integers(0, 3, len(y))}
    expected = svmlab.fit(X, y, **options)
    fit_sparse = fit_without_densifying if stays_sparse else svmlab.fit
    solution = fit_sparse(sparse_format(X), y, **options)
    scores = pytest.approx(expected.decision_function(X), rel=1e-6, abs=1e-6)
    assert solution.decision_function(sparse_format(X)) == scores
    assert solution.decision_function(X) == scores
    assert expected.decision_function(sparse_format(X)) == scores
    assert solution.objective == pytest.approx(expected.objective, rel=1e-8)


@pytest.mark.parametrize(("n", "d", "kernel"), [(40_000, 300, "linear"), (400, 50_000, "linear"), (400, 50_000, "rbf")])
def test_large_sparse_X_is_not_densified(n, d, kernel):
    X, y = generate_sparse_problem(np.random.default_rng(0), n, d, 3)
    svmlab.fit(X[:20], np.arange(20) % 2, kernel=kernel)  # loads the modules before memory is traced
    tracemalloc.start()
    solution = svmlab.fit(X, y, kernel=kernel, gamma=0.1)
    scores = solution.decision_function(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * n * d / 4
    assert solution.gap < 1e-9
    assert y * scores == pytest.approx(solution.margins, abs=1e-8)


def test_sparse_equals_dense_at_large_C_with_unscaled_features():
    X, y = generate_sparse_problem(np.random.default_rng(0), 300, 12, 2)
    X = X * 10.0 ** np.arange(-3, 3, 0.5)
    expected = svmlab.fit(X.toarray(), y, 1e8)
    assert fit_without_densifying(X, y, 1e8).margins == pytest.approx(expected.margins, abs=1e-8)


@pytest.mark.parametrize("C", [1e-3, 1, 1e8])
def test_interior_point_and_active_set_accept_sparse_dual(C):
    """fit passes them a sparse dual only if the working set has over a million values."""
    X, y = generate_sparse_problem(np.random.default_rng(0), 300, 12, 2)
    X = sparse.csr_array(X * 10.0 ** np.arange(-3, 3, 0.5))
    problem = LinearProblem(X, y.astype(float))
    working_set = problem.select_working_set(C, NO_PROGRESS)
    dual = working_set.dual
    assert sparse.issparse(dual.X)
    typical_alpha = abs(working_set.smoothed_beta).mean()
    start = InitialPoint(working_set.smoothed_beta, working_set.smoothed_residuals, typical_alpha)
    optimum = solve_active_set(dual, solve_interior_point(dual, start, NO_PROGRESS), NO_PROGRESS)
    candidate = problem.build_candidate(optimum)
    solution = certify_candidate(candidate, y=problem.y, classes=np.array([-1, 1]), C=C, alpha_upper=np.full(len(y), C))
    assert solution.margins == pytest.approx(svmlab.fit(X.toarray(), y, C).margins, abs=1e-8)


def test_sparse_rbf_is_accurate_far_from_origin():
    X, y = generate_blobs(np.random.default_rng(0))
    empty_columns = sparse.csr_array((len(y), 20_000))  # so many that fit keeps X sparse
    shifted_X = sparse.hstack([sparse.csr_array(X + 1e6), empty_columns], format="csr")
    solution = svmlab.fit(shifted_X, y, kernel="rbf", gamma=0.5)
    assert sparse.issparse(solution.f.vectors)
    assert solution.margins == pytest.approx(svmlab.fit(X, y, kernel="rbf", gamma=0.5).margins, abs=1e-7)


def test_c_path_and_hard_margin_accept_sparse_X():
    X, y = generate_blobs(np.random.default_rng(0), shift=6)
    assert svmlab.hard_margin(sparse.csr_array(X), y).w == pytest.approx(svmlab.hard_margin(X, y).w)
    assert svmlab.c_path(sparse.csr_array(X), y).at(1).w == pytest.approx(svmlab.fit(X, y).w)


def test_input_matrix_is_not_modified():
    X = sparse.csr_array(([1.0, 2, 3, 4], [1, 0, 0, 1], [0, 3, 4]), shape=(2, 2))  # unsorted, with a duplicate
    solution = svmlab.fit(X, [0, 1])
    assert list(X.indices) == [1, 0, 0, 1]
    assert list(X.data) == [1, 2, 3, 4]
    assert solution.w == pytest.approx(svmlab.fit([[5, 1], [0, 4]], [0, 1]).w)


@pytest.mark.parametrize(
    ("X", "message_pattern"),
    [
        (sparse.csr_array([[0, 0], [0, np.nan]]), r"X\[1, 1\] is NaN"),
        (sparse.csr_array([[1j], [0]]), "real numbers"),
        (sparse.csr_array((2, 0)), "empty"),
        (sparse.csr_array((10**5, 10**5)), "limit"),
    ],
)
def test_invalid_sparse_input_error_describes_the_fault(X, message_pattern):
    with pytest.raises(ValueError, match=message_pattern):
        svmlab.fit(X, [0, 1])
