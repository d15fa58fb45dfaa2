"""Validation and conversion of callers' input: features, column names, labels, weights and scalar parameters.

Invalid input raises ValueError, with the cause and the remedy. n counts the points, and d the features.
"""

import math
import numbers
from collections.abc import Hashable, Mapping
from contextlib import suppress
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Array = NDArray[Any]
type Points = Any  # an Array of shape (n, d), or a SciPy CSR matrix, which has no type annotations
type Columns = tuple[Hashable, ...] | None  # a data frame's column names
type ClassWeight = Mapping[Any, float] | Literal["balanced"] | None
Real = float | int | numbers.Real  # for isinstance, which is many times faster with the first two

REAL_DTYPE_KINDS = "biuf"  # boolean, signed integer, unsigned integer, float
NON_REAL_DTYPE_KINDS = "cmM"  # complex, timedelta, datetime: NumPy would cast these to float

MAX_MAGNITUDE = 1e100  # above this, squares and their sums may overflow
MIN_MAGNITUDE = 1 / MAX_MAGNITUDE
MAX_VALUES = 200_000_000  # entries of X: 1.6 GB
ALWAYS_DENSIFY_SIZE = 1_000_000  # up to this many entries, a dense copy takes 8 MB and is faster to work with
MIN_DENSITY_TO_DENSIFY = 0.4  # from this fraction of non-zeros, a dense copy takes less than twice the memory
MAX_DISPLAYED_CLASSES = 5  # in an error message
WEIGHT_RULE = f"a weight must be 0, or a positive number between {MIN_MAGNITUDE:g} and {MAX_MAGNITUDE:g}"


# Features


def to_dense(X: Points) -> Array:
    """Return a dense copy of a sparse X, or a dense X itself."""
    return X if isinstance(X, np.ndarray) else X.toarray()


def densify_if_small(X: Points) -> Points:
    """Return a dense copy of a sparse X if the copy is small or X is nearly dense. Otherwise return X itself.

    Small means at most ALWAYS_DENSIFY_SIZE entries. Nearly dense means a density of at least MIN_DENSITY_TO_DENSIFY,
    with at most MAX_VALUES entries.
    """
    if isinstance(X, np.ndarray):
        return X
    size = math.prod(X.shape)
    is_nearly_dense = size <= X.nnz / MIN_DENSITY_TO_DENSIFY and size <= MAX_VALUES
    if size <= ALWAYS_DENSIFY_SIZE or is_nearly_dense:
        return X.toarray()
    return X


def validate_features(X: ArrayLike | Points, d: int | None = None) -> Points:
    """Return a sparse X as a float CSR copy, and any other X as a float array, which may share memory with X.

    Raise ValueError unless X is a non-empty matrix of real numbers below `MAX_MAGNITUDE` in absolute value, with `d`
    columns if `d` is given.
    """
    if not hasattr(X, "tocsr"):
        return validate_dense_features(X, d)
    matrix: Points = X
    if matrix.dtype.kind not in REAL_DTYPE_KINDS:
        raise ValueError(f"X must be a table of real numbers, but it holds {matrix.dtype}.")
    _check_shape(matrix.shape, d)
    matrix = matrix.tocsr().astype(float)  # a copy, since SciPy sorts and sums a matrix's entries in place
    matrix.sum_duplicates()
    is_valid = abs(matrix.data) < MAX_MAGNITUDE  # False for NaN
    if not is_valid.all():
        entry = is_valid.argmin()
        row = int(np.searchsorted(matrix.indptr, entry, side="right")) - 1
        raise ValueError(_describe_invalid_entry(row, matrix.indices[entry], matrix.data[entry]))
    return matrix


