"""Finds where the LMS's exports contradict each other about an upload. Each contradiction is a review reason."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from svmlab.grading.lms.interface import SubmissionStatus
from svmlab.grading.reasons import Reason, ReasonCode, create_reason
from svmlab.grading.uploads.history import UNKNOWN_TIME, UploadHistory
from svmlab.grading.uploads.records import Listing
from svmlab.questions.student_ids import normalize_student_id

STATUS_REASONS = {
    SubmissionStatus.DRAFT: ReasonCode.DRAFT,
    SubmissionStatus.REOPENED: ReasonCode.REOPENED,
    SubmissionStatus.NONE: ReasonCode.SUBMISSION_REMOVED,
}


@dataclass
class ArchiveSummary:
    """What one collected zip held."""

    latest_entry_date: datetime = UNKNOWN_TIME
    has_replaced_version: bool = False  # so it was downloaded before some other zip
    later_revisions: set[int] = field(default_factory=set)  # of the zips collected since that repeat some of it


def find_contradictions(histories: list[UploadHistory]) -> dict[str, list[Reason]]:
    """Return, by upload id, the reasons why the instructor should review each upload of `histories`; [] for none.

    The checks are for a damaged latest version, an uncertain version order, conflicting submission times, a status
    other than submitted, changed participants, and absence from a later zip or worksheet.
    """
    archives = _index_archives(histories)
    reasons = {}
    for history in histories:
        candidates = [
            _check_damage(history),
            _check_order(history),
            _check_times(history),
            _check_status(history),
            _check_participants(history),
            _check_presence(history, archives),
        ]
        reasons[history.upload.id] = [reason for reason in candidates if reason]
    return reasons


def _check_damage(history: UploadHistory) -> Reason | None:
    """Return LATER_UPLOAD_DAMAGED if the latest version is damaged and an earlier one is used; otherwise None."""
    if history.latest is history.current:
        return None
    return create_reason(ReasonCode.LATER_UPLOAD_DAMAGED, damage=history.latest.version.damage)


def _check_order(history: UploadHistory) -> Reason | None:
    """Return VERSION_ORDER_UNCERTAIN if the exports do not establish which version is the latest; otherwise None."""
    return create_reason(ReasonCode.VERSION_ORDER_UNCERTAIN) if history.is_order_uncertain else None


def _check_times(history: UploadHistory) -> Reason | None:
    """Return a review reason if the worksheets' submission times disagree about the latest version; otherwise None.

    It is LATER_SUBMISSION_LISTED if a time is over `MAX_SUBMIT_DELAY` after the files' date. It is
    SUBMISSION_TIME_CHANGED if the version's own times, the greatest listed time and the last collected one (unless that
    is an earlier version's) are not all equal.
    """
    latest = history.latest
    listings = [listing for listing in history.upload.listings if listing.submitted_at]  # in the order of collection
    listed_times = [listing.submitted_at for listing in listings if listing.submitted_at]
    later_times = [listing.submitted_at for listing in listings if latest.is_older_than(listing)]
    if later_times:
        return create_reason(ReasonCode.LATER_SUBMISSION_LISTED, time=max(filter(None, later_times)))
    if not latest.times:
        return None
    earlier_times = {time for event in history.events[:-1] for time in event.times}
    times = {*latest.times, max(listed_times), *({listed_times[-1]} - earlier_times)}
    if len(times) == 1:
        return None
    return create_reason(ReasonCode.SUBMISSION_TIME_CHANGED, times=", ".join(map(str, sorted(times))))


def _check_status(history: UploadHistory) -> Reason | None:
    """Return a review reason if the latest worksheet omits the upload, or shows it as a draft, reopened or removed.

    Return None otherwise, or if there is no worksheet, or it was collected before the latest version was.
    """
    if not history.listings:
        return None
    listing = history.listings[-1]
    if listing.revision < min(observation.revision for observation in history.latest.observations):
        return None
    if not listing.participants:
        return create_reason(ReasonCode.ABSENT_FROM_WORKSHEET)
    statuses = {participant.status for participant in listing.participants}
    return next((create_reason(code) for status, code in STATUS_REASONS.items() if status in statuses), None)


def _check_participants(history: UploadHistory) -> Reason | None:
    """Return PARTICIPANTS_CHANGED if the worksheets list different people for the upload; otherwise None."""
    latest_listing = history.identity_listing
    if latest_listing is None:
        return None
    if all(_have_same_participants(listing, latest_listing) for listing in history.listings if listing.participants):
        return None
    names = sorted(participant.name or participant.number for participant in latest_listing.participants)
    return create_reason(ReasonCode.PARTICIPANTS_CHANGED, participants=", ".join(names))


def _have_same_participants(listing: Listing, other_listing: Listing) -> bool:
    """Return True if both listings have the same participant numbers, and each number shares an identifier in both.

    A participant who has no identifiers in one of the listings is compared by number only.
    """
    identifiers, other_identifiers = (
        {
            participant.number: set(map(normalize_student_id, participant.identifiers))
            for participant in each.participants
        }
        for each in (listing, other_listing)
    )
    if identifiers.keys() != other_identifiers.keys():
        return False
    pairs = ((identifiers[number], other_identifiers[number]) for number in identifiers)
    return all(first & second for first, second in pairs if first and second)


def _index_archives(histories: list[UploadHistory]) -> dict[int, ArchiveSummary]:
    """Return a summary of each collected zip, by the revision at which it was collected."""
    archives: dict[int, ArchiveSummary] = defaultdict(ArchiveSummary)
    for history in histories:
        for event in history.events:
            revisions = [observation.revision for observation in event.observations]
            for observation in event.observations:
                archive = archives[observation.revision]
                archive.latest_entry_date = max(archive.latest_entry_date, observation.entry_date or UNKNOWN_TIME)
                archive.has_replaced_version |= event is not history.latest
                archive.later_revisions.update(other for other in revisions if other > observation.revision)
    return archives


def _check_presence(history: UploadHistory, archives: dict[int, ArchiveSummary]) -> Reason | None:
    """Return ABSENT_FROM_ARCHIVE if a zip of the whole class, collected later, lacks this upload; otherwise None.

    A zip counts as the whole class's if it repeats other work from the last zip that held this upload. It is ignored if
    it may be an older download, or a worksheet collected with or after it has a listing for the upload. `archives` is
    keyed by revision.
    """
    last_revision = max(each.revision for version in history.upload.versions for each in version.observations)
    if last_revision < 0:  # earlier formats did not store which zip held what
        return None
    for revision in archives[last_revision].later_revisions:
        archive = archives[revision]
        may_be_older = archive.has_replaced_version or archive.latest_entry_date < history.latest.last_entry_date
        is_listed_since = any(listing.revision >= revision for listing in history.listings)
        if not may_be_older and not is_listed_since:
            return create_reason(ReasonCode.ABSENT_FROM_ARCHIVE)
    return None
