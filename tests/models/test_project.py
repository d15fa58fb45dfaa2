"""Training on a file, saving the model and predicting a second file, from the command line and from Python."""

import csv
import io
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import svmlab
from svmlab import datasets
from svmlab.cli import results
from svmlab.cli.main import main
from svmlab.model_selection import create_stratified_folds
from svmlab.solvers.search import CrossValidation
from tests.test_docs import run_code_blocks


def make_loans(n, seed, classes=("بله", "no")):
    """Return a frame with an id, two numeric columns of unequal scale, a text column and a rare first class."""
    rng = np.random.default_rng(seed)
    index = np.where(np.arange(n) % 6 == 0, 0, rng.integers(1, len(classes), n))
    return pd.DataFrame(
        {
            "id": rng.permutation(n) + 500,
            "age": rng.normal(30 + 14 * index, 8).round(1),
            "income": rng.normal(5e4 - 9e3 * index, 9e3).round(),
            "town": rng.choice(["Rasht", "Tabriz", "Yazd"], n),
            "paid": np.array(classes)[index],
        }
    )


def encode_loans(frame):
    return np.c_[frame.age, frame.income, frame.town.to_numpy()[:, None] == ["Rasht", "Tabriz", "Yazd"]].astype(float)


def make_reference_pipeline(**options):
    return make_pipeline(StandardScaler(), SVC(tol=1e-7, max_iter=10**6, **options))


@pytest.fixture
def run_cli(tmp_path, monkeypatch, capsys):
    """A function that runs a command in a directory with train.csv and test.csv, and returns `out` and `err`."""
    monkeypatch.chdir(tmp_path)
    make_loans(90, 0).to_csv("train.csv", index=False)
    make_loans(20, 1).to_csv("test.csv", index=False)

    def run_cli(command, expected_status=0):
        assert main(command.split()) == expected_status
        output = capsys.readouterr()
        if expected_status != 0:
            assert not output.out
            assert len(output.err.splitlines()) == 1
        return output

    return run_cli


@pytest.fixture
def run_predict(run_cli):
    """A function that applies a model of train.csv to a frame or a file.

    It returns each row's class and truncated score, or the error message if `expected_status` is not 0.
    """
    run_cli("fit train.csv --text one-hot --kernel rbf --save model.json")

    def run_predict(source, options="", expected_status=0):
        if not isinstance(source, str):
            source.to_csv("other.csv", index=False)
            source = "other.csv"
        output = run_cli(f"predict model.json {source} {options}", expected_status)
        if expected_status != 0:
            return output.err
        return [(row["class"], row["score"][:9]) for row in csv.DictReader(io.StringIO(output.out))]

    return run_predict


@pytest.mark.parametrize("classes", [("بله", "no"), (7, 10, 2)])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_held_out_results_and_predictions_match_sklearn_pipeline(run_cli, kernel, classes):
    train_frame = make_loans(90, 0, classes)
    test_frame = make_loans(40, 1, classes)
    train_frame.to_csv("train.csv", index=False)
    test_frame[["town", "income", "id", "age"]].to_csv("test.csv", sep=";", decimal=",")
    options = f"--kernel {kernel} -C 2 --standardise --class-weight balanced --text one-hot --save model.json --json"
    result = json.loads(run_cli(f"fit train.csv {options}").out)

    svc = make_reference_pipeline(C=2, kernel=kernel, gamma="auto", class_weight="balanced")
    y = train_frame.paid.to_numpy()
    folds = [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in create_stratified_folds(y)]
    held_out = cross_val_predict(svc, encode_loans(train_frame), y, cv=folds)
    assert result["classes"] == sorted(classes)
    assert result["held_out"]["confusion"] == confusion_matrix(y, held_out).tolist()

    rows = list(csv.DictReader(io.StringIO(run_cli("predict model.json test.csv").out)))
    expected = svc.fit(encode_loans(train_frame), y).predict(encode_loans(test_frame))
    scores = svc.decision_function(encode_loans(test_frame))
    assert [(row["row"], row["class"]) for row in rows] == [(str(k), str(name)) for k, name in enumerate(expected, 2)]
    predicted_class_scores = scores if scores.ndim == 1 else scores[expected[:, None] == svc.classes_]
    assert [float(row["score"]) for row in rows] == pytest.approx(predicted_class_scores, abs=1e-4)
    model = svmlab.load_model("model.json")
    with pytest.raises(ValueError, match="path itself"):
        model.predict(svmlab.load("train.csv", text="one-hot"))
    for source in (test_frame[test_frame.columns[::-1]], encode_loans(test_frame)):
        assert model.predict(source).tolist() == expected.tolist()
        assert model.decision_function(source) == pytest.approx(scores, abs=1e-4)


