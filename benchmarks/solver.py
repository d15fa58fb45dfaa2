"""svmlab.fit, c_path and cross_validate beside LIBSVM, LIBLINEAR and the textbook QP."""

import warnings
from functools import partial
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
from sklearn import datasets
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVC, LinearSVC

import svmlab
from benchmarks.timing import (
    format_duration,
    format_ratio,
    generate_gaussians,
    measure_peak_allocation,
    print_header,
    print_row,
    time_functions,
)
from svmlab.datasets import standardised
from svmlab.model_selection import create_stratified_folds

SEED = 2027
REAL_DATASET_NAMES = ("magic", "htru2", "spambase", "adult")
LARGE_DATASETS_FOR_SVC = ("20,000 × 20", "magic")  # of the large data sets, those on which SVC is timed too
SEARCH_DATASET_NAMES = (
    "Gaussians, 500 × 5",
    "Moons, 1,000 × 2",
    "Breast cancer, 569 × 30",
    "Digits, odd or even, 1,797 × 64",
)
BYTES_PER_FLOAT = 8


def fit_svc(X, y, C, kernel="linear", **options):
    """Return scikit-learn's SVC fitted with gamma="auto". `options` go to its constructor."""
    return SVC(C=C, gamma="auto", kernel=kernel, **options).fit(X, y)


def fit_linear_svc(X, y, C, **options):
    """Return scikit-learn's LinearSVC fitted with the hinge loss and a fixed seed. `options` go to its constructor."""
    return LinearSVC(C=C, loss="hinge", random_state=0, **options).fit(X, y)


PEER_SOLVERS = {"`SVC`": fit_svc, "`LinearSVC`": fit_linear_svc, "dense cvxopt": svmlab.textbook_dual}


class SolverMeasurements(NamedTuple):
    """The time and the objective's relative error of each solver on one problem. svmlab's come first."""

    seconds: list[float]
    errors: list[float]


def compute_objective_error(model, X, y, exact_solution):
    """Return |P / D - 1|, where P is the primal objective of `model` on (X, y) and D is a lower bound on it.

    D is the dual objective of `exact_solution`, which also supplies the kernel and each sample's penalty. `model` is a
    Solution, a scikit-learn estimator, or the array α from `textbook_dual`. For an array, the intercept that minimizes
    P is used.
    """
    kernel = exact_solution.f.kernel
    if isinstance(model, np.ndarray):
        weights = model * y
        scores_without_b = kernel(X, X) @ weights
        squared_norm = weights @ scores_without_b
        b = np.sort(y - scores_without_b)[np.sum(y > 0)]
        scores = scores_without_b + b
    elif isinstance(model, svmlab.Solution):
        squared_norm = model.norm**2
        scores = model.decision_function(X)
    elif kernel.name == "linear":
        squared_norm = np.sum(model.coef_**2)
        scores = X @ model.coef_[0] + model.intercept_
    else:
        support_vectors = model.support_vectors_
        weights = model.dual_coef_[0]
        squared_norm = weights @ kernel(support_vectors, support_vectors) @ weights
        scores = kernel(X, support_vectors) @ weights + model.intercept_
    objective = squared_norm / 2 + exact_solution.upper @ svmlab.hinge_loss(y * scores)
    return abs(objective / exact_solution.dual_objective - 1)


def measure_solvers(X, y, C, *, peer_names, budget_seconds=1.0, **options):
    """Return the median seconds and the relative objective error of `svmlab.fit`, then of each peer, on (X, y, C).

    `peer_names` are keys of `PEER_SOLVERS`. Every solver receives `options`, and is repeated for about `budget_seconds`
    at most. The errors are relative to the dual objective of svmlab's solution.
    """
    solvers = [svmlab.fit, *(PEER_SOLVERS[name] for name in peer_names)]
    calls = [partial(solver, X, y, C, **options) for solver in solvers]
    timings = time_functions(*calls, budget_seconds=budget_seconds)
    exact_solution = timings[0].result
    errors = [compute_objective_error(timing.result, X, y, exact_solution) for timing in timings]
    return SolverMeasurements([timing.seconds for timing in timings], errors)


