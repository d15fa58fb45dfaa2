"""Converts the upload.json files of format 2."""

from datetime import UTC, datetime, timedelta

from svmlab.grading.gradebook.migration.formats import StoredUpload, StoredVersion
from svmlab.grading.lms.interface import SubmissionStatus
from svmlab.grading.roster.references import StudentReference
from svmlab.grading.roster.students import Roster
from svmlab.grading.uploads.records import Listing, MatchDecision, Observation, Participant, Upload, UploadVersion

ARCHIVE_DATE_RESOLUTION = timedelta(seconds=2)
REVISION_OFFSET = 10**11  # subtracted from a date's POSIX time, to give a negative revision in the same order


def convert_upload(stored: StoredUpload, roster: Roster) -> Upload:
    """Return the format 3 upload for `stored`, with synthetic dates and revisions that keep its version order."""
    upload = Upload(
        base_name=stored.base_name,
        directory_name=stored.directory_name,
        collected_as=stored.collected_as,
        lms=stored.lms,
        name=stored.name,
        number=stored.number,
        is_anonymous=stored.is_anonymous,
        decision=_convert_decision(stored, roster),
        reported_group_keys=[roster.resolve_id(student_id).key for student_id in stored.match.group_member_ids],
        format_1_id=stored.format_1_id,
        format_1_names=stored.format_1_names,
    )
    entry_date = None
    for index, version in enumerate(stored.versions):
        entry_date = _choose_archive_date(version, entry_date)
        observation = _create_observation(entry_date, index=index, is_late=version.is_late)
        upload.versions.append(_convert_version(version, observation))
        if stored.participants or version.submitted_at:
            upload.listings.append(_create_listing(stored, version, observation))
    if stored.has_repeated_version and entry_date and len(upload.versions) > 1:
        repeat = _create_observation(entry_date + ARCHIVE_DATE_RESOLUTION, index=0, is_late=None)
        upload.versions[-2].observations.append(repeat)
    return upload


def _choose_archive_date(version: StoredVersion, previous_date: datetime | None) -> datetime | None:
    """Return a zip entry date for `version` that preserves the stored order of the versions and its submission time.

    It is the latest of the stored zip entry's date, the submission time, and 2 seconds after `previous_date`, the date
    chosen for the preceding version. The result is a naive datetime, or None if none of the three is known.
    """
    dates = [datetime.fromtimestamp(time, UTC).replace(tzinfo=None) for time in version.archive_times[:1] if time]
    if version.submitted_at:
        dates.append(datetime.fromisoformat(version.submitted_at))
    if previous_date:
        dates.append(previous_date + ARCHIVE_DATE_RESOLUTION)
    return max(dates, default=None)


def _create_observation(entry_date: datetime | None, *, index: int, is_late: bool | None) -> Observation:
    """Return the record that a zip held a version, with a negative revision, which precedes every real one.

    The revision grows with `entry_date`, or with `index` if that is None, as the versions were stored in order.
    """
    seconds = int(entry_date.replace(tzinfo=UTC).timestamp()) if entry_date else index
    return Observation(seconds - REVISION_OFFSET, entry_date, is_late)


def _convert_version(version: StoredVersion, observation: Observation) -> UploadVersion:
    """Return `version` in format 3, with its directory name as its id and `observation` as its only observation."""
    return UploadVersion(
        id=version.directory_name,
        directory_name=version.directory_name,
        assignment=version.assignment,
        fingerprint=version.fingerprint,
        typed_ids=version.typed_ids,
        damage=version.damage,
        entry_name=version.entry_name,
        attachment_id=version.attachment_id,
        observations=[observation],
    )


def _create_listing(stored: StoredUpload, version: StoredVersion, observation: Observation) -> Listing:
    """Return the worksheet rows that `stored` implies, each with the status, time and extension flag of `version`.

    The listing has the revision of `observation`. Without stored participants, it has one row with the upload's number.
    """
    participants = [
        Participant(number=each.number, name=each.name, identifiers=each.identifiers, has_namesake=each.has_namesake)
        for each in stored.participants
    ]
    participants = participants or [Participant(number=stored.number)]
    for participant in participants:
        participant.status = SubmissionStatus.DRAFT if version.is_draft else SubmissionStatus.SUBMITTED
        participant.submitted_at = datetime.fromisoformat(version.submitted_at) if version.submitted_at else None
        participant.has_undated_extension = version.has_extension
    return Listing(
        revision=observation.revision,
        participants=participants,
        is_group=stored.is_group,
    )


def _convert_decision(stored: StoredUpload, roster: Roster) -> MatchDecision | None:
    """Return the instructor's stored decision on the upload's owners, with roster keys, or None if there is none."""
    if stored.decision is None:
        return None
    return MatchDecision(
        students=[
            StudentReference(roster.resolve_id(student_id).key, student_id, name)
            for student_id, name in stored.decision.names_by_id.items()
        ],
        overruled_keys=[roster.resolve_id(student_id).key for student_id in stored.decision.overruled_ids],
        is_explicit=stored.decision.is_explicit,
    )
