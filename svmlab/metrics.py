"""Classification metrics: the confusion matrix and the ROC curve."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from svmlab.utils.validation import Array, encode_signs, validate_labels


@dataclass(frozen=True, eq=False, repr=False)
class Confusion:
    """A confusion matrix of k classes, and the metrics that follow from it.

    Attributes
    ----------
    classes : ndarray of shape (k,)
        The labels, in the order of the rows and columns.
    counts : ndarray of shape (k, k)
        counts[i, j] points of classes[i] were predicted to be of classes[j].
    recall, precision : ndarray of shape (k,)
        For each class, the correct fraction of its row and of its column; NaN if that is empty.
    error, balanced_error : float
        The fraction of points that were misclassified, and 1 − the mean recall.
    """

    classes: Array
    counts: Array

    @property
    def recall(self) -> Array:
        """An array with, for each class, the fraction of its points that were predicted correctly.

        The entry is NaN for a class that has no points.
        """
        return _divide_or_nan(self.counts.diagonal(), self.counts.sum(axis=1))

    @property
    def precision(self) -> Array:
        """An array with, for each class, the fraction of the points predicted as that class that truly belong to it.

        The entry is NaN for a class that was never predicted.
        """
        return _divide_or_nan(self.counts.diagonal(), self.counts.sum(axis=0))

    @property
    def error(self) -> float:
        """The fraction of all points that were misclassified. It stays low if a rare class is never predicted."""
        return float((self.counts.sum() - self.counts.trace()) / self.counts.sum())

    @property
    def balanced_error(self) -> float:
        """1 − the mean recall of the classes that have points. Each class counts the same, however rare."""
        return float(1 - np.nanmean(self.recall))

    def __repr__(self) -> str:
        """Return the counts as a text table with each class's recall and precision, and then both error rates."""
        names = [str(label) for label in self.classes]
        rows = [["true \\ predicted", *names, "recall"]]
        for name, counts, recall in zip(names, self.counts, self.recall, strict=True):
            rows.append([name, *(f"{count:.10g}" for count in counts), _format_percentage(recall)])
        rows.append(["precision", *map(_format_percentage, self.precision), ""])
        return f"{_format_table(rows)}\nerror {self.error:.1%}, balanced error {self.balanced_error:.1%}"


def confusion_matrix(y: ArrayLike, predicted: ArrayLike, classes: ArrayLike | None = None) -> Confusion:
    """Count the points for each pair of a true label and a predicted label.

    Parameters
    ----------
    y : array-like of shape (n,)
        The true labels.
    predicted : array-like of shape (n,)
        The predicted labels, as `predict` returns them.
    classes : array-like of shape (k,), optional
        Each label once, in the order of the rows and columns. By default, the labels that occur, sorted.

    Returns
    -------
    Confusion
        `counts`, `recall`, `precision`, `error` and `balanced_error`.

    Raises
    ------
    ValueError
        If the lengths differ, a label is missing, or `classes` omits or repeats a label. Without `classes`, also if
        y and `predicted` appear to use different labels, such as 0 and 1 against ±1.
    """
    y = validate_labels(y, "y")
    predicted = validate_labels(predicted, "predicted")
    if len(y) != len(predicted):
        raise ValueError(f"There are {len(y)} labels but {len(predicted)} predictions; give one for each point.")
    true_labels = set(y.tolist())
    predicted_labels = set(predicted.tolist())
    if classes is None:
        _check_same_encoding(true_labels, predicted_labels)
        classes = np.unique(np.concatenate([y, predicted]))
    classes = validate_labels(classes, "classes")

    index_by_label = {label: index for index, label in enumerate(classes.tolist())}
    has_duplicates = len(index_by_label) < len(classes)
    unlisted_labels = (true_labels | predicted_labels) - index_by_label.keys()
    if has_duplicates or unlisted_labels:
        raise ValueError(f"classes must list each label of y and of predicted once, but it is {classes.tolist()}.")

    row_indices = [index_by_label[label] for label in y.tolist()]
    column_indices = [index_by_label[label] for label in predicted.tolist()]
    counts = np.zeros((len(classes), len(classes)), int)
    np.add.at(counts, (row_indices, column_indices), 1)
    return Confusion(classes, counts)


