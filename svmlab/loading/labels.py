"""Converts the label column to class indices."""

import shlex
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from svmlab.loading.cells import collapse_whitespace, is_missing, map_cells, normalize_cell
from svmlab.loading.messages import format_list
from svmlab.loading.numerals import parse_numeral
from svmlab.loading.table import Table
from svmlab.utils.validation import Array

# More than two classes need --classes unless they are within these limits, since they may be typos or measurements.
MAX_AUTOMATIC_CLASSES = 12
MIN_ROWS_PER_AUTOMATIC_CLASS = 5  # one for each fold
EXCLUDED_CLASS_INDEX = -1
MAX_QUOTED_NAME_LENGTH = 45


class ClassKey(NamedTuple):
    """Identifies a class across the spellings of its label. Numbers sort numerically, and before text."""

    is_text: bool
    value: Any


def compute_class_key(label: Any) -> ClassKey:
    """Return the ClassKey of `label`, whose `value` is the label as a number if it is one, else as normalised text.

    So 1, 1.0 and +1 are one class, as are "Cat" and " cat".
    """
    number = next(iter(parse_numeral(label).values()), None)
    if number is None:
        return ClassKey(is_text=True, value=normalize_cell(label))
    return ClassKey(is_text=False, value=int(number) if number.is_integer() else number)


def encode_labels(
    table: Table, *, label_column: str, requested_classes: Sequence[Any], notes: list[str]
) -> tuple[Array, list[Any]]:
    """Return each row's class index as a float, and the class names. Append to `notes` what was merged or excluded.

    The index is NaN for a missing label, and EXCLUDED_CLASS_INDEX for a class that was not requested.
    `requested_classes` is empty, ["all"], several classes to keep, or one class to set against the rest.
    Raise ValueError if the column does not look like class labels, or a requested class is not found.
    """
    cells = table.columns[label_column]
    spelling_counts = _count_values(cells)
    names, row_counts = _group_spellings(spelling_counts)
    if len(names) < len(spelling_counts):
        notes.append(f"Read {len(spelling_counts)} spellings in '{label_column}' as {len(names)} classes.")

    selected_keys = _select_classes(names, requested_classes)
    if len(names) < 2 or not (requested_classes or len(names) == 2 or _is_plausible_multiclass(row_counts)):
        raise _create_label_column_error(table, label_column=label_column, names=names, row_counts=row_counts)

    if len(selected_keys) == 1:
        (positive_key,) = selected_keys
        other_names = [name for key, name in names.items() if key != positive_key]
        negative_name = other_names[0] if len(other_names) == 1 else format_rest_class_name(names[positive_key])
        class_names = [negative_name, names[positive_key]]
        indices_by_key = {key: int(key == positive_key) for key in names}
        if len(other_names) > 1:
            rarest_first = reversed(row_counts.most_common())  # so that a typo or a row of means is visible
            merged = [f"{names[key]} ({count})" for key, count in rarest_first if key != positive_key]
            notes.append(f"The rows of '{negative_name}' are: {format_list(merged, MAX_AUTOMATIC_CLASSES)}.")
    else:
        class_names = [names[key] for key in selected_keys]
        indices_by_key = dict.fromkeys(names, EXCLUDED_CLASS_INDEX)
        indices_by_key |= {key: index for index, key in enumerate(selected_keys)}

    def get_class_index(cell: Any) -> float:
        """Return the class index of the label `cell`: NaN if it is missing, EXCLUDED_CLASS_INDEX if not requested."""
        return np.nan if is_missing(cell) else indices_by_key[compute_class_key(cell)]

    class_indices = map_cells(get_class_index, cells, float)
    if EXCLUDED_CLASS_INDEX in indices_by_key.values():
        notes.append(f"Left out {np.sum(class_indices == EXCLUDED_CLASS_INDEX)} rows of other classes.")
    return class_indices, class_names


def format_rest_class_name(positive_class: Any) -> str:
    """Return the name of the class that merges every class but `positive_class`. Saved models store it."""
    return f"not {positive_class}"


def list_distinct_labels(cells: Array) -> tuple[Any, ...]:
    """Return the distinct non-missing labels in `cells`, sorted: first the numbers, then the normalised texts.

    Each label is a `ClassKey.value`, so different spellings of one class appear once.
    """
    keys = set(map(compute_class_key, _count_values(cells)))
    return tuple(key.value for key in sorted(keys))


def match_class(query: Any, names: dict[ClassKey, Any], option: str) -> ClassKey:
    """Return the key in `names` of the class `query`, or of the only class whose name starts with `query`.

    Otherwise raise ValueError, which names `option` as the source of `query`.
    """
    exact_key = compute_class_key(query)
    if exact_key in names:
        return exact_key
    prefix = normalize_cell(query)
    matches = [key for key in names if key.is_text and key.value.startswith(prefix)]
    if len(matches) != 1:
        raise ValueError(
            f"'{query}' matches {len(matches)} classes and must match one; "
            f"give {option} some of: {_format_class_names(list(names.values()))}."
        )
    return matches[0]


