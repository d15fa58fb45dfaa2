"""The instructor's acceptance of review reasons. It lasts until the answers change, and covers no new reason."""

from svmlab.grading.gradebook.grades import ReviewReason, StudentGrade
from svmlab.grading.gradebook.records import Acceptance, AcceptedReason
from svmlab.grading.roster.references import create_reference


def create_acceptance(grade: StudentGrade) -> Acceptance:
    """Return an acceptance of all the review reasons of `grade`, including those that are already accepted.

    The acceptance is valid only while `grade.answers_digest` is unchanged. It is not stored.
    """
    reasons = [*grade.accepted_reasons, *grade.review_reasons]
    return Acceptance(
        assignment=grade.assignment,
        student=create_reference(grade.student),
        answers_digest=grade.answers_digest,
        reasons=[AcceptedReason(reason.code, reason.arguments) for reason in reasons],
    )


def apply_acceptances(grade: StudentGrade, acceptances: list[Acceptance]) -> None:
    """Move each of `grade.review_reasons` that one of `acceptances` covers to `grade.accepted_reasons`.

    `acceptances` must be those of this student and assignment. Duplicate reasons are removed, and an acceptance with
    another `answers_digest` is ignored.
    """
    accepted = [
        reason
        for acceptance in acceptances
        if acceptance.answers_digest == grade.answers_digest
        for reason in acceptance.reasons
    ]
    reasons: list[ReviewReason] = []
    for reason in grade.review_reasons:
        if reason not in reasons:
            reasons.append(reason)
    grade.accepted_reasons = [reason for reason in reasons if _is_covered(reason, accepted)]
    grade.review_reasons = [reason for reason in reasons if reason not in grade.accepted_reasons]


def _is_covered(reason: ReviewReason, accepted: list[AcceptedReason]) -> bool:
    """Return True if an entry of `accepted` has the code of `reason` and a subset of its arguments.

    An acceptance that was migrated from format 2 may lack some of the reason's arguments.
    """
    return any(other.code == reason.code and other.arguments.items() <= reason.arguments.items() for other in accepted)
