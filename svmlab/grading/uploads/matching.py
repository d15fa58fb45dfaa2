"""Whose each upload is, once the uploads that match the same student have been compared."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from svmlab.grading.reasons import Reason, ReasonCode, create_reason
from svmlab.grading.roster.references import resolve_reference
from svmlab.grading.roster.students import Roster, Student
from svmlab.grading.uploads.history import UploadHistory
from svmlab.grading.uploads.match_rules import MatchCandidate, MatchRule, MatchRules, Students, create_match_reason
from svmlab.grading.uploads.records import Upload
from svmlab.grading.uploads.suggestions import Suggestion, UnidentifiedUpload, suggest_owners

type DirectoryCheck = Callable[[UploadHistory, Student], bool]


@dataclass
class MatchResult:
    """With no owners, an upload is not graded. With owners and a reason, their results get `review`."""

    history: UploadHistory
    candidate: MatchCandidate
    rule: MatchRule
    reason: Reason | None
    owners: list[Student] = field(default_factory=list)
    blocked: list[Student] = field(default_factory=list)  # it seems theirs, but they have work that came in no zip
    suggestion: Suggestion = field(default_factory=Suggestion)

    @property
    def upload(self) -> Upload:
        return self.history.upload

    @property
    def is_unidentified(self) -> bool:
        """Whether no student was matched to the upload, so that the instructor has yet to say whose it is.

        It is True if `owners` is empty and `reason`, which says why the match failed, is set. It is False for an upload
        that the instructor has decided belongs to nobody: that has no owners, but no reason either.
        """
        return not self.owners and self.reason is not None

    def is_uploader(self, student: Student) -> bool:
        """Return False if the instructor decided the owners, and the LMS's data point to others but not to `student`.

        Otherwise return True, without checking that `student` is one of the owners.
        """
        indicated = self.candidate.indicated
        return self.rule != MatchRule.DECISION or not indicated or student in indicated


def match_uploads(roster: Roster, histories: list[UploadHistory], has_directory: DirectoryCheck) -> list[MatchResult]:
    """Return a MatchResult for each upload of `histories`, in the same order: its owners and any review reason.

    If several uploads match one student who cannot own them all, only a strictly strongest match gets that owner. An
    unidentified upload gets a suggestion, and keeps its last reported owners if it may still be theirs.
    `has_directory(history, student)` tells whether the upload would replace work of that student that came in no zip;
    if so, the student does not become its owner.
    """
    rules = MatchRules(roster, histories)
    candidates = [rules.find_candidate(history) for history in histories]
    results = [
        MatchResult(history, candidate=candidate, rule=candidate.rule, reason=candidate.reason)
        for history, candidate in zip(histories, candidates, strict=True)
    ]
    results_by_student = defaultdict(list)
    for result in results:
        for student in result.candidate.owners:
            results_by_student[student.key].append(result)
    for result in results:
        for student in sorted(result.candidate.owners, key=str):
            _assign_owner(result, student, competitors=results_by_student[student.key], has_directory=has_directory)

    unidentified = [result for result in results if result.is_unidentified]
    suggestions = suggest_owners(
        roster,
        unidentified=[UnidentifiedUpload(result.history, result.candidate.indicated) for result in unidentified],
        identified=[(result.history, result.owners) for result in results if result.owners],
        has_directory=has_directory,
    )
    for result, suggestion in zip(unidentified, suggestions, strict=True):
        result.suggestion = suggestion
        _keep_reported_owners(result, roster, results=results, has_directory=has_directory)
    return results


def _assign_owner(
    result: MatchResult, student: Student, *, competitors: list[MatchResult], has_directory: DirectoryCheck
) -> None:
    """Append `student` to `result.owners`, or else set `result.reason` to why the upload cannot be theirs.

    The reason is COMPETING_UPLOAD if another of `competitors` matches at least as strongly and the student cannot own
    both uploads. It is OWNER_HAS_DIRECTORY if `has_directory` returns True, which means that the student has work that
    came in no zip; the student is then appended to `result.blocked`.
    """
    for other in competitors:
        is_as_strong = other.candidate.strength >= result.candidate.strength
        if other is not result and is_as_strong and _are_exclusive(other, result):
            result.reason = create_reason(
                ReasonCode.COMPETING_UPLOAD,
                upload=result.upload.label,
                other_upload=other.upload.label,
                students=student.id,
            )
            return
    if has_directory(result.history, student):
        result.reason = create_match_reason(ReasonCode.OWNER_HAS_DIRECTORY, result.history, frozenset([student]))
        result.blocked.append(student)
    else:
        result.owners.append(student)


def _are_exclusive(result: MatchResult, other: MatchResult) -> bool:
    """Return True if one student cannot own both uploads: they share an LMS assignment, or assignment and language."""
    has_same_language = result.history.version.assignment == other.history.version.assignment
    return has_same_language or result.upload.has_same_lms_assignment(other.upload)


def _keep_reported_owners(
    result: MatchResult, roster: Roster, *, results: list[MatchResult], has_directory: DirectoryCheck
) -> None:
    """Restore to the unidentified `result` the owners of its last reported match, where it may still be theirs.

    A student is appended to `result.owners`, and `result.rule` becomes REPORTED_OWNER, if the LMS's data still point to
    them and they have neither a competing upload in `results` nor work that came in no zip. For an upload from storage
    format 1, being the suggested student may replace the LMS's data. `result.reason` is kept, so the work stays under
    review.
    """
    possible_owners: Students = result.candidate.indicated
    if result.upload.format_1_id and result.suggestion.student:
        possible_owners |= {result.suggestion.student}
    for reference in result.upload.reported_owners:
        student = resolve_reference(roster, reference)
        has_other_upload = any(student in other.owners and _are_exclusive(other, result) for other in results)
        if student in possible_owners and not has_other_upload and not has_directory(result.history, student):
            result.owners.append(student)
            result.rule = MatchRule.REPORTED_OWNER
