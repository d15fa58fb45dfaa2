"""Predicting from a Solution."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC

import svmlab
from svmlab.solution import evaluate_decision_functions
from svmlab.solvers.fit import fit_each
from tests.problems import generate_blobs

X, y = generate_blobs(np.random.default_rng(0), 40, shift=6)
X *= [1, 5]
FRAME = pd.DataFrame(X, columns=["height", "weight"])
SOLVERS = {
    "linear": svmlab.fit,
    "rbf": lambda X, y: svmlab.fit(X, y, kernel="rbf"),
    "weights": lambda X, y: svmlab.fit(X, y, weights=np.arange(len(y))),
    "path": lambda X, y: svmlab.c_path(X, y).at(1),
    "hard": svmlab.hard_margin,
}


@pytest.mark.parametrize("solver", SOLVERS)
def test_frame_columns_are_matched_by_name(solver):
    solution = SOLVERS[solver](FRAME, y)
    scores = solution.decision_function(X)
    assert not np.allclose(solution.decision_function(X[:, ::-1]), scores)
    swapped_rows = [row for _, row in FRAME[["weight", "height"]].iterrows()]
    for equivalent_X in (FRAME[["weight", "height"]], FRAME.assign(note="text"), pd.DataFrame(X), swapped_rows):
        assert solution.decision_function(equivalent_X) == pytest.approx(scores)
    with pytest.raises(ValueError, match="no column 'weight'"):
        solution.predict(FRAME.rename(columns={"weight": "age"}))
    with pytest.raises(ValueError, match="same name"):
        solution.predict(FRAME[["weight", "height", "height"]])


def test_integer_column_names_are_matched_by_name():
    solution = svmlab.fit(pd.DataFrame(X), y)
    assert solution.decision_function(pd.DataFrame(X)[[1, 0]]) == pytest.approx(solution.decision_function(X))


def test_boundary_point_prediction_matches_libsvm():
    points = [[-1], [1]]
    labels = ["a", "b"]
    solution = svmlab.fit(points, labels)
    assert solution.decision_function([[0]]) == 0
    assert solution.predict([[0]]) == SVC(kernel="linear").fit(points, labels).predict([[0]]) == "b"


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_batched_decision_functions_equal_separate_fits(kernel):
    points, labels = generate_blobs(np.random.default_rng(1), 300, 4)
    Cs = [1e-3, 0.1, 1, 1, 100, 0.5]
    options = {"kernel": kernel, "weights": np.arange(300) % 3}
    expected = [svmlab.fit(points, labels, C, **options).decision_function(points + 0.1) for C in Cs]
    batched = evaluate_decision_functions(fit_each(points, labels, Cs, **options), points + 0.1)
    assert batched == pytest.approx(np.array(expected), abs=1e-7)


def test_overflowing_score_raises():
    with pytest.raises(ValueError, match=r"overflow for X\[1\]"):
        svmlab.fit(X / 10, y, kernel="poly", degree=5).predict([[0, 0], [1e99, -1e99]])


def test_solution_is_picklable():
    solution = svmlab.fit(FRAME, y, kernel="rbf")
    assert (pickle.loads(pickle.dumps(solution)).decision_function(FRAME) == solution.decision_function(FRAME)).all()


def test_not_certified_is_picklable():
    error = svmlab.NotCertified("a reason")
    assert str(pickle.loads(pickle.dumps(error))) == str(error)
