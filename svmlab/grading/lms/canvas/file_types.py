"""Renders feedback in the format of a student's upload, since Canvas delivers it under that upload's file name."""

import io
import textwrap
from itertools import batched
from pathlib import PurePosixPath

from bs4 import BeautifulSoup

from svmlab.grading.lms.interface import Feedback
from svmlab.grading.lms.output import build_zip

A4_INCHES = (8.27, 11.69)
PDF_LINE_LENGTH = 90
PDF_LINES_PER_PAGE = 50


def render_as_file_type(feedback: Feedback, file_name: str) -> str | bytes | None:
    """Return `feedback` in the file format that the suffix of `file_name` implies, or None if it is not supported."""
    match PurePosixPath(file_name).suffix.lower():
        case ".ipynb" | ".json":
            return feedback.render_notebook()
        case ".zip":
            return build_zip({f"feedback-{name}.html": page for name, page in feedback.render_pages().items()})
        case ".html" | ".htm":
            return "\n".join(feedback.render_pages().values())
        case ".txt" | ".md":
            return "\n".join(_extract_lines(feedback))
        case ".py":
            return "\n".join(f"# {line}" for line in _extract_lines(feedback))
        case ".pdf":
            return _render_pdf(_extract_lines(feedback))
    return None


def _extract_lines(feedback: Feedback) -> list[str]:
    """Return the non-blank lines of plain text in all the HTML pages of `feedback`."""
    text = "\n".join(BeautifulSoup(page, "html.parser").get_text() for page in feedback.render_pages().values())
    return [line for line in text.splitlines() if line.strip()]


def _render_pdf(lines: list[str]) -> bytes:
    """Return an A4 PDF of `lines`, wrapped and paginated.

    Plain text is enough: an upload that is only a PDF has failed, and its feedback states only the cause.
    """
    from matplotlib.backends.backend_pdf import PdfPages  # slow to import, and rarely needed
    from matplotlib.figure import Figure

    wrapped_lines = [part for line in lines for part in textwrap.wrap(line, PDF_LINE_LENGTH)]
    buffer = io.BytesIO()
    with PdfPages(buffer) as document:
        for page_lines in batched(wrapped_lines, PDF_LINES_PER_PAGE):
            figure = Figure(figsize=A4_INCHES)
            figure.text(0.08, 0.94, "\n".join(page_lines), verticalalignment="top", parse_math=False)
            document.savefig(figure)
    return buffer.getvalue()