def test_search_matches_cross_validate_and_survives_saving(run_cli):
    out, _ = run_cli("fit train.csv --text one-hot --kernel rbf -C cv --class-weight بل=5 --save m.json --map map.png")
    data = svmlab.load("train.csv", text="one-hot")
    model = svmlab.load_model("m.json")
    search = svmlab.cross_validate(data.X, data.y, kernel="rbf", class_weight={1: 5}, standardise=True)
    scaled_X = datasets.standardised(data.X)
    solution = svmlab.fit(scaled_X, data.y, search.C, class_weight={1: 5}, kernel="rbf", gamma=search.gamma)
    assert (model.C, model.gamma) == (search.C, search.gamma)
    assert f"Chose C = {search.C:.6g} and γ = {search.gamma:.6g}" in out
    assert model.decision_function(data.X) == pytest.approx(solution.decision_function(scaled_X), abs=1e-12)
    assert repr(model.held_out) in out
    assert Path("map.png").stat().st_size > 10_000


@pytest.mark.slow
def test_held_out_error_has_no_selection_bias_on_noise(run_cli):
    held_out_errors = []
    search_errors = []
    for seed in range(8):
        np.save("noise.npy", np.c_[np.random.default_rng(seed).normal(size=(30, 3)), np.arange(30) % 2])
        model = svmlab.train(svmlab.load("noise.npy"), [0.3, 3, 30], kernel="rbf", gamma=[0.1, 1, 10])
        held_out_errors.append(model.held_out.error)
        search_errors.append(model.search.error.min())
    assert np.mean(search_errors) < 0.44 < np.mean(held_out_errors)


def test_json_output_matches_linear_fit(run_cli):
    data = svmlab.load("train.csv", text="drop")
    solution = svmlab.fit(data.X, data.y, 0.5)
    result = json.loads(run_cli("fit train.csv --text drop -C 0.5 --json").out)
    expected = {
        "n": 90,
        "features": ["age", "income"],
        "classes": ["no", "بله"],
        "w": solution.w.tolist(),
        "b": solution.b,
    }
    assert result == result | expected | {
        "objective": solution.objective,
        "gap": solution.gap,
        "counts": solution.counts,
    }
    assert "by cross-validation" in run_cli("fit train.csv --text drop -C cv --standardise --figure fit.png").out
    assert Path("fit.png").stat().st_size > 10_000


def test_single_row_class_is_fitted_without_held_out_results(run_cli):
    Path("tiny.csv").write_text("x,y\n0.5,a\n1.5,a\n4.5,b\n")
    assert "No held-out results" in run_cli("fit tiny.csv --save tiny.json").out
    assert svmlab.load_model("tiny.json").predict([[0], [9]]).tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-C 0", "C must be a positive"),
        ("-C x", "positive number or cv"),
        ("--label nope", "no column 'nope'"),
        ("--gamma 1", "rbf and poly"),
        ("--class-weight maybe=2", "'maybe' matches 0 classes"),
        ("--class-weight no=0", "--classes"),
        ("--class-weight 5", "like yes=5"),
        ("--map map.png", "add -C cv"),
        ("--save train.csv", "is not a model"),
    ],
)
def test_invalid_fit_option_gives_one_line_error(run_cli, options, message):
    before = Path("train.csv").read_bytes()
    assert message in run_cli(f"fit train.csv --text drop {options}", expected_status=1).err
    assert Path("train.csv").read_bytes() == before


def test_predictions_are_independent_of_file_layout(run_predict):
    test_frame = make_loans(20, 1)
    expected = run_predict("test.csv")
    assert run_predict(test_frame[:1]) == expected[:1]
    assert run_predict(test_frame[test_frame.town == "Yazd"]) == [
        row for row, town in zip(expected, test_frame.town, strict=True) if town == "Yazd"
    ]
    assert (
        run_predict(test_frame.rename(columns=str.upper).assign(TOWN=test_frame.town.str.lower() + " ", remark="x"))
        == expected
    )
    assert run_predict(pd.concat([test_frame] * 25)) == expected * 25
    test_frame.to_excel("test_frame.xlsx")
    assert run_predict("test_frame.xlsx") == expected