def print_solver_row(label, peer_name, *, seconds, errors):
    """Print a row of the linear table. `seconds` and `errors` are pairs: svmlab's, and the peer's."""
    svmlab_cells = [format_duration(seconds[0]), f"{errors[0]:.0e}"]
    peer_cells = [peer_name, format_duration(seconds[1]), f"{errors[1]:.0e}"]
    print_row(label, *svmlab_cells, *peer_cells, format_ratio(seconds[1] / seconds[0]))


def compare_solvers(label, problems, peer_names, **options):
    """Print a row for each peer, with the total time and the largest error over `problems`, which are (X, y, C).

    Return the ratio of the last peer's time to svmlab's.
    """
    measurements = [measure_solvers(X, y, C, peer_names=peer_names, **options) for X, y, C in problems]
    seconds = np.sum([measurement.seconds for measurement in measurements], axis=0)
    errors = np.max([measurement.errors for measurement in measurements], axis=0)
    for index, peer_name in enumerate(peer_names, 1):
        print_solver_row(label, peer_name, seconds=seconds[[0, index]], errors=errors[[0, index]])
    return seconds[-1] / seconds[0]


def load_real_dataset(data_directory, name, row_count=None):
    """Return (X, y) from NAME.npz in `data_directory`, as floats and with the columns of X standardised.

    If `row_count` is given, return only that many rows, sampled with a fixed seed.
    """
    with np.load(data_directory / f"{name}.npz") as file:
        X = file["X"].astype(float)
        y = file["y"].astype(float)
    rows = np.random.default_rng(SEED).permutation(len(y))[:row_count] if row_count else slice(None)
    return standardised(X[rows]), y[rows]


def compare_small_linear_problems():
    """Print the rows that compare linear fits on 150 to 2,000 Gaussian samples with SVC, LinearSVC and cvxopt."""
    problems = [(*generate_gaussians(150, 2, 100 + seed), 1) for seed in range(16)]
    compare_solvers("150 × 2, C = 1, 16 data sets", problems, ["`SVC`"])
    problems = [(*generate_gaussians(200, 2, seed), C) for seed in range(8) for C in (0.01, 0.1, 1, 10, 100)]
    compare_solvers("200 × 2, C = 0.01 to 100, 8 data sets", problems, ["`SVC`"])
    problems = [(X, y, C) for X, y, C in problems if C == 1]
    compare_solvers("200 × 2, C = 1 alone, 8 data sets", problems, ["`SVC`", "`LinearSVC`"])
    compare_solvers("2,000 × 20", [(*generate_gaussians(2000, 20), 1)], ["dense cvxopt"])


def compare_regularization_path():
    """Print the row that compares one `c_path` with an SVC fit for each of 100 values of C."""
    X, y = generate_gaussians(200, 2)
    Cs = np.geomspace(1e-3, 1e3, 100)
    path_timing, svc_timing = time_functions(lambda: svmlab.c_path(X, y), lambda: [fit_svc(X, y, C) for C in Cs])
    solutions = [path_timing.result.at(C) for C in Cs]
    path_error = max(compute_objective_error(solution, X, y, solution) for solution in solutions)
    svc_error = max(
        compute_objective_error(model, X, y, solution)
        for model, solution in zip(svc_timing.result, solutions, strict=True)
    )
    print_solver_row(
        "Path, 200 × 2, C = 0.001 to 1000",
        "100 `SVC` fits",
        seconds=(path_timing.seconds, svc_timing.seconds),
        errors=(path_error, svc_error),
    )


