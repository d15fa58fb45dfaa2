"""The numbers and the precise statements in the lessons' prose, recomputed."""

import contextlib
import io
import math
import re
from functools import cache

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import minimize_scalar
from scipy.stats import norm
from sklearn import metrics
from sklearn.svm import SVC

import svmlab
from svmlab import datasets, fit
from svmlab.authoring.outline import BUILTIN_LESSONS_DIRECTORY, find_lesson_sources
from svmlab.authoring.preamble import add_preamble
from svmlab.authoring.source import CellKind, read_source
from svmlab.calibration import Platt
from svmlab.i18n.language import LANGUAGES
from svmlab.questions import registry

TWO_POINTS = np.array([[-1], [1]]), np.array([-1, 1])
THREE_POINTS = np.array([[-1], [0], [1]]), np.array([1, -1, 1])


@cache
def read_cells(lesson):
    return {cell.id: cell for cell in read_source(find_lesson_sources(BUILTIN_LESSONS_DIRECTORY)[lesson])}


def run_cell(lesson, cell_id):
    """Run a lesson's code cell, and return its variables and its printed text."""
    variables = {}
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(add_preamble(read_cells(lesson)[cell_id].content["en"], "en"), variables)
    return variables, printed.getvalue()


def assert_prose_numbers(lesson, results, constants):
    """Assert that, apart from 0, 1 and 2, the prose holds these numbers and no others, in every language.

    `results` are pairs of a computed value and the number of decimals that the prose shows. `constants` lists the
    constants that the examples choose, separated by spaces.
    """
    expected = {f"{round(abs(value), decimals):g}" for value, decimals in results} | set(constants.split())
    for lang in LANGUAGES:
        prose = " ".join(cell.content[lang] for cell in read_cells(lesson).values() if cell.kind is CellKind.TEXT)
        actual = re.findall(r"(?<![\w.])\d+(?:\.\d+)?", re.sub(r"(?<=\d),(?=\d{3})", "", prose))
        assert set(actual) - set("012") == expected - set("012"), lang


def get_exercise_key(exercise):
    variant, name = registry.get_exercise(exercise)
    return np.concatenate([np.ravel(part.key) for part in variant.tasks[name].parts]).tolist()


def maximize(function):
    """Return the argmax and the maximum of a scalar `function`."""
    best = minimize_scalar(lambda t: -function(t))
    return best.x, -best.fun


def test_start():
    s = svmlab.hard_margin([[1, 1], [2, 0], [2, 3]], [-1, -1, 1])
    assert s.width == approx(math.dist((1, 1), (2, 3)))
    results = [(s.w[0], 1), (s.w[1], 1), (s.b, 1), (s.margins[1], 1), (s.width, 3), (s.width**2, 0)]
    assert_prose_numbers("start", [*results, (np.dot([1, 2], [2, 3]), 0)], "0.5 3")


def test_slack():
    with pytest.raises(svmlab.NotSeparable):
        svmlab.hard_margin(*THREE_POINTS)
    X, y = datasets.outlier()
    assert sum(fit(X, y, 0.1).margins <= 0) == 1
    assert run_cell("slack", "refund")[1].endswith(f"Σξ = {3 - 1000}\n")
    points = np.array([[1, 1], [-0.25, 2], [0, 3], [0.5, 1]])
    labels = np.array([1, -1, 1, -1])
    w = np.array([2, 0])
    xi = svmlab.hinge_loss(labels * (points @ w))
    assert get_exercise_key("slack.four_points") == [*xi[2:], svmlab.objective(w, 0, points, labels, 3)]
    variables, _ = run_cell("slack", "cvxopt-primal")
    assert variables["u"][:3] == approx([*variables["s"].w, variables["s"].b], abs=1e-4)
    widths = [(svmlab.hard_margin(X[:n], y[:n]).width, 2) for n in (24, 25)]
    assert_prose_numbers("slack", [*widths, (len(y), 0), (xi[1], 1), (xi[1] / 2, 2), (1 - 0.4, 1)], "3 0.4 3.2")


