"""Records how a training file was encoded, and encodes a second file with the same columns and categories."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmlab.loading.cells import is_missing, map_cells
from svmlab.loading.columns import Column, ColumnKind, list_feature_names, normalize_category
from svmlab.loading.features import encode_features
from svmlab.loading.labels import compute_class_key, list_distinct_labels
from svmlab.loading.messages import format_list
from svmlab.loading.missing_values import create_missing_value_error
from svmlab.loading.table import ReadOptions, Table
from svmlab.utils.validation import Array


@dataclass(frozen=True, kw_only=True)
class TableEncoding:
    columns: tuple[Column, ...]  # those that yield features
    label_column: str
    labels: tuple[Any, ...]  # all in the training file, including those of excluded or merged classes
    missing_value_policy: str | None
    column_names: tuple[str, ...]  # every column of the training file, in order
    has_header: bool  # if False, columns are matched by position

    @property
    def feature_names(self) -> list[str]:
        """The name of each column of X. A categorical column gives one "name=category" for each category."""
        return list_feature_names(self.columns)

    def add_expected_columns(self, options: ReadOptions) -> ReadOptions:
        """Return a copy of `options` with the names of the feature columns, and of the categorical ones among them.

        `expected_columns` is empty if the training file had no header.
        """
        return replace(
            options,
            expected_columns=[column.name for column in self.columns] if self.has_header else [],
            categorical_columns=[column.name for column in self.columns if column.kind is ColumnKind.CATEGORY],
        )

    def align_columns(self, table: Table) -> Table:
        """Return `table` with its columns named as in the training file.

        Raise ValueError if a feature column is absent or ambiguous. The label column is optional.
        """
        if table.sparse_features:
            self._check_libsvm_indices(table.sparse_features.names)
            return table
        if table.is_libsvm:
            self._check_libsvm_indices(list(table.columns)[:-1])
        return self._align_by_name(table) if self.has_header else self._align_by_position(table)

    def encode_table(
        self, table: Table, *, decimal_separator: str | None, missing: str | None, unseen: str | None, notes: list[str]
    ) -> Any:
        """Return X of shape (n_rows, n_features) for `table`, a result of `align_columns`.

        `missing` is "mean" to impute the training file's means, "drop" to leave missing values as NaN, or None for the
        training file's policy. `unseen="ignore"` encodes a new category as all zeros. What was assumed is appended to
        `notes`. Raise ValueError for a cell that cannot be parsed, a missing value with no policy, or a new category if
        `unseen` is None. Sparse features are returned as a sparse matrix, without these steps.
        """
        if table.sparse_features:
            indices_by_name = {name: index for index, name in enumerate(table.sparse_features.names)}
            return table.sparse_features.X[:, [indices_by_name[name] for name in self.feature_names]]
        for column in self.columns:
            if column.kind is ColumnKind.CATEGORY:
                notes += _check_categories(table, column, unseen)
        X = encode_features(table, columns=self.columns, decimal_separator=decimal_separator, notes=notes)

        missing_mask = np.isnan(X)
        if not missing_mask.any():
            return X
        policy = missing or self.missing_value_policy
        if policy is None:
            raise create_missing_value_error(missing_mask, table.row_numbers, self.feature_names)
        row_list = format_list(table.row_numbers[missing_mask.any(axis=1)])
        if policy == "drop":
            notes.append(f"Gave no class to the rows with missing values: {row_list}; --missing mean fills them in.")
            return X
        notes.append(f"Filled in missing values with the means of the training file, in rows {row_list}.")
        means = [column.mean for column in self.columns for _ in column.feature_names]
        return np.where(missing_mask, means, X)

    def find_unseen_labels(self, table: Table) -> Array:
        """Return a mask of the rows of an aligned table whose label did not occur in the training file.

        A missing label gives False. `table` must come from `align_columns`, and must have the label column.
        """
        known_labels = set(self.labels)

        def is_unseen(cell: Any) -> bool:
            """Return True if the label `cell` is not missing and did not occur in the training file."""
            return not is_missing(cell) and compute_class_key(cell).value not in known_labels

        return map_cells(is_unseen, table.columns[self.label_column], bool)

    def _align_by_name(self, table: Table) -> Table:
        """Return `table` with only the feature columns and, if present, the label column, under their training names.

        Raise ValueError if `table` has no header, lacks a feature column, or has two columns with one of those names.
        """
        required_names = [column.name for column in self.columns]
        matches = {name: self._match_column(table, name) for name in [*required_names, self.label_column]}
        absent_names = [repr(name) for name in required_names if not (table.has_header and matches[name])]
        if absent_names:
            contents = format_list(list(table.columns)) if table.has_header else "no header"
            raise ValueError(
                f"The table has no column {format_list(absent_names)}, which the model needs; it has {contents}."
            )
        for column_number, name in enumerate(table.columns, 1):
            original_name = name.removesuffix(f" ({column_number})")  # the suffix that a repeated name receives
            if original_name != name and name not in self.column_names and original_name in matches:
                raise ValueError(f"The table has two columns named '{original_name}'; remove or rename one.")
        return replace(table, columns={name: table.columns[match] for name, match in matches.items() if match})

    def _match_column(self, table: Table, name: str) -> str | None:
        """Return the table's spelling of `name`, or None if it is absent or names another training column."""
        match = table.find_column(name)
        return match if match == name or match not in self.column_names else None

    def _align_by_position(self, table: Table) -> Table:
        """Return `table` with its columns renamed, in order, to those of a training file that had no header.

        With one column fewer, the label is taken to be absent, and a note says so. Raise ValueError if `table` has a
        header or any other column count, or if the label's position seems to hold a feature.
        """
        column_count = len(self.column_names)
        if table.has_header or len(table.columns) not in (column_count, column_count - 1):
            contents = "a header" if table.has_header else f"{len(table.columns)} columns"
            raise ValueError(
                f"The training file had no header and {column_count} columns, which are matched by position, but this "
                f"table has {contents}; give it the same columns, with or without the label, and no header."
            )
        names = list(self.column_names)
        has_label = len(table.columns) == column_count
        if not has_label:
            names.remove(self.label_column)
            table = table.with_note(
                f"The file has one column fewer than the model's; took that to be the label, '{self.label_column}'."
            )
        table = replace(table, columns=dict(zip(names, table.columns.values(), strict=True)))
        if has_label:
            self._check_label_position(table)
        return table

    def _check_label_position(self, table: Table) -> None:
        """Raise ValueError if the label's position seems to hold a feature, as after an index is prepended.

        That is so if at least half of its cells are unseen labels. One repeated value is a placeholder, and passes.
        """
        cells = table.columns[self.label_column]
        is_unseen = self.find_unseen_labels(table)
        if 2 * is_unseen.sum() < len(cells):
            return
        unseen_labels = list_distinct_labels(cells[is_unseen])
        if len(unseen_labels) > 1:
            raise ValueError(
                f"The training file had its label in column {self.label_column}, where this table has "
                f"{format_list(unseen_labels, 3)}. With no header, columns are matched by position: "
                "keep their order, add no index, or leave the label out."
            )

    def _check_libsvm_indices(self, indices: list[str]) -> None:
        """Raise ValueError if the model's features are not LIBSVM indices, or if `indices` has a new one.

        An index may be absent, since its values are then 0.
        """
        if not all(name.isdecimal() for name in self.feature_names):
            raise ValueError(
                f"The file is in LIBSVM's format, but the model needs the columns {format_list(self.feature_names)}."
            )
        if new_indices := sorted(set(indices) - set(self.column_names), key=int):
            raise ValueError(
                f"The file has the index {format_list(new_indices)}, which the training file did not have."
            )


