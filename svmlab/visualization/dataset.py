"""Convert the caller's arrays, data frame or `svmlab.load` result to labelled points in the plane."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmlab.solution import Solution
from svmlab.utils.validation import (
    Array,
    Columns,
    align_columns,
    encode_signs,
    get_column_names,
    pad_to_two_features,
    validate_dense_features,
)

MAX_SPAN_RATIO = 6  # beyond this ratio between the features' ranges, equal scales would draw a thin stripe
MAX_CLASSES = 8  # the number of distinct marker styles
SIGN_CLASS_NAMES = ("−1", "+1")


@dataclass(frozen=True)
class Dataset:
    """Labelled points in the plane, with the names that a figure shows."""

    X: Array  # shape (n, 2); the second column is 0 if the caller has one feature
    feature_count: int  # the caller's number of features: 1 or 2
    class_indices: Array  # shape (n,); each point's index in `classes`
    classes: Array  # the caller's distinct labels, sorted
    class_names: tuple[str, ...]  # the legend's name for each of `classes`
    feature_names: tuple[str, ...]  # the axis labels; may be empty
    columns: Columns = None  # the column names, if X came from a table
    test_set: tuple[Array, Array] | None = None  # held-out points of shape (m, 2), and their labels ±1
    preset_name: str = "own"  # the explorer's preset that this derives from; "own" for the caller's data

    @property
    def y(self) -> Array:
        """Each point's label as −1 or +1. Meaningful for two classes only."""
        return 2.0 * self.class_indices - 1

    @property
    def labels(self) -> Array:
        """Each point's label as the caller gave it."""
        return self.classes[self.class_indices]

    @property
    def unpadded_X(self) -> Array:
        """`X` with only the caller's `feature_count` columns."""
        return self.X[:, : self.feature_count]

    def attach_labels_and_columns(self, solution: Solution) -> Solution:
        """Return a copy of `solution`, a fit of `X` and `y`, that predicts the caller's labels.

        The copy also matches a data frame's columns by name, unless it was fitted to a padded `X`.
        """
        is_padded = solution.f.vectors.shape[1] > self.feature_count
        return replace(solution, classes=self.classes.copy(), columns=None if is_padded else self.columns)


def build_dataset(X: Any, y: Any = None, *, features: Iterable[Any] = (), classes: Iterable[Any] = ()) -> Dataset:
    """Return a validated Dataset of points `X` and labels `y`. If `y` is None, `X` is a result of `svmlab.load`.

    `features` selects columns if `X` has columns of those names, and otherwise names the axes. `classes` names the
    labels, in sorted order. A single feature is padded with a column of zeros. Raise ValueError for invalid data, or
    for more than 2 features or `MAX_CLASSES` classes.
    """
    columns = get_column_names(X)
    if y is None:
        X, y, columns, loaded_classes = _unpack_loaded_data(X)
        classes = _convert_to_strings(classes) or loaded_classes
    requested_names = _convert_to_strings(features)
    column_names = _convert_to_strings(columns or ())
    missing_names = [name for name in requested_names if name not in column_names]
    if columns and requested_names and not missing_names:
        column_indices = [column_names.index(name) for name in requested_names]
        columns = tuple(columns[index] for index in column_indices)
        X = X.iloc[:, column_indices] if hasattr(X, "iloc") else validate_dense_features(X)[:, column_indices]
    elif len(column_names) > 2:
        missing_notes = "".join(f"X has no column {name!r}. " for name in missing_names)
        raise ValueError(
            f"{missing_notes}X has {len(column_names)} features, but at most 2 can be drawn; "
            f"select them, as in features={list(column_names[:2])}."
        )
    X = validate_dense_features(X)
    if len(requested_names) > 2:
        raise ValueError(f"features has {len(requested_names)} names, but at most 2 can be drawn; pass 2 names.")
    sorted_labels, class_indices = _encode_labels(y, len(X))
    class_names = resolve_class_names(sorted_labels, classes)
    return Dataset(
        X=pad_to_two_features(X),
        feature_count=X.shape[1],
        class_indices=class_indices,
        classes=sorted_labels,
        class_names=class_names,
        feature_names=requested_names or column_names,
        columns=columns,
    )


def build_binary_dataset(
    X: Any, y: Any = None, *, features: Iterable[Any] = (), classes: Iterable[Any] = ()
) -> Dataset:
    """Return a validated Dataset of the points `X` and the labels `y`, which must have two classes.

    If `y` is None, `X` is a result of `svmlab.load`. `features` selects columns or names the axes, and `classes` names
    the labels, as in `build_dataset`. Raises ValueError for invalid data, or for more than 2 features or 2 classes.
    """
    data = build_dataset(X, y, features=features, classes=classes)
    if len(data.classes) > 2:
        raise ValueError(
            f"y has {len(data.classes)} classes ({', '.join(data.class_names)}), but this view requires 2; "
            f"select two, as in svmlab.load(…, classes={list(data.class_names[:2])})."
        )
    return data


