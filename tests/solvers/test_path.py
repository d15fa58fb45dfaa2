"""The path in C against fit."""

import numpy as np
import pytest
from sklearn.datasets import load_iris

import svmlab
from tests.problems import PROBLEM_GENERATORS, assert_optimal, assert_same_classifier, generate_blobs

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("problem_name", PROBLEM_GENERATORS)
@pytest.mark.parametrize("seed", range(3))
def test_path_equals_fit_at_random_C(problem_name, seed):
    rng = np.random.default_rng(seed)
    X, y = PROBLEM_GENERATORS[problem_name](rng)
    path = svmlab.c_path(X, y, 1e-6, 1e8)
    w, intervals = path.lines(path.knots)
    for C in [*10 ** rng.uniform(-6, 8, 4), *rng.choice(path.knots, 2)]:
        solution = svmlab.fit(X, y, C)
        assert_optimal(path.at(C), X, y)
        assert_same_classifier(solution, path.at(C), X)
        line = np.array([np.interp(C, path.knots, column) for column in np.c_[w, intervals.mean(axis=1)].T])
        assert X @ line[:-1] + line[-1] == pytest.approx(solution.decision_function(X), rel=1e-6, abs=1e-6)


def test_events_match_fit_and_alpha_is_piecewise_linear():
    X, y = generate_blobs(np.random.default_rng(5), 50)
    path = svmlab.c_path(X, y)
    edges = np.r_[path.C_min, path.breakpoints, path.C_max]
    midpoint_solutions = [svmlab.fit(X, y, C) for C in (edges[1:] + edges[:-1]) / 2]
    expected = [
        (C, i, before.kinds[i], after.kinds[i])
        for C, before, after in zip(path.breakpoints, midpoint_solutions, midpoint_solutions[1:], strict=False)
        for i in np.flatnonzero(before.kinds != after.kinds)
    ]
    assert [(event.C, event.point, event.before, event.after) for event in path.events] == expected
    assert len(expected) > 30
    alphas = path.alphas(edges)
    expected_alphas = np.array([solution.alpha for solution in midpoint_solutions])
    assert (alphas[1:] + alphas[:-1]) / 2 == pytest.approx(expected_alphas, rel=1e-8, abs=1e-12)
    assert (np.diff([solution.norm for solution in midpoint_solutions]) >= -1e-12).all()
    assert (np.diff([solution.slack.sum() for solution in midpoint_solutions]) <= 1e-12).all()


def test_path_is_optimal_on_iris():
    X, y = load_iris(return_X_y=True)
    assert_optimal(svmlab.c_path(X[50:], y[50:]).at(1), X[50:], 2.0 * y[50:] - 3)


def test_oversized_X_and_invalid_C_raise_value_error():
    with pytest.raises(ValueError, match="limits"):
        svmlab.c_path(np.broadcast_to(0.0, (10**6, 2)), [])
    with pytest.raises(ValueError, match="below C_max"):
        svmlab.c_path([[0], [1]], [0, 1], 2, 1)
    with pytest.raises(ValueError, match="outside this path"):
        svmlab.c_path([[0], [1]], [0, 1]).at(1e4)


@pytest.mark.parametrize("method", ["lines", "alphas"])
@pytest.mark.parametrize("C", [100, 0.001, np.nan, -1])
def test_C_outside_path_raises_value_error(method, C):
    path = svmlab.c_path(*generate_blobs(np.random.default_rng(0)), 0.01, 1)
    with pytest.raises(ValueError, match="outside this path"):
        getattr(path, method)([0.1, C])


def test_alphas_and_lines_accept_unsorted_Cs():
    X, y = generate_blobs(np.random.default_rng(0))
    path = svmlab.c_path(X, y, 0.01, 1)
    Cs = [1, 0.1, 0.01, 0.5, 0.1]
    fits = [svmlab.fit(X, y, C) for C in Cs]
    assert path.alphas(Cs) == pytest.approx(np.array([solution.alpha for solution in fits]), abs=1e-10)
    assert path.lines(Cs)[0] == pytest.approx(np.array([solution.w for solution in fits]), abs=1e-10)
    assert path.alphas([]).shape == (0, len(y))
    assert path.lines(0.1)[0].shape == (1, 2)


@pytest.mark.parametrize("noise", [1e-7, 1e-9, 1e-11])
def test_path_stays_accurate_with_near_duplicates(noise):
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X, y = generate_blobs(rng, 60, 5)
        X = np.r_[X, X + noise * rng.normal(size=X.shape)]
        y = np.r_[y, y]
        path = svmlab.c_path(X, y, 0.01, 100)
        Cs = ((path.knots[1:] + path.knots[:-1]) / 2)[::3]
        assert path.lines(Cs)[0] == pytest.approx(np.array([path.at(C).w for C in Cs]), abs=1e-6)
