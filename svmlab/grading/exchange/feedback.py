"""`nbgrader release_feedback`."""

from glob import escape
from pathlib import Path

from nbgrader.exchange import default
from nbgrader.utils import notebook_hash

from svmlab.grading.course import Course
from svmlab.grading.errors import CourseError
from svmlab.grading.exchange.collection import have_same_secret
from svmlab.grading.gradebook.directories import EXCHANGE_SECRET_FILE
from svmlab.grading.gradebook.grades import StudentGrade
from svmlab.grading.gradebook.transactions import read_results
from svmlab.grading.reports.feedback_content import build_feedback
from svmlab.grading.reports.feedback_pages import PageCache
from svmlab.grading.reports.notes import render_notes
from svmlab.grading.reports.remedies import format_accept_command
from svmlab.utils.files import write_atomically


class ReleaseFeedback(default.ExchangeReleaseFeedback):
    """Releases the current feedback, also for a renamed notebook. Stale results and work under review are held back."""

    def copy_files(self) -> None:
        """Release the feedback of each selected student who submitted the assignment, under the course's lock.

        A CourseError is raised as ExchangeError.
        """
        course = Course(self.config, self.coursedir)
        try:
            with course.acquire_lock():
                cache = PageCache(course)
                grades = read_results(course).grades
                for grade in grades:
                    is_requested = self.coursedir.student_id in ("", "*", grade.student_id)
                    if grade.submission and grade.assignment == self.coursedir.assignment_id and is_requested:
                        self._release_grade(cache, grade, grades)
        except CourseError as error:
            self.fail(str(error))

    def _find_other_submitter(self, submitted: Path, grade: StudentGrade, grades: list[StudentGrade]) -> str | None:
        """Return the id of another student whose exchange submission has the secret of the directory `submitted`.

        That student could fetch the feedback. Return None if the student of `grade` submitted it, or nobody in `grades`
        did.
        """
        inbound = Path(self.root, self.coursedir.course_id, "inbound")
        other_ids = sorted({other.student_id for other in grades if other.student.key != grade.student.key})
        for student_id in [grade.student_id, *other_ids]:
            paths = inbound.glob(escape(f"{student_id}+{grade.assignment}+") + "*")
            if any(have_same_secret(path, submitted) for path in paths):
                return None if student_id == grade.student_id else student_id
        return None

    def _release_grade(self, cache: PageCache, grade: StudentGrade, grades: list[StudentGrade]) -> None:
        """Write the feedback pages of `grade` to the exchange, named by a hash of the submission's secret and notebook.

        Only log a warning if the grade is not returnable, the work did not come through the exchange, or another
        student in `grades` submitted it. The page of a renamed notebook is also written under its submitted name.
        """
        submitted = cache.course.get_directory("submitted", grade.assignment, grade.student_id)
        secret_path = submitted / EXCHANGE_SECRET_FILE
        if not grade.is_returnable:
            can_accept = grade.review_reasons and not grade.needs_manual_grade
            remedy = f" To release it as it is, run `{format_accept_command(grade)}` first." if can_accept else ""
            notes = "; ".join(render_notes(grade))
            self.log.warning("Held back the feedback of %s (%s): %s.%s", grade.student_id, grade.status, notes, remedy)
            return
        if not secret_path.is_file():
            self.log.warning("%s did not submit through the exchange; use `svmlab return`", grade.student_id)
            return
        if submitter_id := self._find_other_submitter(submitted, grade, grades):
            self.log.warning(
                "The feedback of %s would go to %s, who submitted it; use `svmlab return`",
                grade.student_id,
                submitter_id,
            )
            return
        pages = {content.notebook: cache.get_page(grade, content) for content in build_feedback(cache.course, grade)}
        # The student's side asks for a page by the name of each notebook that they submitted.
        submitted_names = {path.stem for path in submitted.glob("*.ipynb")}
        unrequested_pages = [page for name, page in sorted(pages.items()) if name not in submitted_names]
        pages |= dict(zip(sorted(submitted_names - pages.keys()), unrequested_pages, strict=False))
        secret = secret_path.read_text(errors="replace") or " "
        for name, page in pages.items():
            destination = Path(self.dest_path, f"{notebook_hash(secret=secret, notebook_id=name)}.html")
            write_atomically(destination, page)
            destination.chmod(0o644)
        self.log.info("Released feedback for %s", grade.student_id)
