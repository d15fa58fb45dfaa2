"""Derives an upload's current version and its time from all the exports, whatever order they were collected in."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from svmlab.grading.uploads.records import Listing, Observation, Participant, Upload, UploadVersion

UNKNOWN_TIME = datetime.min  # sorts before every real time
MAX_SUBMIT_DELAY = timedelta(minutes=5)  # from a file's upload to the time that the worksheet gives for it


@dataclass
class SubmissionEvent:
    """One time that the student submitted: consecutive observations of the same version."""

    version: UploadVersion
    observations: list[Observation] = field(default_factory=list)
    times: list[datetime] = field(default_factory=list)  # that worksheets give for it, in ascending order
    later_upload_time: datetime | None = None  # the files' own date, if it is well after `submitted_at`

    @property
    def submitted_at(self) -> datetime | None:
        """The earliest time that a worksheet gives for this event, or None. These files had been submitted by then."""
        return min(self.times, default=None)

    def is_older_than(self, listing: Listing) -> bool:
        """Return True if `listing` shows a submission over `MAX_SUBMIT_DELAY` after the files' last observed date.

        The listing's clock offset is applied. Return False if either time is unknown.
        """
        entry_date = self.observations[-1].entry_date
        if entry_date is None or listing.submitted_at is None:
            return False
        return listing.submitted_at > entry_date + listing.clock_offset + MAX_SUBMIT_DELAY

    def find_later_upload_time(self, listing: Listing) -> datetime | None:
        """Return the files' first observed date, in the zone of `listing`, if it is after the listed submission time.

        Return None if the gap is at most `MAX_SUBMIT_DELAY`, either time is unknown, or the date is not the upload's
        because the zip was repacked or the record was migrated.
        """
        first = self.observations[0]
        if first.entry_date is None or listing.submitted_at is None or first.revision < 0:  # migrated: the zip's date
            return None
        if listing.is_archive_repacked:
            return None
        upload_time = first.entry_date + listing.clock_offset
        return upload_time if upload_time > listing.submitted_at + MAX_SUBMIT_DELAY else None

    @property
    def last_entry_date(self) -> datetime:
        """The date of the newest file in the last zip that held this version, or `UNKNOWN_TIME` if it has none."""
        return self.observations[-1].entry_date or UNKNOWN_TIME


@dataclass(frozen=True)
class UploadHistory:
    upload: Upload
    events: list[SubmissionEvent]  # the oldest first
    listings: list[Listing]  # the oldest first
    is_order_uncertain: bool

    @property
    def latest(self) -> SubmissionEvent:
        """The most recent submission event, even if its version is damaged."""
        return self.events[-1]

    @property
    def current(self) -> SubmissionEvent:
        """The latest event whose version is undamaged, or the latest event if all are damaged."""
        return next((event for event in reversed(self.events) if not event.version.damage), self.latest)

    @property
    def version(self) -> UploadVersion:
        """The version to grade: the latest undamaged one, or the latest if all are damaged."""
        return self.current.version

    @property
    def identity_listing(self) -> Listing | None:
        """The latest listing that has participants, or None. One with names takes precedence over a blind one."""
        listings = [listing for listing in self.listings if listing.participants]
        named_listings = [listing for listing in listings if listing.participants[0].name]
        return next(reversed(named_listings or listings), None)

    @property
    def participants(self) -> list[Participant]:
        """The uploader or the group's members, from `identity_listing`; [] if no worksheet lists the upload."""
        return self.identity_listing.participants if self.identity_listing else []

    @property
    def is_group(self) -> bool:
        """Whether a worksheet shows that the upload is a group's."""
        return bool(self.identity_listing and self.identity_listing.is_group)


