"""The grades that docs/lms.md specifies for a Moodle class. It imports nothing from svmlab.

A person is identified by a key that never changes, so the model has no student ids. Times are naive, in Moodle's zone.
"""

import math
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import product

RELEASED_POINTS = 14  # of the one cell that is scored
OTHER_CELLS_POINTS = 86


@dataclass(frozen=True)
class Submission:
    uploader: str
    version: int
    score: int  # out of RELEASED_POINTS
    time: datetime

    @property
    def author(self):
        return f"{self.uploader}.{self.version}"


@dataclass(frozen=True)
class MoodleState:
    """What a zip or a worksheet shows if it is downloaded at one moment."""

    submissions: dict[str, Submission]  # the latest, by uploader
    overrides: dict[str, datetime]  # by person. An override only ever moves to a later date


@dataclass
class ReferenceModel:
    due_at: datetime | None = None
    penalty_percent: int = 0
    points: int = RELEASED_POINTS
    enrolled: set[str] = field(default_factory=set)
    extensions: dict[str, datetime | None] = field(default_factory=dict)  # by person; None if withdrawn
    collected: dict[str, Submission] = field(default_factory=dict)  # the latest, by uploader
    worksheets: list[MoodleState] = field(default_factory=list)  # in the order of import
    dated_submissions: set[Submission] = field(default_factory=set)  # in a zip and in the worksheet collected with it
    decisions: dict[str, str | None] = field(default_factory=dict)  # the owner, by uploader; None for --nobody
    acceptances: set[tuple[str, Submission]] = field(default_factory=set)
    # By uploader. None means no manual score. There are several values only after gradebook.db was restored.
    manual_scores: dict[str, set[int | None]] = field(default_factory=dict)
    # For each manual score that only gradebook.db holds so far, the values that it has had since the last command.
    unsaved_scores: dict[str, set[int | None]] = field(default_factory=dict)

    @property
    def max_score(self):
        return OTHER_CELLS_POINTS + self.points

    def import_roster(self, people, drop_absent):
        self.enrolled = set(people) if drop_absent else self.enrolled | set(people)

    def set_deadline(self, due_at, penalty_percent):
        self.due_at = due_at
        if penalty_percent is not None:
            self.penalty_percent = penalty_percent

    def grant_extension(self, person, due_at):
        self.extensions[person] = None if due_at == self.due_at else due_at

    def set_points(self, points):
        self.points = points

    def collect_archive(self, archive, worksheet):
        self.worksheets.append(worksheet)
        self.dated_submissions |= set(archive.submissions.values()) & set(worksheet.submissions.values())
        for uploader, submission in archive.submissions.items():
            if submission.version >= self.collected.get(uploader, submission).version:
                self.collected[uploader] = submission

    def match_upload(self, uploader, owner):
        """A person owns one upload, so this replaces an earlier decision for the same `owner`."""
        self.decisions = {key: other for key, other in self.decisions.items() if other is None or other != owner}
        self.decisions[uploader] = owner

    def accept_reviews(self, people):
        self.acceptances |= {(person, self.find_submission(person)) for person in people}

    def set_manual_score(self, person, score):
        """The score belongs to the upload, and so follows it to another owner."""
        if submission := self.find_submission(person):
            previous_scores = self.manual_scores.get(submission.uploader, {None})
            self.unsaved_scores.setdefault(submission.uploader, set()).update(previous_scores, {score})
            self.manual_scores[submission.uploader] = {score}

    def restore_gradebook(self, backup_unsaved_scores):
        """Unsaved scores may be lost with the replaced file, and those in the backup may count as new edits."""
        for uploader, scores in backup_unsaved_scores.items():
            self.unsaved_scores.setdefault(uploader, set()).update(scores, self.manual_scores.get(uploader, {None}))
        for uploader, scores in self.unsaved_scores.items():
            self.manual_scores[uploader] = set(scores)

    def find_submission(self, person):
        if person not in self.enrolled:
            return None
        for uploader, owner in self.decisions.items():
            if owner == person:
                return self.collected.get(uploader)
        return None if person in self.decisions else self.collected.get(person)

    def compute_scores(self, person):
        """Return the scores with which `person` may be `graded`.

        There is at most one, unless the instructor has accepted a review in which the inputs allow several readings.
        """
        submission = self.find_submission(person)
        if submission is None:
            return set()
        is_accepted = (person, submission) in self.acceptances
        listed_submissions = [
            worksheet.submissions.get(submission.uploader, submission) for worksheet in self.worksheets
        ]
        if not is_accepted and any(other.version > submission.version for other in listed_submissions):
            return set()
        times = {submission.time}
        if is_accepted and submission not in self.dated_submissions:
            times |= {datetime.min, *(other.time for other in listed_submissions)}
        autograded_score = submission.score * self.points / RELEASED_POINTS
        manual_scores = self.manual_scores.get(submission.uploader, {None})
        raw_scores = {autograded_score if score is None else score for score in manual_scores}
        due_dates = self._list_due_dates(person, is_uploader=submission.uploader == person, is_accepted=is_accepted)
        return {
            max(0, raw_score - self._compute_penalty(time, due_at))
            for raw_score, time, due_at in product(raw_scores, times, due_dates)
        }

    def _list_due_dates(self, person, is_uploader, is_accepted):
        """An extension outranks an override, which applies only to what the person uploaded."""
        overrides = [
            worksheet.overrides[person]
            for worksheet in self.worksheets
            if is_uploader and person in worksheet.overrides
        ]
        due_at = self.extensions.get(person) or max(overrides, default=self.due_at)
        if is_accepted and not self.extensions.get(person):
            return {due_at, self.due_at, *overrides}
        return {due_at}

    def _compute_penalty(self, time, due_at):
        day_count = max(0, math.ceil((time - due_at) / timedelta(days=1)))
        return day_count * self.penalty_percent * self.max_score / 100
