"""Parses the dates that instructors write. nbgrader's own parser reads +0330 as 330 seconds."""

import re
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from svmlab.grading.errors import CourseError
from svmlab.i18n.normalization import normalize_text

EXAMPLE = "Write it as '2027-02-01 23:59 Asia/Tehran' or '2027-02-01 23:59 +03:30'."
MIN_GREGORIAN_YEAR = 1900  # an earlier year is a Jalali one
DATE_PATTERN = re.compile(
    r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)"
    r"(?:[ T]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.(?P<fraction>\d{1,6}))?)?)?"
    r"\s*(?P<zone>\S*)"
)
OFFSET_PATTERN = re.compile(r"(?:UTC|GMT)?(?P<sign>[+-])(?P<hours>0?\d|1[0-4]):?(?P<minutes>[0-5]\d)?")


def parse_instant(text: str) -> datetime:
    """Return the aware datetime for `text`, such as "2027-02-01 23:59 Asia/Tehran", in the zone that `text` names.

    Raise CourseError if the date, time or zone is missing or invalid, or if a clock change skips or repeats that time.
    """
    local_time, zone_name = parse_local_time(text)
    instant = local_time.replace(tzinfo=parse_zone(zone_name))
    if instant.utcoffset() != instant.replace(fold=1).utcoffset():
        raise CourseError(
            f"The clocks change in {zone_name} around '{text}', so it happens twice or never; give an offset."
        )
    return instant


def parse_local_time(text: str) -> tuple[datetime, str]:
    """Return the naive datetime in `text`, and the name of its zone, which is "" if `text` has none.

    `text` has the form "2027-02-01 23:59 Asia/Tehran", with optional seconds. Raise CourseError unless it has a valid
    Gregorian date and a time of day. The zone is not validated.
    """
    match = DATE_PATTERN.fullmatch(normalize_text(text).strip("\ufeff \t\r\n"))
    if not match:
        raise CourseError(f"'{text}' is not year-month-day, a 24-hour time and a zone. {EXAMPLE}")
    if int(match["year"]) < MIN_GREGORIAN_YEAR:
        raise CourseError(f"The year {match['year']} looks Jalali; give the Gregorian date. {EXAMPLE}")
    if match["hour"] is None:
        raise CourseError(f"'{text}' has no time of day. {EXAMPLE}")
    year, month, day, hour, minute, second = (int(part or 0) for part in match.groups()[:6])
    microsecond = int((match["fraction"] or "").ljust(6, "0"))
    try:
        return datetime(year, month, day, hour, minute, second, microsecond), match["zone"]
    except ValueError as error:
        raise CourseError(f"'{text}' is no real time: {error}.") from None


def parse_timestamp(text: str) -> datetime | None:
    """Return the datetime in `text`, the content of a timestamp.txt. It is naive if `text` names no zone.

    Return None if the date, time or zone is invalid or ambiguous.
    """
    try:
        local_time, zone_name = parse_local_time(text)
        return parse_instant(text) if zone_name else local_time
    except CourseError:
        return None


def parse_zone(name: str) -> tzinfo:
    """Return the time zone for "UTC", "GMT", "Z", an offset such as "+03:30", or an IANA name such as "Asia/Tehran".

    Raise CourseError if `name` is empty, unknown or ambiguous ("EST", "Etc/GMT+3").
    """
    if not name:
        raise CourseError(f"The date has no time zone. {EXAMPLE}")
    if name.upper() in ("UTC", "GMT", "Z"):
        return UTC
    if offset := OFFSET_PATTERN.fullmatch(name.upper()):
        zone = datetime.strptime(f"{offset['sign']}{offset['hours']:0>2}{offset['minutes'] or '00'}", "%z").tzinfo
        assert zone is not None
        return zone
    if "/" not in name or name.startswith("Etc/GMT"):  # EST and IST name several zones, and Etc/GMT+3 is UTC-3
        raise CourseError(f"The zone '{name}' is ambiguous. {EXAMPLE}")
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError):
        raise CourseError(f"There is no time zone '{name}'. {EXAMPLE}") from None


def to_naive_utc(instant: datetime | None) -> datetime | None:
    """Return `instant` as nbgrader stores it: in UTC, without tzinfo. Return None for None."""
    return instant.astimezone(UTC).replace(tzinfo=None) if instant else None


def from_naive_utc(stored_time: datetime | None) -> datetime | None:
    """Return nbgrader's naive `stored_time` with UTC as its tzinfo, or None for None."""
    return stored_time.replace(tzinfo=UTC) if stored_time else None