def validate_dense_features(X: ArrayLike, d: int | None = None) -> Array:
    """Return X as a dense float array of shape (n, d). It may share memory with the caller's X: never write to it.

    Raise ValueError unless X is a non-empty matrix of real numbers below `MAX_MAGNITUDE` in absolute value, with `d`
    columns if `d` is given. A masked value, or a sparse X of more than `MAX_VALUES` entries, raises it too.
    """
    if hasattr(X, "tocsr"):
        if math.prod(np.shape(X)) > MAX_VALUES:
            raise ValueError(f"This needs a dense copy of X, and its limit is {MAX_VALUES:,} values; use svmlab.fit.")
        return to_dense(validate_features(X, d))
    if np.ma.is_masked(X):
        raise ValueError("X has masked values; fill them in or drop those rows.")
    try:
        values = np.asarray(X)
        if values.dtype.kind in NON_REAL_DTYPE_KINDS:
            raise TypeError(f"it holds {values.dtype}")
        values = values.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"X must be a table of real numbers with rows of equal length ({error}). "
            "Encode or drop text columns, and fill in missing values."
        ) from None
    _check_shape(values.shape, d)
    if not -MAX_MAGNITUDE < values.min() <= values.max() < MAX_MAGNITUDE:  # NaN fails too
        is_valid = abs(values) < MAX_MAGNITUDE
        row, column = np.argwhere(~is_valid)[0].tolist()
        raise ValueError(_describe_invalid_entry(row, column, values[row, column]))
    return values


def _check_shape(shape: tuple[int, ...], d: int | None) -> None:
    """Raise ValueError unless `shape` is that of a non-empty matrix, with `d` columns if `d` is given."""
    if 0 in shape:
        raise ValueError("X is empty; give at least one point of each class, with at least one feature.")
    if len(shape) != 2:
        raise ValueError(
            f"X must have one row per point, but its shape is {shape}. "
            "For one feature use np.reshape(X, (-1, 1)); for one point, [x]."
        )
    if d is not None and shape[1] != d:
        raise ValueError(f"X has {shape[1]} features but the fit had {d}; pass the same columns.")


def _describe_invalid_entry(row: int, column: int, value: float) -> str:
    """Return the error message for an entry of X that is too large, infinite or NaN."""
    if math.isfinite(value):
        return f"X[{row}, {column}] is {value:g}, too large to square; rescale that feature."
    description = "NaN" if math.isnan(value) else "infinite"
    return f"X[{row}, {column}] is {description}; fill it in or drop the row."


def pad_to_two_features(X: Array) -> Array:
    """Return X with two columns, for plotting: a single feature gets a column of zeros. Raise ValueError for more."""
    d = X.shape[1]
    if d > 2:
        raise ValueError(f"X has {d} features, and the plane shows two; choose two, as in X[:, [0, 1]].")
    return np.pad(X, [(0, 0), (0, 2 - d)])


# Column names. These functions recognise pandas objects by their attributes, to avoid importing pandas.


def combine_frame_rows(X: Any) -> Any:
    """Return a list or tuple of pandas Series as a data frame, which keeps their names. Return any other X itself."""
    if isinstance(X, list | tuple) and X and all(hasattr(row, "to_frame") for row in X):
        data_frame_class = type(X[0].to_frame())
        return data_frame_class(list(X))
    return X


def get_column_names(X: Any) -> Columns:
    """Return the column names of a data frame, or of a list of its rows. Return None for any other X."""
    X = combine_frame_rows(X)
    return tuple(X.columns) if hasattr(X, "columns") else None


def align_columns(X: Any, columns: Columns) -> Any:
    """Return the data frame X with only the training data's `columns`, in that order.

    A list of pandas Series is first combined into a data frame. If `columns` is None or X has no column names, X is
    returned with its columns as they are, and they match by position. The same holds if X and `columns` share no name,
    and one of them has pandas's default names 0, 1, …. Otherwise raise ValueError if X lacks one of `columns`, or if a
    duplicate name makes the match ambiguous.
    """
    X = combine_frame_rows(X)
    names = get_column_names(X)
    if columns is None or names is None or names == columns:
        return X
    distinct_names = set(names)
    missing_names = [name for name in columns if name not in distinct_names]
    if not missing_names:
        if len(distinct_names) < len(names) or len(set(columns)) < len(columns):
            raise ValueError("Two columns have the same name, so they cannot be matched with the fit's; rename one.")
        return X[list(columns)]
    default_names = tuple(range(len(columns)))  # pandas numbers the columns of a frame that has no names
    if len(missing_names) == len(columns) and default_names in (names, columns):
        return X
    raise ValueError(f"X has no column {missing_names[0]!r}, which the fit had; pass the same columns.")


# Labels


