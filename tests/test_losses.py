"""The losses and the primal objective."""

import numpy as np
import pandas as pd
import pytest

import svmlab

W = [1, -1]
B = 0.5
X = [[2, 0], [0, 0], [1, 3]]  # f = 2.5, 0.5 and −1.5


def test_loss_values():
    z = [-1000, -1, 0, 0.5, 1, 2]
    assert list(svmlab.hinge_loss(z)) == [1001, 2, 1, 0.5, 0, 0]
    assert list(svmlab.zero_one_loss(z)) == [1, 1, 1, 0, 0, 0]
    assert svmlab.logistic_loss(z) == pytest.approx([1000, *np.log1p(np.exp(-np.array(z[1:])))])


def test_logistic_loss_bounds_zero_one_loss_with_base_2_but_not_e():
    grid = np.linspace(-5, 5, 101)
    assert (svmlab.logistic_loss(grid, base=2) >= svmlab.zero_one_loss(grid)).all()
    assert (svmlab.logistic_loss(grid) < svmlab.zero_one_loss(grid)).any()


def test_logistic_loss_rejects_base_below_1():
    with pytest.raises(ValueError, match="base must be above 1"):
        svmlab.logistic_loss([0, 1], base=0.5)


@pytest.mark.parametrize(
    "y", [[1, -1, 1], [1, 0, 1], [True, False, True], ["b", "a", "b"], [[1], [-1], [1]], [2, 1, 2]]
)
@pytest.mark.parametrize("w", [W, [W], np.transpose([W])])
def test_objective_encodes_labels_and_flattens_vectors(w, y):
    assert svmlab.objective(w, [B], X=X, y=y, C=2) == 1 + 2 * (0 + 1.5 + 2.5)


def test_objective_matches_series_to_frame_columns_by_name():
    frame = pd.DataFrame(X, columns=["a", "b"])[["b", "a"]]
    assert svmlab.objective(pd.Series(W, ["a", "b"]), B, X=frame, y=[1, -1, 1], C=2) == 9


def test_objective_multiplies_slack_by_weights():
    assert svmlab.objective(W, B, X=X, y=[1, -1, 1], C=2, weights=[5, 0, 3]) == 1 + 2 * 3 * 2.5


def test_objective_accepts_signs_of_one_class():
    assert svmlab.objective(W, B, X=X, y=[-1, -1, -1], C=1) == 1 + 3.5 + 1.5


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"y": [0, 0, 0]}, "one class"),
        ({"y": [-1, 0, 1]}, "3 classes"),
        ({"y": [1]}, "3 points"),
        ({"w": [1]}, "w must be 2 finite numbers"),
        ({"b": [0, 1, 2]}, "b must be one"),
        ({"C": -1}, "negative"),
        ({"C": np.nan}, "C must be"),
        ({"weights": [1, -1, 1]}, "negative"),
    ],
)
def test_objective_rejects_invalid_arguments(overrides, message):
    with pytest.raises(ValueError, match=message):
        svmlab.objective(**{"w": W, "b": B, "X": X, "y": [1, -1, 1], "C": 1} | overrides)
