"""Combines a submission's autograded scores with the instructor's manual grades and comments."""

from svmlab.grading.autograder.result import NotebookResult
from svmlab.grading.definition import AssignmentDefinition
from svmlab.grading.gradebook.grades import CellComment, CellScore, StudentGrade
from svmlab.grading.gradebook.records import ManualEdit, ManualValue, WorkDigest, create_comment_key, create_grade_key
from svmlab.grading.reasons import Reason, ReasonCode, create_reason

ROUNDING_TOLERANCE = 1e-9  # of a score that was scaled to its cell's points


def apply_scores(grade: StudentGrade, definition: AssignmentDefinition) -> None:
    """Set the scores and comments of `grade` from its cache entries and manual edits, and add their review reasons.

    It also sets `grade.has_failed`, which is True if every notebook has both a failure and an unscored cell.
    """
    failed_results = []
    for entry in grade.entries:
        result = entry.result
        notebook = definition.notebooks[result.notebook]
        work = WorkDigest(entry.key.files, result.answers_digest)
        for grade_id, points in notebook.points.items():
            _apply_cell_score(grade, result, grade_id=grade_id, points=points, work=work)
        for grade_id in notebook.comment_cell_ids:
            edit = grade.manual_edits.get(create_comment_key(result.notebook, grade_id))
            if edit and edit.value.comment:
                grade.comments[result.notebook, grade_id] = CellComment(
                    edit.value.comment, edit.work.is_other_work(work)
                )
            grade.review_reasons += _check_conflict(edit, grade_id)

        unscored = sorted(name for name in notebook.points if grade.scores[result.notebook, name].score is None)
        if unscored and result.failures:
            failed_results.append(result)
        elif unscored:
            grade.review_reasons.append(create_reason(ReasonCode.MANUAL_GRADE_NEEDED, cells=", ".join(unscored)))
        grade.review_reasons += result.review_reasons

    grade.has_failed = len(failed_results) == len(grade.entries)
    if not grade.has_failed:
        grade.review_reasons += [failure for result in failed_results for failure in result.failures]


def _apply_cell_score(
    grade: StudentGrade, result: NotebookResult, *, grade_id: str, points: float, work: WorkDigest
) -> None:
    """Set the entry of `grade.scores` for the cell `grade_id`: its manual or else automatic score, plus extra credit.

    It appends a review reason to `grade` if the score is outside 0..`points`, or if the manual grade has a conflict,
    was given to work other than `work`, or was given when the cell was worth other points.
    """
    edit = grade.manual_edits.get(create_grade_key(result.notebook, grade_id))
    value = edit.value if edit else ManualValue()
    score = result.scores.get(grade_id) if value.score is None else value.score
    extra_credit = value.extra_credit or 0.0
    is_outdated = bool(edit and value and edit.work.is_other_work(work))

    reasons = _check_conflict(edit, grade_id)
    if is_outdated:
        reasons.append(create_reason(ReasonCode.MANUAL_GRADE_OUTDATED, cell=grade_id))
    if score is not None and not 0 <= score <= points + ROUNDING_TOLERANCE:
        reason = create_reason(ReasonCode.SCORE_OUT_OF_RANGE, cell=grade_id, score=f"{score:g}", points=f"{points:g}")
        grade.review_reasons.append(reason)
    elif edit and value and edit.points not in (None, points):
        reasons.append(create_reason(ReasonCode.POINTS_CHANGED, cell=grade_id, points=f"{points:g}"))
    grade.review_reasons += reasons
    grade.scores[result.notebook, grade_id] = CellScore(
        score=None if score is None else score + extra_credit,
        points=points,
        is_manual=value.score is not None,
        extra_credit=extra_credit,
        is_outdated=is_outdated,
        needs_resolving=bool(reasons and value),
    )


def _check_conflict(edit: ManualEdit | None, grade_id: str) -> list[Reason]:
    """Return a list with one MANUAL_EDIT_CONFLICT reason for the cell `grade_id` if `edit` has a `replaced_value`.

    That happens when an edit in a restored gradebook overwrites a later value. Otherwise, or if `edit` is None, return
    an empty list.
    """
    if edit is None or edit.replaced_value is None:
        return []
    replaced = edit.replaced_value
    text = replaced.comment or f"{replaced.score} + {replaced.extra_credit or 0}" if replaced else ""
    return [create_reason(ReasonCode.MANUAL_EDIT_CONFLICT, cell=grade_id, replaced_value=repr(text))]
