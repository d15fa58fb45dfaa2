"""A saved model's file: versioned JSON, which docs/data.md describes.

The structs below declare the format. Their field names, or the `name=` given to a field, are the stored keys.
"""

import json
import math
from pathlib import Path
from typing import Any, Final, Literal, NamedTuple

import msgspec
import numpy as np

from svmlab.kernels import Kernel
from svmlab.loading.columns import Column, ColumnKind
from svmlab.loading.table_encoding import TableEncoding
from svmlab.metrics import Confusion
from svmlab.model_selection import Scaling
from svmlab.solution import Classifier
from svmlab.utils.files import write_atomically
from svmlab.utils.validation import Array

FORMAT_NAME: Final = "svmlab model"
FORMAT_VERSION = 1

_HEADER_LINE_BYTES = 80


class ModelState(NamedTuple):
    """The attributes of a Model that are saved."""

    encoding: TableEncoding
    classes: list[Any]
    scaling: Scaling | None
    classifiers: tuple[Classifier, ...]
    C: float
    held_out: Confusion | None


class StoredKernel(msgspec.Struct, forbid_unknown_fields=True):
    name: str = "linear"
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0


class StoredColumn(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    kind: ColumnKind
    categories: tuple[str, ...] = ()
    excluded_categories: tuple[str, ...] = msgspec.field(default=(), name="left_out")
    mean: float = 0.0


class StoredEncoding(msgspec.Struct, forbid_unknown_fields=True):
    columns: list[StoredColumn]
    label_column: str = msgspec.field(name="label")
    labels: tuple[Any, ...]
    missing_value_policy: str | None = msgspec.field(name="missing")
    column_names: tuple[str, ...] = msgspec.field(name="layout")
    has_header: bool


class StoredScaling(msgspec.Struct):
    mean: list[float]
    deviation: list[float]


class StoredSparseMatrix(msgspec.Struct):
    """A matrix in coordinate (COO) form."""

    row_indices: list[int] = msgspec.field(name="rows")
    column_indices: list[int] = msgspec.field(name="columns")
    values: list[float]


class StoredClassifier(msgspec.Struct, forbid_unknown_fields=True):
    offset: float
    weights: list[float]
    vectors: list[list[float]] | StoredSparseMatrix


class StoredHeader(msgspec.Struct):
    """The keys that every version of the format has."""

    format: Literal["svmlab model"]
    version: int


class StoredModel(StoredHeader):
    classes: list[Any]
    C: float
    kernel: StoredKernel
    confusion_counts: list[list[int]] | None = msgspec.field(name="held_out")
    encoding: StoredEncoding
    scaling: StoredScaling | None
    classifiers: list[StoredClassifier]


def write_model(path: Path, state: ModelState) -> None:
    """Save `state` at `path` atomically, with one top-level key to a line.

    Raises ValueError if the kernel is a function, or if `check_destination` rejects `path`.
    """
    kernel = state.classifiers[0].kernel
    if kernel.name == "own":
        raise ValueError(
            f"The model cannot be saved as {path}: its kernel is a Python function, and the file holds no code; "
            "fit it again when needed."
        )
    check_destination(path)
    stored_model = StoredModel(
        format=FORMAT_NAME,
        version=FORMAT_VERSION,
        classes=state.classes,
        C=state.C,
        kernel=StoredKernel(name=kernel.name, gamma=kernel.gamma, degree=int(kernel.degree), coef0=kernel.coef0),
        confusion_counts=state.held_out.counts.tolist() if state.held_out else None,
        encoding=_serialize_encoding(state.encoding),
        scaling=StoredScaling(state.scaling.mean.tolist(), state.scaling.deviation.tolist()) if state.scaling else None,
        classifiers=[_serialize_classifier(classifier) for classifier in state.classifiers],
    )
    fields = msgspec.to_builtins(stored_model, enc_hook=lambda numpy_scalar: numpy_scalar.item())
    lines = [f' "{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in fields.items()]
    write_atomically(path, "{\n" + ",\n".join(lines) + "\n}\n")


def check_destination(path: Path) -> None:
    """Raise ValueError if saving at `path` would overwrite other data, as `--save data.csv` would.

    An existing file may be overwritten if it is empty, its name ends in .json, or it starts as a saved model does.
    """
    if not path.exists() or path.suffix.lower() == ".json" or path.stat().st_size == 0:
        return
    with path.open("rb") as stream:
        header = stream.readline(_HEADER_LINE_BYTES) + stream.readline(_HEADER_LINE_BYTES)
    if FORMAT_NAME.encode() not in header:
        raise ValueError(f"{path} exists and is not a model; save under another name, such as model.json.")


def read_model(path: Path) -> ModelState:
    """Return the model that is saved at `path`.

    Raises ValueError if the file is not a model, has another version or is damaged.
    """
    try:
        fields = json.loads(path.read_bytes())  # unlike msgspec's parser, it accepts the BOM that an editor may add
        header = msgspec.convert(fields, StoredHeader)
    except (ValueError, RecursionError):
        raise ValueError(
            f"{path} is not a model, or is truncated; make one with svmlab fit FILE --save MODEL.json."
        ) from None
    if header.version != FORMAT_VERSION:
        raise ValueError(f"{path} has version {header.version} and this svmlab reads {FORMAT_VERSION}; upgrade svmlab.")
    try:
        return _deserialize_model(msgspec.convert(fields, StoredModel))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged ({error}); save the model again.") from None


def _serialize_encoding(encoding: TableEncoding) -> StoredEncoding:
    columns = [
        StoredColumn(
            name=column.name,
            kind=column.kind,
            categories=column.categories,
            excluded_categories=column.excluded_categories,
            mean=column.mean,
        )
        for column in encoding.columns
    ]
    return StoredEncoding(
        columns=columns,
        label_column=encoding.label_column,
        labels=encoding.labels,
        missing_value_policy=encoding.missing_value_policy,
        column_names=encoding.column_names,
        has_header=encoding.has_header,
    )


def _serialize_classifier(classifier: Classifier) -> StoredClassifier:
    """Return the offset, weights and vectors of `classifier` for JSON, with sparse vectors in COO form.

    The kernel is omitted, since it is stored once for the whole model.
    """
    if isinstance(classifier.vectors, np.ndarray):
        vectors = classifier.vectors.tolist()
    else:
        entries = classifier.vectors.tocoo()
        vectors = StoredSparseMatrix(entries.row.tolist(), entries.col.tolist(), entries.data.tolist())
    return StoredClassifier(classifier.offset, classifier.weights.tolist(), vectors)


def _deserialize_model(stored: StoredModel) -> ModelState:
    """Return the ModelState that `stored` describes.

    Raise ValueError if the kernel is invalid, a dense array is not finite, or the arrays and classifiers do not match
    the numbers of features and classes.
    """
    encoding = _deserialize_encoding(stored.encoding)
    feature_count = len(encoding.feature_names)
    class_count = len(stored.classes)
    if class_count < 2 or len(stored.classifiers) != math.comb(class_count, 2):
        raise ValueError(f"it has {len(stored.classifiers)} classifiers for {class_count} classes")

    scaling = None
    if stored.scaling is not None:
        mean = _to_finite_array(stored.scaling.mean, shape=(feature_count,))
        deviation = _to_finite_array(stored.scaling.deviation, shape=(feature_count,))
        scaling = Scaling(mean, deviation)
    held_out = None
    if stored.confusion_counts is not None:
        counts = _to_finite_array(stored.confusion_counts, shape=(class_count, class_count))
        held_out = Confusion(np.array(stored.classes, object), counts.astype(int))
    kernel = Kernel(
        name=stored.kernel.name, gamma=stored.kernel.gamma, degree=stored.kernel.degree, coef0=stored.kernel.coef0
    )
    classifiers = tuple(_deserialize_classifier(classifier, kernel, feature_count) for classifier in stored.classifiers)
    return ModelState(
        encoding=encoding,
        classes=stored.classes,
        scaling=scaling,
        classifiers=classifiers,
        C=stored.C,
        held_out=held_out,
    )


def _deserialize_encoding(stored: StoredEncoding) -> TableEncoding:
    return TableEncoding(
        columns=tuple(map(_deserialize_column, stored.columns)),
        label_column=stored.label_column,
        labels=stored.labels,
        missing_value_policy=stored.missing_value_policy,
        column_names=stored.column_names,
        has_header=stored.has_header,
    )


def _deserialize_column(stored: StoredColumn) -> Column:
    return Column(
        name=stored.name,
        kind=stored.kind,
        categories=stored.categories,
        excluded_categories=stored.excluded_categories,
        mean=stored.mean,
    )


def _deserialize_classifier(stored: StoredClassifier, kernel: Kernel, feature_count: int) -> Classifier:
    """Return the Classifier that `stored` describes. Raise ValueError for a wrong shape or a non-finite dense array.

    The linear kernel has one vector and a weight for each feature. Any other has a weight for each vector.
    """
    is_linear = kernel.name == "linear"
    weight_count = feature_count if is_linear else len(stored.weights)
    vector_count = 1 if is_linear else weight_count
    vectors_shape = (vector_count, feature_count)
    if isinstance(stored.vectors, StoredSparseMatrix):
        from scipy.sparse import csr_array

        indices = (stored.vectors.row_indices, stored.vectors.column_indices)
        vectors = csr_array((stored.vectors.values, indices), shape=vectors_shape, dtype=float)
    else:
        vectors = _to_finite_array(stored.vectors, shape=vectors_shape)
    weights = _to_finite_array(stored.weights, shape=(weight_count,))
    offset = float(_to_finite_array(stored.offset, shape=()))
    return Classifier(kernel, vectors, weights, offset)


def _to_finite_array(values: Any, shape: tuple[int, ...]) -> Array:
    """Return `values` as a float array. Raise ValueError unless it is finite and has `shape`."""
    array = np.array(values, dtype=float)
    if array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f"an array of shape {array.shape} should be finite and of shape {shape}")
    return array
