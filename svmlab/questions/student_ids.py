"""Reads and writes a notebook's `student_id = …` line, and normalizes the id that seeds a variant."""

import ast
import json
import re
from pathlib import Path

from svmlab.i18n.normalization import normalize_text

ID_LINE = re.compile(r"^student_id[ \t]*(?::[ \t]*str[ \t]*)?=(?!=)(.*)$", re.MULTILINE)
EMPTY_ID_LINE = 'student_id = ""'
MAX_LITERAL_LENGTH = 500


def normalize_student_id(student_id: object) -> str:
    """Return `student_id` case-folded and without whitespace, with Persian and Arabic characters normalized."""
    return "".join(normalize_text(str(student_id)).casefold().split())


def find_student_ids(code: str) -> list[str | None]:
    """Return the value of each `student_id = …` line in `code`; None where it is not a string or integer literal."""
    return [_parse_id_literal(expression) for expression in ID_LINE.findall(code)]


def replace_student_id(code: str, student_id: str) -> str:
    """Return `code` with `student_id` as the value of each `student_id = …` line."""
    line = f"student_id = {json.dumps(student_id, ensure_ascii=False)}"
    return ID_LINE.sub(lambda _: line, code)  # A replacement string would have its backslashes interpreted.


def read_notebook_with_id(notebook: Path, student_id: str) -> bytes:
    """Return the bytes of the file `notebook`, with `student_id` filled into its empty id line.

    The file is unchanged. Only a JSON string that is exactly EMPTY_ID_LINE is replaced, so the line must be the last of
    its cell.
    """
    filled_line = replace_student_id(EMPTY_ID_LINE, student_id)
    empty_json = json.dumps(EMPTY_ID_LINE).encode()
    filled_json = json.dumps(filled_line, ensure_ascii=False).encode()
    return notebook.read_bytes().replace(empty_json, filled_json)


def _parse_id_literal(expression: str) -> str | None:
    """Return the value of the Python source `expression` as text if it is a string or integer literal, or else None."""
    try:
        statement = ast.parse(expression.strip()[:MAX_LITERAL_LENGTH]).body[0]
        value = ast.literal_eval(statement.value) if isinstance(statement, ast.Expr) else None
    except (SyntaxError, ValueError, TypeError, IndexError):
        return None
    return str(value) if isinstance(value, str | int) else None