def test_missing_or_unseen_prediction_input_is_reported(run_predict):
    test_frame = make_loans(20, 1)
    expected = run_predict("test.csv")
    assert "no column 'income'" in run_predict(test_frame.drop(columns="income"), expected_status=1)
    assert "Row 2, column 'age': '30%'" in run_predict(test_frame.assign(age="30%"), expected_status=1)
    assert "two columns named 'age'" in run_predict(
        pd.concat([test_frame, test_frame.age + 1], axis=1), expected_status=1
    )
    test_frame.to_csv("bare.csv", header=False, index=False)
    assert "no header" in run_predict("bare.csv", expected_status=1)

    with_unseen_category = test_frame.assign(town=[*test_frame.town[:19], "Average"])
    assert "Column 'town' has 'Average' (first in row 21)" in run_predict(with_unseen_category, expected_status=1)
    assert run_predict(with_unseen_category, "--unseen ignore") == run_predict(
        test_frame.assign(town=[*test_frame.town[:19], ""])
    )

    with_missing_value = test_frame.assign(age=[np.nan, *test_frame.age[1:]])
    assert "Row 2, column 'age' has a missing value" in run_predict(with_missing_value, expected_status=1)
    assert run_predict(with_missing_value, "--missing drop") == [("", ""), *expected[1:]]
    assert run_predict(with_missing_value, "--missing mean") == run_predict(
        with_missing_value.fillna(make_loans(90, 0).age.mean())
    )
    with pytest.warns(UserWarning, match="no class"):
        assert svmlab.load_model("model.json").predict(with_missing_value, missing="drop")[0] is None


def test_columns_differing_only_in_case_are_not_confused(run_cli):
    train_frame = make_loans(30, 0).rename(columns={"age": "R", "income": "r"})
    train_frame.to_csv("train.csv", index=False)
    train_frame.drop(columns="R").to_csv("test.csv", index=False)
    run_cli("fit train.csv --text drop --standardise --save model.json")
    assert "no column 'R'" in run_cli("predict model.json test.csv", expected_status=1).err


def test_category_of_excluded_rows_is_unseen(run_cli):
    train_frame = make_loans(90, 0, ("a", "b", "c"))
    train_frame.assign(town=train_frame.town.where(train_frame.paid != "c", "Kish")).to_csv("train.csv", index=False)
    run_cli("fit train.csv --text one-hot --classes a b --standardise --save model.json")
    assert "'Kish'" in run_cli("predict model.json train.csv", expected_status=1).err


def test_labelled_prediction_file_gives_confusion_matrix(run_cli):
    make_loans(90, 0, ("a", "b", "c")).to_csv("train.csv", index=False)
    run_cli("fit train.csv --text drop --classes a --standardise --save model.json")
    predictions = svmlab.load_model("model.json").predictions("train.csv")
    true_labels = np.where(pd.read_csv("train.csv").paid == "a", "a", "not a")
    assert (
        predictions.confusion.counts.tolist()
        == confusion_matrix(true_labels, predictions.labels, labels=["not a", "a"]).tolist()
    )
    assert repr(predictions.confusion) in run_cli("predict model.json train.csv").err


