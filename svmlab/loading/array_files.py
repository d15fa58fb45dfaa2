"""Reads the named arrays that NumPy, MATLAB and Octave save."""

import io
import math
import re
import zlib
from typing import Any

import numpy as np

from svmlab.loading.table import MAX_CELLS
from svmlab.utils.validation import Array

_NUMPY_SIGNATURE = re.compile(rb"\x93NUMPY|PK\x03\x04.{26}[\w .-]+\.npy", re.DOTALL)  # .npy, or a zip of them
_OCTAVE_SIGNATURE = re.compile(r"(#.*\n)?# name: .+\n# type: ")
# The groups are the name, the type, the remaining comment lines (which give the shape) and the values.
_OCTAVE_VARIABLE = re.compile(r"^# name: (.+)\n# type: (.+)\n((?:#.*\n)*)([^#]*)", re.MULTILINE)


def read_binary_variables(content: bytes) -> dict[str, Array]:
    """Return the arrays of a .npy, .npz or .mat file by name, or {} for any other format.

    The one array of a .npy file is named X. Raise ValueError if the file is damaged or holds objects.
    """
    if content.startswith(b"MATLAB 5"):
        return _read_matlab_variables(io.BytesIO(content))
    if _NUMPY_SIGNATURE.match(content):
        return _read_numpy_variables(io.BytesIO(content))
    return {}


def read_octave_variables(text: str) -> dict[str, Array]:
    """Return the matrices of a file in Octave's text format by name, or {} for any other text.

    Raise ValueError for a damaged matrix, or for a cell, sparse or complex variable.
    """
    if not _OCTAVE_SIGNATURE.match(text):
        return {}
    variables = {}
    for name, type_name, shape_text, values_text in _OCTAVE_VARIABLE.findall(text):
        if type_name == "cell" or "sparse" in type_name or "complex" in type_name:
            raise ValueError(f"Octave's variable '{name}' is a {type_name}; save it with save -v7.")
        if type_name.endswith("matrix") and values_text.strip():
            try:
                variables[name] = _parse_octave_matrix(shape_text, values_text)
            except (ValueError, IndexError) as error:
                raise ValueError(f"Octave's variable '{name}' cannot be read ({error}); save it again.") from None
    return variables


def _read_numpy_variables(stream: io.BytesIO) -> dict[str, Array]:
    """Return the arrays of a .npz file by name, or the array of a .npy file under the name X.

    Raise ValueError if the file is damaged or holds pickled objects.
    """
    try:
        loaded = np.load(stream, allow_pickle=False)
        return {"X": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except Exception as error:  # each kind of damage raises a different type
        cause = "it holds Python objects, which could run any code" if "allow_pickle" in str(error) else error
        raise ValueError(f"NumPy's file cannot be read ({cause}); save it again, as arrays of float or str.") from None


def _read_matlab_variables(stream: io.BytesIO) -> dict[str, Array]:
    """Return each variable of a .mat file, and each field of a struct, as a dense array by name.

    Raise ValueError if the file is damaged, has more than MAX_CELLS cells, has no variable, or holds a MATLAB object
    such as a table.
    """
    from scipy.io import loadmat, matlab, whosmat

    try:
        cell_count = sum(math.prod(shape) for _, shape, _ in whosmat(stream))
        if cell_count > MAX_CELLS:
            raise ValueError(f"it has {cell_count:,} cells, and the limit is {MAX_CELLS:,}")
        entries = loadmat(stream, simplify_cells=True)
    except (matlab.MatReadError, OSError, TypeError, ValueError, IndexError, zlib.error) as error:
        raise ValueError(f"MATLAB's file cannot be read ({error}); save the matrices again, with save -v7.") from None
    entries = {name: value for name, value in entries.items() if not name.startswith("__")}
    if not entries or any(isinstance(value, matlab.MatlabOpaque) for value in entries.values()):
        raise ValueError("MATLAB's file holds no matrix, or a table or other object; write it with writetable as CSV.")
    variables: dict[str, Any] = {}
    for name, value in entries.items():
        is_struct = isinstance(value, dict)
        variables |= value if is_struct else {name: value}
    return {name: _to_dense_array(value) for name, value in variables.items()}


def _to_dense_array(value: Any) -> Array:
    """Return `value`, which may be a SciPy sparse matrix, an array or a scalar, as a dense NumPy array."""
    return np.asarray(value.toarray() if hasattr(value, "toarray") else value)


def _parse_octave_matrix(shape_text: str, values_text: str) -> Array:
    """Return the float array of one Octave variable, from its shape comments and its whitespace-separated values.

    NA becomes NaN. Raise ValueError or IndexError if the text is malformed.
    """
    values = np.array(re.sub(r"\bNA\b", "nan", values_text).split(), float)
    if shape := re.search(r"rows: (\d+)\s+# columns: (\d+)", shape_text):
        return values.reshape(int(shape[1]), int(shape[2]))
    # After "# ndims: N", the first N values are the shape, and the rest are in column-major order.
    dimension_count = int(shape_text.split()[-1])
    return values[dimension_count:].reshape(values[:dimension_count].astype(int), order="F")
