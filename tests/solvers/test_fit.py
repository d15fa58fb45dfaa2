"""svmlab.fit against exact arithmetic, LIBSVM and its own invariances."""

import itertools
import tracemalloc
from dataclasses import FrozenInstanceError
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
import tqdm.std
from cvxopt import solvers
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC

import svmlab
from svmlab.solvers.exact.certificate import certify_candidate
from svmlab.solvers.exact.dual import BasicSolution, Box
from svmlab.solvers.exact.interior import solve_interior_point
from svmlab.solvers.exact.linear.problem import LinearProblem
from svmlab.utils.progress import DISPLAY_DELAY_SECONDS, NO_PROGRESS, Progress
from tests.problems import PROBLEM_GENERATORS, assert_optimal, assert_same_classifier, generate_blobs

pytestmark = pytest.mark.filterwarnings("error")
problems = st.tuples(st.sampled_from(sorted(PROBLEM_GENERATORS)), st.integers(0, 10**6), st.floats(-6, 8))


@pytest.mark.parametrize("problem_name", PROBLEM_GENERATORS)
def test_linear_solution_is_optimal_at_every_C(problem_name):
    for log_C in range(-6, 9):
        X, y = PROBLEM_GENERATORS[problem_name](np.random.default_rng(log_C + 6))
        assert_optimal(svmlab.fit(X, y, 10.0**log_C), X, y)


@given(problems)
def test_invariance_to_row_order_label_swap_and_scale(problem):
    problem_name, seed, log_C = problem
    rng = np.random.default_rng(seed)
    C = 10**log_C
    X, y = PROBLEM_GENERATORS[problem_name](rng)
    solution = svmlab.fit(X, y, C)
    order = rng.permutation(len(y))
    assert_same_classifier(solution, svmlab.fit(X[order], y[order], C), X)
    scores = pytest.approx(solution.decision_function(X), rel=1e-6, abs=1e-6)
    assert -svmlab.fit(X, -y, C).decision_function(X) == scores
    assert svmlab.fit(32 * X, y, C / 32**2).decision_function(32 * X) == scores


@given(st.sampled_from(["integers", "binary", "grid"]), st.integers(0, 10**6), st.floats(-6, 8))
def test_translation_changes_only_b(problem_name, seed, log_C):
    X, y = PROBLEM_GENERATORS[problem_name](np.random.default_rng(seed))
    solution = svmlab.fit(X, y, 10**log_C)
    translated = svmlab.fit(X + 1e6, y, 10**log_C)
    assert translated.decision_function(X + 1e6) == pytest.approx(solution.decision_function(X), abs=1e-9)


@pytest.mark.parametrize("n", [60, 700])
@pytest.mark.parametrize("C", [0.05, 1, 20])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_agrees_with_libsvm(kernel, C, n):
    X, y = generate_blobs(np.random.default_rng(n), n, 5)
    solution = svmlab.fit(X, y, C, kernel=kernel, coef0=1, degree=2)
    reference = SVC(C=C, kernel=kernel, gamma="auto", coef0=1, degree=2, tol=1e-10).fit(X, y)
    # LIBSVM stores kernel values in float32.
    assert solution.decision_function(X) == pytest.approx(reference.decision_function(X), abs=2e-3)
    assert set(solution.alpha.nonzero()[0]) == set(reference.support_)
    assert solution.gap < 1e-9


@pytest.mark.parametrize(
    "problem_name", ["duplicates", "near_duplicates", "contradictory", "grid", "one_place", "offset", "wide"]
)
@pytest.mark.parametrize("C", [1e-6, 1, 1e4])
def test_rbf_meets_the_kkt_conditions(problem_name, C):
    X, y = PROBLEM_GENERATORS[problem_name](np.random.default_rng(12))
    solution = svmlab.fit(X, y, C, kernel="rbf", gamma=0.5)
    margins = y * (np.exp(-0.5 * ((X[:, None] - X) ** 2).sum(axis=2)) @ (solution.alpha * y) + solution.b)
    assert (margins[solution.alpha < C] >= 1 - 1e-7).all()
    assert (margins[solution.alpha > 0] <= 1 + 1e-7).all()
    assert not hasattr(solution, "w")


@pytest.mark.parametrize(("shift", "share", "C"), [(1, 0.5, 1), (0.3, 0.05, 1), (6, 0.5, 1e6), (1, 0.3, 1e-6)])
def test_subsampled_warm_start_gives_optimal_solution(shift, share, C):
    X, y = generate_blobs(np.random.default_rng(0), 6000, 4, shift, share)
    assert_optimal(svmlab.fit(X.round(2), y, C), X.round(2), y)


def test_peak_memory_is_below_three_copies_of_X():
    X, y = generate_blobs(np.random.default_rng(0), 100_000, 20)
    svmlab.fit(X[:50], y[:50])
    tracemalloc.start()
    svmlab.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * X.nbytes


@pytest.mark.parametrize(("kernel", "C"), [("linear", 1), ("linear", 1e4), ("rbf", 1), ("rbf", 100), ("poly", 10)])
def test_interior_point_method_leaves_few_pivots(kernel, C):
    X, y = generate_blobs(np.random.default_rng(0), 800, 10)
    with (
        patch.object(solvers, "coneqp", wraps=solvers.coneqp) as coneqp,
        patch.object(Box, "estimate_beta_error", autospec=True, side_effect=Box.estimate_beta_error) as estimate_error,
    ):
        svmlab.fit(X, y, C, kernel=kernel)
    assert coneqp.called
    assert 0 < estimate_error.call_count < 15  # each pivot calls it once


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_solution_is_unchanged_if_cvxopt_fails(kernel):
    X, y = generate_blobs(np.random.default_rng(0))
    with patch.object(solvers, "coneqp", side_effect=ValueError("domain error")):
        solution = svmlab.fit(X, y, kernel=kernel)
    assert solution.alpha == pytest.approx(svmlab.fit(X, y, kernel=kernel).alpha, abs=1e-8)


