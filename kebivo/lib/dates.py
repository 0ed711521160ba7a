"""Dates and times as people spell them. Nothing is guessed: a date with two readings is an error."""

import re
from datetime import datetime, timedelta, timezone

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
MONTH_NUMBERS = {"sept": 9} | {name[:n]: number for number, name in enumerate(MONTHS, 1) for n in (3, len(name))}
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4})"
_TIME = (
    r"(?:(?:t|,?\s+(?:at\s+)?)(?P<hour>\d{1,2})(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<part>\d+))?)?"
    r"|(?=\s*[ap]\.?m))\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?P<zone>z|utc|gmt)?\s*(?P<offset>[+-]\d\d?(?::?\d\d)?)?"
    r"(?:\s+\(?[a-z]{3,4}\)?(?(offset)|(?!)))?)?"
)
_FORMS = [
    _WEEKDAY + form + _TIME
    for form in (
        rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.]{_DAY}",
        rf"{_DAY}\.\s?(?P<month>\d\d?)\.\s?{_YEAR}",
        rf"{_DAY}\.?[\s-](?:of\s)?(?P<month>[a-z]{{3,9}})\.?,?[\s-]{_YEAR}",
        rf"(?P<month>[a-z]{{3,9}})\.?\s{_DAY},?\s{_YEAR}",
        rf"(?P<first>\d\d?)[/-](?P<other>\d\d?)[/-]{_YEAR}",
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
        hour = int(parts["hour"] or 0)
        if parts["half"]:
            hour = hour % 12 + (12 if parts["half"] == "p" else 0)
        clock = (
            hour,
            int(parts["minute"] or 0),
            int(parts["second"] or 0),
            int((parts["part"] or "")[:6].ljust(6, "0")),
        )
        return datetime(int(parts["year"]), month, day, *clock, tzinfo=_zone(parts))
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
    return True if first > 12 else False if other > 12 else None


def _parts(text: str) -> dict[str, str]:
    tidy = " ".join(text[:100].lower().split())
    for form in _FORMS:
        if match := re.fullmatch(form, tidy, re.ASCII):
            return match.groupdict()
    raise NotADate


def _day_and_month(parts: dict[str, str], day_first: bool | None) -> tuple[int, int]:
    if "first" not in parts:
        return int(parts["day"]), int(parts["month"]) if parts["month"].isdigit() else MONTH_NUMBERS[parts["month"]]
    first, other = int(parts["first"]), int(parts["other"])
    if day_first is None and first != other and 0 < first <= 12 and 0 < other <= 12:
        raise AmbiguousDate
    return (first, other) if (first > 12 if day_first is None else day_first) else (other, first)


def _zone(parts: dict[str, str]) -> timezone | None:
    if not parts["offset"]:
        return timezone(timedelta(0)) if parts["zone"] else None
    digits = parts["offset"][1:].replace(":", "")
    hours, minutes = (digits, "0") if len(digits) <= 2 else (digits[:-2], digits[-2:])
    return timezone(timedelta(hours=int(hours), minutes=int(minutes)) * (-1 if parts["offset"][0] == "-" else 1))
