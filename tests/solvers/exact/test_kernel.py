"""The kernel solver's components, on problems large enough to use all of them."""

import tracemalloc
from unittest.mock import patch

import numpy as np
import pytest
from cvxopt import solvers
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.spatial.distance import cdist

import svmlab
from svmlab.kernels import Kernel
from svmlab.solvers.exact.certificate import certify_candidate
from svmlab.solvers.exact.dual import Box
from svmlab.solvers.exact.kernel.deduplication import group_duplicates
from svmlab.solvers.exact.kernel.kernel_cache import VALUES_PER_CHUNK, KernelCache
from svmlab.solvers.exact.kernel.monomials import MonomialMap
from svmlab.solvers.exact.kernel.pairs import run_smo_steps
from svmlab.solvers.exact.kernel.problem import KernelProblem
from svmlab.solvers.exact.kernel.warm_start import WarmStart
from svmlab.solvers.exact.kernel.working_set import KernelWorkingSet
from svmlab.solvers.exact.smoothed_hinge import SmoothedHinge
from svmlab.solvers.fit import solve_working_set
from svmlab.utils.progress import NO_PROGRESS
from tests.problems import generate_blobs

pytestmark = pytest.mark.filterwarnings("error")
TRANSFORMS = {
    "plain": lambda rng, X: X,
    "duplicates": lambda rng, X: np.r_[X[::2], X[::2]],
    "near_duplicates": lambda rng, X: np.r_[X[::2], add_noise(rng, X[::2])],
    "integers": lambda rng, X: X.round(),
    "heavy_tails": lambda rng, X: np.exp(X) / 2 - 1,
}


def add_noise(rng, X):
    return X + 10 ** rng.uniform(-10, -2) * rng.normal(size=X.shape)


def assert_kkt(solution, K):
    """Assert the KKT conditions, with the margins recomputed from the Gram matrix K."""
    margins = solution.y * (K @ (solution.alpha * solution.y) + solution.b)
    assert ((solution.alpha >= 0) & (solution.alpha <= solution.upper)).all()
    assert abs(solution.alpha @ solution.y) < 1e-12 * solution.alpha.sum()
    assert (margins[solution.alpha < solution.upper] >= 1 - 1e-7).all()
    assert (margins[solution.alpha > 0] <= 1 + 1e-7).all()


@given(st.integers(0, 10**6), st.sampled_from([2, 5, 30, 120]), st.sampled_from(sorted(TRANSFORMS)), st.floats(-4, 3))
@pytest.mark.slow
def test_rbf_and_poly_solutions_satisfy_kkt_conditions(seed, d, transform_name, log_C):
    rng = np.random.default_rng(seed)
    X, y = generate_blobs(rng, 400, d, share=rng.choice([0.5, 0.1]))
    X = TRANSFORMS[transform_name](rng, X)
    gamma = 10 ** rng.uniform(-2, 1) / d
    options = {"C": 10**log_C, "class_weight": rng.choice([None, "balanced"])}
    assert_kkt(svmlab.fit(X, y, kernel="rbf", gamma=gamma, **options), np.exp(-gamma * cdist(X, X, "sqeuclidean")))
    assert_kkt(svmlab.fit(X, y, kernel="poly", degree=2, coef0=seed % 2, **options), (X @ X.T / d + seed % 2) ** 2)


def test_eliminated_points_that_leave_the_box_are_corrected():
    """The warm start is far from optimal and understates its residual bound, so the wrong points are eliminated."""
    X, y = generate_blobs(np.random.default_rng(0), 400, 8)
    problem = KernelProblem(Kernel("rbf", gamma=1 / 8), X, y)
    alpha_upper = np.full(len(y), 10.0)
    box = problem.select_working_set(alpha_upper, NO_PROGRESS).box
    beta = np.zeros(len(y))
    residuals = y.copy()
    run_smo_steps(problem.cache, box, beta=beta, residuals=residuals, max_steps=10_000, tolerance=1.0)
    working_set = KernelWorkingSet(problem.cache, box, WarmStart(beta, residuals, residual_bound=1e-9))
    working_set.build_subproblem()
    eliminated = working_set.schur_complement.eliminated

    optimum = solve_working_set(working_set, NO_PROGRESS)

    assert working_set.has_violated[eliminated].any()
    candidate = problem.build_candidate(optimum)
    solution = certify_candidate(candidate, y=y, classes=np.array([-1, 1]), C=10.0, alpha_upper=alpha_upper)
    assert_kkt(solution, np.exp(-cdist(X, X, "sqeuclidean") / 8))


