"""svmlab.load and its result. The notes list whatever was dropped or changed; an error names the option to add."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from svmlab.loading.columns import Column, ColumnKind, infer_columns, list_feature_names
from svmlab.loading.features import encode_features
from svmlab.loading.files import read_table
from svmlab.loading.id_columns import find_id_columns
from svmlab.loading.labels import EXCLUDED_CLASS_INDEX, encode_labels, list_distinct_labels
from svmlab.loading.messages import check_choice, format_list, prefix_errors_with_path
from svmlab.loading.missing_values import MISSING_VALUE_POLICIES, CompleteSamples, handle_missing_values
from svmlab.loading.summary_rows import drop_summary_rows
from svmlab.loading.table import MAX_CELLS, ReadOptions, SparseFeatures, Table
from svmlab.loading.table_encoding import TableEncoding
from svmlab.utils.validation import Array

MIN_DATA_ROWS = 2


@dataclass(frozen=True, eq=False, repr=False)
class Data:
    """A data set as `svmlab.load` returns it and `svmlab.train` takes it.

    Attributes
    ----------
    X : array of shape (n_samples, n_features)
        The features, unscaled. A SciPy sparse array for a LIBSVM file of more than 20 million cells.
    y : integer array of shape (n_samples,)
        With two classes, −1 for `classes[0]` and +1 for `classes[1]`. With more, indices into `classes`.
    features : list of str
        The name of each column of X. A one-hot feature is named "column=category".
    classes : list
        The class names, as numbers or text.
    label : str
        The name of the label column.
    notes : list of str
        What was inferred, converted or dropped.
    encoding : TableEncoding
        How the columns became features. A model uses it to read another file in the same way.
    """

    X: Array
    y: Array
    features: list[str]
    classes: list[Any]
    label: str
    notes: list[str]
    encoding: TableEncoding

    def __repr__(self) -> str:
        """Return lines with the row count and feature names, each class's y value and row count, and the notes."""
        sign_format = "+" if len(self.classes) == 2 else ""
        y_values, row_counts = np.unique(self.y, return_counts=True)
        class_summaries = [
            f"{name} ({y_value:{sign_format}}, {row_count} rows)"
            for name, y_value, row_count in zip(self.classes, y_values, row_counts, strict=True)
        ]
        lines = [
            f"{len(self.y)} rows; features: {format_list(self.features, 60)}",
            f"Classes in '{self.label}': {', '.join(class_summaries)}",
            *self.notes,
        ]
        return "\n".join(lines)