def test_role_of_c():
    assert get_exercise_key("role_of_c.widths") == approx([fit(*TWO_POINTS, C).width for C in (0.1, 0.4, 2)])
    X, y = datasets.outlier()
    last_event = svmlab.c_path(X, y).events[-1]
    assert (last_event.point, last_event.before) == (24, "bound")
    assert fit(X, y, 0.86).w == approx(svmlab.hard_margin(X, y).w)  # the hard margin, at a finite C
    assert fit(10 * X, y, 0.3 / 10**2).margins == approx(fit(X, y, 0.3).margins)
    assert re.findall(r": (\d+)", run_cell("role-of-c", "count-table")[1]) == list(
        "6767454"
    )  # both move both predictors

    X, y = datasets.noisy()
    error = svmlab.cross_validate(X, y).error
    assert error[0] == approx(np.mean(y > 0)) == 1 / 3
    assert error[-1] > 1.5 * error.min()
    assert fit(X, y, 1e3).margins.min() > 0

    variables, printed = run_cell("role-of-c", "resampling")
    results = [(int(degrees), 0) for degrees in re.findall(r"(\d+)°", printed)]
    results += [
        (len(variables["samples"]), 0),
        (len(variables["samples"][0][1]), 0),
        (X.shape[1] - 2, 0),
        (last_event.C, 3),
    ]
    assert_prose_numbers("role-of-c", [*results, ((4 - 1) / (4 - 2), 1)], "0.1 0.4 3 4")


def test_small_c_has_high_bias_and_large_c_high_variance():
    """Uses other samples than the lesson's, and the true error under the classes' Gaussian distributions."""
    mean = np.array([1.2, 2.4])
    deviation = np.array([1, 2])
    X, y = map(np.concatenate, zip(*map(datasets.stretched, range(200)), strict=True))
    assert (X[y > 0].mean(axis=0), X[y > 0].std(axis=0)) == (approx(mean, abs=0.1), approx(deviation, abs=0.1))
    assert mean / deviation**2 == approx(0.6 * np.array([2, 1]))  # the green line is the Bayes boundary

    for seeds in (range(40), range(100, 160)):
        measures = []
        for C in (0.003, 0.1, 100):
            fits = [fit(*datasets.stretched(seed), C) for seed in seeds]
            angles = [np.arctan2(2, 1) - np.arctan2(*s.w) for s in fits]
            z = [(s.w @ mean + sign * s.b) / np.linalg.norm(s.w * deviation) for s in fits for sign in (-1, 1)]
            measures.append((abs(np.mean(angles)), np.std(angles), norm.sf(z).mean()))
        bias, spread, error = np.transpose(measures)
        assert bias[0] > 5 * bias[2]
        assert spread[2] > 2 * spread[0]
        assert np.argmin(error) == 1

    X, y = datasets.stretched()
    small_c_fit = fit(X, y, 0.003)
    assert np.mean(small_c_fit.alpha > 0) > 0.8
    assert np.arctan2(*small_c_fit.w) == approx(np.arctan2(*(y @ X)), abs=0.05)


def test_hinge_loss():
    hinge = svmlab.hinge_loss
    X, y = datasets.overlap()
    assert get_exercise_key("hinge_loss.two_losses") == list(hinge(-np.array([-1, 0.5])))
    s = fit(X, y, 0.3)
    lam = 1 / (len(y) * 0.3)
    assert lam / 2 * s.norm**2 + s.slack.mean() == approx(s.objective / (len(y) * 0.3))
    assert re.findall(r"w = (\S+) +b = (\S+)", run_cell("hinge-loss", "deleting")[1]) == [
        *[("1", "0")] * 2,
        ("0.5", "-0.5"),
    ]
    loop, qp = run_cell("hinge-loss", "descent-loop")[1].splitlines()
    assert loop.partition("w")[2] == qp.partition("w")[2]
    assert (np.diff(svmlab.subgradient_descent(X, y).history) > 0).any()
    assert svmlab.objective([0], 0, *TWO_POINTS, 1) == 2
    assert svmlab.logistic_loss(0, base=2) == 1

    results = [(sum(fit(X, y, C).margins > 1), 0) for C in (1, 0.01)] + [(len(y), 0), (svmlab.logistic_loss(0), 2)]
    results += [(svmlab.objective([0.25 * 2], 0, *TWO_POINTS, 1), 3), *((hinge(z), 2) for z in (0.25, 0.3, -0.3))]
    assert_prose_numbers("hinge-loss", results, "0.01 0.25 0.3 0.5 2.5 3 4 10")


