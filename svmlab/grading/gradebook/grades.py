"""One student's result in one assignment: what the tables, the report, the feedback and the returned marks say."""

from dataclasses import dataclass, field
from enum import StrEnum

from svmlab.grading.autograder.notes import Note, NoteCode
from svmlab.grading.autograder.result import NotebookResult
from svmlab.grading.gradebook.cache import CacheEntry, Staleness
from svmlab.grading.gradebook.records import ManualEdit
from svmlab.grading.gradebook.submissions import StudentSubmission
from svmlab.grading.gradebook.timing import Timing
from svmlab.grading.reasons import Reason, ReasonCode
from svmlab.grading.roster.students import Student

type ReviewReason = Reason | Note
type CellKey = tuple[str, str]  # the notebook's name and the grade id


class Status(StrEnum):
    GRADED = "graded"
    REVIEW = "review"
    FAILED = "failed"
    MISSING = "missing"


@dataclass(frozen=True, kw_only=True)
class CellScore:
    score: float | None  # with the extra credit; None while it needs a manual grade
    points: float
    is_manual: bool = False
    extra_credit: float = 0.0
    is_outdated: bool = False  # the manual grade was given to earlier work
    needs_resolving: bool = False  # the manual grade has a review reason, which formgrader's Resolve removes


@dataclass(frozen=True)
class CellComment:
    text: str
    is_outdated: bool


@dataclass(kw_only=True)
class StudentGrade:
    assignment: str
    student_id: str  # as their directories are named
    student: Student
    max_score: float
    timing: Timing
    submission: StudentSubmission | None = None
    staleness: Staleness | None = None
    entries: list[CacheEntry] = field(default_factory=list)  # empty if the work is missing or its result is stale
    manual_edits: dict[str, ManualEdit] = field(default_factory=dict)  # by the records' cell key
    scores: dict[CellKey, CellScore] = field(default_factory=dict)
    comments: dict[CellKey, CellComment] = field(default_factory=dict)
    penalties: dict[str, float] = field(default_factory=dict)  # by notebook
    has_failed: bool = False  # no notebook could be scored, by the autograder or by hand
    review_reasons: list[ReviewReason] = field(default_factory=list)  # those that are not accepted
    accepted_reasons: list[ReviewReason] = field(default_factory=list)
    is_enrolled: bool = True
    possible_uploads: list[str] = field(default_factory=list)  # the labels of unidentified uploads that may be theirs

    @property
    def status(self) -> Status:
        """The status of the work: MISSING, FAILED, REVIEW or GRADED.

        It is MISSING if there is no submission, and FAILED if the cached result is absent or stale or no notebook could
        be scored. Otherwise it is REVIEW if a review reason is not accepted, and GRADED if there is no such reason.
        """
        if self.submission is None:
            return Status.MISSING
        if self.staleness or self.has_failed:
            return Status.FAILED
        return Status.REVIEW if self.review_reasons else Status.GRADED

    @property
    def results(self) -> list[NotebookResult]:
        """The autograder's result for each notebook; empty if the work is missing or its result is stale."""
        return [entry.result for entry in self.entries]

    @property
    def raw_score(self) -> float | None:
        """The total before the late penalty, with unscored cells as 0; None if the status is MISSING or FAILED."""
        if self.status in (Status.MISSING, Status.FAILED):
            return None
        return sum(cell.score or 0 for cell in self.scores.values())

    @property
    def penalty(self) -> float:
        """The points deducted for lateness, summed over the notebooks."""
        return sum(self.penalties.values())

    @property
    def score(self) -> float | None:
        """The total after the late penalty; None if the status is MISSING or FAILED."""
        raw_score = self.raw_score
        return None if raw_score is None else raw_score - self.penalty

    @property
    def answers_digest(self) -> str:
        """The concatenated digests of the answers in each notebook; "" if there is no current result."""
        return "".join(result.answers_digest for result in self.results)

    @property
    def needs_manual_grade(self) -> bool:
        """Whether an unaccepted review reason says that a cell needs a manual grade."""
        return any(reason.code == ReasonCode.MANUAL_GRADE_NEEDED for reason in self.review_reasons)

    @property
    def has_question_error(self) -> bool:
        """Whether a notebook has no score because the course's own question code raised an exception."""
        has_no_score = any(cell.score is None for cell in self.scores.values())
        failure_codes = {failure.code for result in self.results for failure in result.failures}
        return has_no_score and NoteCode.QUESTION_ERROR in failure_codes

    @property
    def is_returnable(self) -> bool:
        """Whether the mark may be given to the student or the LMS. For failed work, this applies to the feedback.

        It is True if there is a current result, no unaccepted review reason and no error in the course's question code.
        """
        return bool(self.entries) and not self.review_reasons and not self.has_question_error
