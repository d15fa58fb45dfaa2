"""Stratified folds, and feature scaling against scikit-learn's."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from svmlab.model_selection import Scaling, create_stratified_folds

LABELS = np.repeat(["a", "b", "c"], [41, 7, 2])
FRAME = pd.DataFrame({"age": [20.0, 30, 70], "income": [1e4, 5e4, 3e4]})


def test_folds_partition_points_and_are_stratified():
    masks = np.array(create_stratified_folds(LABELS))
    assert (masks.sum(axis=0) == 1).all()
    for label in "abc":
        counts_per_fold = masks[:, label == LABELS].sum(axis=1)
        assert np.ptp(counts_per_fold) <= 1


def test_folds_reject_class_with_one_point():
    with pytest.raises(ValueError, match="single point"):
        create_stratified_folds(LABELS[:-1])


def test_scaling_matches_standard_scaler_on_dense_and_sparse_input():
    rng = np.random.default_rng(0)
    X = np.c_[rng.poisson(0.5, (30, 3)), np.full(30, 0.1)]  # the last feature is constant
    new_X = rng.poisson(0.5, (5, 4)).astype(float)
    assert Scaling.from_data(X)(new_X) == pytest.approx(StandardScaler().fit(X).transform(new_X))
    assert Scaling.from_data(X)(sparse.csr_array(new_X)) == pytest.approx(Scaling.from_data(X)(new_X))
    scaled = Scaling.from_data(sparse.csr_array(X))(sparse.csr_array(new_X))
    assert scaled.toarray() == pytest.approx(StandardScaler(with_mean=False).fit(X).transform(new_X))


def test_scaling_matches_columns_by_name():
    scaled = Scaling.from_data(FRAME)(FRAME[["income", "age"]])
    assert scaled[["age", "income"]].to_numpy() == pytest.approx(StandardScaler().fit_transform(FRAME))


def test_scaling_does_not_broadcast_single_column():
    X = FRAME.to_numpy()
    for training_X, new_X in [(X, X[:, :1]), (X[:, :1], X), (X[:, :1], sparse.csr_array(X))]:
        with pytest.raises(ValueError, match="pass the same columns"):
            Scaling.from_data(training_X)(new_X)
