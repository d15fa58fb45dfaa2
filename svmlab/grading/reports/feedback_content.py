"""What a feedback page says, as plain values. Two equal contents give the same page."""

from dataclasses import dataclass, replace
from pathlib import Path

from svmlab.grading.autograder.notes import render_note
from svmlab.grading.course import Course
from svmlab.grading.gradebook.cache import get_notebook_path
from svmlab.grading.gradebook.grades import CellComment, CellScore, StudentGrade


@dataclass(frozen=True, kw_only=True)
class FeedbackSummary:
    score: float | None
    raw_score: float | None
    max_score: float
    penalty: float = 0.0
    is_late: bool = False
    is_incomplete: bool = False  # some cell needs a manual grade
    is_automatic_only: bool = False  # it omits what differs between a group's members


@dataclass(frozen=True, kw_only=True)
class FeedbackContent:
    """The feedback on one notebook."""

    recipient: str
    notebook: str
    language: str
    notebook_path: Path  # in autograded/
    notebook_digest: str
    summary: FeedbackSummary
    failure: str
    scores: dict[str, CellScore]  # by grade id
    comments: dict[str, CellComment]


def build_feedback(course: Course, grade: StudentGrade) -> list[FeedbackContent]:
    """Return a FeedbackContent for each notebook of `grade`, or an empty list if the work is missing or stale.

    Each holds the values that one feedback page shows: the submission's totals and late penalty, and the notebook's
    path in autograded/, failure text, cell scores and comments.
    """
    summary = FeedbackSummary(
        score=grade.score,
        raw_score=grade.raw_score,
        max_score=grade.max_score,
        penalty=grade.penalty,
        is_late=bool(grade.timing.is_late),
        is_incomplete=any(cell.score is None for cell in grade.scores.values()),
    )
    contents = []
    for entry in grade.entries:
        name = entry.result.notebook
        content = FeedbackContent(
            recipient=grade.student_id,
            notebook=name,
            language=entry.result.language,
            notebook_path=get_notebook_path(course, grade.assignment, grade.student_id, name),
            notebook_digest=entry.notebook_digest,
            summary=summary,
            failure="; ".join(map(render_note, entry.result.failures)),
            scores={grade_id: cell for (notebook, grade_id), cell in grade.scores.items() if notebook == name},
            comments={grade_id: each for (notebook, grade_id), each in grade.comments.items() if notebook == name},
        )
        contents.append(content)
    return contents


def build_group_feedback(course: Course, group_name: str, grades: list[StudentGrade]) -> list[FeedbackContent]:
    """Return the feedback on each notebook, addressed to `group_name`, from the first of its members' `grades`.

    If the members' scores, comments, penalties or lateness differ, it has only the automatic scores, with no comments
    and no penalty.
    """
    grade, *others = grades
    contents = [replace(content, recipient=group_name) for content in build_feedback(course, grade)]
    shown_values = (grade.scores, grade.comments, grade.penalties, grade.timing.is_late)
    if all((other.scores, other.comments, other.penalties, other.timing.is_late) == shown_values for other in others):
        return contents
    total = sum(score or 0 for result in grade.results for score in result.scores.values())
    summary = FeedbackSummary(score=total, raw_score=total, max_score=grade.max_score, is_automatic_only=True)
    shared_contents = []
    for content, result in zip(contents, grade.results, strict=True):
        scores = {
            grade_id: CellScore(score=score, points=cell.points)
            for grade_id, cell in content.scores.items()
            if (score := result.scores.get(grade_id)) is not None
        }
        shared_contents.append(replace(content, summary=summary, scores=scores, comments={}))
    return shared_contents
