"""cross_validate against scikit-learn's search on the same folds, and platt_cv."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import svmlab
from svmlab import datasets
from svmlab.model_selection import create_stratified_folds
from svmlab.solvers.search import CrossValidation


def generate_classes(sizes, seed=0):
    """Return (X, y): overlapping Gaussian classes of the given `sizes`, with three features of unequal scales."""
    rng = np.random.default_rng(seed)
    y = np.repeat(np.array(["a", "b", "c"])[: len(sizes)], sizes)
    centres = np.repeat(1.5 * np.eye(3)[: len(sizes)], sizes, axis=0)
    return (centres + rng.normal(size=centres.shape)) * [1, 30, 0.1] + 5, y


@pytest.mark.parametrize(
    ("sizes", "kernel", "class_weight", "measure"),
    [
        ((40, 33), "rbf", None, "error"),
        ((70, 12), "rbf", "balanced", "balanced"),
        ((50, 21), "poly", {"b": 3}, "balanced"),
        ((30, 24, 11), "rbf", "balanced", "balanced"),
        ((30, 24, 21), "linear", None, "error"),
    ],
)
def test_error_matches_scaler_and_svc_fitted_per_fold(sizes, kernel, class_weight, measure):
    X, y = generate_classes(sizes)
    Cs = [0.5, 2, 8]
    gammas = None if kernel == "linear" else [0.1, 0.7]
    validation = svmlab.cross_validate(
        X, y, kernel=kernel, Cs=Cs[::-1], gammas=gammas, class_weight=class_weight, standardise=True
    )
    folds = [(np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)) for is_held_out in create_stratified_folds(y)]

    def compute_svc_error(C, gamma):
        svc = SVC(C=C, kernel=kernel, gamma=gamma, class_weight=class_weight, tol=1e-7, max_iter=10**6)
        is_misclassified = cross_val_predict(make_pipeline(StandardScaler(), svc), X, y, cv=folds) != y
        if measure == "error":
            return is_misclassified.mean()
        return np.mean([is_misclassified[y == label].mean() for label in set(y)])

    expected = np.array([[compute_svc_error(C, gamma) for gamma in gammas or [1]] for C in Cs])
    assert validation.measure == measure
    assert validation.error == pytest.approx(expected if gammas else expected[:, 0])
    assert compute_svc_error(validation.C, validation.gamma or 1) == pytest.approx(expected.min())


@pytest.mark.parametrize("n", [90, 1400])
def test_linear_search_equals_separate_fits_with_and_without_path(n):
    X, y = datasets.blobs(2 * n // 3, n // 3, distance=2, seed=1)
    validation = svmlab.cross_validate(X, y, C_min=0.01, C_max=1)
    assert validation.gammas is validation.gamma is None
    assert validation.Cs == pytest.approx(np.geomspace(0.01, 1, 21))
    for k in (0, 7, 20):
        error_count = 0
        for is_held_out in create_stratified_folds(y):
            solution = svmlab.fit(X[~is_held_out], y[~is_held_out], validation.Cs[k])
            error_count += (solution.predict(X[is_held_out]) != y[is_held_out]).sum()
        assert validation.error[k] == error_count / len(y)


def test_default_gammas_scale_with_features():
    X, y = datasets.rings(40)
    validation = svmlab.cross_validate(X, y, kernel="rbf")
    rescaled = svmlab.cross_validate(1024 * X, y, kernel="rbf")
    assert validation.error.shape == (7, 4)
    assert validation.error.min() < 0.2
    assert rescaled.gammas == pytest.approx(validation.gammas / 1024**2)
    assert rescaled.error == pytest.approx(validation.error)


def test_tie_selects_smallest_C_then_smallest_gamma():
    error = np.array([[np.nan, 0, 0], [0, 0, 0]])
    tied = CrossValidation(Cs=np.array([1, 2]), gammas=np.array([3, 4, 5]), error=error, measure="error")
    assert (tied.C, tied.gamma) == (1, 4)


def test_balanced_error_is_one_half_if_rare_class_is_never_predicted():
    X, y = datasets.blobs(95, 5, distance=1, seed=0)
    assert svmlab.cross_validate(X, y, Cs=1e-3).error == pytest.approx([0.05])
    assert svmlab.cross_validate(X, y, Cs=1e-3, measure="balanced").error == pytest.approx([0.5])


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly", lambda A, B: np.ones((A.shape[0], B.shape[0])) + A @ B.T])
def test_sparse_format_and_zero_weight_points_do_not_change_error(kernel):
    X, y = generate_classes((25, 20, 6))
    X[X < 5] = 0
    options = {"kernel": kernel, "Cs": [0.3, 3], "standardise": True}
    weighted = svmlab.cross_validate(sparse.csr_array(X), y, weights=y != "c", **options)
    assert weighted.error == pytest.approx(svmlab.cross_validate(X[:45], y[:45], **options).error)


def test_uncertified_fit_gives_nan_and_is_not_selected():
    X, y = datasets.overlap()
    excessive_C = 1e30  # f(x) would be a sum of terms of this size, far beyond double precision
    validation = svmlab.cross_validate(X, y, kernel="poly", gammas=[1], Cs=[0.1, 1, excessive_C])
    assert np.isnan(validation.error).ravel().tolist() == [False, False, True]
    assert excessive_C > validation.C
    with pytest.raises(svmlab.NotCertified):
        svmlab.cross_validate(X, y, kernel="poly", gammas=[1], Cs=[excessive_C])


def test_narrow_C_range_includes_both_endpoints():
    assert svmlab.cross_validate(*datasets.overlap(), C_min=1, C_max=1.1).Cs.tolist() == [1, 1.1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"C_min": 2, "C_max": 1}, "below C_max"),
        ({"Cs": []}, "empty"),
        ({"Cs": [1, -1]}, "C must be a positive"),
        ({"gammas": [1]}, "kernel='rbf'"),
        ({"kernel": "rbf", "gammas": [0]}, "gamma must be a positive"),
        ({"kernel": "sigmoid"}, "no kernel"),
        ({"measure": "f1"}, "'error' or 'balanced'"),
        ({"class_weight": {1: 0}}, "must be positive"),
        ({"folds": 1}, "folds must be"),
    ],
)
def test_invalid_arguments_raise(options, message):
    with pytest.raises(ValueError, match=message):
        svmlab.cross_validate(*datasets.overlap(), **options)


@pytest.mark.parametrize(("negatives", "positives"), [(21, 21), (22, 21), (9, 14), (33, 33)])
def test_platt_cv_agrees_with_classifier_when_every_point_is_bound(negatives, positives):
    x = np.r_[-np.linspace(0.01, 0.03, negatives), np.linspace(0.01, 0.03, positives)]
    X = x[:, None]
    y = np.sign(x)
    probability = svmlab.platt_cv(X, y, 1).predict_proba(svmlab.fit(X, y, 1).decision_function(X))
    assert ((probability > 0.5) == (y > 0)).all()


def test_platt_cv_slope_is_never_positive_on_noise():
    slopes = []
    for seed in range(8):
        X, y = datasets.blobs(12, 8, distance=0, seed=seed)
        sigmoid = svmlab.platt_cv(X, y)
        slopes.append(sigmoid.A)
        assert sigmoid.A < 0 or sigmoid.predict_proba([-9, 9]) == pytest.approx([0.4, 0.4], abs=0.01)
    assert max(slopes) == 0
