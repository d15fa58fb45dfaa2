"""When a submission came and when it was due, with every other reading that the inputs allow."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from svmlab.grading.errors import CourseError
from svmlab.grading.gradebook.dates import MIN_GREGORIAN_YEAR, parse_timestamp, parse_zone, to_naive_utc
from svmlab.grading.gradebook.records import Deadline, Extension
from svmlab.grading.gradebook.submissions import StudentSubmission
from svmlab.grading.lms.interface import LmsName
from svmlab.grading.reasons import Reason, ReasonCode, create_reason
from svmlab.grading.roster.references import has_name_moved
from svmlab.grading.roster.students import Roster
from svmlab.grading.uploads.records import Listing, Participant

LMS_RESOLUTION = timedelta(minutes=1)


@dataclass(frozen=True)
class Alternative:
    """Another reading of the inputs. It is a review reason if it gives another penalty."""

    reason: Reason
    submitted_at: datetime | None = None  # None if it is as in the Timing
    due_at: datetime | None = None


@dataclass
class Timing:
    due_at: datetime | None = None  # with the student's extension
    submitted_at: datetime | None = None
    is_flagged_late: bool | None = None  # by Canvas, which gives no time
    unknown_reason: Reason | None = None  # why `submitted_at` is None
    alternatives: list[Alternative] = field(default_factory=list)
    review_reasons: list[Reason] = field(default_factory=list)  # that hold whatever the penalty is

    @property
    def seconds_late(self) -> float | None:
        """The seconds from the due date to the submission; 0 if on time, and None if either time is unknown."""
        if self.submitted_at is None or self.due_at is None:
            return None
        return max(0, (self.submitted_at - self.due_at).total_seconds())

    @property
    def is_late(self) -> bool | None:
        """Whether the work is late, by its time or else by Canvas's flag; None if that cannot be known.

        Without a due date, it is False unless Canvas has flagged the work.
        """
        if self.seconds_late is not None:
            return self.seconds_late > 0
        if self.due_at is None:
            return bool(self.is_flagged_late)
        return self.is_flagged_late


def get_due_date(deadline: Deadline, extension: Extension | None) -> datetime | None:
    """Return the later of the due dates of `deadline` and `extension`, or None if `deadline` has no due date.

    `extension` is ignored if it is None or withdrawn.
    """
    if deadline.due_at and extension and not extension.is_withdrawn:
        return max(deadline.due_at, extension.due_at)
    return deadline.due_at


def compute_timing(
    submission: StudentSubmission, deadline: Deadline, *, extension: Extension | None, roster: Roster
) -> Timing:
    """Return the submission's time and due date, with the alternative values and review reasons that the inputs give.

    timestamp.txt takes precedence over the LMS's time, and `extension` over Moodle's overrides and extensions. Raise
    CourseError if the due date has a Jalali year.
    """
    if deadline.due_at and deadline.due_at.year < MIN_GREGORIAN_YEAR:
        raise CourseError(
            f"'{submission.assignment}' is due in the year {deadline.due_at.year}, a Jalali date; "
            "set it with `svmlab due`."
        )
    timing = Timing(due_at=get_due_date(deadline, extension))
    if extension and has_name_moved(roster, extension.student):
        reason = create_reason(ReasonCode.EXTENSION_OWNER_UNCERTAIN, name=extension.student.name)
        timing.alternatives.append(Alternative(reason, due_at=deadline.due_at))
    _apply_lms_due_date(timing, submission, deadline=deadline, has_extension=extension is not None)
    if submission.timestamp_text is not None:
        _apply_timestamp(timing, submission, deadline)
    elif submission.match and submission.match.upload.lms != LmsName.PLAIN:
        _apply_lms_time(timing, submission, deadline)
    else:
        timing.unknown_reason = create_reason(ReasonCode.TIME_UNKNOWN)
    return timing


def _to_instant(local_time: datetime, zone_name: str) -> datetime:
    """Return the naive `local_time`, interpreted in the zone `zone_name`, as an aware datetime in UTC."""
    return local_time.replace(tzinfo=parse_zone(zone_name)).astimezone(UTC)


def _apply_timestamp(timing: Timing, submission: StudentSubmission, deadline: Deadline) -> None:
    """Set `timing.submitted_at` from timestamp.txt, and add a review reason if that file is unreadable or outdated.

    For an unreadable file, `timing.unknown_reason` is set instead of the time. A time without a zone is read in
    `deadline.lms_zone`, or in UTC if that is empty. Its readings in UTC and in `deadline.disputed_zone` are added to
    `timing.alternatives`.
    """
    time = parse_timestamp(submission.timestamp_text or "")
    if time is None:
        timing.unknown_reason = create_reason(ReasonCode.TIMESTAMP_UNREADABLE)
        timing.review_reasons.append(timing.unknown_reason)
        return
    if submission.is_timestamp_outdated and timing.due_at:
        timing.review_reasons.append(create_reason(ReasonCode.TIMESTAMP_OUTDATED))
    if time.tzinfo:
        timing.submitted_at = time.astimezone(UTC)
        return
    zone_name = deadline.lms_zone or "UTC"
    timing.submitted_at = _to_instant(time, zone_name)
    reason = create_reason(ReasonCode.TIMESTAMP_WITHOUT_ZONE, zone=zone_name)
    for other_zone in filter(None, ["UTC", deadline.disputed_zone]):  # nbgrader reads such a time in UTC
        timing.alternatives.append(Alternative(reason, submitted_at=_to_instant(time, other_zone)))


def _apply_lms_time(timing: Timing, submission: StudentSubmission, deadline: Deadline) -> None:
    """Update `timing` from the upload's late flags (Canvas), or else from its time in the worksheet (Moodle).

    If the time or the LMS's zone is unknown, it sets `timing.unknown_reason`. Other possible times, from a clock
    change, a later upload or a disputed zone, are added to `timing.alternatives`.
    """
    assert submission.match
    event = submission.match.history.current
    late_flags = [observation.is_late for observation in event.observations if observation.is_late is not None]
    if late_flags:
        _apply_late_flags(timing, late_flags, has_extension=timing.due_at != deadline.due_at)
    elif event.submitted_at is None:
        timing.unknown_reason = create_reason(ReasonCode.UPLOAD_TIME_UNKNOWN)
    elif not deadline.lms_zone:
        timing.unknown_reason = create_reason(ReasonCode.LMS_ZONE_UNKNOWN)
    else:
        local_time = event.submitted_at
        timing.submitted_at = _to_instant(local_time, deadline.lms_zone)
        reason = create_reason(ReasonCode.AMBIGUOUS_LOCAL_TIME, time=local_time, zone=deadline.lms_zone)
        timing.alternatives.append(Alternative(reason, _to_instant(local_time.replace(fold=1), deadline.lms_zone)))
        if event.later_upload_time:
            reason = create_reason(ReasonCode.WORKSHEET_OUTDATED, time=event.later_upload_time)
            timing.alternatives.append(Alternative(reason, _to_instant(event.later_upload_time, deadline.lms_zone)))
        if deadline.disputed_zone:
            reason = create_reason(
                ReasonCode.LMS_ZONE_DISPUTED, zone=deadline.lms_zone, other_zone=deadline.disputed_zone
            )
            timing.alternatives.append(Alternative(reason, _to_instant(local_time, deadline.disputed_zone)))


def _apply_late_flags(timing: Timing, late_flags: list[bool], *, has_extension: bool) -> None:
    """Set `timing.is_flagged_late` to the last of Canvas's `late_flags`, and set `timing.unknown_reason`.

    If the last flag is True and `has_extension` is True, `timing.is_flagged_late` is not set: Canvas judges lateness by
    its own due dates, so the extension must be granted there too. Flags that disagree add a review reason to `timing`,
    unless the last flag is False and `has_extension` is True.
    """
    is_late = late_flags[-1]
    if len(set(late_flags)) > 1 and (is_late or not has_extension):
        timing.review_reasons.append(create_reason(ReasonCode.LATE_FLAG_CHANGED))
    if is_late and has_extension:
        timing.unknown_reason = create_reason(ReasonCode.EXTENSION_UNVERIFIED)
    else:
        timing.is_flagged_late = is_late
        timing.unknown_reason = create_reason(ReasonCode.LATENESS_UNKNOWN)


def _apply_lms_due_date(
    timing: Timing, submission: StudentSubmission, *, deadline: Deadline, has_extension: bool
) -> None:
    """Set `timing.due_at` from the overrides and extensions in Moodle's worksheets, unless `has_extension` is True.

    `has_extension` means that the instructor has recorded an extension in the course, which takes precedence. In both
    cases, other due dates that the worksheets allow are added to `timing.alternatives`. Nothing changes if the
    student's worksheet row, `deadline.due_at` or `deadline.lms_zone` is missing.
    """
    entries = _find_participant_entries(submission)
    class_due_at = deadline.due_at
    if not entries or class_due_at is None or not deadline.lms_zone:
        return
    due_dates = [
        _compute_lms_due_date(listing, participant, class_due_at=class_due_at, zone_name=deadline.lms_zone)
        for listing, participant in entries
    ]
    latest_due_at = due_dates[-1]
    _, participant = entries[-1]
    # A row's date may be an override although no other row confirms it, and the last worksheet may be outdated.
    row_dates = [_to_instant(row.due_at, deadline.lms_zone) for _, row in entries if row.due_at]
    other_dates = [due_at for due_at in due_dates + row_dates if due_at - latest_due_at >= LMS_RESOLUTION]
    if participant.due_at and not participant.extended_until:
        other_dates.append(row_dates[-1])
    if has_extension:
        other_dates = [date for date in [latest_due_at, *other_dates] if abs(date - class_due_at) >= LMS_RESOLUTION]
    else:
        timing.due_at = latest_due_at
        if participant.has_undated_extension:
            reason = create_reason(ReasonCode.LMS_EXTENSION_UNDATED)
            timing.alternatives.append(Alternative(reason, due_at=datetime.max.replace(tzinfo=UTC)))
    for due_at in dict.fromkeys(other_dates):
        reason = create_reason(ReasonCode.LMS_DUE_DATE_DIFFERS, due_date=to_naive_utc(due_at))
        timing.alternatives.append(Alternative(reason, due_at=due_at))


def _find_participant_entries(submission: StudentSubmission) -> list[tuple[Listing, Participant]]:
    """Return the student's own row in each worksheet, the oldest first.

    Each row is paired with its listing. The list is empty unless the work is an upload and the student is its uploader.
    """
    match = submission.match
    if match is None or not match.is_uploader(submission.student):
        return []
    number = match.candidate.participant_numbers.get(submission.student.key)
    return [
        (listing, participant)
        for listing in match.history.listings
        for participant in listing.participants
        if not listing.is_group or participant.number == number
    ]


def _compute_lms_due_date(
    listing: Listing, participant: Participant, *, class_due_at: datetime, zone_name: str
) -> datetime:
    """Return the participant's due date in UTC: their override or else `class_due_at`, or their extension if later.

    `participant.due_at` counts as an override only if it differs from `class_due_at` and one of
    `listing.class_due_dates` equals `class_due_at`, to within a minute. The worksheet's times are read in `zone_name`.
    """

    def is_class_due_date(local_time: datetime) -> bool:
        """Return True if `local_time`, read in `zone_name`, is less than a minute from `class_due_at`."""
        return abs(_to_instant(local_time, zone_name) - class_due_at) < LMS_RESOLUTION

    due_at = class_due_at
    is_class_date_confirmed = any(map(is_class_due_date, listing.class_due_dates))
    if participant.due_at and is_class_date_confirmed and not is_class_due_date(participant.due_at):
        due_at = _to_instant(participant.due_at, zone_name)
    if participant.extended_until:
        due_at = max(due_at, _to_instant(participant.extended_until, zone_name))
    return due_at