def load(
    path: str | os.PathLike[str],
    label: str | int | None = None,
    *,
    classes: Sequence[Any] = (),
    drop: Sequence[str | int] = (),
    keep: Sequence[str | int] = (),
    missing: str | None = None,
    text: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Data:
    """Read a labelled table as a spreadsheet, pandas, NumPy, R, Octave, MATLAB, Weka or LIBSVM saves it.

    Titles, comments, id columns, totals and repeated headers are dropped and listed in the result's `notes`.
    The keywords are the options of `svmlab fit`: where a message says `--missing drop`, pass `missing="drop"`.

    Parameters
    ----------
    path : str or path-like
        The file, which may be compressed or the only file in an archive. Its content decides its format.
    label : str or int, optional
        The label column, by name or by number from 1. The default is the last column.
    classes : class name or sequence of them, optional
        Several classes to keep, one class to set against the rest, or "all". A unique prefix of a name is enough.
        Not needed for two classes, or for up to 12 with at least 5 rows each.
    drop : column or sequence of columns, optional
        Columns to exclude from the features, by name or number.
    keep : column or sequence of columns, optional
        Columns to use as features although they look like ids.
    missing : {"drop", "mean"}, optional
        Drop the rows with missing values, or impute each column's mean. Both drop a row with no label.
        By default a missing value is an error.
    text : {"drop", "one-hot"}, optional
        Drop or one-hot encode the text and Boolean columns. By default Booleans are 1 and 0, and text is an error.
    decimal : {".", ","}, optional
        The decimal separator. By default it is inferred.
    header : int, optional
        The header's row number from 1, or 0 for no header. By default it is inferred.
    sheet : str, optional
        A workbook's sheet, or the variables of a .mat or .npz file, as in "X,y".
    encoding : str, optional
        The text encoding, such as "cp1256". By default it is detected.

    Returns
    -------
    Data
        `X` of shape (n_samples, n_features), `y` of shape (n_samples,), their names, and the notes.

    Raises
    ------
    ValueError
        If an option is invalid, or the file is damaged, too large or ambiguous. The message names the path and,
        where they apply, the row, the column and the option that resolves the problem.
    OSError
        If the file cannot be opened.
    """
    check_choice("missing", missing, MISSING_VALUE_POLICIES)
    check_choice("text", text, ("drop", "one-hot"))
    check_choice("decimal", decimal, (".", ","))
    path = Path(path).expanduser()
    options = ReadOptions(decimal_separator=decimal, header_row_number=header, sheet=sheet, text_encoding=encoding)

    with prefix_errors_with_path(path):
        table = drop_summary_rows(read_table(path, options), options)
        _check_row_count(table)
        notes = list(table.notes)
        label_column = list(table.columns)[-1] if label is None else _resolve_column(table, label, "--label")
        class_indices, class_names = encode_labels(
            table, label_column=label_column, requested_classes=_to_list(classes), notes=notes
        )
        if table.sparse_features:
            column_names = (*table.sparse_features.names, label_column)
            X, class_indices, columns = _select_sparse_samples(table.sparse_features, class_indices, drop)
        else:
            column_names = tuple(table.columns)
            names = _select_feature_columns(table, label_column=label_column, drop=drop, keep=keep, notes=notes)
            columns = infer_columns(table, names=names, text_policy=text, notes=notes)
            samples = _encode_dense_samples(
                table,
                columns=columns,
                label_column=label_column,
                class_indices=class_indices,
                decimal_separator=decimal,
                missing=missing,
                notes=notes,
            )
            X = samples.X
            class_indices = samples.class_indices
            columns = _add_training_statistics(columns, samples)
        y = _encode_y(class_indices, class_names)

    table_encoding = TableEncoding(
        columns=tuple(columns),
        label_column=label_column,
        labels=list_distinct_labels(table.columns[label_column]),
        missing_value_policy=missing,
        column_names=column_names,
        has_header=table.has_header,
    )
    return Data(
        X=X,
        y=y,
        features=table_encoding.feature_names,
        classes=class_names,
        label=label_column,
        notes=notes,
        encoding=table_encoding,
    )


def _check_row_count(table: Table) -> None:
    """Raise ValueError if `table` has fewer than MIN_DATA_ROWS rows."""
    row_count = len(table.row_numbers)
    if row_count < MIN_DATA_ROWS:
        raise ValueError(f"At least {MIN_DATA_ROWS} data rows are required, and the file has {row_count}.")


def _to_list(values: Any) -> list[Any]:
    """Return an iterable as a list, and a string or any other single value as a list of one."""
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def _resolve_column(table: Table, column: str | int, option: str) -> str:
    """Return the table's name for `column`, which is a name or else a column number counted from 1.

    If there is no such column, raise ValueError that names the command-line `option`, such as --label.
    """
    if name := table.find_column(column):
        return name
    names = list(table.columns)
    if str(column).isdecimal() and 1 <= int(column) <= len(names):
        return names[int(column) - 1]
    raise ValueError(
        f"There is no column '{column}'; give {option} a number from 1 to {len(names)}, "
        f"or one of: {format_list(names, 30)}."
    )


def _select_feature_columns(table: Table, *, label_column: str, drop: Any, keep: Any, notes: list[str]) -> list[str]:
    """Return the names of all columns but the label, those in `drop`, and the id columns that are not in `keep`.

    Append to `notes` what was dropped. Raise ValueError for an unknown column in `drop` or `keep`, or for a column that
    probably holds ids.
    """
    dropped_names = {_resolve_column(table, column, "--drop") for column in _to_list(drop)}
    kept_names = {_resolve_column(table, column, "--keep") for column in _to_list(keep)}
    if dropped_names:
        notes.append(f"Dropped as asked: {', '.join(name for name in table.columns if name in dropped_names)}.")
    id_candidates = table.columns.keys() - {label_column} - dropped_names - kept_names
    excluded_names = {label_column, *dropped_names, *find_id_columns(table, id_candidates, notes)}
    return [name for name in table.columns if name not in excluded_names]


def _select_sparse_samples(
    features: SparseFeatures, class_indices: Array, drop: Any
) -> tuple[Any, Array, list[Column]]:
    """Return X and the class indices without the rows of excluded classes, and a numeric Column for each feature.

    Raise ValueError if `drop` is given or a label is missing: sparse features support neither.
    """
    if drop or np.isnan(class_indices).any():
        raise ValueError(
            f"A LIBSVM file of more than {MAX_CELLS:,} cells is read whole: it needs every label, and takes no --drop."
        )
    is_included = class_indices != EXCLUDED_CLASS_INDEX
    columns = [Column(name, ColumnKind.NUMBER) for name in features.names]
    return features.X[is_included], class_indices[is_included], columns


def _encode_dense_samples(
    table: Table,
    *,
    columns: list[Column],
    label_column: str,
    class_indices: Array,
    decimal_separator: str | None,
    missing: str | None,
    notes: list[str],
) -> CompleteSamples:
    """Encode `columns`, remove the rows of excluded classes, and apply the policy `missing` to the rest.

    Append to `notes` what was converted, dropped or imputed. Raise ValueError if `columns` yields no feature, a cell
    cannot be encoded, or a value is missing and `missing` does not resolve it.
    """
    feature_names = list_feature_names(columns)
    if not feature_names:
        raise ValueError(
            f"No feature is left beside the label '{label_column}'; "
            "the file needs a column of numbers, or --text one-hot."
        )
    X = encode_features(table, columns=columns, decimal_separator=decimal_separator, notes=notes)
    row_numbers = table.row_numbers
    is_included = class_indices != EXCLUDED_CLASS_INDEX
    if not is_included.all():
        X = X[is_included]
        class_indices = class_indices[is_included]
        row_numbers = row_numbers[is_included]
    return handle_missing_values(
        X,
        class_indices,
        policy=missing,
        row_numbers=row_numbers,
        feature_names=feature_names,
        label_column=label_column,
        notes=notes,
    )


def _add_training_statistics(columns: list[Column], samples: CompleteSamples) -> list[Column]:
    """Return copies of `columns` with statistics from `samples`, for use in prediction.

    A categorical column gets `excluded_categories`, those that occur in no sample. Any other gets its `mean`.
    """
    updated_columns = []
    first_feature_index = 0
    for column in columns:
        if column.kind is ColumnKind.CATEGORY:
            indexed_categories = enumerate(column.categories, first_feature_index)
            excluded = tuple(category for index, category in indexed_categories if not samples.X[:, index].any())
            updated_columns.append(replace(column, excluded_categories=excluded))
        else:
            updated_columns.append(replace(column, mean=float(samples.feature_means[first_feature_index])))
        first_feature_index += len(column.feature_names)
    return updated_columns


def _encode_y(class_indices: Array, class_names: list[Any]) -> Array:
    """Return y from `class_indices`: −1 for index 0 and +1 for index 1 with two classes, else the indices as integers.

    Raise ValueError if one of `class_names` has no row.
    """
    integer_indices = class_indices.astype(int)
    row_counts = np.bincount(integer_indices, minlength=len(class_names))
    if not row_counts.all():
        raise ValueError(
            f"Every row of the class '{class_names[row_counts.argmin()]}' has a missing value and was dropped; "
            "use --missing mean, or --drop."
        )
    return 2 * integer_indices - 1 if len(class_names) == 2 else integer_indices
