"""The commands `svmlab fit` and `svmlab predict`, which work on a user's own data."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from svmlab.cli.arguments import Subparsers, add_command


def add_commands(subparsers: Subparsers) -> None:
    """Add the subcommands `fit` and `predict` to `subparsers`."""
    _add_fit_command(subparsers)
    _add_predict_command(subparsers)


def _add_fit_command(subparsers: Subparsers) -> None:
    """Add the subcommand `fit`, which calls `run_fit`, and its options to `subparsers`."""
    parser = add_command(subparsers, "fit", run_fit, "fit an SVM to a file of your own, and test it on held-out rows")
    parser.add_argument("path", type=Path, metavar="FILE")
    parser.add_argument("--label", metavar="COLUMN", help="a name, or a number from 1 (default: the last column)")

    group = parser.add_argument_group("the classifier")
    group.add_argument(
        "-C", default="1", metavar="VALUE", help="a positive number, or cv to cross-validate (default: 1)"
    )
    group.add_argument("--kernel", choices=["linear", "rbf", "poly"], default="linear")
    group.add_argument(
        "--gamma", metavar="VALUE", help="a positive number, or cv (default: cv with -C cv, and else 1/d)"
    )
    group.add_argument("--degree", type=int, default=3, help="of poly (default: 3)")
    group.add_argument("--coef0", type=float, default=0.0, help="of poly (default: 0)")
    group.add_argument("--class-weight", nargs="+", metavar="WEIGHT", help="balanced, or some CLASS=WEIGHT")
    group.add_argument(
        "--measure", choices=["error", "balanced"], help="what cv minimises (default: balanced with --class-weight)"
    )
    group.add_argument(
        "--standardise",
        "--standardize",
        action=argparse.BooleanOptionalAction,
        help="scale each feature to mean 0 and deviation 1 (default: only with a kernel)",
    )

    group = parser.add_argument_group("the results")
    group.add_argument(
        "--save", dest="model_path", type=Path, metavar="MODEL.json", help="save the model, for svmlab predict"
    )
    group.add_argument(
        "--figure", dest="figure_path", type=Path, metavar="FILE", help="save a plot of the fit as .png, .svg or .pdf"
    )
    group.add_argument(
        "--map", dest="error_map_path", type=Path, metavar="FILE", help="save a plot of the error over C and gamma"
    )
    group.add_argument(
        "--json", dest="as_json", action="store_true", help="print the result as JSON; notes go to stderr"
    )

    group = _add_file_options(parser)
    group.add_argument(
        "--classes", nargs="+", default=[], metavar="CLASS", help="those to keep, one against the rest, or all"
    )
    group.add_argument("--drop", nargs="+", action="extend", default=[], metavar="COLUMN", help="columns to leave out")
    group.add_argument(
        "--keep", nargs="+", action="extend", default=[], metavar="COLUMN", help="features that look like ids"
    )
    group.add_argument("--text", choices=["drop", "one-hot"], help="leave out text columns, or encode them")


def _add_predict_command(subparsers: Subparsers) -> None:
    """Add the subcommand `predict`, which calls `run_predict`, and its options to `subparsers`."""
    parser = add_command(
        subparsers, "predict", run_predict, "print a saved classifier's class and score for each row of a file, as CSV"
    )
    parser.add_argument("model_path", type=Path, metavar="MODEL.json")
    parser.add_argument("path", type=Path, metavar="FILE")
    group = _add_file_options(parser)
    group.add_argument(
        "--unseen", choices=["ignore"], help="count a category that the model has not seen as none of its own"
    )


def _add_file_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """Add the options for reading a data file, which `fit` and `predict` share, to `parser`. Return their group."""
    group = parser.add_argument_group("the file")
    group.add_argument(
        "--missing", choices=["drop", "mean"], help="leave out rows with missing values, or fill them in"
    )
    group.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    group.add_argument("--header", type=int, metavar="ROW", help="the header's row, or 0 for none")
    group.add_argument("--sheet", help="a workbook's sheet, or the variables of a .mat or .npz file, as X,y")
    group.add_argument("--encoding", help="such as cp1256")
    return group


def run_fit(
    *,
    C: str,
    kernel: str,
    gamma: str | None,
    degree: int,
    coef0: float,
    class_weight: list[str] | None,
    measure: str | None,
    standardise: bool | None,
    model_path: Path | None,
    figure_path: Path | None,
    error_map_path: Path | None,
    as_json: bool,
    **load_options: Any,
) -> None:
    """Run `svmlab fit`: load a file with `load_options`, train a model and print the results.

    `C` and `gamma` are the text of a number, or "cv" to cross-validate. The model, the plot of the fit and the plot of
    the search are saved to `model_path`, `figure_path` and `error_map_path` where given. With `as_json`, stdout gets
    JSON and stderr the notes. Raises ValueError for `error_map_path` or `measure` without "cv", and for `figure_path`
    with more than two classes.
    """
    from svmlab.cli import results
    from svmlab.loading.data import load
    from svmlab.models.storage import check_destination
    from svmlab.models.training import train

    parsed_C = _parse_number_or_cv(C, "-C")
    parsed_gamma = _parse_number_or_cv(gamma, "--gamma") if gamma else gamma
    if (error_map_path or measure) and "cv" not in (parsed_C, parsed_gamma):
        raise ValueError(f"--map and --measure belong to a search, but -C is {C}; add -C cv.")
    if model_path:
        check_destination(model_path.expanduser())
    data = load(**load_options)
    if figure_path and len(data.classes) > 2:
        raise ValueError(
            f"--figure draws two classes, and the file has {len(data.classes)}; choose two with --classes."
        )

    model = train(
        data,
        parsed_C,
        kernel=kernel,
        gamma=parsed_gamma,
        degree=degree,
        coef0=coef0,
        class_weight=_parse_class_weight(class_weight),
        measure=measure,
        standardise=standardise,
    )
    notes = results.list_model_notes(model)
    if model_path:
        model.save(model_path)
        notes.append(f"Saved the model as {model_path}.")
    if as_json:
        for note in data.notes + notes:
            print(note, file=sys.stderr)
        print(json.dumps(results.serialize_fit(data, model), ensure_ascii=False))
    else:
        print(data, *notes, "", *results.describe_fit(data, model), model.format_held_out_report(), sep="\n")
    if error_map_path and model.search:
        results.save_search_figure(model.search, error_map_path)
    if figure_path:
        results.save_fit_figure(data, model, figure_path)


def run_predict(*, model_path: Path, path: Path, **prediction_options: Any) -> None:
    """Run `svmlab predict`: classify the rows of the file `path` with the model saved at `model_path`.

    Each row's number, class and score are printed as CSV; the last two are empty for a row with no prediction. With
    more than two classes, the score is the predicted class's. The notes and any confusion matrix go to stderr.
    """
    import csv

    from defusedcsv import csv as defused_csv

    from svmlab.models.model import load_model

    model = load_model(model_path)
    predictions = model.predictions(path, **prediction_options)
    # defusedcsv escapes a cell that a spreadsheet would run as a formula. A lone sign is not one.
    csv_module = csv if set(model.classes) == {"+", "-"} else defused_csv
    writer = csv_module.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["row", "class", "score"])
    rows = zip(predictions.rows.tolist(), predictions.labels, predictions.scores.tolist(), strict=True)
    for row_number, label, score in rows:
        if label is None:
            writer.writerow([row_number, "", ""])
        elif len(model.classes) == 2:
            writer.writerow([row_number, label, score])
        else:
            writer.writerow([row_number, label, score[model.classes.index(label)]])
    for note in predictions.notes:
        print(note, file=sys.stderr)
    if predictions.confusion:
        print(f"Against the file's own labels:\n{predictions.confusion}", file=sys.stderr)


def _parse_number_or_cv(text: str, option: str) -> float | str:
    """Return "cv" or the number in `text`. Otherwise raise ValueError, which names `option`."""
    if text.lower() == "cv":
        return "cv"
    return _parse_float(text, error_message=f"{option} must be a positive number or cv, not '{text}'.")


def _parse_class_weight(arguments: list[str] | None) -> str | dict[str, float] | None:
    """Convert the values of --class-weight: ["balanced"] to "balanced", and ["yes=5"] to {"yes": 5.0}.

    Return None if `arguments` is None or empty. Raise ValueError for a value that is not of the form CLASS=NUMBER.
    """
    if not arguments:
        return None
    if arguments == ["balanced"]:
        return "balanced"
    error_message = f"--class-weight must be balanced, or like yes=5, not '{' '.join(arguments)}'."
    weights = {}
    for argument in arguments:
        class_name, _, weight_text = argument.rpartition("=")
        if not class_name:
            raise ValueError(error_message)
        weights[class_name] = _parse_float(weight_text, error_message)
    return weights


def _parse_float(text: str, error_message: str) -> float:
    """Return the number in `text`, which may have Persian digits, or raise ValueError with `error_message`."""
    from svmlab.i18n.normalization import normalize_text

    try:
        return float(normalize_text(text))
    except ValueError:
        raise ValueError(error_message) from None
