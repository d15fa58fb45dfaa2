"""SoftMarginSVC against scikit-learn."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

import svmlab
from svmlab import datasets


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_passes_scikit_learn_estimator_checks(kernel):
    check_estimator(svmlab.SoftMarginSVC(kernel=kernel))


@pytest.mark.parametrize("seed", range(36))
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_matches_svc_at_tight_tolerance(seed):
    rng = np.random.default_rng(seed)
    class_count = 2 + seed % 4
    kernel = ["linear", "rbf", "poly"][seed % 3]
    class_probabilities = rng.dirichlet(np.ones(class_count))
    class_index = np.r_[np.repeat(range(class_count), 6), rng.choice(class_count, 50, p=class_probabilities)]
    centres = rng.normal(size=(class_count, 4))
    X = centres[class_index] + rng.normal(size=(len(class_index), 4))
    new_X = rng.normal(size=(200, 4))
    X[abs(X) < 0.3] = 0
    y = np.array(list("edcba"))[class_index]
    weights = rng.uniform(0.2, 3, len(X)) if rng.random() < 0.5 else None
    options = {
        "C": 10 ** rng.uniform(-1, 1),
        "kernel": kernel,
        "coef0": 1.0,
        "gamma": "scale" if weights is None else "auto",
        "class_weight": [None, "balanced", {"e": 2.5}][rng.integers(3)],
        "decision_function_shape": str(rng.choice(["ovr", "ovo"])),
    }
    convert = sparse.csr_matrix if rng.random() < 0.5 else np.asarray
    estimator = svmlab.SoftMarginSVC(**options).fit(convert(X), y, weights)
    reference = SVC(**options, tol=1e-7, max_iter=10**6).fit(X, y, weights)

    # LIBSVM keeps its kernel values in single precision, which sets these tolerances.
    assert estimator.predict(convert(new_X)).tolist() == reference.predict(new_X).tolist()
    assert estimator.decision_function(convert(new_X)) == pytest.approx(
        reference.decision_function(new_X), abs=1e-4, rel=1e-4
    )
    max_margin_point_count = max(np.isclose(solution.margins, 1).sum() for solution in estimator.solutions_)
    if kernel == "linear" and max_margin_point_count > X.shape[1] + 1:
        return  # more points lie on a margin than are needed to determine it, so α is not unique
    for name in ["support_", "n_support_", "classes_"]:
        assert getattr(estimator, name).tolist() == getattr(reference, name).tolist(), name
    assert sparse.csr_array(estimator.support_vectors_).toarray() == pytest.approx(reference.support_vectors_)
    float_attributes = ["dual_coef_", "intercept_", "class_weight_"]
    if kernel == "linear":
        float_attributes.append("coef_")
    for name in float_attributes:
        assert getattr(estimator, name) == pytest.approx(getattr(reference, name), abs=1e-3), name


def test_boundary_point_prediction_matches_svc():
    X = [[-1], [1]]
    y = ["a", "b"]
    assert svmlab.SoftMarginSVC().fit(X, y).predict([[0]]) == SVC(kernel="linear").fit(X, y).predict([[0]])


def test_works_in_pipeline_and_grid_search():
    X, y = datasets.overlap()
    pipeline = make_pipeline(StandardScaler(), svmlab.SoftMarginSVC())
    assert GridSearchCV(pipeline, {"softmarginsvc__C": [1e-4, 1]}).fit(X, y).best_score_ > 0.7


def test_solution_attribute_equals_fit():
    X, y = datasets.overlap()
    assert svmlab.SoftMarginSVC().fit(X, y).solution_.alpha.tolist() == svmlab.fit(X, y).alpha.tolist()