def test_inexact_interior_point_solution_is_not_certified():
    X, y = generate_blobs(np.random.default_rng(0))
    problem = LinearProblem(X, y)
    alpha_upper = np.ones(len(y))
    working_set = problem.select_working_set(alpha_upper, NO_PROGRESS)
    subproblem, start = working_set.build_subproblem()
    beta = working_set.beta
    beta[working_set.indices] = solve_interior_point(subproblem, start, NO_PROGRESS)
    candidate = problem.build_candidate(BasicSolution(beta, working_set.dual.compute_w(beta), np.array([0])))
    with pytest.raises(svmlab.NotCertified, match="Standardise"):
        certify_candidate(candidate, y=y, classes=np.array([-1, 1]), C=1.0, alpha_upper=alpha_upper)


def test_fit_raises_not_certified_beyond_floating_point_precision():
    X, y = generate_blobs(np.random.default_rng(0))
    with pytest.raises(svmlab.NotCertified, match=r"C=1e\+08"):
        svmlab.fit(100 * X, y, 1e8, kernel="poly")


@pytest.mark.parametrize(
    ("X", "y", "options", "message_pattern"),
    [
        ([[0], [np.nan]], [0, 1], {}, r"X\[1, 0\] is NaN"),
        ([[0], [np.inf]], [0, 1], {}, "infinite"),
        ([[0], [1]], [1, 1], {}, "only one class"),
        ([[0], [1], [2]], [0, 1, 2], {}, "3 classes"),
        ([[0], [1]], [0, 1, 1], {}, "2 points but y has 3"),
        ([[0], [1]], [0, np.nan], {}, "missing label"),
        ([[0], [1]], ["a", None], {}, "missing label"),
        ([[0], [1]], ["a", np.nan], {}, "missing label"),
        ([], [], {}, "empty"),
        ([0, 1], [0, 1], {}, "reshape"),
        ([["a"], ["b"]], [0, 1], {}, "text"),
        ([[0], [1, 2]], [0, 1], {}, "equal length"),
        *(([[0], [1]], [0, 1], {"C": C}, "C must be") for C in (0, -1, np.nan, np.inf, "1")),
        *(([[0], [1]], [0, 1], {"C": C}, "hard_margin") for C in (np.inf, float("inf"), np.float32("inf"))),
        ([[0], [1]], [0, 1], {"kernel": "sigmoid"}, "no kernel"),
        ([[0], [1]], [0, 1], {"gamma": 0}, "gamma"),
        (np.broadcast_to(0.0, (10**8, 20)), [], {}, "limit"),
        (np.broadcast_to(0.0, (10**5, 2)), [], {"kernel": "rbf"}, "limit"),
    ],
)
def test_invalid_input_error_describes_the_fault(X, y, options, message_pattern):
    with pytest.raises(ValueError, match=message_pattern):
        svmlab.fit(X, y, **options)


def test_data_frame_with_integer_features_and_string_labels():
    frame = pd.DataFrame({"a": [1, 2, 2], "b": [1, 0, 3], "label": ["cat", "cat", "dog"]})
    solution = svmlab.fit(frame[["a", "b"]], frame["label"], C=100)
    # Introduction to Information Retrieval, example 15.1
    assert [*solution.w, solution.b] == pytest.approx([0.4, 0.8, -2.2])
    assert list(solution.predict([[0, 0], [5, 5]])) == ["cat", "dog"]


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_solution_is_immutable_and_independent_of_inputs(kernel):
    X, y = generate_blobs(np.random.default_rng(0))
    original_X = X.copy()
    original_y = y.copy()
    solution = svmlab.fit(X, y, kernel=kernel)
    assert (original_X == X).all()
    assert (original_y == y).all()
    scores = solution.decision_function(X)
    X[:] = 0
    y[:] = 0
    assert (solution.decision_function(original_X) == scores).all()
    with pytest.raises(FrozenInstanceError):
        solution.C = 2
    with pytest.raises(ValueError, match="read-only"):
        solution.alpha[0] = 2


def install_fake_clock(monkeypatch, tick_seconds):
    """Make the progress bars' clock advance by `tick_seconds` at each reading."""
    readings = itertools.count(start=1.0, step=tick_seconds)
    monkeypatch.setattr(tqdm.std, "time", lambda: next(readings))


def test_nested_fit_shows_only_outer_progress_bar(monkeypatch, capsys):
    install_fake_clock(monkeypatch, DISPLAY_DELAY_SECONDS)
    with Progress("outer"):
        svmlab.fit(*generate_blobs(np.random.default_rng(0), 700))
    stderr = capsys.readouterr().err
    assert "outer" in stderr
    assert "svmlab.fit" not in stderr


@pytest.mark.parametrize(("tick_seconds", "is_shown"), [(0, False), (DISPLAY_DELAY_SECONDS, True)])
def test_progress_bar_appears_only_after_delay(monkeypatch, capsys, tick_seconds, is_shown):
    install_fake_clock(monkeypatch, tick_seconds)
    X, y = generate_blobs(np.random.default_rng(0), 700)
    svmlab.c_path(X[:80], y[:80])
    svmlab.fit(X, y)
    stderr = capsys.readouterr().err
    assert ("svmlab.c_path" in stderr) == is_shown
    assert ("svmlab.fit" in stderr) == is_shown