def test_dual():
    def compute_bound(alpha):
        return -maximize(lambda w: alpha * (w - 2) - w * w / 2)[1]

    assert [compute_bound(alpha) for alpha in (0, 1, 3)] == approx([2 * alpha - alpha**2 / 2 for alpha in (0, 1, 3)])
    assert maximize(compute_bound) == approx((2, 2))
    assert svmlab.hard_margin([[-1], [1], [3]], [-1, 1, 1]).alpha == approx([0.5, 0.5, 0])
    spread_out = svmlab.hard_margin(2 * TWO_POINTS[0], TWO_POINTS[1])
    assert get_exercise_key("dual.two_points") == approx([spread_out.alpha[0], spread_out.w[0]])
    assert list(fit(*TWO_POINTS, 0.5).kinds) == ["bound"] * 2
    assert list(fit(*TWO_POINTS, 0.5).margins) == [1, 1]
    assert list(fit(*TWO_POINTS, 0.51).kinds) == ["free"] * 2
    assert fit(*TWO_POINTS, 0.5).b_interval == (0, 0)
    assert get_exercise_key("dual.interval") == list(fit(*TWO_POINTS, 0.25).b_interval)
    assert fit([[-1], [1], [2]], [-1, 1, 1], 0.25).b_interval == (0, 0.5)  # a zero point sets an end
    assert (fit(*THREE_POINTS).w[0], fit(*THREE_POINTS).b) == (0, 1)
    assert re.findall(r"[DJ] = (\S+)", run_cell("dual", "not-unique")[1]) == ["0.5"] * 4

    variables, _ = run_cell("dual", "three-kinds")
    s = variables["s"]
    refitted = variables["again"]
    assert [*refitted.w, refitted.b] == approx([*s.w, s.b])
    alpha = run_cell("dual", "cvxopt-dual")[0]["alpha"]
    assert alpha == approx(s.alpha, abs=1e-3)
    assert ((alpha > 0) & (alpha < 1)).all()
    tiny_c_fit = fit(*datasets.overlap(), 1e-6)
    assert not (tiny_c_fit.alpha > 1e-5).any()
    assert (tiny_c_fit.alpha > 0).all()
    last_event = svmlab.c_path(*datasets.outlier()).events[-1]
    assert_prose_numbers("dual", [(len(s.y), 0), (sum(s.alpha > 0), 0), (last_event.C, 3)], "3 4 5 6 10")


def test_probabilities():
    assert Platt(-2, 1).predict_proba(get_exercise_key("probabilities.even_chance")) == approx([0.5])
    X, y = datasets.patients()
    X_new, y_new = datasets.patients(5000, seed=2)
    curve = svmlab.platt_cv(X, y, 0.01)
    assert np.mean(y > 0) == 1 / 5
    assert curve.predict_proba(-0.5) > 0.4
    p = curve.predict_proba(fit(X, y, 0.01).decision_function(X_new))
    bins = (10 * p).astype(int)
    assert max(abs(p[bins == k].mean() - np.mean(y_new[bins == k] > 0)) for k in range(10)) < 0.1
    assert_prose_numbers("probabilities", [(float(Platt(-2, 1).predict_proba(0)), 2)], "0.1 0.5 1.5 3 30")


def test_real_data():
    lesson = "real-data-and-kernels"
    variables, printed = run_cell(lesson, "choose")
    errors, size = map(int, re.findall(r"\d+", printed))
    assert variables["validation"].error.min() < errors / size < 0.1
    assert 0.018 < 1 / size < 0.02
    final_fit, _ = run_cell(lesson, "final-fit")
    predicted = final_fit["s"].predict(final_fit["X"][final_fit["test"]])
    assert (predicted == 1).all()  # every penguin is classified as a Chinstrap
    variables, _ = run_cell(lesson, "dual-coef")
    assert [*variables["model"].coef_[0], *variables["model"].intercept_] == approx(
        [*variables["s"].w, variables["s"].b], abs=5e-3
    )
    assert_prose_numbers(lesson, [(size, 0), (sum(predicted != final_fit["y"][final_fit["test"]]), 0)], "3 4")