def benchmark_linear_kernel(data_directory):
    """Print the table of linear fits against the peer solvers, and the mean speedups over LinearSVC on large data sets.

    The real data sets are included unless `data_directory`, which holds their .npz files, is None.
    """
    print_header("Work", "svmlab", "Error", "Peer", "Its time", "Its error", "Ratio")
    compare_small_linear_problems()
    large_datasets = {f"{n:,} × 20": generate_gaussians(n, 20) for n in (20_000, 200_000)}
    if data_directory:
        large_datasets |= {name: load_real_dataset(data_directory, name) for name in REAL_DATASET_NAMES}
    unweighted_ratios = []
    for name, (X, y) in large_datasets.items():
        peer_names = ["`SVC`", "`LinearSVC`"] if name in LARGE_DATASETS_FOR_SVC else ["`LinearSVC`"]
        unweighted_ratios.append(compare_solvers(name, [(X, y, 1)], peer_names))
    balanced_ratios = []
    for name, (X, y) in large_datasets.items():
        speedup = compare_solvers(f"{name}, balanced", [(X, y, 1)], ["`LinearSVC`"], class_weight="balanced")
        balanced_ratios.append(speedup)
    compare_regularization_path()
    print(
        f"\nAgainst `LinearSVC`, the geometric mean over {len(large_datasets)} large sets is "
        f"{format_ratio(geometric_mean(unweighted_ratios))}, "
        f"and {format_ratio(geometric_mean(balanced_ratios))} with balanced class weights."
    )


def benchmark_scaling():
    """Print how the time of a linear fit grows from 100,000 to 1,000,000 rows, and its peak memory."""
    fit_small = partial(svmlab.fit, *generate_gaussians(100_000, 20))
    X, y = generate_gaussians(1_000_000, 20)
    fit_large = partial(svmlab.fit, X, y)
    small, large = time_functions(fit_small, fit_large, budget_seconds=3)
    memory_ratio = measure_peak_allocation(fit_large) / X.nbytes
    print(
        f"1,000,000 × 20 takes {format_duration(large.seconds)}, {format_ratio(large.seconds / small.seconds)} "
        f"as long as 100,000 × 20, and allocates at most {memory_ratio:.1f} times the size of X."
    )


def load_kernel_datasets(data_directory):
    """Return the data sets of the kernel benchmarks: a dict from display name to (X, y), with y of ±1.

    They are generated or come with scikit-learn. Unless `data_directory` is None, spambase and magic are also loaded
    from it.
    """
    gaussian_shapes = [(500, 5), (2000, 2), (2000, 20), (5000, 10)]
    kernel_datasets = {f"Gaussians, {n:,} × {d}": generate_gaussians(n, d) for n, d in gaussian_shapes}
    digits = datasets.load_digits()
    sklearn_datasets = {
        "Moons, 1,000 × 2": datasets.make_moons(1000, noise=0.3, random_state=SEED),
        "Circles, 3,000 × 2": datasets.make_circles(3000, noise=0.15, factor=0.6, random_state=SEED),
        "Clusters, 1,500 × 40": datasets.make_classification(1500, 40, n_informative=12, random_state=SEED),
        "Breast cancer, 569 × 30": datasets.load_breast_cancer(return_X_y=True),
        "Digits, odd or even, 1,797 × 64": (digits.data, digits.target % 2),
    }
    for name, (X, labels) in sklearn_datasets.items():
        kernel_datasets[name] = (standardised(X), np.where(labels > 0, 1.0, -1.0))
    if data_directory:
        kernel_datasets["spambase, 4,601 × 57"] = load_real_dataset(data_directory, "spambase")
        kernel_datasets["magic, 3,000 × 10"] = load_real_dataset(data_directory, "magic", 3000)
    return kernel_datasets


