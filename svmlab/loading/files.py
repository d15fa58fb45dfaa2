"""Detects a file's format from its content, not its name, and calls the reader of that format."""

import re
from dataclasses import replace
from pathlib import Path

from svmlab.loading.archives import ZIP_SIGNATURE, read_unpacked_bytes
from svmlab.loading.arff import is_arff, read_arff_table
from svmlab.loading.array_files import read_binary_variables, read_octave_variables
from svmlab.loading.arrays import convert_variables_to_table
from svmlab.loading.delimited import read_delimited_rows
from svmlab.loading.libsvm import is_libsvm, read_libsvm_table
from svmlab.loading.raw_rows import build_table
from svmlab.loading.table import ReadOptions, Table
from svmlab.loading.text import decode_text
from svmlab.loading.workbook import read_workbook_rows

XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
# Binary data has more null characters than this near its start. Text has none, or a few left by an export.
MAX_NULL_COUNT = 10
NULL_SEARCH_LENGTH = 1000
UNSUPPORTED_FORMAT_MESSAGES = {  # by a regular expression for the first bytes
    b"PAR1|ARROW1": "is in Arrow's Parquet or Feather format; write it with pandas' to_csv",
    b"\x80[\x02-\x05]": "is a pickle, which could run any code; write the table with pandas' to_csv",
    b"RD[XA][23]\n|X\n\0\0": "is in R's own format; write the table with write.csv",
    b"MATLAB 7.3|\x89HDF|Octave-1-": "is in HDF5 or Octave's binary format; use save -v7, or write a CSV file",
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!": "is packed with Zstandard, 7-Zip or RAR; unpack it first",
    rb'\s*(\[\s*)?\{\s*"': "is JSON, not a table; write the table with pandas' to_csv",
}


def read_table(path: Path, options: ReadOptions) -> Table:
    """Return the table in the file at `path`. Raise ValueError if the file is empty, damaged or unsupported."""
    content = read_unpacked_bytes(path)
    for signature, message in UNSUPPORTED_FORMAT_MESSAGES.items():
        if re.match(signature, content):
            raise ValueError(f"The file {message}.")
    if variables := read_binary_variables(content):
        return convert_variables_to_table(variables, options.sheet)
    if content.startswith((ZIP_SIGNATURE, XLS_SIGNATURE)):
        return build_table(read_workbook_rows(content, options.sheet), options)

    text, encoding_notes = decode_text(content, options.text_encoding)
    if not text or text.isspace():
        raise ValueError("The file is empty; export the data again.")
    if text.count("\0", 0, NULL_SEARCH_LENGTH) > MAX_NULL_COUNT:
        raise ValueError("The file is neither text nor in a format that svmlab reads; save the table as CSV.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    table = _read_text_table(text, options)
    return replace(table, notes=encoding_notes + table.notes)


def _read_text_table(text: str, options: ReadOptions) -> Table:
    """Return the table in `text`, read as Octave, ARFF or LIBSVM if it matches one, and else as delimited text."""
    if variables := read_octave_variables(text):
        return convert_variables_to_table(variables, options.sheet)
    if is_arff(text):
        return read_arff_table(text)
    if is_libsvm(text):
        return read_libsvm_table(text, options)
    return build_table(read_delimited_rows(text), options)