def validate_labels(values: ArrayLike, name: str) -> Array:
    """Return `values` as a 1-D array of labels; a column of shape (n, 1) is flattened. A single class is valid.

    Raise ValueError, which names the parameter `name`, if `values` is empty, has another shape, or has NaN or labels
    that cannot be sorted together.
    """
    labels = _flatten_column(values)
    if labels.ndim != 1 or not labels.size:
        raise ValueError(f"{name} must be a flat, non-empty list of labels, but its shape is {labels.shape}.")
    with suppress(TypeError):  # None beside other labels cannot be sorted
        if all(label == label for label in np.unique(labels)):  # NaN differs from itself
            return labels
    raise ValueError(f"{name} has a missing label, or mixes types; fill it in or drop the row.")


def encode_classes(y: ArrayLike, n: int) -> tuple[Array, Array]:
    """Return (index, classes): the distinct labels in sorted order are `classes`, and y equals classes[index].

    Raise ValueError unless y has `n` labels of one type, none missing, in at least two classes.
    """
    labels = _flatten_column(y)
    if labels.ndim != 1:
        raise ValueError(f"y must be a flat list of labels, but its shape is {labels.shape}.")
    if len(labels) != n:
        raise ValueError(f"There are {n} points but y has {len(labels)} labels; give one label per point.")
    try:
        if labels.dtype.kind == "U" and isinstance(y, list | tuple):
            # NumPy has converted any NaN or number among the strings to text. Sorting the originals detects one.
            np.unique(np.array(y, object))
        classes = _find_unique_labels(labels)
    except TypeError:
        raise ValueError("y has missing labels or mixes types; use two values of one type.") from None
    if np.ma.is_masked(y) or np.count_nonzero(classes != classes):  # NaN differs from itself
        raise ValueError("y has a missing label (NaN); fill it in or drop the row.")
    if len(classes) == 1:
        raise ValueError(f"y has only one class ({classes[0]}); add points of a second class.")
    if len(classes) == 2:  # faster than a search
        return (labels == classes[1]).astype(int), classes
    return np.searchsorted(classes, labels), classes


def encode_signs(y: ArrayLike, n: int) -> tuple[Array, Array]:
    """Return the `n` labels as ±1.0, and the two classes in sorted order, of which the later is +1.

    Raise ValueError as `encode_classes` does, and for more than two classes.
    """
    index, classes = encode_classes(y, n)
    if len(classes) > 2:
        examples = ", ".join(map(str, classes[:MAX_DISPLAYED_CLASSES]))
        if len(classes) > MAX_DISPLAYED_CLASSES:
            examples += ", …"
        raise ValueError(f"y has {len(classes)} classes ({examples}); keep two, or set one against the rest.")
    return 2.0 * index - 1, classes


def validate_binary_data(X: ArrayLike, y: ArrayLike) -> tuple[Array, Array, Array]:
    """Return X as a dense float array of shape (n, d), y as ±1.0, and the two sorted classes, the later being +1.

    The array may share memory with X. Raise ValueError if `validate_dense_features` rejects X, or unless y has one
    label per row, none missing, in exactly two classes.
    """
    features = validate_dense_features(X)
    signs, classes = encode_signs(y, len(features))
    return features, signs, classes


def _flatten_column(values: ArrayLike) -> Array:
    """Return `values` as an array, with the shape (n, 1) changed to (n,)."""
    array = np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    return array


def _find_unique_labels(labels: Array) -> Array:
    """Return np.unique(labels), without sorting in the common case of exactly two numbers."""
    if labels.dtype.kind in REAL_DTYPE_KINDS:
        extremes = labels[[labels.argmin(), labels.argmax()]]
        if np.count_nonzero(labels == extremes[0]) + np.count_nonzero(labels == extremes[1]) == len(labels):
            return extremes
    return np.unique(labels)


# Weights