def benchmark_nonlinear_kernels(kernel_datasets):
    """Print a table of svmlab's fit time and its speedup over SVC, for the RBF and polynomial kernels and three Cs.

    `kernel_datasets` maps each row's name to (X, y). Each row also has svmlab's peak memory. A summary of the speedups
    and objective errors follows the table.
    """
    cases = [(kernel, C) for kernel in ("rbf", "poly") for C in (1, 10, 100)]
    print_header("Data", *(f"{kernel}, C = {C}" for kernel, C in cases), "Peak memory", "In Gram matrices")
    ratios_by_kernel = {"rbf": [], "poly": []}
    error_pairs = []
    for name, (X, y) in kernel_datasets.items():
        cells = []
        for kernel, C in cases:
            measurement = measure_solvers(X, y, C, peer_names=["`SVC`"], budget_seconds=0.3, kernel=kernel)
            svmlab_seconds, svc_seconds = measurement.seconds
            speedup = svc_seconds / svmlab_seconds
            ratios_by_kernel[kernel].append(speedup)
            error_pairs.append(measurement.errors)
            cells.append(f"{format_duration(svmlab_seconds)}, {format_ratio(speedup)}")
        peak_bytes = max(measure_peak_allocation(partial(svmlab.fit, X, y, C, kernel=kernel)) for kernel, C in cases)
        gram_matrix_bytes = BYTES_PER_FLOAT * len(y) ** 2
        print_row(name, *cells, f"{peak_bytes / 1e6:.0f} MB", f"{peak_bytes / gram_matrix_bytes:.2f}")
    rbf_mean = geometric_mean(ratios_by_kernel["rbf"])
    poly_mean = geometric_mean(ratios_by_kernel["poly"])
    lowest_ratio = min(ratios_by_kernel["rbf"] + ratios_by_kernel["poly"])
    svmlab_error, svc_error = np.max(error_pairs, axis=0)
    print(
        f"\nAgainst `SVC`, the geometric mean is {format_ratio(rbf_mean)} for RBF and {format_ratio(poly_mean)} for "
        f"the polynomial kernel, and the lowest ratio is {format_ratio(lowest_ratio)}. "
        f"The largest error is {svmlab_error:.0e} for svmlab and {svc_error:.0e} for `SVC`."
    )


def benchmark_grid_search(kernel_datasets):
    """Print a table of the time and lowest validation error of an RBF search by `cross_validate` and by GridSearchCV.

    It has a row for each of `SEARCH_DATASET_NAMES`, which `kernel_datasets` maps to (X, y). Both searches use the same
    five folds, and neither refits.
    """
    print_header(
        "Search over 7 C × 4 γ", "svmlab", "Its lowest error", "`GridSearchCV(SVC())`", "Its lowest error", "Ratio"
    )
    for name in SEARCH_DATASET_NAMES:
        X, y = kernel_datasets[name]
        Cs = np.logspace(-3, 3, 7)
        gammas = np.logspace(-2, 1, 4) / X.shape[1]
        folds = PredefinedSplit(np.argmax(create_stratified_folds(y), axis=0))
        grid_search = GridSearchCV(SVC(), {"C": Cs, "gamma": gammas}, cv=folds, refit=False)
        svmlab_timing, peer_timing = time_functions(
            partial(svmlab.cross_validate, X, y, kernel="rbf", Cs=Cs, gammas=gammas),
            partial(grid_search.fit, X, y),
            budget_seconds=3,
        )
        svmlab_cells = [format_duration(svmlab_timing.seconds), f"{svmlab_timing.result.error.min():.1%}"]
        peer_cells = [format_duration(peer_timing.seconds), f"{1 - grid_search.best_score_:.1%}"]
        print_row(name, *svmlab_cells, *peer_cells, format_ratio(peer_timing.seconds / svmlab_timing.seconds))


def main(data_directory):
    """Print all the solver benchmarks, with warnings disabled. If `data_directory` is None, skip the .npz data sets."""
    warnings.simplefilter("ignore")  # LIBLINEAR warns that it did not converge
    svmlab.fit(*generate_gaussians(50, 2))  # imports the solver before any timing
    benchmark_linear_kernel(data_directory)
    benchmark_scaling()
    kernel_datasets = load_kernel_datasets(data_directory)
    benchmark_nonlinear_kernels(kernel_datasets)
    benchmark_grid_search(kernel_datasets)
    if not data_directory:
        print("\nThe four real data sets were left out: give --data.")
