"""Builds a Table from a data frame or from named arrays: one matrix, a matrix and its labels, or one array a column."""

from typing import Any

import numpy as np

from svmlab.loading.cells import collapse_whitespace
from svmlab.loading.messages import format_list
from svmlab.loading.table import Table
from svmlab.utils.validation import Array

LABEL_VARIABLE_NAMES = {"y", "label", "labels", "target", "class"}
CONVENTIONAL_VARIABLE_NAMES = {"x", "data", *LABEL_VARIABLE_NAMES}
SELECTION_REMEDY = "choose the features and the labels with --sheet NAME,NAME"


def convert_variables_to_table(variables: dict[str, Array], selection: str | None) -> Table:
    """Return the variables that `selection` names, as in "X,y", side by side. If it is None, infer which to use.

    A matrix's columns are named by their numbers, and a vector by its variable. A matrix is transposed if only its
    second axis matches the row count. Raise ValueError if the choice is ambiguous or the shapes do not match.
    """
    selected = _select_variables(variables, selection)
    vectors = [array for array in selected.values() if _is_vector(array)]
    row_count = vectors[0].size if vectors else len(next(iter(selected.values())))
    columns: dict[str, Array] = {}
    for name, array in selected.items():
        is_complex = array.dtype.kind == "c"
        if array.ndim > 2 or row_count not in (array.size, *array.shape) or is_complex:
            raise ValueError(
                f"'{name}' ({_format_shape(array)}, {array.dtype}) is not a real table of {row_count} rows; "
                f"{SELECTION_REMEDY}."
            )
        if array.dtype.names:
            columns |= {field: array[field].ravel() for field in array.dtype.names}
        elif _is_vector(array):
            columns[name] = array.ravel()
        else:
            matrix_columns = array.T if len(array) == row_count else array
            columns |= {str(number): cells for number, cells in enumerate(matrix_columns, len(columns) + 1)}

    notes = []
    if len(selected) < len(variables):
        notes.append(f"Read {format_list(list(selected))} of the variables {format_list(list(variables))}.")
    starts_with_matrix = "1" in columns
    return Table(
        columns={name: _convert_to_cells(values) for name, values in columns.items()},
        row_numbers=np.arange(1, row_count + 1),
        notes=notes,
        unnamed_columns=frozenset(columns if starts_with_matrix else ()),
    )


def convert_frame_to_table(frame: Any, has_header: bool) -> Table:
    """Return the columns of a pandas data frame as a Table, without the frame's index.

    A column that is not numeric becomes text, with "" for a missing value. If `has_header` is False, every column is
    listed in `unnamed_columns`.
    """
    columns = {}
    for name, series in frame.items():
        is_numeric = isinstance(series.dtype, np.dtype) and series.dtype.kind in "iuf"
        values = series.to_numpy() if is_numeric else series.astype(object).where(series.notna(), "").to_numpy()
        columns[collapse_whitespace(str(name))] = _convert_to_cells(values)
    return Table(
        columns=columns,
        row_numbers=np.arange(1, len(frame) + 1),
        unnamed_columns=frozenset(() if has_header else columns),
        decimal_separator=".",
    )


def _select_variables(variables: dict[str, Array], selection: str | None) -> dict[str, Array]:
    """Return, by name, the arrays of `variables` that `selection`, a comma-separated list of names, selects.

    If `selection` is None or empty, the names are inferred. Arrays with fewer than two elements cannot be selected.
    Raise ValueError if a name is not available, or if the inference is ambiguous.
    """
    arrays = {name: array for name, array in variables.items() if array.size > 1}
    names = [name.strip() for name in selection.split(",")] if selection else _infer_variable_names(arrays)
    if not names or not set(names) <= arrays.keys():
        contents = format_list([f"{name} ({_format_shape(array)})" for name, array in variables.items()])
        raise ValueError(f"The file holds {contents}; {SELECTION_REMEDY}.")
    return {name: arrays[name] for name in names}


def _infer_variable_names(arrays: dict[str, Array]) -> list[str]:
    """Return the names of the arrays that form the table, with the label last, or [] if that is ambiguous.

    If exactly two arrays have CONVENTIONAL_VARIABLE_NAMES, such as X and y, and they are not both vectors, only they
    are considered; otherwise all the arrays are. Those must be all vectors, or one matrix and at most one vector.
    """
    names = [name for name in arrays if name.lower() in CONVENTIONAL_VARIABLE_NAMES]
    if len(names) != 2 or all(_is_vector(arrays[name]) for name in names):
        names = list(arrays)
    matrix_count = sum(not _is_vector(arrays[name]) for name in names)
    if matrix_count > 1 or (matrix_count == 1 and len(names) > 2):
        return []
    return sorted(names, key=lambda name: (_is_vector(arrays[name]), name.lower() in LABEL_VARIABLE_NAMES))


def _is_vector(array: Array) -> bool:
    """Return True if one axis holds all the elements, as in the shapes (n,), (n, 1) and (1, n)."""
    return array.size in array.shape


def _format_shape(array: Array) -> str:
    """Return the array's shape as text, such as "150 × 4", or "1" for a scalar."""
    return " × ".join(map(str, array.shape or (1,)))


def _convert_to_cells(values: Array) -> Array:
    """Return a numeric array unchanged, and any other as an object array of str."""
    if values.dtype.kind in "iuf":
        return values
    texts = [value.decode(errors="replace") if isinstance(value, bytes) else str(value) for value in values.tolist()]
    return np.array(texts, object)
