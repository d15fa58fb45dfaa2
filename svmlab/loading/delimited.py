"""Splits delimited text (CSV and its variants) into rows, after inferring the delimiter and removing comments."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from svmlab.loading.lines import iter_lines, sample_lines
from svmlab.loading.long_text import UNCLOSED_QUOTE_MESSAGE, Dialect, LongText
from svmlab.loading.messages import format_list
from svmlab.loading.numerals import is_number
from svmlab.loading.raw_rows import PREVIEW_ROW_COUNT, RawRows, Row

DELIMITERS = "\t;؛|, "  # in order of priority; a comma may be a decimal separator, so it comes late
MAX_WRAPPER_LINE_LENGTH = 80

_WRAPPER_LINE = re.compile(r"\"?sep=.\"?|```\w*")  # Excel's delimiter hint, or a code fence copied with the table


def read_delimited_rows(text: str) -> RawRows:
    """Return the non-blank rows of `text`, split at the inferred delimiter, with notes on the skipped lines.

    Comments, Excel's `sep=` hint and Markdown code fences are skipped. A comment that names the columns becomes
    `declared_header`. Rows after the first PREVIEW_ROW_COUNT stay unparsed in `long_text`. Raise ValueError if a
    quotation is never closed.
    """
    text, notes = _strip_wrapper_lines(text)
    delimiter = _infer_delimiter(sample_lines(text))
    if not delimiter.isascii():  # pandas needs a single byte
        text = text.replace(delimiter, ";")
        delimiter = ";"
    text, comments = _extract_comments(text, prefixes="#%" if delimiter == " " else "#")
    if comments:
        notes.append(f"Not data, but comments: line {format_list(list(comments))}.")
    raw_rows = split_rows(text, Dialect(delimiter))
    declared_header = _find_header_in_comments(comments, raw_rows.rows, delimiter)
    return replace(raw_rows, notes=notes, declared_header=declared_header)


def split_rows(text: str, dialect: Dialect) -> RawRows:
    """Return the first PREVIEW_ROW_COUNT non-blank rows of `text`, and a LongText if that limit is reached.

    Raise ValueError if a quotation is never closed.
    """
    lines: Iterator[str] = chain(iter_lines(text), ["\n"])  # a sentinel: an empty row, unless a quotation is open
    if dialect.delimiter == " ":
        lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
    reader = csv.reader(
        lines,
        delimiter=dialect.delimiter,
        quotechar=dialect.quote_character,
        escapechar=dialect.escape_character,
        skipinitialspace=True,
    )
    rows: list[Row] = []
    row_number = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                rows.append(Row(row_number, cells))
            if len(rows) == PREVIEW_ROW_COUNT:
                column_count = max(len(row.cells) for row in rows)
                return RawRows(rows, delimiter=dialect.delimiter, long_text=LongText(text, dialect, column_count))
            row_number = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"{UNCLOSED_QUOTE_MESSAGE}, in row {row_number} ({error}).") from None
    if cells:  # the sentinel became part of a quoted cell
        raise ValueError(f"{UNCLOSED_QUOTE_MESSAGE}, in row {rows[-1].number if rows else 1}.")
    return RawRows(rows, delimiter=dialect.delimiter)


def _strip_wrapper_lines(text: str) -> tuple[str, list[str]]:
    """Blank the first and the last line if they are Excel's `sep=` hint or a Markdown code fence.

    Return the text, and a note for each blanked line.
    """
    first_line = text[:MAX_WRAPPER_LINE_LENGTH].partition("\n")[0]
    last_line = text[-MAX_WRAPPER_LINE_LENGTH:].rstrip().rpartition("\n")[2]
    notes = []
    for line in (first_line, last_line):
        if _WRAPPER_LINE.fullmatch(line.strip()):
            notes.append(f"Skipped the line {line.strip()}.")
            text = text.replace(line, "", 1)
    return text, notes


def _infer_delimiter(lines: list[str]) -> str:
    """Return the first of DELIMITERS that splits more than half of the rows, or a comma if none does."""
    for delimiter in DELIMITERS:
        try:
            row_counts_by_width = Counter(map(len, csv.reader(lines, delimiter=delimiter, skipinitialspace=True)))
        except csv.Error:
            continue
        split_row_count = sum(count for width, count in row_counts_by_width.items() if width > 1)
        if 2 * split_row_count > row_counts_by_width.total():
            return delimiter
    return ","


def _extract_comments(text: str, prefixes: str) -> tuple[str, dict[int, str]]:
    """Return `text` with its comment lines blanked, and those lines by line number.

    A comment starts with characters from `prefixes` and then a space or the line's end. A line that starts with
    "# of " is not a comment, since "# of rooms" is a column name; nor is a line with an unbalanced quotation mark.
    """
    if not any(prefix in text for prefix in prefixes):
        return text, {}
    comment_start = re.compile(rf"[{prefixes}]+( (?!of )|$)")
    lines = text.split("\n")
    comments = {}
    for index, line in enumerate(lines):
        if comment_start.match(line) and line.count('"') % 2 == 0:
            comments[index + 1] = line.strip()
            lines[index] = ""
    return "\n".join(lines), comments


def _find_header_in_comments(comments: dict[int, str], rows: list[Row], delimiter: str) -> Row | None:
    """Return, as a Row, the last comment above `rows` that has one name for each column, or None if none does.

    numpy.savetxt writes its header that way. `comments` maps line numbers to lines. A comment is skipped if its first
    name ends in a colon or its last is a number.
    """
    if not rows:
        return None
    first_row = rows[0]
    for line_number, comment in reversed(comments.items()):
        if line_number >= first_row.number:
            continue
        for line in (comment.lstrip("#% "), comment):  # "#" may itself be a column name
            for header_delimiter in (delimiter, ",", "\t", " "):
                names = next(csv.reader([line], delimiter=header_delimiter, skipinitialspace=True), [])
                if len(names) == len(first_row.cells) and not names[0].endswith(":") and not is_number(names[-1]):
                    return Row(line_number, names)
    return None
