"""Drops or imputes the missing values of a training file."""

import shlex
from dataclasses import dataclass

import numpy as np

from svmlab.loading.messages import format_list
from svmlab.utils.validation import Array

MISSING_VALUE_POLICIES = ("drop", "mean")


@dataclass(frozen=True, kw_only=True)
class CompleteSamples:
    X: Array  # (n_samples, n_features), with no NaN
    class_indices: Array  # (n_samples,), with no NaN
    feature_means: Array  # (n_features,), over the values that were present, before any row was dropped


def handle_missing_values(
    X: Array,
    class_indices: Array,
    *,
    policy: str | None,
    row_numbers: Array,
    feature_names: list[str],
    label_column: str,
    notes: list[str],
) -> CompleteSamples:
    """Return `X` and `class_indices` without any NaN, and the mean of each feature's non-missing values.

    The `policy` "drop" removes each row with a missing value. "mean" imputes a feature's mean, and removes only the
    rows with no label. `X` may be modified in place, and what was done is appended to `notes`. Raise ValueError if a
    column has no values, or if a value is missing and `policy` is None.
    """
    means = np.ones(len(X)) @ X / len(X)  # NaN for a feature with a missing value
    incomplete_indices = np.flatnonzero(np.isnan(means)).tolist()
    if not incomplete_indices and not np.isnan(class_indices).any():
        return CompleteSamples(X=X, class_indices=class_indices, feature_means=means)

    names = [*(feature_names[index] for index in incomplete_indices), label_column]
    missing_mask = np.isnan(np.column_stack([X[:, incomplete_indices], class_indices]))  # one column for each name
    is_empty_column = missing_mask.all(axis=0)
    if is_empty_column.any():
        name = names[is_empty_column.argmax()]
        raise ValueError(f"Column '{name}' has no values; leave it out with --drop {shlex.quote(name)}.")
    if policy is None:
        raise create_missing_value_error(missing_mask, row_numbers, names)

    is_dropped = missing_mask[:, -1] if policy == "mean" else missing_mask.any(axis=1)
    if is_dropped.any():
        notes.append(f"Left out {is_dropped.sum()} rows with missing values: {format_list(row_numbers[is_dropped])}.")
    if imputed_count := missing_mask[~is_dropped].sum():
        notes.append(f"Filled in {imputed_count} missing values with their columns' means.")
    for feature_index, is_nan in zip(incomplete_indices, missing_mask.T, strict=False):
        means[feature_index] = X[~is_nan, feature_index].mean()
        X[is_nan, feature_index] = means[feature_index]
    if is_dropped.any():
        X = X[~is_dropped]
        class_indices = class_indices[~is_dropped]
    return CompleteSamples(X=X, class_indices=class_indices, feature_means=means)


def create_missing_value_error(missing_mask: Array, row_numbers: Array, column_names: list[str]) -> ValueError:
    """Return the error that locates the first True in `missing_mask`, of shape (n_rows, n_columns)."""
    row_index, column_index = np.argwhere(missing_mask)[0]
    return ValueError(
        f"Row {row_numbers[row_index]}, column '{column_names[column_index]}' has a missing value "
        f"({missing_mask.any(axis=1).sum()} of {len(missing_mask)} rows have one); "
        "use --missing drop to leave those rows out, or --missing mean to fill them in."
    )
