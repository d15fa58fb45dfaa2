"""The other functions and commands that a user calls, on small and large inputs, beside a peer where there is one."""

import itertools
import tempfile
from functools import partial
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, roc_curve
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

import svmlab
from benchmarks.timing import format_duration, format_ratio, generate_gaussians, print_header, print_row, time_functions
from tests.builtin_lessons import list_lesson_files
from tests.classroom import run_program
from tests.notebook_execution import execute_notebook

SEED = 7
BUDGET_SECONDS = 1
PEER_FIT_SCRIPT = """\
import pandas, sklearn.svm
table = pandas.read_csv("data.csv")
sklearn.svm.LinearSVC(loss="hinge").fit(table.iloc[:, :-1], table.label)
"""
PEER_SEARCH_SCRIPT = """\
import numpy as np, pandas
from sklearn import model_selection, pipeline, preprocessing, svm
table = pandas.read_csv("data.csv")
grid = {"svc__C": np.geomspace(1e-3, 1e3, 7), "svc__gamma": np.geomspace(0.01, 10, 4) / 12}
steps = pipeline.make_pipeline(preprocessing.StandardScaler(), svm.SVC(class_weight="balanced"))
model_selection.GridSearchCV(steps, grid, scoring="balanced_accuracy").fit(table.iloc[:, :-1], table.label)
"""


def print_timing(label, function):
    """Time `function`, and print a row whose peer columns are empty."""
    (timing,) = time_functions(function, budget_seconds=BUDGET_SECONDS)
    print_row(label, format_duration(timing.seconds), "", "", "")


def print_comparison(label, function, *, peer_name, peer_function):
    """Time svmlab's `function` and `peer_function`, and print a row with both times and their ratio."""
    timing, peer_timing = time_functions(function, peer_function, budget_seconds=BUDGET_SECONDS)
    peer_cells = [peer_name, format_duration(peer_timing.seconds), format_ratio(peer_timing.seconds / timing.seconds)]
    print_row(label, format_duration(timing.seconds), *peer_cells)


def benchmark_startup(directory):
    """Print rows that time the import, `--help` and a first fit, in new processes, against `import sklearn.svm`."""
    for label, command in [
        ("`import svmlab`", ["python", "-c", "import svmlab"]),
        ("`svmlab --help`", ["svmlab", "--help"]),
        ("Import, then a first `fit`", ["python", "-c", "import svmlab; svmlab.fit([[0], [1]], [0, 1])"]),
    ]:
        print_comparison(
            label,
            partial(run_program, directory, *command),
            peer_name="`import sklearn.svm`",
            peer_function=partial(run_program, directory, "python", "-c", "import sklearn.svm"),
        )


def benchmark_functions(n, d, directory):
    """Time svmlab's fitting, calibration and plotting functions, and print a table row for each.

    The data are `n` Gaussian samples with `d` features. A row includes scikit-learn's time where it has an equivalent.
    view.html is written to `directory`.
    """
    X, y = generate_gaussians(n, d, seed=SEED)
    shape = f"{n:,} × {d}"
    grid = {"C": np.geomspace(1e-3, 10, 41)}
    X_separable = X + 4 * y[:, None] / np.sqrt(d)
    svc = SVC(kernel="linear")
    scores = svmlab.fit(X, y).decision_function(X)
    print_comparison(
        f"`SoftMarginSVC`, {shape}",
        lambda: svmlab.SoftMarginSVC().fit(X, y).predict(X),
        peer_name="`SVC`",
        peer_function=lambda: svc.fit(X, y).predict(X),
    )
    print_comparison(
        f"`cross_validate`, {shape}",
        lambda: svmlab.cross_validate(X, y, 1e-3, 10),
        peer_name="`GridSearchCV`",
        peer_function=lambda: GridSearchCV(svc, grid).fit(X, y),
    )
    print_comparison(
        f"`platt_cv`, {shape}",
        lambda: svmlab.platt_cv(X, y),
        peer_name="`CalibratedClassifierCV`",
        peer_function=lambda: CalibratedClassifierCV(svc).fit(X, y),
    )
    print_comparison(
        f"`platt`, {n:,}",
        lambda: svmlab.platt(scores, y),
        peer_name="`LogisticRegression`",
        peer_function=lambda: LogisticRegression().fit(scores[:, None], y),
    )
    print_comparison(
        f"`hard_margin`, {shape}",
        lambda: svmlab.hard_margin(X_separable, y),
        peer_name="`SVC`, C = 10⁶",
        peer_function=lambda: SVC(kernel="linear", C=1e6).fit(X_separable, y),
    )
    print_comparison(
        f"`fit`, polynomial, {shape}",
        lambda: svmlab.fit(X, y, kernel="poly"),
        peer_name="`SVC`",
        peer_function=lambda: SVC(kernel="poly", gamma="auto").fit(X, y),
    )
    print_timing(f"`c_path`, {shape}", lambda: svmlab.c_path(X, y))
    print_timing(f"`subgradient_descent`, {shape}", lambda: svmlab.subgradient_descent(X, y))
    X_2d = X[:, :2]
    print_timing(f"`plots.boundary`, {n:,}", lambda: svmlab.plots.boundary(X_2d, y, svmlab.fit(X_2d, y)).png())
    print_timing(f"`explore` and `save`, {n:,}", lambda: svmlab.explore(X_2d, y).save(directory / "view.html"))
    print_timing(f"`explore_kernel`, {n:,}", lambda: svmlab.explore_kernel(X_2d, y))


