"""A trained classifier together with its preprocessing: column encoding, scaling and class names."""

import os
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from svmlab.loading.arrays import convert_frame_to_table
from svmlab.loading.cells import is_missing, map_cells
from svmlab.loading.data import Data
from svmlab.loading.files import read_table
from svmlab.loading.labels import compute_class_key, format_rest_class_name, list_distinct_labels
from svmlab.loading.messages import check_choice, format_list, prefix_errors_with_path
from svmlab.loading.missing_values import MISSING_VALUE_POLICIES
from svmlab.loading.summary_rows import drop_summary_rows
from svmlab.loading.table import ReadOptions, Table
from svmlab.loading.table_encoding import TableEncoding
from svmlab.metrics import Confusion, confusion_matrix
from svmlab.model_selection import Scaling
from svmlab.models.storage import ModelState, read_model, write_model
from svmlab.solution import Classifier, Solution
from svmlab.solvers.multiclass import compute_class_scores, count_votes
from svmlab.solvers.search import CrossValidation
from svmlab.utils.validation import Array, combine_frame_rows, validate_features

NO_CLASS_INDEX = -1


@dataclass(frozen=True, eq=False)
class Predictions:
    """The result of `Model.predictions`.

    Attributes
    ----------
    rows : integer array of shape (n_samples,)
        Each sample's row number in the source, counted from 1.
    labels : array of shape (n_samples,)
        The predicted class names; None for a row that was dropped for a missing value.
    scores : array of shape (n_samples,) or (n_samples, n_classes)
        f(x) for two classes. For more, one column for each class, as in scikit-learn's SVC. NaN for a dropped row.
    notes : list of str
        What was inferred, imputed or skipped.
    confusion : Confusion or None
        The predictions against the source's own labels, if it has any of the model's classes.
    """

    rows: Array
    labels: Array
    scores: Array
    notes: list[str]
    confusion: Confusion | None


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A classifier that predicts from files, data frames or arrays. `svmlab.train` and `svmlab.load_model` return one.

    Attributes
    ----------
    encoding : TableEncoding
        How a table's columns become features.
    classes : list
        The class names. With two, a positive score means `classes[1]`.
    scaling : Scaling or None
        The standardisation that is applied to the features, if any.
    classifiers : tuple of Classifier
        One for each pair of classes.
    C : float
        The penalty that was given or chosen.
    held_out : Confusion or None
        The results on held-out rows; None if a class has too few rows to hold one out.
    search : CrossValidation or None
        The search that chose C and γ. It is not saved, so it is None after `load_model`.
    solutions : tuple of Solution
        The fit behind each classifier. It is not saved, so it is empty after `load_model`.
    kernel : str
        The kernel's name.
    gamma : float or None
        γ for the kernels "rbf" and "poly"; otherwise None.
    """

    encoding: TableEncoding
    classes: list[Any]
    scaling: Scaling | None
    classifiers: tuple[Classifier, ...]
    C: float
    held_out: Confusion | None
    search: CrossValidation | None = None
    solutions: tuple[Solution, ...] = ()

    @property
    def kernel(self) -> str:
        """The kernel's name: "linear", "rbf", "poly", or "own" for a user-defined function."""
        return self.classifiers[0].kernel.name

    @property
    def gamma(self) -> float | None:
        """γ for the kernels "rbf" and "poly"; otherwise None."""
        return self.classifiers[0].kernel.gamma if self.kernel in ("rbf", "poly") else None

    def predict(self, source: Any, **options: Any) -> Array:
        """Return each row's class name, in an array of shape (n_samples,).

        The parameters and errors are those of `predictions`, whose notes become warnings.
        """
        predictions = self.predictions(source, **options)
        _emit_warnings(predictions.notes)
        return predictions.labels

    def decision_function(self, source: Any, **options: Any) -> Array:
        """Return the scores, of shape (n_samples,) for two classes and (n_samples, n_classes) for more.

        The parameters and errors are those of `predictions`, whose notes become warnings.
        """
        predictions = self.predictions(source, **options)
        _emit_warnings(predictions.notes)
        return predictions.scores

    def predictions(
        self,
        source: Any,
        *,
        missing: str | None = None,
        unseen: str | None = None,
        decimal: str | None = None,
        header: int | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
    ) -> Predictions:
        """Classify each row of `source`, and compare the result with its labels if it has any.

        Parameters
        ----------
        source : path, data frame, or array of shape (n_samples, n_features)
            The columns of a file or a frame are matched by name, or by position if the training file had no header.
            An array holds encoded, unscaled rows, like `Data.X`.
        missing : {"drop", "mean"}, optional
            Give no class to a row with a missing value, or impute the training file's means.
            The default is the policy with which the training file was loaded.
        unseen : {"ignore"}, optional
            Encode a category that did not occur in training as all zeros. By default it is an error.
        decimal, header, sheet, encoding : optional
            As in `svmlab.load`.

        Returns
        -------
        Predictions
            The row numbers, labels, scores, notes and confusion matrix.

        Raises
        ------
        ValueError
            If `source` is a `Data`, cannot be read, lacks a feature column, or has a value that cannot be encoded.
        OSError
            If the file cannot be opened.
        """
        check_choice("missing", missing, MISSING_VALUE_POLICIES)
        check_choice("unseen", unseen, ("ignore",))
        source = combine_frame_rows(source)
        if isinstance(source, str | os.PathLike):
            path = Path(source).expanduser()
            options = ReadOptions(
                decimal_separator=decimal, header_row_number=header, sheet=sheet, text_encoding=encoding
            )
            options = self.encoding.add_expected_columns(options)
            with prefix_errors_with_path(path):
                table = drop_summary_rows(read_table(path, options), options)
                return self._predict_table(table, decimal_separator=decimal, missing=missing, unseen=unseen)
        if hasattr(source, "columns"):
            table = convert_frame_to_table(source, self.encoding.has_header)
            return self._predict_table(table, decimal_separator=decimal, missing=missing, unseen=unseen)
        if isinstance(source, Data):
            raise ValueError(
                "source is a Data, whose encoding may differ from the model's; pass the file's path itself."
            )
        X = validate_features(source, len(self.encoding.feature_names))
        class_indices, scores = self.classify_samples(X)
        return Predictions(
            rows=np.arange(1, len(class_indices) + 1),
            labels=self._class_array[class_indices],
            scores=scores,
            notes=[],
            confusion=None,
        )

    def classify_samples(self, X: Any) -> tuple[Array, Array]:
        """Scale and classify the rows of `X`, which is encoded but unscaled. Return (indices into `classes`, scores).

        The scores are f(x), of shape (n_samples,), for two classes. For more, they have one column for each class.
        """
        scaled_X = validate_features(self.scaling(X) if self.scaling else X)
        pair_scores = [classifier(scaled_X) for classifier in self.classifiers]
        class_indices = count_votes(pair_scores).argmax(axis=1)
        scores = pair_scores[0] if len(pair_scores) == 1 else compute_class_scores(pair_scores)
        return class_indices, scores

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to `path` as JSON, for `svmlab.load_model` and `svmlab predict`.

        Raises
        ------
        ValueError
            If the kernel is a Python function, or if `path` holds other data and does not end in .json.
        OSError
            If the file cannot be written.
        """
        state = ModelState(
            encoding=self.encoding,
            classes=self.classes,
            scaling=self.scaling,
            classifiers=self.classifiers,
            C=self.C,
            held_out=self.held_out,
        )
        write_model(Path(path).expanduser(), state)

    def format_held_out_report(self) -> str:
        """Return the held-out confusion matrix as text under a heading, or a sentence saying why there is none."""
        if self.held_out is None:
            return "No held-out results: a class has too few rows to hold one out."
        row_count = self.held_out.counts.sum()
        return f"Held out ({row_count} rows, each classified by a model fitted without it):\n{self.held_out}"

    def __repr__(self) -> str:
        """Return a line with the label column, the kernel, C, and any γ and scaling, and then the held-out report."""
        title = f"Model of '{self.encoding.label_column}': {self.kernel} kernel, C = {self.C:.4g}"
        if self.gamma is not None:
            title += f", γ = {self.gamma:.4g}"
        if self.scaling:
            title += ", standardised"
        return f"{title}\n{self.format_held_out_report()}"

    @property
    def _class_array(self) -> Array:
        """`classes` as an array, of objects if their types differ: NumPy would turn the 3 in ["not 3", 3] into text."""
        has_mixed_types = len(set(map(type, self.classes))) > 1
        return np.array(self.classes, object if has_mixed_types else None)

    def _predict_table(
        self, table: Table, *, decimal_separator: str | None, missing: str | None, unseen: str | None
    ) -> Predictions:
        """Align, encode and classify the rows of `table`, and compare the result with its labels if it has any.

        The options are as in `predictions`. A row with a missing value that is not imputed gets the label None and NaN
        scores.
        """
        table = self.encoding.align_columns(table)
        notes = list(table.notes)
        X = self.encoding.encode_table(
            table, decimal_separator=decimal_separator, missing=missing, unseen=unseen, notes=notes
        )
        is_incomplete = np.isnan(np.ravel(X.sum(axis=1)))
        finite_X = np.nan_to_num(X) if isinstance(X, np.ndarray) else validate_features(X)
        class_indices, scores = self.classify_samples(finite_X)
        labels = self._class_array[class_indices]
        if is_incomplete.any():
            labels = np.where(is_incomplete, np.array(None), labels)
            scores[is_incomplete] = np.nan
            class_indices[is_incomplete] = NO_CLASS_INDEX
        confusion = self._compare_with_labels(table, class_indices, notes)
        return Predictions(rows=table.row_numbers, labels=labels, scores=scores, notes=notes, confusion=confusion)

    def _compare_with_labels(self, table: Table, predicted_indices: Array, notes: list[str]) -> Confusion | None:
        """Return the confusion matrix of the rows that have a prediction and a label in `classes`, or None if none do.

        For one class against the rest, any other label counts as the rest. Append to `notes` any unseen labels.
        """
        cells = table.columns.get(self.encoding.label_column)
        if cells is None:
            return None
        indices_by_key = {compute_class_key(name): index for index, name in enumerate(self.classes)}
        is_one_against_rest = self.classes[0] == format_rest_class_name(self.classes[1])
        default_index = 0 if is_one_against_rest else NO_CLASS_INDEX

        def get_class_index(cell: Any) -> int:
            """Return the index into `classes` of the label `cell`, or NO_CLASS_INDEX if the label is missing.

            Any other label gives 0 if the model sets one class against the rest, and otherwise NO_CLASS_INDEX.
            """
            return NO_CLASS_INDEX if is_missing(cell) else indices_by_key.get(compute_class_key(cell), default_index)

        true_indices = map_cells(get_class_index, cells, int)
        is_compared = (predicted_indices != NO_CLASS_INDEX) & (true_indices != NO_CLASS_INDEX)
        if not is_compared.any():
            return None
        is_unseen = self.encoding.find_unseen_labels(table)
        if is_unseen.any():
            treatment = f"counts them as '{self.classes[0]}'" if is_one_against_rest else "leaves them out"
            examples = format_list(list_distinct_labels(cells[is_unseen]), 5)
            notes.append(
                f"{is_unseen.sum()} rows have a label that is new to the model ({examples}); "
                f"the comparison {treatment}."
            )
        return compute_named_confusion(true_indices[is_compared], predicted_indices[is_compared], self.classes)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model that `Model.save` or `svmlab fit --save` wrote. The file holds no code, so none is run.

    Parameters
    ----------
    path : str or path-like
        The model's JSON file.

    Returns
    -------
    Model
        It predicts as the saved model did. Its `search` is None and its `solutions` is empty.

    Raises
    ------
    ValueError
        If the file is not a model, is damaged, or has another format version.
    OSError
        If the file cannot be opened.
    """
    state = read_model(Path(path).expanduser())
    return Model(**state._asdict())


def compute_named_confusion(true_indices: Array, predicted_indices: Array, classes: list[Any]) -> Confusion:
    """Return the confusion matrix of two arrays of indices into `classes`, labelled with the class names."""
    counts = confusion_matrix(true_indices, predicted_indices, range(len(classes))).counts
    return Confusion(np.array(classes, object), counts)


def _emit_warnings(notes: list[str]) -> None:
    """Issue each note as a warning that points at the caller of the public method."""
    for note in notes:
        warnings.warn(note, stacklevel=3)