def _check_same_encoding(true_labels: set[Any], predicted_labels: set[Any]) -> None:
    """Raise ValueError if there are several true labels, and each set has a label that the other lacks.

    That usually means 0 and 1 against ±1, or labels against scores.
    """
    only_true = true_labels - predicted_labels
    only_predicted = predicted_labels - true_labels
    if only_true and only_predicted and len(true_labels) > 1:
        raise ValueError(
            f"y has the label {only_true.pop()!r} and predicted has {only_predicted.pop()!r} instead. "
            "Give both in the same labels, as predict returns them, or list all the labels in classes."
        )


@dataclass(frozen=True, eq=False, repr=False)
class Roc:
    """An ROC curve. Entry k describes the classifier that predicts +1 where the score is at least thresholds[k].

    Attributes
    ----------
    thresholds : ndarray of shape (m,)
        ∞, and then each distinct score in decreasing order.
    false_positive_rate : ndarray of shape (m,)
        The fraction of the class −1 that is predicted +1.
    true_positive_rate : ndarray of shape (m,)
        The fraction of the class +1 that is predicted +1: its recall.
    area : float
        The area under the curve.
    """

    thresholds: Array
    false_positive_rate: Array
    true_positive_rate: Array

    @property
    def area(self) -> float:
        """The probability that a random positive point outscores a random negative one; a tie counts half."""
        return float(np.trapezoid(self.true_positive_rate, self.false_positive_rate))

    def __repr__(self) -> str:
        return f"Roc(area={self.area:.3f})"


def roc(y: ArrayLike, scores: ArrayLike) -> Roc:
    """Compute the ROC curve: the true and the false positive rate at every threshold on the scores.

    Parameters
    ----------
    y : array-like of shape (n,)
        Any two labels, of which the later in sorted order is +1.
    scores : array-like of shape (n,)
        f(x), as `decision_function` returns it.

    Returns
    -------
    Roc
        `thresholds`, `false_positive_rate`, `true_positive_rate` and `area`.

    Raises
    ------
    ValueError
        If the lengths differ, a score is not finite, or y does not have two classes.
    """
    f = validate_scores(scores)
    signs, _ = encode_signs(y, len(f))
    thresholds = np.r_[np.inf, np.unique(f)[::-1]]
    return Roc(
        thresholds,
        false_positive_rate=_compute_positive_rate(f[signs < 0], thresholds),
        true_positive_rate=_compute_positive_rate(f[signs > 0], thresholds),
    )


def _compute_positive_rate(scores: Array, thresholds: Array) -> Array:
    """Return, for each of `thresholds`, the fraction of `scores` that are at least that threshold."""
    counts_below = np.searchsorted(np.sort(scores), thresholds)
    return 1 - counts_below / len(scores)


def validate_scores(scores: ArrayLike) -> Array:
    """Return `scores` as a float array of shape (n,). Raise ValueError unless it is flat, non-empty and finite."""
    f = np.asarray(scores, dtype=float)
    if f.ndim != 1 or not f.size or not np.isfinite(f).all():
        raise ValueError("scores must be a flat, non-empty list of finite numbers, as decision_function returns.")
    return f


def _divide_or_nan(numerators: Array, denominators: Array) -> Array:
    """Divide elementwise, with NaN where the denominator is 0."""
    return np.divide(numerators, denominators, out=np.full(len(numerators), np.nan), where=denominators > 0)


def _format_percentage(fraction: float) -> str:
    """Return `fraction` as a percentage with one decimal, or "-" for NaN."""
    return "-" if np.isnan(fraction) else f"{fraction:.1%}"


def _format_table(rows: list[list[str]]) -> str:
    """Return `rows` as lines of text, with the first column aligned left and the others right."""
    header_width, *widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for header, *cells in rows:
        padded_cells = [cell.rjust(width) for cell, width in zip(cells, widths, strict=True)]
        lines.append("  ".join([header.ljust(header_width), *padded_cells]).rstrip())
    return "\n".join(lines)
