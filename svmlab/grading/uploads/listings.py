"""Records what a Moodle worksheet says of each upload."""

from collections import Counter
from datetime import datetime, timedelta

from svmlab.grading.lms.interface import WorksheetRow
from svmlab.grading.lms.worksheet import find_group_members, find_upload_rows
from svmlab.grading.roster.names import normalize_name
from svmlab.grading.uploads.records import Listing, Participant, Upload

ZONE_OFFSET_STEP = timedelta(minutes=15)
MAX_ZONE_OFFSET = timedelta(hours=26)
MIN_AGREEING_UPLOADS = 3
MAX_REPACKING_TIME = timedelta(minutes=1)


def add_listings(uploads: list[Upload], rows: list[WorksheetRow], revision: int) -> None:
    """Append a Listing, a record of the upload's rows in a Moodle worksheet, to the `listings` of each of `uploads`.

    `rows` are all the rows of that worksheet, which was collected at `revision`. An upload that has no row gets a
    Listing with no participants if an earlier worksheet listed it together with an upload that does have a row.
    Otherwise it gets no Listing.
    """
    class_due_dates = sorted({row.due_at for row in rows if row.due_at})
    name_counts = Counter(normalize_name(row.name) for row in rows)
    rows_by_upload = {upload.id: find_upload_rows(rows, upload) for upload in uploads}
    is_outdated = any(_shows_earlier_submission(upload, rows_by_upload[upload.id]) for upload in uploads)
    clock_offset = _estimate_clock_offset(uploads, rows_by_upload)
    is_archive_repacked = _is_archive_repacked(uploads, revision)
    overlapping_revisions = {
        listing.revision for upload in uploads if rows_by_upload[upload.id] for listing in upload.listings
    }
    for upload in uploads:
        upload_rows = rows_by_upload[upload.id]
        if not upload_rows and not any(listing.revision in overlapping_revisions for listing in upload.listings):
            continue
        listing = Listing(
            revision=revision,
            is_outdated=is_outdated,
            clock_offset=clock_offset,
            is_archive_repacked=is_archive_repacked,
            participants=[_create_participant(row, name_counts) for row in upload_rows],
            is_group=bool(find_group_members(rows, upload.name)) and not _is_own_row(upload, upload_rows),
            class_due_dates=class_due_dates,
        )
        upload.listings.append(listing)


def find_uncollected_rows(uploads: list[Upload], rows: list[WorksheetRow]) -> list[WorksheetRow]:
    """Return the worksheet `rows` that have a submission time but belong to none of the collected `uploads`."""
    collected_numbers = {row.number for upload in uploads for row in find_upload_rows(rows, upload)}
    return [row for row in rows if row.submitted_at and row.number not in collected_numbers]


def _is_own_row(upload: Upload, upload_rows: list[WorksheetRow]) -> bool:
    """Return True if `upload_rows` is a single row with the name on `upload`, so that it is not a group's upload."""
    return len(upload_rows) == 1 and upload.has_name(upload_rows[0].name)


def _find_submission_time(upload_rows: list[WorksheetRow]) -> datetime | None:
    """Return the latest submission time in `upload_rows`, or None if they have none."""
    return max(filter(None, (row.submitted_at for row in upload_rows)), default=None)


def _shows_earlier_submission(upload: Upload, upload_rows: list[WorksheetRow]) -> bool:
    """Return True if the latest submission time in `upload_rows` is before one in a stored listing of `upload`."""
    time = _find_submission_time(upload_rows)
    return time is not None and any(listing.submitted_at and listing.submitted_at > time for listing in upload.listings)


def _is_archive_repacked(uploads: list[Upload], revision: int) -> bool:
    """Return True if the zip collected at `revision` appears recompressed, so that its dates are not upload times.

    That is so if it holds at least two dated uploads, and all their dates are within `MAX_REPACKING_TIME` of each
    other.
    """
    observations = [each for upload in uploads for version in upload.versions for each in version.observations]
    dates = [each.entry_date for each in observations if each.revision == revision and each.entry_date]
    return len(dates) > 1 and max(dates) - min(dates) <= MAX_REPACKING_TIME


def _estimate_clock_offset(uploads: list[Upload], rows_by_upload: dict[str, list[WorksheetRow]]) -> timedelta:
    """Return the worksheet's time zone (the teacher's) minus that of the zip's entries (the site's), or zero.

    Each upload's offset is rounded to `ZONE_OFFSET_STEP`. The result is zero unless a majority, of at least
    `MIN_AGREEING_UPLOADS`, agree on one within `MAX_ZONE_OFFSET`. `rows_by_upload` is keyed by upload id.
    """
    offsets = []
    for upload in uploads:
        dates = [observation.entry_date for version in upload.versions for observation in version.observations]
        entry_date = max(filter(None, dates), default=None)
        time = _find_submission_time(rows_by_upload[upload.id])
        if entry_date and time:
            offsets.append(round((time - entry_date) / ZONE_OFFSET_STEP) * ZONE_OFFSET_STEP)
    for offset, count in Counter(offsets).most_common(1):
        if count >= MIN_AGREEING_UPLOADS and 2 * count > len(offsets) and abs(offset) <= MAX_ZONE_OFFSET:
            return offset
    return timedelta()


def _create_participant(row: WorksheetRow, name_counts: Counter[str]) -> Participant:
    """Return `row` as a Participant. `name_counts` counts the worksheet's normalized names, to set `has_namesake`."""
    return Participant(
        number=row.number,
        name=row.name,
        identifiers=row.identifiers,
        has_namesake=bool(row.name) and name_counts[normalize_name(row.name)] > 1,
        status=row.status,
        submitted_at=row.submitted_at,
        due_at=row.due_at,
        extended_until=row.extended_until,
    )