def test_headerless_columns_match_by_position_with_optional_label(run_cli):
    train_frame = make_loans(90, 0)[["paid", "age", "income"]]
    train_frame.to_csv("train.csv", header=False, index=False)
    train_frame[["age", "income"]].to_csv("test.csv", header=False, index=False)
    run_cli("fit train.csv --label 1 --standardise --save model.json")
    assert run_cli("predict model.json test.csv").out == run_cli("predict model.json train.csv").out
    train_frame.set_axis(range(3), axis=1).to_csv("numbered.csv", index=False)
    assert "has a header" in run_cli("predict model.json numbered.csv --header 1", expected_status=1).err


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.slow
def test_large_libsvm_file_stays_sparse_and_predicts_as_dense(run_cli, kernel):
    X = sparse.random_array((500, 30), density=0.3, format="csr", rng=0)
    dump_svmlight_file(X.toarray(), np.arange(500) % 2, "dense.svm", zero_based=False)
    # One explicit zero at a high index takes the same samples past 20 million cells.
    Path("sparse.svm").write_text(Path("dense.svm").read_text().replace("\n", " 40001:0\n", 1))
    Path("test.svm").write_text("0 2:0.5\n0 1:1 7:0.25\n")
    gamma_option = "--gamma 0.03" if kernel == "rbf" else ""  # the default depends on the number of features
    scores = {}
    for name in ("dense", "sparse"):
        assert sparse.issparse(svmlab.load(f"{name}.svm").X) == (name == "sparse")
        run_cli(f"fit {name}.svm --kernel {kernel} {gamma_option} --standardise --save model.json")
        model = svmlab.load_model("model.json")
        scores[name] = np.concatenate([model.decision_function(path) for path in (f"{name}.svm", "test.svm")])
    assert scores["sparse"] == pytest.approx(scores["dense"], abs=1e-8)
    Path("test.svm").write_text("0 2:0.5 40002:1\n")
    assert "index 40002" in run_cli("predict model.json test.svm", expected_status=1).err


def test_formula_label_is_escaped_in_csv(run_cli):
    make_loans(30, 0, ("=1+1", "-1")).to_csv("train.csv", index=False)
    run_cli("fit train.csv --text drop --standardise --save model.json")
    assert {row[1] for row in csv.reader(io.StringIO(run_cli("predict model.json train.csv").out))} == {
        "class",
        "'=1+1",
        "-1",
    }


@pytest.mark.parametrize(
    ("old_text", "new_text", "message"),
    [
        ('"version": 1', '"version": 2', "upgrade svmlab"),
        ("\n}", "", "truncated"),
        ('"scaling"', '"scale"', "missing required field `scaling`"),
        ('"weights": [', '"weights": [1, ', "damaged"),
        ('"deviation": [', '"deviation": [1, ', "damaged"),
        ('"category"', '"colour"', "damaged"),
    ],
)
def test_damaged_or_newer_model_is_rejected(run_predict, old_text, new_text, message):
    file = Path("model.json")
    file.write_text(file.read_text(encoding="utf-8").replace(old_text, new_text), encoding="utf-8")
    assert message in run_predict("test.csv", expected_status=1)


def test_version_1_stays_readable(tmp_path):
    column = {"name": "x", "kind": "number", "categories": [], "left_out": [], "mean": 0}
    stored = {
        "format": "svmlab model",
        "version": 1,
        "classes": ["no", "yes"],
        "C": 1,
        "kernel": {"name": "linear", "gamma": 1, "degree": 3, "coef0": 0},
        "held_out": None,
        "encoding": {
            "columns": [column],
            "label": "y",
            "labels": ["no", "yes"],
            "missing": None,
            "layout": ["x", "y"],
            "has_header": True,
        },
        "scaling": {"mean": [10], "deviation": [2]},
        "classifiers": [{"offset": 0.5, "weights": [3], "vectors": [[1]]}],
    }
    (tmp_path / "model.json").write_text(json.dumps(stored))
    assert svmlab.load_model(tmp_path / "model.json").decision_function(pd.DataFrame({"x": [14]})) == [3 * 1 + 0.5]


def test_fit_and_predict_run_without_sklearn(run_cli):
    code = """import sys; sys.modules["sklearn"] = None
from svmlab.cli.main import main
fit = "fit train.csv --text one-hot --kernel rbf --gamma cv --class-weight balanced --save model.json"
sys.exit(main(fit.split()) or main("predict model.json test.csv".split()))"""
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_sign_labels_are_not_escaped(run_cli):
    make_loans(30, 0, ("+", "-")).to_csv("train.csv", index=False)
    run_cli("fit train.csv --text drop --standardise --save model.json")
    assert {row[1] for row in csv.reader(io.StringIO(run_cli("predict model.json train.csv").out))} == {
        "class",
        "+",
        "-",
    }


