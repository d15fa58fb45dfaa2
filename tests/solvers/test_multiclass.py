"""one_against_one. tests/models/test_estimator.py compares it with SVC."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from svmlab.solvers.multiclass import one_against_one

X, y = load_iris(return_X_y=True)


def test_frame_columns_are_matched_by_name():
    frame = pd.DataFrame(X, columns=list("abcd"))
    classifier = one_against_one(frame, y)
    assert classifier.pairs == [(0, 1), (0, 2), (1, 2)]
    assert (classifier.votes(frame).sum(axis=1) == 3).all()
    assert np.mean(classifier.predict(frame[list("dcba")]) == y) > 0.98


def test_zero_weight_class_is_dropped():
    weighted = one_against_one(X, y, weights=y > 0)
    without_first_class = one_against_one(X[y > 0], y[y > 0])
    assert weighted.classes.tolist() == [1, 2]
    assert weighted.predict(X).tolist() == without_first_class.predict(X).tolist()


def test_too_many_classes_raise():
    with pytest.raises(ValueError, match="300 classes"):
        one_against_one(np.r_[X, X], np.arange(300))
