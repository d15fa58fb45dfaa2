"""The text that explains a grade or a match to the instructor."""

from collections import Counter

from svmlab.grading.autograder.notes import Note, render_note
from svmlab.grading.course import get_base_name
from svmlab.grading.gradebook.cache import Staleness
from svmlab.grading.gradebook.grades import ReviewReason, StudentGrade
from svmlab.grading.reasons import render_reason
from svmlab.grading.uploads.matching import MatchResult

SECONDS_PER_HOUR = 3600
STALENESS_MESSAGES = {
    Staleness.NOT_GRADED: "not graded since it arrived; run `svmlab grade {name}`",
    Staleness.ASSIGNMENT_CHANGED: "not graded since the assignment or its limits changed; run `svmlab grade {name}`",
    Staleness.GRADER_CHANGED: "not graded since svmlab or its libraries changed; run `svmlab grade {name}`",
    Staleness.ASSIGNMENT_INCONSISTENT: (
        "the gradebook and the released assignment disagree; run `svmlab assign {name}`, then `svmlab grade {name}`"
    ),
    Staleness.QUESTIONS_CHANGED: (
        "questions/ has changed since the assignment was released; "
        "run `svmlab assign {name}`, then `svmlab grade {name}`"
    ),
}


def render_review_reason(reason: ReviewReason) -> str:
    """Return the plain-text message for `reason`, which is an autograder's Note or a gradebook's Reason."""
    return render_note(reason) if isinstance(reason, Note) else render_reason(reason)


def render_staleness(staleness: Staleness, assignment: str) -> str:
    """Return the message that says why a result in `assignment` is stale, and which command to run."""
    return STALENESS_MESSAGES[staleness].format(name=get_base_name(assignment))


def render_notes(grade: StudentGrade) -> list[str]:
    """Return the instructor's notes on `grade`, which make up the `note` column of grades.csv.

    They state failures, open and accepted review reasons, lateness, repairs to the notebook and absence from the
    roster. Missing work has only its possible uploads, and a stale result only the cause.
    """
    if grade.submission is None:
        return [f"the unidentified upload {label} may be theirs" for label in grade.possible_uploads]
    if grade.staleness:
        return [render_staleness(grade.staleness, grade.assignment)]
    notes = []
    if grade.has_failed:
        notes += [render_note(failure) for result in grade.results for failure in result.failures]
        damage = grade.submission.match.history.version.damage if grade.submission.match else ""
        if damage and damage not in notes:
            notes.append(damage)
    notes += map(render_review_reason, grade.review_reasons)
    notes += [f"accepted: {render_review_reason(reason)}" for reason in grade.accepted_reasons]
    notes += _render_lateness(grade)
    notes += [render_note(repair) for result in grade.results for repair in result.repairs]
    if not grade.is_enrolled:
        notes.append("not on the roster")
    return notes


def _render_lateness(grade: StudentGrade) -> list[str]:
    """Return at most one note: the hours late, "late", or why the lateness is unknown.

    There is none if the work is on time, or if a review reason already says why its time is unknown.
    """
    timing = grade.timing
    if timing.seconds_late:
        return [f"late by {timing.seconds_late / SECONDS_PER_HOUR:.2f} h"]
    if timing.unknown_reason in (*grade.review_reasons, *grade.accepted_reasons):
        return []
    if timing.is_late is None and timing.unknown_reason:
        return [render_reason(timing.unknown_reason)]
    return ["late"] if timing.is_late else []


def render_status_counts(grades: list[StudentGrade]) -> str:
    """Return the number of grades with each status, such as "3 graded, 1 review", or "no students yet"."""
    counts = sorted(Counter(grade.status for grade in grades).items())
    return ", ".join(f"{count} {status}" for status, count in counts) or "no students yet"


def render_match(match: MatchResult) -> str:
    """Return the line "LABEL → OWNER IDS: EXPLANATION", which gives the match's review reason or else its rule."""
    owners = [f"{owner.id} (dropped, so not graded)" if owner.is_dropped else owner.id for owner in match.owners]
    explanation = render_reason(match.reason) if match.reason else match.rule.value
    return f"{match.upload.label} → {', '.join(owners) or 'nobody'}: {explanation}"