def benchmark_rbf_models(n, d):
    """Time an RBF grid search and a four-class RBF fit against scikit-learn, and print a table row for each.

    The data are `n` Gaussian samples with `d` features.
    """
    X, y = generate_gaussians(n, d, seed=SEED)
    shape = f"{n:,} × {d}"
    grid = {"C": np.geomspace(1e-3, 1e3, 7), "gamma": np.geomspace(0.01, 10, 4) / d}
    print_comparison(
        f"`cross_validate`, RBF, 7 C × 4 γ, {shape}",
        lambda: svmlab.cross_validate(X, y, kernel="rbf", Cs=grid["C"], gammas=grid["gamma"]),
        peer_name="`GridSearchCV(SVC())`",
        peer_function=lambda: GridSearchCV(SVC(), grid).fit(X, y),
    )
    classes = 2 * (y > 0) + (X[:, 0] > X[:, 1])
    print_comparison(
        f"`SoftMarginSVC`, RBF, 4 classes, {shape}",
        lambda: svmlab.SoftMarginSVC(kernel="rbf", class_weight="balanced").fit(X, classes).predict(X),
        peer_name="`SVC`",
        peer_function=lambda: SVC(class_weight="balanced").fit(X, classes).predict(X),
    )


def generate_table(row_count):
    """Return a DataFrame of `row_count` seeded Gaussian samples, with the features x0 to x11 and a `label` of ±1."""
    X, y = generate_gaussians(row_count, 12, seed=SEED)
    return pd.DataFrame(X.round(4)).add_prefix("x").assign(label=y)


def benchmark_files(row_count, directory):
    """Time loading, fitting, predicting and evaluating a CSV file of `row_count` rows, and print a table row for each.

    data.csv, mixed.csv and model.json are written to `directory`.
    """
    table = generate_table(row_count)
    shape = f"{row_count:,} × 12"
    path = directory / "data.csv"
    table.to_csv(path, index=False)
    print_comparison(
        f"`load`, {shape}",
        lambda: svmlab.load(path),
        peer_name="`pandas.read_csv`",
        peer_function=lambda: pd.read_csv(path),
    )
    mixed_table = table.assign(x0=np.where(table.x0 > 0, "north", "south"), x1=table.x1.where(table.x2 < 2))
    mixed_path = directory / "mixed.csv"
    mixed_table.to_csv(mixed_path, sep=";", decimal=",")
    print_comparison(
        f"`load` with an index, text, gaps and decimal commas, {shape}",
        lambda: svmlab.load(mixed_path, text="one-hot", missing="mean"),
        peer_name="`pandas.read_csv`",
        peer_function=lambda: pd.read_csv(mixed_path, sep=";", decimal=","),
    )
    print_comparison(
        f"`svmlab fit`, {shape}",
        lambda: run_program(directory, "svmlab", "fit", path),
        peer_name="pandas and `LinearSVC`",
        peer_function=lambda: run_program(directory, "python", "-c", PEER_FIT_SCRIPT),
    )
    svmlab.train(svmlab.load(path)).save(directory / "model.json")
    print_timing(f"`svmlab predict`, {shape}", lambda: run_program(directory, "svmlab", "predict", "model.json", path))
    y = table.label.to_numpy()
    scores = table.x0.to_numpy()
    print_comparison(
        f"`confusion_matrix` and `roc`, {row_count:,}",
        lambda: (svmlab.confusion_matrix(y, np.where(scores > 0, 1, -1)), svmlab.roc(y, scores)),
        peer_name="scikit-learn's",
        peer_function=lambda: (confusion_matrix(y, np.where(scores > 0, 1, -1)), roc_curve(y, scores)),
    )


def benchmark_search_command(row_count, directory):
    """Time `svmlab fit -C cv` with the RBF kernel against a GridSearchCV script, and print one table row.

    Both read data.csv, which is written to `directory` with `row_count` rows. The script searches once. svmlab also
    evaluates the whole procedure on held-out rows, which takes further searches.
    """
    generate_table(row_count).to_csv(directory / "data.csv", index=False)
    options = "--kernel rbf -C cv --class-weight balanced"
    print_comparison(
        f"`svmlab fit {options}`, {row_count:,} × 12",
        lambda: run_program(directory, "svmlab", "fit", "data.csv", *options.split()),
        peer_name="pandas and `GridSearchCV`",
        peer_function=lambda: run_program(directory, "python", "-c", PEER_SEARCH_SCRIPT),
    )


def benchmark_course_material(directory):
    """Time `svmlab.practice`, `svmlab course` and each English lesson, and print a table row for each.

    Each run of `svmlab course` creates a numbered subdirectory of `directory`.
    """
    unused_names = map(str, itertools.count())  # each run needs a new output directory
    print_timing("`practice`, all five questions", lambda: [svmlab.practice(number) for number in range(1, 6)])
    print_timing("`svmlab course`", lambda: run_program(directory, "svmlab", "course", next(unused_names)))
    for number, path in enumerate(list_lesson_files("en")):
        print_timing(f"Lesson {number}, with its kernel's start", partial(run_lesson, path))


def run_lesson(path):
    """Execute the notebook at `path` in a new kernel, and discard its outputs."""
    execute_notebook(nbformat.read(path, 4))


def main():
    """Run every benchmark of this file in a temporary directory, and print the results as one table."""
    print_header("Work", "svmlab", "Peer", "Its time", "Ratio")
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        benchmark_startup(directory)
        for n, d in [(120, 3), (2500, 12)]:
            benchmark_functions(n, d, directory)
        for n, d in [(300, 4), (1500, 12)]:
            benchmark_rbf_models(n, d)
        for row_count in (150, 200_000):
            benchmark_files(row_count, directory)
        benchmark_search_command(600, directory)
        benchmark_course_material(directory)
