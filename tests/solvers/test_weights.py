"""Weights for points and classes, against repeated points and LIBSVM."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC

import svmlab
from tests.problems import PROBLEM_GENERATORS, assert_optimal, generate_blobs

pytestmark = pytest.mark.filterwarnings("error")
seeds = st.integers(0, 10**6)
class_weights = st.sampled_from([None, "balanced", {1: 3}])


def assert_weights_equal_repetition(X, y, rng, C, **options):
    """Assert that random integer weights give the same fit as repeated points, and return the weighted solution."""
    weights = rng.integers(0, 4, len(y))
    weights[[y.argmin(), y.argmax()]] = 2
    solution = svmlab.fit(X, y, C, weights, **options)
    repeated = svmlab.fit(X.repeat(weights, axis=0), y.repeat(weights), C, **options)
    assert solution.decision_function(X) == pytest.approx(repeated.decision_function(X), rel=1e-6, abs=1e-6)
    assert solution.objective == pytest.approx(repeated.objective, rel=1e-8)
    assert solution.margins == pytest.approx(y * solution.decision_function(X), rel=1e-6, abs=1e-6)
    assert (solution.kinds[weights == 0] == "zero").all()
    return solution


@given(st.sampled_from(sorted(PROBLEM_GENERATORS)), seeds, st.floats(-6, 8), class_weights)
def test_integer_weight_equals_repeated_sample(problem_name, seed, log_C, class_weight):
    rng = np.random.default_rng(seed)
    X, y = PROBLEM_GENERATORS[problem_name](rng)
    assert_optimal(assert_weights_equal_repetition(X, y, rng, C=10**log_C, class_weight=class_weight), X, y)


@given(
    st.sampled_from(["ordinary", "duplicates", "contradictory", "integers", "imbalanced", "wide"]),
    seeds,
    st.floats(-4, 2),
    class_weights,
    st.sampled_from(["rbf", "poly"]),
)
def test_integer_weight_equals_repeated_sample_with_kernel(problem_name, seed, log_C, class_weight, kernel):
    rng = np.random.default_rng(seed)
    X, y = PROBLEM_GENERATORS[problem_name](rng)
    assert_weights_equal_repetition(X, y, rng, C=10**log_C, class_weight=class_weight, kernel=kernel)


@given(st.sampled_from(sorted(PROBLEM_GENERATORS)), seeds, st.floats(-3, 3))
def test_weights_spanning_eight_orders_of_magnitude(problem_name, seed, log_C):
    rng = np.random.default_rng(seed)
    X, y = PROBLEM_GENERATORS[problem_name](rng)
    assert_optimal(svmlab.fit(X, y, 10**log_C, 10 ** rng.uniform(-4, 4, len(y))), X, y)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("class_weight", ["balanced", {"rare": 7}, {"common": 0.5, "rare": 2}])
def test_class_weights_match_libsvm(kernel, class_weight):
    X, y = generate_blobs(np.random.default_rng(0), 300, 3, share=0.1)
    labels = np.where(y > 0, "rare", "common")
    solution = svmlab.fit(X, labels, class_weight=class_weight, kernel=kernel)
    reference = SVC(kernel=kernel, gamma="auto", class_weight=class_weight, tol=1e-10).fit(X, labels)
    assert solution.decision_function(X) == pytest.approx(reference.decision_function(X), abs=1e-4)
    assert solution.upper == pytest.approx(reference.class_weight_[(y > 0).astype(int)])


@pytest.mark.parametrize("C", [1e-6, 1, 1e4])
def test_weights_with_subsampled_warm_start(C):
    rng = np.random.default_rng(0)
    X, y = generate_blobs(rng, 5000, 3, share=0.03)
    assert_optimal(svmlab.fit(X, y, C, rng.exponential(size=5000), "balanced"), X, y)


@pytest.mark.parametrize(
    ("options", "message_pattern"),
    [
        ({"weights": [1, 1]}, "3 points but weights"),
        ({"weights": 2}, "one weight per point"),
        ({"weights": [1, -1, 1]}, r"weights\[1\] is -1"),
        ({"weights": [1, 1, np.nan]}, r"weights\[2\] is nan"),
        ({"weights": [1, 1, np.inf]}, r"weights\[2\] is inf"),
        ({"weights": np.ma.array([1, 1, 1], mask=[0, 1, 0])}, r"weights\[1\]"),
        ({"weights": {0: 1, 1: 2}}, "use class_weight"),
        ({"weights": "balanced"}, "use class_weight"),
        ({"weights": [0, 1, 1]}, "class 0 has weight zero"),
        ({"weights": [1, 1j, 1]}, "real numbers"),
        ({"weights": [1, 1e-300, 1]}, "between"),
        ({"class_weight": {1: 0}}, "class 1 has weight zero"),
        ({"class_weight": {-1: 2}}, "names -1"),
        ({"class_weight": {1: -2}}, "positive"),
        ({"class_weight": [1, 2]}, "dictionary"),
        ({"class_weight": "auto"}, "balanced"),
    ],
)
def test_invalid_weights_error_describes_the_fault(options, message_pattern):
    with pytest.raises(ValueError, match=message_pattern):
        svmlab.fit([[0], [1], [2]], [0, 1, 1], **options)