def build_history(upload: Upload) -> UploadHistory:
    """Return an UploadHistory with the submission events and the worksheet listings of `upload`, each oldest first.

    An event is a run of consecutive collected zips that held the same version of the files. A listing is what one
    Moodle worksheet says of the upload; outdated listings sort before the others. A final event that repeats an earlier
    version with no worksheet time is dropped, and sets `is_order_uncertain`. `upload` is not modified.
    """
    listed_times = {listing.revision: listing.submitted_at for listing in upload.listings}
    events = _group_observations(upload, listed_times)
    _assign_times(events, upload.listings)
    is_order_uncertain = _is_order_uncertain(events)
    while _is_unconfirmed_repeat(events):
        events.pop()
        is_order_uncertain = True
    listings = sorted(upload.listings, key=lambda listing: (not listing.is_outdated, listing.revision))
    return UploadHistory(upload, events=events, listings=listings, is_order_uncertain=is_order_uncertain)


def _group_observations(upload: Upload, listed_times: dict[int, datetime | None]) -> list[SubmissionEvent]:
    """Return an event for each run of consecutive observations of one version of `upload`, oldest first.

    Observations are sorted by Canvas's attachment id, the entry's date, the worksheet's time and the revision.
    `listed_times` holds the worksheet's submission time by revision.
    """

    def get_sort_key(pair: tuple[UploadVersion, Observation]) -> tuple[int, datetime, datetime, int]:
        version, observation = pair
        listed_time = listed_times.get(observation.revision) or UNKNOWN_TIME
        return version.attachment_id, observation.entry_date or UNKNOWN_TIME, listed_time, observation.revision

    pairs = [(version, observation) for version in upload.versions for observation in version.observations]
    events: list[SubmissionEvent] = []
    for version, observation in sorted(pairs, key=get_sort_key):
        if not events or events[-1].version is not version:
            events.append(SubmissionEvent(version))
        events[-1].observations.append(observation)
    return events


def _assign_times(events: list[SubmissionEvent], listings: list[Listing]) -> None:
    """Set each event's `times` and `later_upload_time`, from the `listings` that were collected with its zips.

    `times` receives the listings' submission times, in ascending order, with two exceptions. A time that is not after
    the previous event's time comes from an outdated worksheet, and is dropped. A time more than `MAX_SUBMIT_DELAY`
    before the files' date in the zip may belong to a version that was never collected, so it is dropped if another
    worksheet agrees with the files' date.

    A time more than `MAX_SUBMIT_DELAY` after the files' date is kept, but may belong to the next event, so it is not
    used as the previous event's time. `later_upload_time` is the files' date if that is more than `MAX_SUBMIT_DELAY`
    after the earliest kept time, and otherwise None.
    """
    previous_time = UNKNOWN_TIME
    for event in events:
        revisions = {observation.revision for observation in event.observations}
        listings_by_time = {
            listing.submitted_at: listing
            for listing in listings
            if listing.revision in revisions and listing.submitted_at and listing.submitted_at > previous_time
        }
        upload_times = {time: event.find_later_upload_time(listing) for time, listing in listings_by_time.items()}
        early_times = {time for time, upload_time in upload_times.items() if upload_time}
        late_times = {time for time, listing in listings_by_time.items() if event.is_older_than(listing)}
        times = set(listings_by_time)
        if times - early_times - late_times:
            times -= early_times
        event.times = sorted(times)
        event.later_upload_time = upload_times[min(times)] if times else None
        previous_time = min(times - late_times, default=previous_time)


def _is_order_uncertain(events: list[SubmissionEvent]) -> bool:
    """Return True if the zip entry dates do not confirm that the last of `events` is the newest.

    That is, an earlier event's date is after the last event's known date, or equals it while no worksheet times,
    attachment ids or migrated records order the two.
    """
    latest = events[-1]
    for event in events[:-1]:
        is_ordered = (
            bool(event.times and latest.times)
            or event.version.attachment_id < latest.version.attachment_id
            or event.observations[-1].revision < 0  # migrated in a known order
        )
        if event.last_entry_date > latest.last_entry_date > UNKNOWN_TIME:
            return True
        if event.last_entry_date == latest.last_entry_date and not is_ordered:
            return True
    return False


def _is_unconfirmed_repeat(events: list[SubmissionEvent]) -> bool:
    """Return True if the last event repeats an earlier version with no time, as a repacked old zip would."""
    *earlier_events, latest = events
    return not latest.times and any(event.version is latest.version for event in earlier_events)