def compute_sample_weights(weights: ArrayLike | None, class_weight: ClassWeight, index: Array, classes: Array) -> Array:
    """Return each point's weight times its class's weight; both default to 1.

    `index` and `classes` come from `encode_classes`. `class_weight` is {label: weight}, or "balanced" to give each
    class the same total. Raise ValueError for an invalid weight, or if fewer than two classes have any weight.
    """
    if weights is None and class_weight is None:
        return np.ones(len(index))
    point_weights = np.ones(len(index)) if weights is None else _validate_point_weights(weights, len(index))
    class_totals = np.bincount(index, weights=point_weights, minlength=len(classes))
    class_factors = _compute_class_factors(class_weight, classes, class_totals)
    weighted_totals = class_totals * class_factors
    if np.count_nonzero(weighted_totals) < 2:
        label = classes[weighted_totals.argmin()]
        raise ValueError(f"Every point of class {label} has weight zero; two classes need some weight.")
    return point_weights * class_factors[index]


def _is_valid_weight(value: Any) -> Any:
    """Return whether a number, or each entry of an array, satisfies `WEIGHT_RULE`."""
    return (value == 0) | ((value > MIN_MAGNITUDE) & (value < MAX_MAGNITUDE))


def _validate_point_weights(weights: ArrayLike, n: int) -> Array:
    """Return `weights`, of shape (n,) or (n, 1), as a float array of shape (n,).

    Raise ValueError for another shape, or for a weight that is masked, is NaN or violates `WEIGHT_RULE`.
    """
    try:
        masked_weights: Array = np.ma.asarray(weights)
        if masked_weights.dtype.kind == "c":  # complex
            raise TypeError
        values = np.ma.filled(masked_weights.astype(float), np.nan)
    except (TypeError, ValueError):
        raise ValueError(
            "weights must be real numbers, one per point; for a weight per class use class_weight."
        ) from None
    if values.shape not in [(n,), (n, 1)]:
        raise ValueError(f"There are {n} points but weights has shape {values.shape}; give one weight per point.")
    values = values.reshape(n)
    is_valid = _is_valid_weight(values)
    if not is_valid.all():
        first_invalid = is_valid.argmin()
        raise ValueError(f"weights[{first_invalid}] is {values[first_invalid]:g}; {WEIGHT_RULE}.")
    return values


def _compute_class_factors(class_weight: ClassWeight, classes: Array, class_totals: Array) -> Array:
    """Return the weight that `class_weight` gives each of `classes`, whose points' weights sum to `class_totals`.

    None gives 1 to every class, and a mapping gives 1 to the classes that it omits. "balanced" makes the weighted
    totals equal, and gives 0 to a class whose total is 0. Raise ValueError for any other `class_weight`, an unknown
    label or an invalid weight.
    """
    if class_weight is None:
        return np.ones(len(classes))
    if isinstance(class_weight, str) and class_weight == "balanced":
        mean_total = class_totals.sum() / np.count_nonzero(class_totals)
        return np.divide(mean_total, class_totals, out=np.zeros(len(classes)), where=class_totals > 0)
    if not isinstance(class_weight, Mapping):
        raise ValueError(f'class_weight must be "balanced" or a dictionary {{label: weight}}, not {class_weight!r}.')
    labels = classes.tolist()
    for label, weight in class_weight.items():
        if label not in labels:
            raise ValueError(f"class_weight names {label!r}, but y's labels are {labels}.")
        if not isinstance(weight, Real) or not _is_valid_weight(weight):
            raise ValueError(f"class_weight[{label!r}] is {weight!r}; {WEIGHT_RULE}.")
    return np.array([class_weight.get(label, 1.0) for label in labels], float)


# Scalar parameters


def validate_positive(value: Any, name: str) -> float:
    """Return `value` as a float. Raise ValueError unless it is a number strictly between 1e-100 and 1e100.

    Those bounds are `MIN_MAGNITUDE` and `MAX_MAGNITUDE`. `name`, such as "C", is the parameter's name in the error
    message.
    """
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        remedy = f"try {name}=1"
        if isinstance(value, Real) and value == math.inf:
            remedy = "for C = ∞ use svmlab.hard_margin" if name == "C" else f"try {name}=1e6"
        raise ValueError(f"{name} must be a positive, finite number, not {value!r}; {remedy}.")
    if not MIN_MAGNITUDE < float(value) < MAX_MAGNITUDE:
        raise ValueError(f"{name} must be between {MIN_MAGNITUDE:g} and {MAX_MAGNITUDE:g}, not {value!r}.")
    return float(value)