def test_kernel_row_limit_is_checked_before_the_search(run_cli):
    np.save("large.npy", np.c_[np.linspace(0, 1, 10_001), np.arange(10_001) % 2])
    # A search rejects an unknown measure as soon as it starts, so the error shows which check came first.
    with pytest.raises(ValueError, match="measure"):
        svmlab.train(svmlab.load("train.csv", text="drop"), "cv", kernel="rbf", measure="unknown")
    with pytest.raises(ValueError, match="limit is 10,000"):
        svmlab.train(svmlab.load("large.npy"), "cv", kernel="rbf", measure="unknown")
    assert "limit is 10,000" in run_cli("fit large.npy --kernel rbf -C cv", expected_status=1).err


@pytest.mark.parametrize("language", ["sh", "python"])
@pytest.mark.slow
def test_manual_examples_run(tmp_path, language):
    for name in ("penguins.csv", "new.csv"):
        shutil.copy(datasets.penguins_file(), tmp_path / name)
    run_code_blocks("docs/data.md", language, tmp_path)
    assert svmlab.load_model(tmp_path / "model.json").held_out.balanced_error < 0.05


@pytest.mark.parametrize("classes", [(), "1"])
def test_shifted_headerless_columns_are_rejected(tmp_path, classes):
    frame = make_loans(60, 0, classes=(0, 1, 2))[["age", "income", "paid"]]
    frame.to_csv(tmp_path / "train.csv", header=False, index=False)
    svmlab.train(svmlab.load(tmp_path / "train.csv", classes=classes), standardise=True).save(tmp_path / "model.json")
    model = svmlab.load_model(tmp_path / "model.json")
    frame[["age", "income"]].to_csv(tmp_path / "indexed.csv", header=False)
    for shifted in (tmp_path / "indexed.csv", frame[["paid", "age", "income"]]):
        with pytest.raises(ValueError, match="had its label in column 3"):
            model.predict(shifted)
    assert (model.predictions(frame.assign(paid=-9)).labels == model.predict(frame)).all()


@pytest.mark.parametrize(
    ("classes", "expected_note", "expected_count"), [((), "leaves them out", 15), ("a", "as 'not a'", 20)]
)
def test_unseen_labels_are_noted(tmp_path, classes, expected_note, expected_count):
    make_loans(60, 0, classes=("a", "b", "c")).to_csv(tmp_path / "train.csv", index=False)
    model = svmlab.train(svmlab.load(tmp_path / "train.csv", classes=classes, text="drop"), standardise=True)
    test_frame = make_loans(20, 1, classes=("a", "b", "c"))
    assert model.predictions(test_frame).notes == []
    test_frame.loc[:4, "paid"] = "first"
    predictions = model.predictions(test_frame)
    (note,) = predictions.notes
    assert "5 rows" in note
    assert "(first)" in note
    assert expected_note in note
    assert predictions.confusion.counts.sum() == expected_count


def test_ineffective_options_are_rejected(run_cli):
    assert "kernel poly" in run_cli("fit train.csv --text drop --degree 2", expected_status=1).err
    data = svmlab.load("train.csv", text="drop")
    with pytest.raises(ValueError, match="kernel poly"):
        svmlab.cross_validate(data.X, data.y, kernel="rbf", coef0=1)
    with pytest.raises(ValueError, match="belongs to a search"):
        svmlab.train(data, measure="balanced")


@pytest.mark.parametrize(
    ("best_index", "expected_notes"),
    [((1, 1), []), ((0, 1), []), ((2, 0), ["C is the largest", "γ is the smallest"]), ((1, 2), ["γ is the largest"])],
)
def test_optimum_on_grid_boundary_is_noted(run_cli, best_index, expected_notes):
    grid = np.array([0.1, 1, 10])
    error = np.ones((3, 3))
    error[best_index] = 0
    model = svmlab.train(svmlab.load("train.csv", text="drop"), kernel="rbf")
    notes = results.list_model_notes(replace(model, search=CrossValidation(grid, grid, error, "error")))[1:-1]
    assert len(notes) == len(expected_notes)
    assert all(text in note for text, note in zip(expected_notes, notes, strict=True))


def test_list_of_series_matches_columns_by_name(run_cli):
    model = svmlab.train(svmlab.load("train.csv", text="drop"), standardise=True)
    test_frame = make_loans(5, 1)
    rows = [row for _, row in test_frame[["income", "age"]].iterrows()]
    assert model.decision_function(rows) == pytest.approx(model.decision_function(test_frame))