def _check_categories(table: Table, column: Column, unseen: str | None) -> list[str]:
    """Return notes on the cells of `column` in `table` that are missing, or have a category not seen in training.

    If `unseen` is None, such a new category raises ValueError instead.
    """
    notes = []
    cells = table.columns[column.name]
    missing_row_numbers = table.row_numbers[map_cells(is_missing, cells, bool)]
    if len(missing_row_numbers):
        notes.append(
            f"Column '{column.name}' has missing values, which count as none of its categories, "
            f"in rows {format_list(missing_row_numbers)}."
        )
    known_categories = [category for category in column.categories if category not in column.excluded_categories]
    is_unseen = map_cells(lambda cell: normalize_category(cell) not in ("", *known_categories), cells, bool)
    if is_unseen.any():
        examples = format_list([repr(str(cell)) for cell in dict.fromkeys(cells[is_unseen])], 5)
        problem = (
            f"Column '{column.name}' has {examples} (first in row {table.row_numbers[is_unseen.argmax()]}), "
            "which the model has not seen"
        )
        if unseen is None:
            raise ValueError(
                f"{problem}; it knows {format_list(known_categories, 10)}. "
                "Correct the file, or use --unseen ignore to count it as none of those."
            )
        notes.append(f"{problem} and counts as none of its categories.")
    return notes
