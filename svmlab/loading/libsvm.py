"""Reads LIBSVM's format: `label index:value …` on each line, where an omitted value is 0."""

import re
from contextlib import suppress

import numpy as np

from svmlab.loading.lines import iter_lines, sample_lines
from svmlab.loading.table import MAX_CELLS, ReadOptions, SparseFeatures, Table
from svmlab.utils.validation import Array

MAX_FEATURES = 1_000_000  # each needs a name and a weight, even if all its values are 0

_SAMPLE_LINE = re.compile(r"[^\s,;:]+(\s+(\d+|qid):[^\s,;:]+)+\s*(#.*)?")


def is_libsvm(text: str) -> bool:
    """Return True if over a tenth of the first lines have several fields, and most of those are in this format.

    A line with one field proves nothing: a sample whose features are all 0 is a label alone.
    """
    lines = [line.strip() for line in sample_lines(text)]
    multifield_lines = [line for line in lines if " " in line or "\t" in line or "," in line]
    match_count = sum(bool(_SAMPLE_LINE.fullmatch(line)) for line in multifield_lines)
    return 2 * match_count > len(multifield_lines) > len(lines) / 10


def read_libsvm_table(text: str, options: ReadOptions) -> Table:
    """Return the features, named by their indices, and then the column "label".

    Beyond MAX_CELLS cells the features stay sparse, in `Table.sparse_features`. Raise ValueError for a malformed
    line or an index above MAX_FEATURES.
    """
    from scipy.sparse import csr_array

    row_numbers = []
    labels = []
    pairs_by_row = []
    for row_number, line in enumerate(iter_lines(text), 1):
        fields = line.partition("#")[0].split(maxsplit=1)
        if fields:
            row_numbers.append(row_number)
            labels.append(fields[0])
            pairs_by_row.append(_parse_pairs("".join(fields[1:]), row_number))
    indices, values = np.concatenate(pairs_by_row).T

    # A model's feature may be 0 throughout this file, and so never appear in it.
    expected_indices = [int(name) for name in options.expected_columns if name.isdecimal()]
    first_index = int(min([indices.min(initial=1), *expected_indices]))
    last_index = int(max([indices.max(initial=1), *expected_indices]))
    if last_index > MAX_FEATURES:
        raise ValueError(
            f"The file has the feature index {last_index:,}, and the limit is {MAX_FEATURES:,}; use fewer features."
        )
    names = [str(index) for index in range(first_index, last_index + 1)]
    row_indices = np.repeat(np.arange(len(labels)), [len(pairs) for pairs in pairs_by_row])
    column_indices = indices.astype(int) - first_index
    X = csr_array((values, (row_indices, column_indices)), shape=(len(labels), len(names)))

    columns = {}
    sparse_features = None
    if len(labels) * len(names) > MAX_CELLS:
        sparse_features = SparseFeatures(names, X)
    else:
        columns = dict(zip(names, X.toarray().T, strict=True))
    columns["label"] = np.array(labels, object)
    return Table(columns=columns, row_numbers=np.array(row_numbers), is_libsvm=True, sparse_features=sparse_features)


def _parse_pairs(text: str, row_number: int) -> Array:
    """Return one line's `index:value` pairs as an array of shape (n_pairs, 2). A value of ? is NaN.

    `qid:` fields are ignored. Raise ValueError, naming `row_number`, for a malformed pair or a repeated index.
    """
    pairs = [field.split(":") for field in text.replace("?", "nan").split() if not field.startswith("qid:")]
    with suppress(ValueError):
        distinct_indices = {index for index, _ in pairs if index.isdecimal()}
        if len(distinct_indices) == len(pairs):
            return np.array(pairs, float).reshape(-1, 2)
    raise ValueError(f"Row {row_number} is not 'label index:value …' with each index once; correct it.")
