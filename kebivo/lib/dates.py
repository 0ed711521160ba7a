"""Dates and times as people spell them. Nothing is guessed: a date with two readings is an error."""

import re
from datetime import datetime, timedelta, timezone

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
MONTH_NUMBERS = {"sept": 9} | {name[:n]: number for number, name in enumerate(MONTHS, 1) for n in (3, len(name))}
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4})"
# "t09:30:15.5z", " at 9 pm", " 09:30 +0100 (cet)". A zone's name in letters is taken only after its offset.
_TIME = (
    r"(?:(?:t|,?\s+(?:at\s+)?)(?P<hour>\d{1,2})(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<part>\d+))?)?"
    r"|(?=\s*[ap]\.?m))\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?P<zone>z|utc|gmt)?\s*(?P<offset>[+-]\d\d?(?::?\d\d)?)?"
    r"(?:\s+\(?[a-z]{3,4}\)?(?(offset)|(?!)))?)?"
)
_FORMS = [
    _WEEKDAY + form + _TIME
    for form in (
        rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.]{_DAY}",  # 2026/03/25
        rf"{_DAY}\.\s?(?P<month>\d\d?)\.\s?{_YEAR}",  # 25.03.2026
        rf"{_DAY}\.?[\s-](?:of\s)?(?P<month>[a-z]{{3,9}})\.?,?[\s-]{_YEAR}",  # 25th of march 2026
        rf"(?P<month>[a-z]{{3,9}})\.?\s{_DAY},?\s{_YEAR}",  # march 25, 2026
        rf"(?P<first>\d\d?)[/-](?P<other>\d\d?)[/-]{_YEAR}",  # 25/03/2026 or 03/25/2026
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
        return datetime(int(parts["year"]), month, day, *_clock(parts), tzinfo=_zone(parts))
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
        return timezone(timedelta(0)) if parts["zone"] else None
    digits = parts["offset"][1:].replace(":", "")
    hours, minutes = (digits, "0") if len(digits) <= 2 else (digits[:-2], digits[-2:])
    offset = timedelta(hours=int(hours), minutes=int(minutes))
    return timezone(-offset if parts["offset"].startswith("-") else offset)