@pytest.mark.slow
def test_saved_model_example_predicts_rows_of_a_second_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    variables, _ = run_cell("real-data-and-kernels", "own-model")
    data = variables["data"]
    model = variables["model"]
    np.savetxt("new_data.csv", data.X[:, ::-1], delimiter=",", header=",".join(data.features[::-1]), comments="")
    text = read_cells("real-data-and-kernels")["keeping"].content["en"]
    saving, predicting = re.findall(r"```python\n(.+)\n(.+)\n```", text)[0]
    exec(saving, variables)
    assert np.mean(eval(predicting, {"svmlab": svmlab}) == np.asarray(data.classes)[data.y]) > 0.95
    assert len(data.classes) == 3
    assert 0 < model.held_out.counts.sum() < len(data.y)


def test_kernels():
    s = fit(*THREE_POINTS, 10, kernel="poly", degree=2, gamma=1, coef0=1)
    assert get_exercise_key("kernels.multipliers") == approx(s.alpha)
    assert s.decision_function([[0], [1], [2]]) == approx([-1, 1, 7])
    assert run_cell("kernels", "distance-table")[1].endswith("= -2\n")
    with pytest.raises(ValueError, match="semidefinite"):
        fit(*THREE_POINTS, kernel=lambda A, B: abs(A - B.T))
    X, y = datasets.rings()
    gamma = 0.7
    g = np.exp(-gamma * (X * X).sum(axis=1))
    assert g[:, None] * np.exp(2 * gamma * X @ X.T) * g == approx(metrics.pairwise.rbf_kernel(X, gamma=gamma))

    overfitted = fit(X, y, 100, kernel="rbf", gamma=100)
    assert overfitted.margins.min() > 0
    assert np.mean(overfitted.alpha > 0) > 0.5
    moderate_fit = fit(X, y, 1, kernel="rbf", gamma=1)
    outermost = np.linalg.norm(X, axis=1).argsort()[-8:]
    assert abs(moderate_fit.b) < 1
    assert 0 < np.count_nonzero(moderate_fit.alpha[outermost]) < 8
    assert fit(10 * X, y, 1, kernel="rbf", gamma=1 / 10**2).margins == approx(
        moderate_fit.margins
    )  # γ has the units, not C
    error = run_cell("kernels", "error-map")[0]["validation"].error  # a row for each C
    assert min(error[0, 0], error[:, -1].min()) > 2 * error.min()
    smallest_good_c_index = (error < 0.1).argmax(axis=0)[:3]
    assert smallest_good_c_index[0] > smallest_good_c_index[1] > smallest_good_c_index[2]

    variables, printed = run_cell("kernels", "seasons")
    assert all(np.mean(s.margins <= 0) < 0.05 for s in variables["fits"].values())
    assert re.findall(r"(\d+)%", printed) == ["2", "43"]
    assert_prose_numbers("kernels", [(math.comb(101, 2), 0)], "6 43 100")


