"""Platt scaling."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import svmlab
from svmlab import datasets
from tests.problems import generate_blobs


def test_platt_matches_published_coefficients():
    sigmoid = svmlab.platt([5, -4, 1], [1, -1, -1])  # from scikit-learn's calibration tests
    assert pytest.approx([-0.20261, 0.65236], abs=1e-5) == [sigmoid.A, sigmoid.B]


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e6, 0), (1, 1e6)])
def test_platt_matches_logistic_regression_at_any_scale_and_shift(scale, shift):
    f, y = generate_blobs(np.random.default_rng(0), 200, 1, share=0.3)
    targets = np.where(y > 0, 1 - 1 / (sum(y > 0) + 2), 1 / (sum(y < 0) + 2))
    # Each score appears once in each class, weighted by its soft target. The large weights make the penalty negligible.
    weights = 1e12 * np.r_[targets, 1 - targets]
    reference = LogisticRegression(tol=1e-12).fit(np.r_[f, f], np.repeat([1, 0], 200), sample_weight=weights)
    scores = scale * f[:, 0] + shift
    assert svmlab.platt(scores, y).predict_proba(scores) == pytest.approx(reference.predict_proba(f)[:, 1], abs=1e-6)


def test_constant_scores_give_probability_one_half():
    assert svmlab.platt([3, 3], [0, 1]).predict_proba(3) == pytest.approx(0.5)


def test_cross_validated_probabilities_match_true_posterior():
    X, y = datasets.blobs(negatives=2400, positives=600, distance=2, seed=0)
    scores = svmlab.fit(X, y, C=0.001).decision_function(X)
    posterior = expit(2 * X @ [0.8, 0.6] + np.log(1 / 4))
    probabilities = svmlab.platt_cv(X, y, C=0.001).predict_proba(scores)
    assert abs(probabilities - posterior).mean() < 0.015


def test_integer_weight_equals_repeated_score():
    rng = np.random.default_rng(0)
    y = rng.random(40) < 0.4
    weights = rng.integers(0, 4, 40)
    scores = rng.normal(y)
    weighted = svmlab.platt(scores, y, weights)
    repeated = svmlab.platt(scores.repeat(weights), y.repeat(weights))
    assert pytest.approx([repeated.A, repeated.B]) == [weighted.A, weighted.B]