def _count_values(cells: Array) -> dict[Any, int]:
    """Return a mapping from each distinct non-missing value in `cells` to its number of occurrences."""
    if cells.dtype == object:
        return {cell: count for cell, count in Counter(cells).items() if not is_missing(cell)}
    values, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    return dict(zip(values.tolist(), counts.tolist(), strict=True))


def _group_spellings(spelling_counts: dict[Any, int]) -> tuple[dict[ClassKey, Any], Counter[ClassKey]]:
    """Merge the label spellings in `spelling_counts` into classes, and return (names, row counts), each by ClassKey.

    The name of a text class is its most common spelling. The name of a numeric class is the number.
    """
    names: dict[ClassKey, Any] = {}
    row_counts: Counter[ClassKey] = Counter()
    for spelling in sorted(spelling_counts, key=lambda spelling: (-spelling_counts[spelling], str(spelling))):
        key = compute_class_key(spelling)
        if key not in names:
            names[key] = unicodedata.normalize("NFC", collapse_whitespace(str(spelling))) if key.is_text else key.value
        row_counts[key] += spelling_counts[spelling]
    return names, row_counts


def _select_classes(names: dict[ClassKey, Any], requested_classes: Sequence[Any]) -> list[ClassKey]:
    """Return the sorted keys in `names` of `requested_classes`, each of which is a name or a unique prefix.

    An empty sequence selects every class, as does ["all"] unless a class has that name. Raise ValueError if a requested
    class does not match exactly one.
    """
    is_all_requested = list(requested_classes) == ["all"] and compute_class_key("all") not in names
    if is_all_requested or not requested_classes:
        return sorted(names)
    return sorted({match_class(query, names, "--classes") for query in requested_classes})


def _is_plausible_multiclass(row_counts: Counter[ClassKey]) -> bool:
    """Return True if the classes are few, none is rare, and no label is a fraction."""
    return (
        len(row_counts) <= MAX_AUTOMATIC_CLASSES
        and min(row_counts.values()) >= MIN_ROWS_PER_AUTOMATIC_CLASS
        and not any(isinstance(key.value, float) for key in row_counts)
    )


def _create_label_column_error(
    table: Table, *, label_column: str, names: dict[ClassKey, Any], row_counts: Counter[ClassKey]
) -> ValueError:
    """Return the error for a label column with too few or implausible classes, with the likeliest remedy first."""
    label_remedy = "name the label's column with --label"
    other_columns = (name for name in table.columns if name != label_column)
    candidates = [shlex.quote(name) for name in other_columns if _has_two_or_three_values(table.columns[name])]
    if candidates:
        label_remedy += f" (these have two or three values: {format_list(candidates, 6)})"
    if len(names) < 2:
        return ValueError(f"Column '{label_column}' has {'only one class' if names else 'no values'}; {label_remedy}.")

    keys_by_frequency = [key for key, _ in row_counts.most_common()]
    names_by_frequency = [names[key] for key in keys_by_frequency]
    rarest_key = keys_by_frequency[-1]
    is_rarest = map_cells(lambda cell: compute_class_key(cell) == rarest_key, table.columns[label_column], bool)
    problem = (
        f"Column '{label_column}' has {len(names)} classes: {_format_class_names(names_by_frequency)} (the rarest is "
        f"first seen in row {table.row_numbers[is_rarest.argmax()]}, and has {row_counts[rarest_key]} in all)"
    )
    is_mostly_missing = 2 * row_counts.total() < len(table.row_numbers)
    if len(names) > MAX_AUTOMATIC_CLASSES or is_mostly_missing:
        return ValueError(f"{problem}; {label_remedy}, or use --classes all if these are the classes.")
    example = " ".join(shlex.quote(str(name)) for name in names_by_frequency[:2])
    return ValueError(
        f"{problem}. Keep some, as in --classes {example}, name one to set it against the rest, or use --classes all; "
        f"or else {label_remedy}."
    )


def _has_two_or_three_values(cells: Array) -> bool:
    """Return True if the non-missing `cells` have two or three distinct values after `normalize_cell`.

    Return False if they have more than MAX_AUTOMATIC_CLASSES distinct values before that normalisation.
    """
    spellings = _count_values(cells)
    return len(spellings) <= MAX_AUTOMATIC_CLASSES and 2 <= len(set(map(normalize_cell, spellings))) <= 3


def _format_class_names(names: list[Any]) -> str:
    """Join the first four `names`, each quoted and truncated, and end in an ellipsis if there are more."""
    return format_list([repr(str(name)[:MAX_QUOTED_NAME_LENGTH]) for name in names], 4)