def test_solving_it_yourself():
    lesson = "solving-it-yourself"
    s = fit([[1], [3]], [-1, 1], 2)
    assert [*s.alpha, s.objective] == approx([0.5] * 3)
    assert re.findall(r"D = (\S+)", run_cell(lesson, "one-alone")[1]) == ["0.5", "2.0"]
    for C, t in [(1, 0.5), (0.25, 0.25)]:
        assert svmlab.smo(*TWO_POINTS, C).at(1).alpha == approx([t, t])
    allowed = np.linspace(0, min(1 - 0.6, 0.3), 1001)
    t = allowed[np.argmax(allowed * (1 + 0.5) - 3 * allowed**2 / 2)]
    assert get_exercise_key("solving.step") == approx([0.6 + t, 0.3 - t])
    table = np.array([[1, 0.5, 1, 0.5], [0.9, 0.2, 0.5, -0.3], [1, 1, -1, -1]])
    assert get_exercise_key("solving.pair") == [i + 1 for i in svmlab.solvers.smo.select_most_violating_pair(*table, 1)]

    X, y = datasets.overlap()
    ascent = svmlab.smo(X, y, 1)
    exact = fit(X, y, 1)
    shown = [float(J) for J in re.findall(r"J = +(\S+)", run_cell(lesson, "closing")[1])]
    assert (np.diff(ascent.history) >= 0).all()
    assert (np.diff(shown) > 0).any()
    assert svmlab.objective(exact.w, 0, X, y, 1) > 1.01 * exact.dual_objective  # a poor b keeps the gap open
    early_margins = [ascent.at(t).margins[ascent.pairs[t]].min() for t in range(1, 8)]
    assert max(early_margins) < 0  # each early step takes a point on the wrong side
    assert (exact.kinds[ascent.pairs[-8:]] == "free").all()
    assert len(np.unique(ascent.pairs)) < len(y) / 2

    no_intercept = fit(np.r_[X, -X], np.r_[y, -y], 0.5).objective  # mirrored data have b = 0
    assert svmlab.objective(run_cell(lesson, "pegasos-loop")[0]["w"], 0, X, y, 1) == approx(no_intercept, rel=2e-3)
    assert run_cell(lesson, "central")[1] == "[-1.  -0.5  0. ]\n"
    assert_prose_numbers(lesson, [(no_intercept, 2), (50_000**2 * 8 / 1e9, 0)], "0.2 0.3 0.5 0.6 0.9 3 4 7 8 50000")


def test_rare_and_many_classes():
    lesson = "rare-and-many-classes"
    X, y = datasets.rare()
    X_new, y_new = datasets.rare(2000, seed=10)
    scores = fit(X, y, 1).decision_function(X_new)
    (true_negatives, false_positives), (false_negatives, true_positives) = metrics.confusion_matrix(
        y_new > 0, scores > 0
    )
    predicted_positives = true_positives + false_positives
    precision = true_positives / predicted_positives
    accuracy = (true_negatives + true_positives) / len(y_new)
    results = [sum(y < 0), sum(y > 0), true_positives, true_positives + false_negatives, predicted_positives]
    results += [100 * precision, 100 * accuracy, 100 * np.mean(y_new < 0), math.comb(10, 2)]
    for predicted in run_cell(lesson, "two-remedies")[0]["predictions"].values():
        results += list(metrics.confusion_matrix(y_new, predicted)[:, 1])
    balanced = SVC(kernel="linear", class_weight="balanced", tol=1e-6).fit(X, y)
    assert fit(X, y, 1, class_weight="balanced").w == approx(balanced.coef_[0], abs=1e-3)
    assert np.mean(fit(X, y, 1).kinds[y > 0] == "bound") > 0.8
    assert get_exercise_key("rare_and_many.recall") == [40 / 50, 40 / 80]

    overlapping_data = datasets.blobs(380, 20, 1.5, 0)
    assert (fit(*overlapping_data).norm, fit(*overlapping_data).b) == (0, -1)
    assert fit(*overlapping_data, class_weight="balanced").norm > 1

    variables, _ = run_cell(lesson, "three-clouds")
    assert variables["each"][1].norm == 0
    X_new, classes = datasets.three_in_a_row(3000, seed=9)
    predictors = variables["against_the_rest"], svmlab.one_against_one(variables["X"], variables["y"], 1).predict
    results += [100 * np.mean(predict(X_new) != classes) for predict in predictors]
    losses = [metrics.hinge_loss([c], [[2, 1.5, -1]], labels=[0, 1, 2]) for c in range(3)]
    assert get_exercise_key("rare_and_many.three_scores") == losses

    variables, _ = run_cell(lesson, "leaving-out")
    X, y = datasets.overlap()
    leave_one_out_errors = [
        fit(np.delete(X, i, 0), np.delete(y, i), 1).predict(X[[i]])[0] != y[i] for i in range(len(y))
    ]
    assert sum(leave_one_out_errors) == variables["errors"]
    assert len(variables["support"]) == 14
    area = metrics.roc_auc_score(y_new, scores)
    results.append(sum(leave_one_out_errors))
    assert_prose_numbers(lesson, [(area, 2), *((value, 0) for value in results)], "1.5 3 40 50 80 1000 2000")
