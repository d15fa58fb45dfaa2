"""Parses the dates that Moodle writes: in English or Persian, by the Gregorian or the Jalali calendar."""

import re
from datetime import date, datetime, time

import jdatetime
from babel.dates import get_month_names, get_period_names

from svmlab.grading.lms.columns import normalize_label
from svmlab.i18n.normalization import normalize_text

LOCALES = ("en", "fa")
MIN_GREGORIAN_YEAR = 1900  # an earlier year is Jalali

GREGORIAN_MONTHS = {
    normalize_label(name): month for locale in LOCALES for month, name in get_month_names(locale=locale).items()
} | {normalize_label(name): month for name, month in {"می": 5, "جولای": 7, "آگوست": 8}.items()}  # not in CLDR
JALALI_MONTHS = {
    normalize_label(name): month
    for names in (jdatetime.date.j_months_en, jdatetime.date.j_months_fa)
    for month, name in enumerate(names, 1)
} | {normalize_label("امرداد"): 5}

# CLDR's day periods. Moodle's Jalali calendar writes the words for morning and afternoon in place of AM and PM.
PERIOD_START_HOURS = {"am": 0, "morning2": 0, "pm": 12, "afternoon2": 12}
START_HOUR_BY_PERIOD_NAME = {
    normalize_label(name): PERIOD_START_HOURS[period]
    for locale in LOCALES
    for width in ("wide", "abbreviated")
    for period, name in get_period_names(width, "format", locale).items()  # type: ignore[arg-type]
    if period in PERIOD_START_HOURS
}

# Such as "Monday, 1 February 2027, 9:15 PM" or "Monday, February 1, 2027, 21:15"
DATE_PATTERN = re.compile(
    r"(?:(?P<day>\d\d?) +(?P<month>[^\s\d,]+)|(?P<us_month>[^\s\d,]+) +(?P<us_day>\d\d?),) +(?P<year>\d{4}),? +"
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?: *(?P<period>[^\s\d]+))?"
)
ISO_PATTERN = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d")


def parse_moodle_date(text: str) -> datetime:
    """Return the date and time in `text` as a naive Gregorian datetime, or raise ValueError.

    It may be ISO, or in Moodle's English or Persian format by the Gregorian or Jalali calendar. Beside a date in
    Moodle's format, `text` may hold words but no other number.
    """
    text = normalize_text(text)
    if iso_match := ISO_PATTERN.search(text):
        return datetime.fromisoformat(iso_match[0])
    match = DATE_PATTERN.search(text)
    if not match or re.search(r"\d", text.replace(match[0], "")):
        raise ValueError(f"{text!r} does not hold exactly one date.")
    return datetime.combine(_parse_day(match), _parse_time(match))


def _parse_day(match: re.Match[str]) -> date:
    """Return the Gregorian date of a match of `DATE_PATTERN`. A year before `MIN_GREGORIAN_YEAR` is read as Jalali.

    Raise ValueError if that calendar has no such month or day.
    """
    year = int(match["year"])
    day = int(match["day"] or match["us_day"])
    month_name = normalize_label(match["month"] or match["us_month"])
    if year >= MIN_GREGORIAN_YEAR and month_name in GREGORIAN_MONTHS:
        return date(year, GREGORIAN_MONTHS[month_name], day)
    if year < MIN_GREGORIAN_YEAR and month_name in JALALI_MONTHS:
        return jdatetime.date(year, JALALI_MONTHS[month_name], day).togregorian()
    raise ValueError(f"The calendar of the year {year} has no month {month_name!r}.")


def _parse_time(match: re.Match[str]) -> time:
    """Return the time of day of a match of `DATE_PATTERN`, on the 12-hour or the 24-hour clock.

    Raise ValueError if it is out of range, or an hour from 1 to 12 is followed by a word that means neither AM nor PM.
    """
    hour = int(match["hour"])
    period_name = normalize_label(match["period"] or "")
    if period_name in START_HOUR_BY_PERIOD_NAME and hour <= 12:
        hour = hour % 12 + START_HOUR_BY_PERIOD_NAME[period_name]
    elif period_name and 1 <= hour <= 12:  # any other hour can only be on the 24-hour clock
        raise ValueError(f"{match['period']!r} is neither AM nor PM.")
    return time(hour, int(match["minute"]))
