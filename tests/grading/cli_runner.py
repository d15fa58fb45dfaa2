"""Runs an instructor's commands in this process. `CliRunner` also replaces the autograder with a fast stub."""

import contextlib
import io
import json
import re
from functools import cache
from unittest import mock

from svmlab.cli import extras
from svmlab.cli.main import main
from svmlab.grading.autograder import batch
from svmlab.grading.autograder.notes import Note, NoteCode
from svmlab.grading.autograder.result import GradedSubmission, NotebookResult
from svmlab.grading.autograder.submission import read_submission
from svmlab.grading.course import Course
from svmlab.grading.gradebook.transactions import read_results
from svmlab.grading.reports import feedback
from svmlab.grading.workflows import assignment as assignment_workflow
from svmlab.grading.workflows import returning
from svmlab.questions.student_ids import find_student_ids, normalize_student_id
from tests.classroom import NotebookBuilder, read_grades
from tests.grading.lms.simulators import write_csv, write_zip

SCORED_CELL = "q1b-check"  # the stub puts the whole score here
SCORED_CELL_POINTS = 14  # as released. If the points change, the stub scales the score with them
MANUAL_MARKER = "# needs a manual grade"  # in a notebook, it leaves q1a-check without a score
SIGNATURE_PATTERN = re.compile(r"# by (.+?) for (\d+)")

_require_extra_once = cache(extras.require_extra)  # uncached, it takes a fifth of each command's time


def create_notebook(author, typed_id=None, score=10, language="en"):
    """Return the text of a blank notebook with a signature comment, from which the stub reads `author` and `score`.

    `typed_id` is the notebook's `student_id`, and defaults to `author`.
    """
    text = _create_template(language).replace("AUTHOR", author).replace("SCORE", str(score))
    return text.replace("TYPED", author if typed_id is None else typed_id)


@cache
def _create_template(language):
    return NotebookBuilder("TYPED", language, is_blank=True).append_to_answer("1a", "# by AUTHOR for SCORE").to_json()


def grade_with_stub(course, submissions, jobs=None):
    """Yield results as `grade_submissions` does, but read each score from the notebook's signature and run no code."""
    for assignment, student_id in submissions:
        notebooks = read_submission(course.get_directory("submitted", assignment, student_id)).notebooks
        code = "\n".join(cell.source for cells in notebooks.values() for cell in cells)
        result = NotebookResult("questions")
        if signature := SIGNATURE_PATTERN.search(code):
            released = json.loads((course.get_directory("release", assignment) / "questions.ipynb").read_bytes())
            metadata = [cell["metadata"].get("nbgrader", {}) for cell in released["cells"]]
            points = {
                cell_metadata["grade_id"]: cell_metadata["points"]
                for cell_metadata in metadata
                if cell_metadata.get("grade")
            }
            result.scores = dict.fromkeys(points, 0.0)
            result.scores[SCORED_CELL] = float(signature[2]) * points[SCORED_CELL] / SCORED_CELL_POINTS
            if MANUAL_MARKER in code:
                result.scores["q1a-check"] = None
            result.answers_digest = signature[0]
            result.variant_id = normalize_student_id(find_student_ids(code)[0] or student_id)
        else:
            result.failures = [Note(NoteCode.NO_NOTEBOOK, {"expected_file": "questions.ipynb"})]
        yield GradedSubmission(assignment, student_id, [(result, json.dumps({"work": result.answers_digest}))])


def render_stub_page(content):
    """Return a feedback page as JSON: the recipient ("to"), "score", "comments" and the graded signature ("work")."""
    page = {"cells": [], "to": content.recipient, "score": content.summary.score}
    page["comments"] = [comment.text for comment in content.comments.values()]
    return json.dumps(page | json.loads(content.notebook_path.read_bytes()), ensure_ascii=False)


@contextlib.contextmanager
def stub_autograder():
    """Replace the autograder, the feedback renderers and the check of model answers, which take seconds to run."""
    with (
        mock.patch.object(batch, "grade_submissions", grade_with_stub),
        mock.patch.object(feedback, "render_feedback_page", render_stub_page),
        mock.patch.object(returning, "render_feedback_notebook", lambda contents: render_stub_page(contents[0])),
        mock.patch.object(assignment_workflow, "check_model_answers", lambda course, assignments: []),
    ):
        yield


def call_main(directory, arguments):
    """Run `svmlab ARGUMENTS` in `directory`, in this process, and return its exit status and its output."""
    output = io.StringIO()
    with (
        mock.patch.object(extras, "require_extra", _require_extra_once),
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(output),
        contextlib.chdir(directory),
    ):
        exit_status = main(list(map(str, arguments)))
    return exit_status, output.getvalue()


