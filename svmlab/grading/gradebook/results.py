"""Computes every student's grade from a class's inputs. It writes nothing."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from svmlab.grading.course import get_base_name
from svmlab.grading.gradebook.acceptances import apply_acceptances
from svmlab.grading.gradebook.edits import EditIndex
from svmlab.grading.gradebook.grades import StudentGrade
from svmlab.grading.gradebook.inputs import ClassInputs
from svmlab.grading.gradebook.penalties import PenaltyPolicy, ScoredWork
from svmlab.grading.gradebook.records import Deadline, Extension, ManualEdit
from svmlab.grading.gradebook.scoring import apply_scores
from svmlab.grading.gradebook.submissions import Ownership, StudentSubmission
from svmlab.grading.gradebook.timing import Timing, compute_timing, get_due_date
from svmlab.grading.reasons import Reason, ReasonCode, create_reason
from svmlab.grading.roster.references import resolve_reference
from svmlab.grading.roster.students import UNENROLLED_PREFIX, Student
from svmlab.grading.uploads.contradictions import find_contradictions
from svmlab.grading.uploads.matching import MatchResult
from svmlab.questions.student_ids import normalize_student_id

MAX_TYPED_ID_LENGTH = 60


@dataclass(frozen=True)
class ClassResults:
    inputs: ClassInputs
    ownership: Ownership
    grades: list[StudentGrade]  # one for each submission, and for each assignment that a student has not submitted

    def select_grades(self, assignments: list[str], *, is_best_only: bool = True) -> list[StudentGrade]:
        """Return the grades in `assignments`, missing work included, sorted by base name and student id.

        A base name is an assignment's name without its language. With `is_best_only`, each student has one grade per
        base name: the one with the highest score, if they have several submissions. Without it, the result has a grade
        for every submission, and one MISSING grade per base name for a student who submitted nothing.
        """
        selected = []
        for grades in _group_by_student([grade for grade in self.grades if grade.assignment in assignments]):
            if is_best_only or grades[0].submission is None:
                selected.append(max(grades, key=lambda grade: -1 if grade.score is None else grade.score))
            else:
                selected += grades
        return sorted(selected, key=lambda grade: (get_base_name(grade.assignment), grade.student.id))

    def select_matches(self, assignments: list[str]) -> list[MatchResult]:
        """Return the match result of each upload whose current version belongs to one of `assignments`."""
        return [match for match in self.ownership.matches if match.history.version.assignment in assignments]

    def select_unidentified(self, assignments: list[str]) -> list[MatchResult]:
        """Return the match results of the uploads in `assignments` whose owner is unidentified."""
        return [match for match in self.select_matches(assignments) if match.is_unidentified]


def compute_results(inputs: ClassInputs, ownership: Ownership) -> ClassResults:
    """Return the class's grades, with manual edits, penalties and acceptances applied. It runs and writes nothing.

    Each submission has a grade from its cached result. An enrolled student who submitted no language version of an
    assignment has a MISSING grade for each version.
    """
    calculator = _GradeCalculator(inputs, ownership)
    grades = [calculator.compute_grade(submission) for submission in ownership.submissions]
    for student_grades in _group_by_student(grades):
        _flag_other_submissions(student_grades)

    acceptances = defaultdict(list)
    for acceptance in inputs.records.acceptances:
        student = resolve_reference(ownership.roster, acceptance.student)
        acceptances[acceptance.assignment, student.key].append(acceptance)
    for grade in grades:
        apply_acceptances(grade, acceptances[grade.assignment, grade.student.key])

    submitted = {(get_base_name(grade.assignment), grade.student.key) for grade in grades}
    for assignment in inputs.definitions:
        missing = [each for each in ownership.roster.enrolled if (get_base_name(assignment), each.key) not in submitted]
        grades += [calculator.create_missing_grade(assignment, student) for student in missing]
    return ClassResults(inputs, ownership, grades)


def _group_by_student(grades: list[StudentGrade]) -> list[list[StudentGrade]]:
    """Return `grades` in one list for each student and base name (the assignment's name without its language)."""
    groups = defaultdict(list)
    for grade in grades:
        groups[get_base_name(grade.assignment), grade.student.key].append(grade)
    return list(groups.values())


def _flag_other_submissions(student_grades: list[StudentGrade]) -> None:
    """Append to each grade that has a current result an OTHER_SUBMISSION review reason for each of the other grades."""
    for grade in student_grades:
        for other in student_grades:
            if other is not grade and grade.entries:
                reason = create_reason(
                    ReasonCode.OTHER_SUBMISSION,
                    assignment=other.assignment,
                    student_id=other.student_id,
                    score="-" if other.score is None else f"{other.score:g}",
                )
                grade.review_reasons.append(reason)


class _GradeCalculator:
    """Holds the indexes that all the grades of one class share."""

    def __init__(self, inputs: ClassInputs, ownership: Ownership) -> None:
        """Build the indexes that all grades share: edits, extensions, penalty policies and facts about uploads."""
        records = inputs.records
        self.inputs = inputs
        self.roster = ownership.roster
        self.unidentified = [match for match in ownership.matches if match.is_unidentified]
        self.manual_edits = EditIndex(records.manual_edits, self.roster)
        self.active_sources = {submission.scope.source for submission in ownership.submissions}
        self.contradictions = find_contradictions([match.history for match in ownership.matches])
        self.extensions = {
            (extension.assignment, resolve_reference(self.roster, extension.student).key): extension
            for extension in records.extensions
        }
        self.policies = {
            assignment: PenaltyPolicy(inputs.course.config, self._get_deadline(assignment).penalty_percent)
            for assignment in inputs.definitions
        }
        self.blocked_uploads = defaultdict(list)
        self.displaced_sources = defaultdict(set)  # the uploads that match a student who has another one
        self.typed_id_counts = Counter[tuple[str, str]]()
        for match in ownership.matches:
            for student in match.blocked:
                self.blocked_uploads[match.upload.base_name, student.key].append(match.upload)
            for student in match.candidate.owners.difference(match.owners):
                self.displaced_sources[match.upload.base_name, student.key].add(match.upload.id)
            self.typed_id_counts.update((match.upload.base_name, typed) for typed in match.history.version.typed_ids)
        self.submitter_ids = {
            (each.assignment, normalize_student_id(each.student_id)) for each in ownership.submissions
        }

    def create_missing_grade(self, assignment: str, student: Student) -> StudentGrade:
        """Return a grade with the status MISSING for `student`, who has no submission in `assignment`.

        Its `possible_uploads` are the labels of the unidentified uploads that may be this student's.
        """
        due_at = get_due_date(self._get_deadline(assignment), self.extensions.get((assignment, student.key)))
        return StudentGrade(
            assignment=assignment,
            student_id=student.id,
            student=student,
            max_score=self.inputs.definitions[assignment].max_score,
            timing=Timing(due_at=due_at),
            possible_uploads=[
                match.upload.label
                for match in self.unidentified
                if match.upload.base_name == get_base_name(assignment) and student in match.suggestion.evidence
            ],
        )

    def compute_grade(self, submission: StudentSubmission) -> StudentGrade:
        """Return the grade of `submission` from its cached result, manual edits and lateness, before acceptances.

        If the result is stale, the grade has no scores, penalties or review reasons.
        """
        assignment = submission.assignment
        definition = self.inputs.definitions.get(assignment)
        cached = self.inputs.read_cached_submission(assignment, submission.student_id, submission.files_digest)
        extension = self._find_extension(submission)
        is_on_roster = not submission.student.key.startswith(UNENROLLED_PREFIX) and not submission.student.is_dropped
        grade = StudentGrade(
            assignment=assignment,
            student_id=submission.student_id,
            student=submission.student,
            max_score=definition.max_score if definition else 0,
            timing=compute_timing(submission, self._get_deadline(assignment), extension=extension, roster=self.roster),
            submission=submission,
            staleness=cached.staleness,
            entries=cached.entries,
            manual_edits=self._find_manual_edits(submission),
            is_enrolled=is_on_roster or not self.roster,
        )
        if definition and cached.entries:
            apply_scores(grade, definition)
            grade.review_reasons += self._check_origin(submission)
            grade.review_reasons += self._check_typed_ids(grade, submission)
            self._apply_penalty(grade)
        return grade

    def _get_deadline(self, assignment: str) -> Deadline:
        """Return the recorded deadline of `assignment`, or an empty Deadline if it has none."""
        return self.inputs.records.deadlines.get(assignment, Deadline())

    def _find_extension(self, submission: StudentSubmission) -> Extension | None:
        """Return the last recorded extension for the student and assignment of `submission`, or None.

        A withdrawn extension is returned too. The student's current roster key is tried first, then
        `submission.former_keys`.
        """
        for student_key in [submission.student.key, *submission.former_keys]:
            if extension := self.extensions.get((submission.assignment, student_key)):
                return extension
        return None

    def _find_manual_edits(self, submission: StudentSubmission) -> dict[str, ManualEdit]:
        """Return the last edit of each manual grade and comment of `submission`, by cell key.

        Edits on the student's other directories and uploads that this submission has replaced are included.
        """
        replaced_sources = self.manual_edits.find_edited_directories(submission.scope) - self.active_sources
        replaced_sources |= self.displaced_sources[get_base_name(submission.assignment), submission.student.key]
        edits = self.manual_edits.find_edits(submission.scope, replaced_sources, former_keys=submission.former_keys)
        return {edit.cell_key: edit for edit in edits}

    def _check_origin(self, submission: StudentSubmission) -> list[Reason]:
        """Return the review reasons that question whether `submission` is the student's own work and their latest.

        They cover an uncertain match, contradictions in the upload's history, an unreadable later submission, and other
        uploads that also seem to be this student's.
        """
        reasons = []
        if match := submission.match:
            if match.reason:
                reasons.append(match.reason)
            reasons += self.contradictions[match.upload.id]
        if submission.directory and submission.directory.has_unreadable_successor:
            reasons.append(create_reason(ReasonCode.LATER_SUBMISSION_UNREADABLE))
        for upload in self.blocked_uploads[get_base_name(submission.assignment), submission.student.key]:
            reasons.append(create_reason(ReasonCode.BLOCKED_UPLOAD, upload=upload.label))
        return reasons

    def _check_typed_ids(self, grade: StudentGrade, submission: StudentSubmission) -> list[Reason]:
        """Return a review reason for each student id typed in the notebooks that belongs to none of the work's owners.

        There is one exception, for an upload whose student has no real id, because the roster is empty or the id is an
        email address: a typed id that nobody else has or uses gets no reason.
        """
        authors = submission.match.owners if submission.match else [submission.student]
        author_ids = {normalize_student_id(author.id) for author in authors}
        # Where the course knows a student only by a name or an email, they may use any id that is nobody else's.
        has_no_id = submission.match is not None and (not self.roster or "@" in submission.student.id)
        reasons = []
        for typed_id in sorted({result.variant_id for result in grade.results} - {"", *author_ids}):
            id_owners = self.roster.find_by_typed_id(typed_id)
            is_unused = (
                not id_owners
                and self.typed_id_counts[get_base_name(submission.assignment), typed_id] <= 1
                and (submission.assignment, typed_id) not in self.submitter_ids
            )
            if id_owners.isdisjoint(authors) and not (has_no_id and is_unused):
                reasons.append(create_reason(ReasonCode.OTHER_TYPED_ID, typed_id=typed_id[:MAX_TYPED_ID_LENGTH]))
        return reasons

    def _apply_penalty(self, grade: StudentGrade) -> None:
        """Set `grade.penalties` from its scores and timing, and append the review reasons about its lateness."""
        scores = {result.notebook: 0.0 for result in grade.results}
        for (notebook, _), cell in grade.scores.items():
            scores[notebook] += cell.score or 0
        work = ScoredWork(student_id=grade.student_id, scores=list(scores.values()), max_score=grade.max_score)
        penalties, reasons = self.policies[grade.assignment].assess_lateness(work, grade.timing)
        grade.penalties = dict(zip(scores, penalties, strict=True))
        grade.review_reasons += reasons
