"""Reads Weka's ARFF format: attribute declarations, followed by comma-delimited rows.

The rows are read as any other delimited text, since SciPy's ARFF reader supports neither string attributes,
sparse rows nor non-ASCII class names.
"""

import re
from dataclasses import replace

from svmlab.loading.delimited import split_rows
from svmlab.loading.long_text import Dialect
from svmlab.loading.raw_rows import Row, build_table
from svmlab.loading.table import MAX_CELLS, ReadOptions, Table

_TOKEN = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^\s,{}]+"""
# The groups are the attribute's name and, for a nominal attribute, its first category.
_ATTRIBUTE = re.compile(rf"^[ \t]*@attribute\s+({_TOKEN})\s*(?:\{{\s*({_TOKEN}))?", re.IGNORECASE | re.MULTILINE)
_DATA_LINE = re.compile(r"^[ \t]*@data\b.*", re.IGNORECASE | re.MULTILINE)
_COMMENT_LINE = re.compile(r"^[ \t]*%.*", re.MULTILINE)
_SPARSE_ROW = re.compile(r"^[ \t]*\{(.*)\}", re.MULTILINE)


def is_arff(text: str) -> bool:
    """Return True if `text` starts with @relation, in any case, after any whitespace and % comments."""
    return bool(re.match(r"(?:\s|%.*+)*+@relation\s", text, re.IGNORECASE))


def read_arff_table(text: str) -> Table:
    """Return one column for each attribute. Raise ValueError if a section is absent or the table is too large."""
    declarations, *data_sections = _DATA_LINE.split(text, maxsplit=1)
    attributes = _ATTRIBUTE.findall(declarations)
    if not data_sections or not attributes:
        raise ValueError("The ARFF file has no @attribute lines or no @data line; save it again.")
    data_text = _COMMENT_LINE.sub("", data_sections[0])
    if data_text.lstrip().startswith("{"):
        cell_count = data_text.count("\n") * len(attributes)
        if cell_count > MAX_CELLS:
            raise ValueError(
                f"As a dense table the file has {cell_count:,} cells, and the limit is {MAX_CELLS:,}; "
                "save it in LIBSVM's format."
            )
        defaults = [first_category or "0" for _, first_category in attributes]
        data_text = _SPARSE_ROW.sub(lambda match: _expand_sparse_row(match[1], defaults), data_text)

    first_quote = re.search(r"""[,\n]\s*(['"])""", data_text)
    dialect = Dialect(",", quote_character=first_quote[1] if first_quote else "'", escape_character="\\")
    # Blank lines replace the declarations, and the header replaces the @data line, so rows keep their line numbers.
    declaration_line_count = declarations.count("\n")
    raw_rows = split_rows("\n" * declaration_line_count + data_text, dialect)
    header = Row(declaration_line_count + 1, [_strip_quotes(name) for name, _ in attributes])
    options = ReadOptions(decimal_separator=".", header_row_number=header.number)
    return build_table(replace(raw_rows, declared_header=header), options)


def _strip_quotes(token: str) -> str:
    """Return a quoted token without its quotation marks and backslash escapes, and any other token unchanged."""
    return re.sub(r"\\(.)", r"\1", token[1:-1]) if token[0] in "'\"" else token


def _expand_sparse_row(sparse_row: str, defaults: list[str]) -> str:
    """Return `2 0.5, 3 yes` as `0,0,0.5,yes`, taking the omitted values from `defaults`.

    Values whose index is out of range are appended, so that they are later reported as extra cells.
    """
    values_by_index = {int(index): value for index, value in re.findall(rf"(\d+)\s+({_TOKEN})", sparse_row)}
    cells = [values_by_index.get(index, default) for index, default in enumerate(defaults)]
    extra_cells = [value for index, value in values_by_index.items() if index >= len(defaults)]
    return ",".join(cells + extra_cells)