def run_svmlab(directory, *arguments, expected_status=0):
    """Return the output of `svmlab ARGUMENTS`, run in this process with the real autograder."""
    exit_status, output = call_main(directory, arguments)
    assert exit_status == expected_status, output
    return output


class CliRunner:
    """Runs commands in the course `directory`, with the stub autograder."""

    def __init__(self, directory):
        self.directory = directory
        self.course = Course.load(directory)
        self.archive_count = 0
        self.exit_status = None  # of the last command
        self.output = ""  # of the last `grade_assignment` or `collect_from_moodle`
        self.rows = {}

    def run_command(self, *arguments, expected_status=0):
        """Return the command's output. An `expected_status` of None accepts any exit status."""
        with stub_autograder():
            self.exit_status, output = call_main(self.directory, arguments)
        assert expected_status in (None, self.exit_status), output
        return output

    def import_roster(self, *students, headings="id,first_name,last_name", options=()):
        """Run `svmlab roster` on a CSV file with the line `headings` and one line for each of `students`."""
        rows = [line.split(",") for line in (headings, *students)]
        return self.run_command("roster", write_csv(self.directory / "roster.csv", rows), *options)

    def write_archive(self, entries):
        """Write a zip of `entries`, dated an hour after the previous zip, and return its path.

        A key without a dot, such as "Ana Smith_5", stands for that Moodle participant's questions.ipynb.
        """
        self.archive_count += 1
        named_entries = {
            name if "." in name else f"{name}_assignsubmission_file/questions.ipynb": content
            for name, content in entries.items()
        }
        day, hour = divmod(self.archive_count, 24)
        return write_zip(self.directory / f"{self.archive_count}.zip", named_entries, (2027, 2, 5 + day, hour, 0, 0))

    def collect_archive(self, entries, *options, assignment="soft_margin", expected_status=0):
        """Run `svmlab collect` and return its output. `entries` is a zip's path, or the argument of `write_archive`."""
        path = self.write_archive(entries) if isinstance(entries, dict) else entries
        return self.run_command("collect", assignment, path, *options, expected_status=expected_status)

    def collect_from_moodle(self, moodle):
        """Collect a fresh zip and a fresh worksheet from the simulator, and return the zip's path."""
        self.archive_count += 1
        path = moodle.export_submissions(self.directory / f"{self.archive_count}.zip")
        self.output = self.collect_archive(
            path, "--worksheet", moodle.export_worksheet(self.directory / "worksheet.csv")
        )
        return path

    def grade_assignment(self, assignment="soft_margin"):
        """Run `svmlab grade`, and store its output in `self.output` and the rows of grades.csv in `self.rows`.

        Return, by student id, the status and the author of the notebook in that student's feedback: "graded ana".
        """
        self.output = self.run_command("grade", assignment)
        self.rows = read_grades(self.directory)
        return {
            student: " ".join([row["status"], *self._find_authors(student, row)]) for student, row in self.rows.items()
        }

    def _find_authors(self, student, row):
        pages = self.directory.glob(f"feedback/{student}/{row['assignment']}/*.html")
        return [author for page in pages for author, _ in SIGNATURE_PATTERN.findall(page.read_text(encoding="utf-8"))]

    def read_reason_codes(self, student):
        """Return the codes of the student's open review reasons."""
        grades = read_results(self.course).grades
        return {reason.code for grade in grades if grade.student_id == student for reason in grade.review_reasons}

    def set_manual_grade(self, student, score=None, comment=None, extra_credit=None, assignment="soft_margin_en"):
        """Store a manual score, comment and extra credit for the scored cell, as formgrader does."""
        with self.course.open_gradebook() as gradebook:
            grade = gradebook.find_grade(SCORED_CELL, "questions", assignment, student)
            grade.manual_score = score
            grade.extra_credit = extra_credit
            grade.needs_manual_grade = False
            gradebook.find_comment("q1b-answer", "questions", assignment, student).manual_comment = comment
            gradebook.db.commit()

    def set_points(self, points):
        """Change the scored cell's points in the source of both languages."""
        source_paths = list(self.directory.glob("solutions/soft_margin_*/questions.ipynb"))
        assert source_paths
        for path in source_paths:
            notebook = json.loads(path.read_bytes())
            (cell,) = [cell for cell in notebook["cells"] if cell["id"] == SCORED_CELL]
            cell["metadata"]["nbgrader"]["points"] = points
            path.write_text(json.dumps(notebook), encoding="utf-8")

    def read_comment(self, student, assignment="soft_margin_en"):
        with self.course.open_gradebook() as gradebook:
            return gradebook.find_comment("q1b-answer", "questions", assignment, student).comment

    def has_stored_upload(self, text):
        """Return True if uploads/ holds a notebook whose content is `text`."""
        return any(text.encode() == path.read_bytes() for path in self.directory.glob("uploads/*/*/*/*.ipynb"))
