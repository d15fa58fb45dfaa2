"""Grading the instructor's own answers, which finds a wrong test or answer before students do."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from svmlab.grading.autograder.grader import Grader
from svmlab.grading.autograder.notes import NoteCode, render_note
from svmlab.grading.autograder.result import GradedSubmission, NotebookResult
from svmlab.grading.course import NOTEBOOK_PATTERN, Course
from svmlab.grading.definition import NotebookDefinition, read_definition
from svmlab.grading.errors import CourseError

MODEL_STUDENT_ID = "instructor"
SCORE_TOLERANCE = 1e-9  # partial scores are summed in floating point


def check_model_answers(course: Course, assignments: list[str]) -> list[str]:
    """Grade the source notebooks of the released `assignments`, and return the lines that report the result.

    A CourseError is not raised: it ends the check and is reported in the last line.
    """
    lines = []
    try:
        with closing(Grader(course)) as grader:
            for assignment in assignments:
                lines += _describe_submission(course, _grade_source(grader, assignment))
    except CourseError as error:
        lines.append(f"The model answers were not checked. {error}")
    return lines


def format_success(assignment: str) -> str:
    """Return the line with which `check_model_answers` reports that `assignment` has no problem."""
    return f"The model answers of {assignment} pass every test."


def _grade_source(grader: Grader, assignment: str) -> GradedSubmission:
    """Grade a temporary copy of the top-level source notebooks of `assignment` as the student MODEL_STUDENT_ID.

    Subdirectories are not copied, so that no draft in one is graded instead.
    """
    with tempfile.TemporaryDirectory() as directory:
        for notebook_path in grader.course.get_directory("source", assignment).glob(NOTEBOOK_PATTERN):
            shutil.copy(notebook_path, directory)
        return grader.grade_directory(Path(directory), assignment, MODEL_STUDENT_ID)


def _describe_submission(course: Course, submission: GradedSubmission) -> list[str]:
    """Return warning lines for the model answers in `submission` that lose points or could not be graded.

    If there is no warning, return one line that reports success. The maximum points are read from the course's
    gradebook.
    """
    with course.open_gradebook() as gradebook:
        definition = read_definition(course, gradebook, submission.assignment)
    assert definition is not None, "the grader has read this assignment from the gradebook"
    lines = []
    for result, _ in submission.notebooks:
        lines += _describe_lost_points(submission.assignment, result, definition.notebooks[result.notebook])
    return lines or [format_success(submission.assignment)]


def _describe_lost_points(assignment: str, result: NotebookResult, definition: NotebookDefinition) -> list[str]:
    """Return warning lines if the model answers in `result` could not be graded or lose points, and otherwise [].

    Manually graded cells are ignored.
    """
    notebook_name = f"{assignment}/{result.notebook}.ipynb"
    if result.failures:
        causes = "; ".join(map(render_note, result.failures))
        return [f"WARNING: the model answers in {notebook_name} could not be graded: {causes}."]

    losses = []
    for grade_id, max_score in definition.points.items():
        is_manually_graded = grade_id in definition.comment_cell_ids
        score = result.scores.get(grade_id) or 0.0
        if not is_manually_graded and score < max_score - SCORE_TOLERANCE:
            losses.append(f"{grade_id} ({score:g} of {max_score:g})")
    if not losses:
        return []
    summary = (
        f"WARNING: the model answers in {notebook_name} lose points in {', '.join(losses)}. "
        f"Correct the answers or the tests, and run `svmlab assign {assignment}` again."
    )
    explanations = [note for note in result.review_reasons if note.code != NoteCode.MATCHES_PUBLIC_SOLUTIONS]
    return [summary, *(f"    {render_note(note)}" for note in explanations)]