def test_deduplication_and_elimination_keep_subproblems_small():
    """Word counts have many duplicates and many free points. Without these two steps, a fit is many times slower."""
    rng = np.random.default_rng(0)
    X, y = generate_blobs(rng, 700, 20)
    copied_indices = rng.integers(700, size=500)
    with patch.object(solvers, "coneqp", wraps=solvers.coneqp) as coneqp:
        solution = svmlab.fit(np.r_[X, X[copied_indices]], np.r_[y, y[copied_indices]], 100, kernel="rbf")
    assert solution.counts["free"] > 600
    assert 0 < sum(len(call.kwargs["q"]) for call in coneqp.call_args_list) < 150


def test_peak_memory_is_far_below_full_gram_matrix():
    X, y = generate_blobs(np.random.default_rng(0), 4000, 3, shift=2.5)
    svmlab.fit(X[:50], y[:50], kernel="rbf")  # loads the modules before memory is traced
    tracemalloc.start()
    svmlab.fit(X, y, kernel="rbf")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(y) ** 2 / 4


def test_kernel_cache_spans_several_chunks():
    n = 1500
    assert n * n > 2 * VALUES_PER_CHUNK
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 3))
    kernel = Kernel("rbf")
    K = kernel(X, X)
    cache = KernelCache(kernel, X)
    cache.compute_row(n - 1)
    rows = rng.permutation(n)[: n // 2]
    columns = rows[:9]
    np.testing.assert_allclose(cache.gather_block(rows, columns), K[rows][:, columns], rtol=1e-9)
    unit_vector = np.zeros(n)
    unit_vector[5] = 1
    for v in (rng.normal(size=n), unit_vector):
        assert cache.multiply_gram(v) == pytest.approx(K @ v)


@pytest.mark.parametrize(("degree", "coef0"), [(1, 0), (2, 1), (3, 0), (3, 2.5)])
def test_monomial_inner_products_equal_polynomial_kernel(degree, coef0):
    X = np.random.default_rng(0).normal(size=(9, 3))
    features = MonomialMap(Kernel("poly", 0.7, degree, coef0), X).features
    assert features @ features.T == pytest.approx((0.7 * X @ X.T + coef0) ** degree)


def test_duplicates_require_equal_features_and_equal_labels():
    X = np.array([[1e20, 0], [1e20, 1], [0, 0], [0, 0], [0, 0]])
    y = np.array([1, 1, 1, -1, 1])
    representatives, group_indices = group_duplicates(X, y)
    assert len(representatives) == 4
    assert (X[representatives][group_indices] == X).all()
    assert (y[representatives][group_indices] == y).all()


def test_line_search_decreases_objective():
    """The objective falls steeply at first, and then rises slowly for the rest of the step."""
    loss = SmoothedHinge(Box.from_labels(np.ones(1), 1.0), centre=np.zeros(1), curvature=np.full(1, 1e4))
    residuals = np.array([1e-3])
    w_dot_step = 0.1
    step_size, new_residuals, _ = loss.search_step_size(
        residuals, loss.compute_beta(residuals), f_step=np.ones(1), w_dot_step=w_dot_step, step_squared_norm=0.0
    )
    loss_change, _ = quad(
        lambda e: loss.compute_beta(np.array([e]))[0], residuals[0], new_residuals[0], points=[0, 1e-4]
    )
    assert step_size * w_dot_step + loss_change < 0
