"""The text, the JSON and the figures that `svmlab fit` outputs."""

import math
from pathlib import Path
from typing import Any

from svmlab.loading.data import Data
from svmlab.losses import zero_one_loss
from svmlab.metrics import Confusion
from svmlab.models.model import Model
from svmlab.solution import Solution
from svmlab.solvers.search import CrossValidation

MAX_PRINTED_WEIGHTS = 1000  # a longer w is not printed; --json always has it
FIGURE_DPI = 150


def list_model_notes(model: Model) -> list[str]:
    """Return sentences that report the C and γ that cross-validation chose for `model`, and any standardisation.

    A chosen value at an end of its grid may get a further note. The list is empty if `model` has neither a search nor
    scaling.
    """
    notes = []
    if model.search:
        gamma_text = "" if model.gamma is None else f" and γ = {model.gamma:.6g}"
        measure_name = "balanced error" if model.search.measure == "balanced" else "error"
        notes.append(f"Chose C = {model.C:.6g}{gamma_text} by cross-validation, for the lowest {measure_name}.")
        notes += _list_grid_boundary_notes(model.search)
    if model.scaling:
        notes.append(f"Standardised the features: {'w and b are' if model.gamma is None else 'γ is'} in those units.")
    return notes


def describe_fit(data: Data, model: Model) -> list[str]:
    """Return the lines of text that describe the fitted `model`.

    For two classes they give the solution, the training error and, for a linear kernel with at most MAX_PRINTED_WEIGHTS
    features, each weight. For more, they give each pair's support vector count and duality gap.
    """
    if len(model.solutions) > 1:
        lines = [f"One SVM for each pair of classes, with C = {model.C:.6g}, and then a vote:"]
        for solution in model.solutions:
            first_class, second_class = _get_class_names(model, solution)
            support_vector_count = (solution.alpha > 0).sum()
            lines.append(
                f"  {first_class} against {second_class}: "
                f"{support_vector_count} support vectors, duality gap {solution.gap:.0e}"
            )
        return [*lines, ""]
    (solution,) = model.solutions
    training_error = zero_one_loss(solution.margins).mean()
    lines = [repr(solution), f"{'training error':20}{training_error:.1%}", ""]
    if model.kernel == "linear" and len(solution.w) <= MAX_PRINTED_WEIGHTS:
        lines += [f"{weight:12.4g}  {name}" for name, weight in zip(data.features, solution.w, strict=True)]
        lines.append("")
    return lines


def serialize_fit(data: Data, model: Model) -> dict[str, Any]:
    """Return the dictionary that `svmlab fit --json` prints, as docs/data.md describes it.

    Its keys are n (the row count), features, classes, C, kernel, gamma and held_out (the confusion matrix and error
    rates, or None). With two classes, it also has w, b, objective, gap and counts. With more classes, `pairs` lists
    those five fields and the class names for each pair of classes.
    """
    result: dict[str, Any] = {"n": len(data.y), "features": data.features, "classes": data.classes}
    if len(model.solutions) == 1:
        result |= _serialize_solution(model, model.solutions[0])
    else:
        result["pairs"] = [
            {"classes": _get_class_names(model, solution)} | _serialize_solution(model, solution)
            for solution in model.solutions
        ]
    return result | {
        "C": model.C,
        "kernel": model.kernel,
        "gamma": model.gamma,
        "held_out": _serialize_confusion(model.held_out) if model.held_out else None,
    }


def save_search_figure(search: CrossValidation, path: Path) -> None:
    """Save a plot of the cross-validation error over C or, if the kernel has a γ, over C and γ."""
    from svmlab.visualization import plots

    figure = plots.errors(search) if search.gamma is None else plots.error_map(search)
    figure.savefig(path.expanduser(), dpi=FIGURE_DPI)


def save_fit_figure(data: Data, model: Model, path: Path) -> None:
    """Save a plot of a two-class model: its decision boundary or, with more than two features, its margins.

    The plot is written to `path`. Raises ValueError if `model` has more than two classes.
    """
    from svmlab.visualization import plots

    (solution,) = model.solutions
    if len(data.features) > 2:
        figure = plots.margins(solution, classes=data.classes)
    else:
        X = model.scaling(data.X) if model.scaling else data.X
        figure = plots.boundary(X, data.y, solution, features=data.features, classes=data.classes)
    figure.savefig(path.expanduser(), dpi=FIGURE_DPI)


def _list_grid_boundary_notes(search: CrossValidation) -> list[str]:
    """Return a note if `search` chose the largest C of its grid, and one if it chose the smallest or largest γ.

    The optimum may then lie outside the grid. A grid of one value gets no note. Neither does the smallest C, since it
    is also chosen in every tie.
    """
    notes = []
    if len(search.Cs) > 1 and search.Cs[-1] == search.C:
        notes.append("That C is the largest that was tried; compare a larger one, with -C VALUE.")
    if search.gammas is not None and len(search.gammas) > 1:
        if search.gamma == search.gammas[0]:
            notes.append("That γ is the smallest that was tried; compare --kernel linear --standardise.")
        elif search.gamma == search.gammas[-1]:
            notes.append("That γ is the largest that was tried; compare a larger one, with --gamma VALUE.")
    return notes


def _get_class_names(model: Model, solution: Solution) -> list[Any]:
    """Return the names of the two classes that `solution` separates."""
    return [model.classes[index] for index in solution.classes]


def _serialize_solution(model: Model, solution: Solution) -> dict[str, Any]:
    """Return the JSON fields w, b, objective, gap and counts of `solution`. w is None unless the kernel is linear."""
    return {
        "w": solution.w.tolist() if model.kernel == "linear" else None,
        "b": solution.b,
        "objective": solution.objective,
        "gap": solution.gap,
        "counts": solution.counts,
    }


def _serialize_confusion(confusion: Confusion) -> dict[str, Any]:
    """Return the counts, error rates, recalls and precisions of `confusion` for JSON. A NaN precision becomes None."""
    return {
        "confusion": confusion.counts.tolist(),
        "error": confusion.error,
        "balanced_error": confusion.balanced_error,
        "recall": confusion.recall.tolist(),
        "precision": [
            None if math.isnan(value) else value for value in confusion.precision.tolist()
        ],  # JSON has no NaN
    }
