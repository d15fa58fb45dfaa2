"""svmlab.smo against LIBSVM, svmlab.fit and cases with a closed-form solution."""

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC

import svmlab
from svmlab.solvers.smo import smo
from tests.problems import generate_blobs


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
@pytest.mark.parametrize("C", [0.01, 1, 10])
def test_classifier_matches_libsvm(kernel, C):
    X, y = generate_blobs(np.random.default_rng(1), 40, 3)
    ascent = smo(X, y, C, kernel=kernel, tolerance=1e-9)
    reference = SVC(C=C, kernel=kernel, gamma=1 / 3, tol=1e-9).fit(X, y)
    assert ascent.converged
    assert ascent.decision_function(2 * X) == pytest.approx(reference.decision_function(2 * X), abs=1e-3)
    assert ascent.b == pytest.approx(reference.intercept_[0], abs=1e-3)
    assert list(ascent.kinds) == list(svmlab.fit(X, y, C, kernel=kernel).kinds)


@pytest.mark.parametrize("seed", range(10))
def test_every_iterate_is_feasible_and_brackets_the_optimum(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(-2, 3, (12, 2))  # integer coordinates give ties and duplicates
    y = rng.permutation([1, -1] * 4 + [1] * 4)
    C = 10 ** rng.uniform(-2, 1)
    ascent = smo(X, y, C)
    optimal_objective = svmlab.fit(X, y, C).objective
    assert ascent.converged
    assert (np.diff(ascent.history) > -1e-12).all()
    assert ascent.history.max() - 1e-9 <= optimal_objective <= ascent.primal_history.min() + 1e-9
    for t, pair in enumerate(ascent.pairs[:30]):
        before = ascent.at(t)
        after = ascent.at(t + 1)
        assert set(np.flatnonzero(before.alpha != after.alpha)) <= set(pair)
        assert 0 <= after.alpha.min() <= after.alpha.max() <= C
        assert after.alpha @ y == pytest.approx(0, abs=1e-12)
        assert after.dual_objective == pytest.approx(ascent.history[t + 1])
        assert svmlab.objective(after.w, after.b, X=X, y=y, C=C) == pytest.approx(ascent.primal_history[t + 1])


@pytest.mark.parametrize(("C", "expected_alpha"), [(5, 0.5), (0.25, 0.25)])
def test_two_points_converge_in_one_step(C, expected_alpha):
    ascent = smo([[1], [-1]], ["yes", "no"], C)
    assert len(ascent.pairs) == 1
    assert ascent.alpha.tolist() == [expected_alpha, expected_alpha]
    assert ascent.b == 0
    assert ascent.gap == 0
    assert list(ascent.predict([[-3], [3]])) == ["no", "yes"]


def test_large_translation_changes_only_b():
    X, y = generate_blobs(np.random.default_rng(2), 30, 2)
    original = smo(X, y, tolerance=1e-9)
    translated = smo(X + 1e7, y, tolerance=1e-9)
    assert translated.w == pytest.approx(original.w, abs=1e-5)
    assert (X + 1e7) @ translated.w + translated.b == pytest.approx(original.decision_function(X), abs=1e-4)


def test_custom_kernel_on_data_frame_matches_libsvm():
    X, y = generate_blobs(np.random.default_rng(4), 30, 2)
    frame = pd.DataFrame(X, columns=["age", "income"])
    ascent = smo(frame, y, kernel=lambda A, B: A @ B.T, tolerance=1e-9)
    assert ascent.decision_function(frame[["income", "age"]]) == pytest.approx(
        SVC(kernel="linear", tol=1e-9).fit(X, y).decision_function(X), abs=1e-3
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("steps", [0, 3])
def test_explicit_step_limit_stops_without_warning(steps):
    X, y = generate_blobs(np.random.default_rng(3), 30, 2)
    assert len(smo(X, y, steps=steps).pairs) == steps


def test_unmet_tolerance_warns_if_steps_is_not_given():
    # Both α reach C in one step. For some C, rounding then leaves a gap of about 1e-16, which no step can close.
    with pytest.warns(UserWarning, match="gap is still") as caught_warnings:
        ascents = [smo([[0.3], [-0.7]], [1, -1], C, tolerance=1e-30) for C in np.linspace(0.1, 1, 30)]
    unconverged = [ascent for ascent in ascents if not ascent.converged]
    assert len(caught_warnings) == len(unconverged)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"steps": 1.5}, "steps must"),
        ({"tolerance": 0}, "tolerance must"),
        ({"kernel": lambda A, B: abs(A - B.T)}, "semidefinite"),
        ({"X": np.zeros((3002, 1)), "y": [1, -1] * 1501}, "up to 3,000"),
        ({"X": [[1e90], [-1]], "kernel": "poly"}, "overflow"),
    ],
)
def test_invalid_arguments_raise(overrides, message):
    with pytest.raises(ValueError, match=message):
        smo(**{"X": [[1], [-1]], "y": [1, -1]} | overrides)


def test_iterate_beyond_last_step_raises():
    with pytest.raises(ValueError, match="from 0 to 1"):
        smo([[1], [-1]], [1, -1]).at(2)
