"""Dates and times as people spell them. Nothing is guessed: a date with two readings is an error."""

import re
from datetime import date, datetime, timedelta, timezone

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
MONTH_NUMBERS = {"sept": 9} | {name[:n]: number for number, name in enumerate(MONTHS, 1) for n in (3, len(name))}
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4})"
_LAST_YEAR = r"(?P<year>\d{4}|\d\d)"
"""A year that comes last may be short, as spreadsheets write it."""
# Mail's own names, and others that mean one thing in business use. IST, which has three meanings, is not among them.
_ZONE_HOURS = {
    **{"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3},
    **{"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
    **{"sgt": 8, "hkt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13},
}
# "t09:30:15.5z", " at 9 pm", " @ 05:33 est", " 09:30 +0530 (ist)". After an offset, any zone's name is taken.
_TIME = (
    r"(?:(?:t|,?\s+(?:at\s+|@\s*)?)(?P<hour>\d{1,2})(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<part>\d+))?)?"
    rf"|(?=\s*[ap]\.?m))\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?P<zone>{'|'.join(_ZONE_HOURS)})?"
    r"\s*(?P<offset>[+-]\d\d?(?::?\d\d)?)?(?:\s+\(?[a-z]{3,4}\)?(?(offset)|(?!)))?)?"
)
_FORMS = [
    rf"(?:{_WEEKDAY},?\s+)?{form}(?:,?\s+\(?{_WEEKDAY}\)?)?{_TIME}"
    for form in (
        rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.]{_DAY}",  # 2026/03/25
        rf"{_DAY}\.\s?(?P<month>\d\d?)\.\s?{_LAST_YEAR}",  # 25.03.2026
        rf"{_DAY}\.?[\s/-](?:of\s)?(?P<month>[a-z]{{3,9}})\.?,?[\s/-]{_LAST_YEAR}",  # 25th of march 2026, 25-mar-26
        rf"(?P<month>[a-z]{{3,9}})\.?\s{_DAY},?\s{_YEAR}",  # march 25, 2026
        rf"(?P<first>\d\d?)/(?P<other>\d\d?)/{_LAST_YEAR}",  # 25/03/2026 or 3/25/26
        rf"(?P<first>\d\d?)[/-](?P<other>\d\d?)[/-]{_YEAR}",  # 25-03-2026, but not 25-03-26: its year may be first
    )
]


class NotADate(ValueError):
    pass


class AmbiguousDate(NotADate):
    """Like 03/04/2026, which is in March in some countries and in April in others."""


def parse_moment(text: str, *, day_first: bool | None = None) -> datetime:
    """Naive unless the text names a zone. `day_first` settles dates with slashes."""
    try:
        return datetime.fromisoformat(text.strip())
    except ValueError:
        parts = _parts(text)
    try:
        day, month = _day_and_month(parts, day_first)
        return datetime(_year(parts["year"]), month, day, *_clock(parts), tzinfo=_zone(parts))
    except AmbiguousDate:
        raise
    except (KeyError, ValueError) as error:
        raise NotADate from error


def reveals_day_first(text: str) -> bool | None:
    """What a date such as 25/03/2026 says about the order of the others in its column."""
    try:
        parts = _parts(text)
    except NotADate:
        return None
    first, other = int(parts.get("first", 0)), int(parts.get("other", 0))
    if first > 12:
        return True
    if other > 12:
        return False
    return None


def _parts(text: str) -> dict[str, str]:
    tidy = " ".join(text[:100].lower().split())
    for form in _FORMS:
        if match := re.fullmatch(form, tidy, re.ASCII):
            return match.groupdict()
    raise NotADate


def _year(digits: str) -> int:
    """Two digits are read as POSIX reads them: 69 is 1969, and 68 is 2068."""
    if len(digits) > 2:
        return int(digits)
    return int(digits) + (1900 if int(digits) >= 69 else 2000)


def _day_and_month(parts: dict[str, str], day_first: bool | None) -> tuple[int, int]:
    if "first" not in parts:
        month = int(parts["month"]) if parts["month"].isdigit() else MONTH_NUMBERS[parts["month"]]
        return int(parts["day"]), month
    first, other = int(parts["first"]), int(parts["other"])
    if day_first is None:
        if first != other and 0 < first <= 12 and 0 < other <= 12:
            raise AmbiguousDate
        day_first = first > 12
    return (first, other) if day_first else (other, first)


def _clock(parts: dict[str, str]) -> tuple[int, int, int, int]:
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"] == "p" else 0)
    microseconds = int((parts["part"] or "")[:6].ljust(6, "0"))
    return hour, int(parts["minute"] or 0), int(parts["second"] or 0), microseconds


def _zone(parts: dict[str, str]) -> timezone | None:
    if not parts["offset"]:
        return timezone(timedelta(hours=_ZONE_HOURS[parts["zone"]])) if parts["zone"] else None
    digits = parts["offset"][1:].replace(":", "")
    hours, minutes = (digits, "0") if len(digits) <= 2 else (digits[:-2], digits[-2:])
    offset = timedelta(hours=int(hours), minutes=int(minutes))
    return timezone(-offset if parts["offset"].startswith("-") else offset)


def monday_of(day: date) -> date:
    return day - timedelta(days=day.weekday())
