"""Formats marks, and writes the two files that an instructor uploads."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from svmlab.grading.lms.columns import parse_number
from svmlab.grading.lms.interface import ReturnFiles, ReturnItem
from svmlab.utils.files import write_atomically

FORMULA_PREFIXES = ("=", "+", "-", "@")


def write_return_files(files: ReturnFiles, marks_path: Path, feedback_path: Path) -> None:
    """Write `files.rows` as CSV to `marks_path`, and `files.feedback_files` as a zip to `feedback_path`."""
    text = io.StringIO()
    csv.writer(text).writerows(files.rows)
    marks_content = text.getvalue().encode("utf-8-sig" if files.has_bom else "utf-8", errors="replace")
    feedback_content = build_zip(files.feedback_files)
    write_atomically(marks_path, marks_content)
    write_atomically(feedback_path, feedback_content)


def build_zip(entries: Mapping[str, str | bytes]) -> bytes:
    """Return the bytes of a compressed zip of `entries`, which maps paths to contents. Text is encoded as UTF-8."""
    buffer = io.BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content.encode(errors="replace") if isinstance(content, str) else content)
    return buffer.getvalue()


def scale_score(item: ReturnItem, maximum: float) -> float:
    """Return `item.score` / `item.max_score` × `maximum`, which exceeds `maximum` if there is extra credit.

    A score that is None or negative gives 0. A `max_score` of 0 is treated as 1.
    """
    return max(0, item.score or 0) / (item.max_score or 1) * maximum


def format_mark(mark: float) -> str:
    """Return `mark` rounded to the two decimals that Moodle and Canvas show, without trailing zeros: "17.5", "20"."""
    return f"{mark:.2f}".rstrip("0").rstrip(".")


def describe_existing_grade(*, name: str, grade: str, mark: str | None, file_name: str) -> list[str]:
    """Return a list of one note if the LMS's existing `grade` is a number other than the new `mark`; otherwise [].

    The note says that the grade is replaced, or that it stays if `mark` is None. Such a grade is the teacher's own, or
    one for reassigned work. `name` is the student's, and `file_name` the export's.
    """
    if parse_number(grade) in (None, parse_number(mark or "")):
        return []
    outcome = f"becomes {mark}" if mark else "stays"
    return [f"{name}: has {grade} in {file_name}, which {outcome}"]


def escape_formula(cell: str) -> str:
    """Return `cell` with a leading apostrophe if a spreadsheet would evaluate it as a formula.

    A single character, such as the dash that is Moodle's empty value, is unchanged.
    """
    is_formula = cell.lstrip().startswith(FORMULA_PREFIXES) and len(cell.strip()) > 1
    return f"'{cell}" if is_formula else cell