def attach_test_set(data: Dataset, test: Any) -> Dataset:
    """Return a copy of `data` with `test`, a pair (X, y) or a result of `svmlab.load`, as its `test_set`.

    The stored points are padded to two columns, and the stored labels are ±1, with +1 for the second class of `data`.
    Raises ValueError if `test` lacks the features of `data`, or has a label that is not one of its two classes.
    """
    if isinstance(test, tuple | list):
        X = align_columns(test[0], data.columns)
        labels = np.ravel(test[1])
        classes = data.classes
    else:
        test_data = build_dataset(test, features=data.columns or ())
        if data.columns and test_data.columns != data.columns:
            raise ValueError(
                f"test must have the columns {list(data.columns)}, but has {list(test_data.feature_names)}."
            )
        # `load` encodes labels as numbers, so the classes are matched by name.
        X = test_data.unpadded_X
        labels = np.array(test_data.class_names)[test_data.class_indices]
        classes = np.array(data.class_names)
    X = validate_dense_features(X, data.feature_count)
    if labels.shape != (len(X),) or not np.isin(labels, classes).all():
        raise ValueError(
            f"test must have one label for each of its {len(X)} points, "
            f"from the same two classes as y: {classes.tolist()}."
        )
    signs = np.where(labels == classes[1], 1.0, -1.0)
    return replace(data, test_set=(pad_to_two_features(X), signs))


def resolve_class_names(sorted_labels: Array, names: Iterable[Any] = ()) -> tuple[str, ...]:
    """Return a display name for each label: `names` if it is not empty, else the labels as strings.

    Raise ValueError if `names` has the wrong length. Without `names`, the labels [-1, 1] are named "−1" and "+1".
    """
    class_names = _convert_to_strings(names)
    if not class_names:
        is_signed = sorted_labels.tolist() == [-1, 1]
        return SIGN_CLASS_NAMES if is_signed else _convert_to_strings(sorted_labels)
    if len(class_names) != len(sorted_labels):
        raise ValueError(
            f"y has {len(sorted_labels)} classes but {len(class_names)} names were passed as classes; "
            "pass one name per class, in sorted order."
        )
    return class_names


def has_comparable_spans(X: Array) -> bool:
    """Return True if the longer range of the two columns of `X` is at most MAX_SPAN_RATIO times the shorter one.

    A constant column also gives True. Both axes can then be drawn at one scale, which preserves distances and angles.
    """
    short_span, long_span = np.sort(np.ptp(X, axis=0))
    return bool(short_span == 0 or long_span <= MAX_SPAN_RATIO * short_span)


def _unpack_loaded_data(data: Any) -> tuple[Any, Array, Columns, list[Any]]:
    """Return X, y, the column names and the class names of a result of `svmlab.load`, or raise ValueError."""
    from svmlab.loading.data import Data

    if not isinstance(data, Data):
        raise ValueError("y is missing; pass both X and y, or the result of svmlab.load.")
    return data.X, data.y, tuple(data.features), data.classes


def _encode_labels(y: Any, point_count: int) -> tuple[Array, Array]:
    """Return the sorted distinct labels of `y`, and each point's index among them.

    Raise ValueError if `y` is not `point_count` valid labels, or has more than `MAX_CLASSES` classes.
    """
    if _is_multiclass(y, point_count):
        sorted_labels, class_indices = np.unique(np.ravel(y), return_inverse=True)
        if len(sorted_labels) > MAX_CLASSES:
            raise ValueError(
                f"y has {len(sorted_labels):,} classes, but a figure can show {MAX_CLASSES}; select fewer classes."
            )
        return sorted_labels, class_indices
    signs, sorted_labels = encode_signs(y, point_count)  # also reports an invalid y
    return sorted_labels, (signs > 0).astype(int)


def _is_multiclass(y: Any, point_count: int) -> bool:
    """Return True if `y` has `point_count` labels, more than two distinct values, and no NaN."""
    if np.size(y) != point_count:
        return False
    labels = np.ravel(y)
    return len(set(labels.tolist())) > 2 and all(label == label for label in labels)


def _convert_to_strings(names: Iterable[Any]) -> tuple[str, ...]:
    """Apply `str` to each of `names`. A single string counts as one name."""
    return (names,) if isinstance(names, str) else tuple(map(str, names))
