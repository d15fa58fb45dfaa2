"""The pages in feedback/. A page is rendered again only if its content has changed, or the file has."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec
from tqdm import tqdm

from svmlab.grading.autograder.versions import compute_grader_digest
from svmlab.grading.course import Course
from svmlab.grading.gradebook.grades import StudentGrade
from svmlab.grading.reports.feedback_content import FeedbackContent, build_feedback
from svmlab.utils.files import write_atomically

PROGRESS_DELAY_SECONDS = 2


class PageCache:
    """Knows, for each page, a digest of its file together with the content from which it was rendered."""

    def __init__(self, course: Course) -> None:
        """Load the pages' digests from records/.cache/feedback.json; none if that is missing or damaged."""
        self.course = course
        self.path = course.root / "records" / ".cache" / "feedback.json"
        self.digests: dict[str, str] = {}
        with suppress(FileNotFoundError, msgspec.DecodeError):
            self.digests = msgspec.json.decode(self.path.read_bytes(), type=dict[str, str])

    def read_current_page(self, grade: StudentGrade, content: FeedbackContent) -> bytes | None:
        """Return the page in feedback/ if this grader rendered it from `content` and it is unmodified; else None."""
        path = get_page_path(self.course, grade, content.notebook)
        with suppress(FileNotFoundError):
            page = path.read_bytes()
            if self.digests.get(str(path)) == _compute_digest(content, page):
                return page
        return None

    def get_page(self, grade: StudentGrade, content: FeedbackContent) -> bytes:
        """Return the HTML for `content`: the page in feedback/ if it is current, or else a new one. Write nothing."""
        return self.read_current_page(grade, content) or render_page(content)

    def write_page(self, grade: StudentGrade, content: FeedbackContent) -> None:
        """Render `content` to feedback/ unless the page there is current, and update `self.digests` in memory only."""
        if self.read_current_page(grade, content) is None:
            path = get_page_path(self.course, grade, content.notebook)
            page = render_page(content)
            write_atomically(path, page)
            self.digests[str(path)] = _compute_digest(content, page)


def get_page_path(course: Course, grade: StudentGrade, notebook: str) -> Path:
    """Return the path of the student's HTML page in feedback/ for `notebook`, a name without ".ipynb"."""
    return course.get_directory("feedback", grade.assignment, grade.student_id) / f"{notebook}.html"


def render_page(content: FeedbackContent) -> bytes:
    """Return the HTML feedback page for `content`, encoded as UTF-8."""
    from svmlab.grading.reports.feedback import render_feedback_page  # a run with no change needs none of its imports

    return render_feedback_page(content).encode(errors="replace")


def write_feedback_pages(course: Course, grades: list[StudentGrade]) -> None:
    """Write to feedback/ an HTML page for each notebook of each of `grades` that has a current result.

    The existing pages of missing work, or of a stale result, are deleted. Pages that are up to date are not rewritten.
    The pages' digests are stored in records/.cache/feedback.json.
    """
    cache = PageCache(course)
    stored_digests = dict(cache.digests)
    for grade in tqdm(grades, "Writing feedback", delay=PROGRESS_DELAY_SECONDS, disable=None):
        if not grade.entries:
            for path in course.get_directory("feedback", grade.assignment, grade.student_id).glob("*.html"):
                path.unlink()
        for content in build_feedback(course, grade):
            cache.write_page(grade, content)
    if cache.digests != stored_digests:
        write_atomically(cache.path, msgspec.json.encode(cache.digests))


def _compute_digest(content: FeedbackContent, page: bytes) -> str:
    """Return the SHA-256 hex digest of `content`, the grader's digest and the rendered `page` together."""
    return sha256(f"{content!r} {compute_grader_digest()}".encode(errors="replace") + page).hexdigest()
