"""The days that words like "yesterday" or "in May" mean, on the day that they are said."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from kebivo.lib.dates import MONTH_NUMBERS, WEEKDAYS, monday_of

_MONTH = "|".join(sorted(MONTH_NUMBERS, key=len, reverse=True))
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_WEEKDAY = "|".join(WEEKDAYS)
_FORMS = (
    r"(?P<iso>\d{4}-\d\d-\d\d)",
    # "monday, the 1st to 3rd of june 2026", or "june 1-3, 2026"
    rf"(?:(?:{_WEEKDAY}),? )?(?:the )?"
    rf"(?:(?:(?P<from>{_DAY}) ?(?:[–-]|to|and) ?)?(?P<day>{_DAY}) (?:of )?(?P<month>{_MONTH})|"
    rf"(?P<month2>{_MONTH})\.? (?P<day2>{_DAY})(?![\d,.]\d)(?: ?[–-] ?(?P<to>{_DAY}))?)"
    r"(?:,? (?P<year>20\d\d))?",
    # "may last year", but not "may be"
    rf"(?P<whole>{_MONTH})(?! (?:be|have|not|also|still|well)\b)(?: (?P<year2>20\d\d|last year))?",
    r"q(?P<quarter>[1-4])(?: (?:of )?(?P<year3>20\d\d))?",
    r"(?P<ordinal>first|second|third|fourth) quarter(?: of (?P<year4>20\d\d))?",
    r"(?:last|past|previous) (?P<count>\d{1,3}) days",
    r"(?P<which>last|previous|this) (?P<unit>week|month|quarter|year)",
    r"(?P<todate>week|month|quarter|year)[ -]to[ -]date",
    r"(?P<short>[wmqy])td",
    r"(?P<word>day before yesterday|yesterday|today|this morning|right now|currently|now)",
    rf"(?P<last>last )?(?P<weekday>{_WEEKDAY})",
    # "2025", but not "$2025" or "2025.50"
    r"(?<![$€£,.])(?P<alone>20\d\d)(?![,.]\d)",
)
_PERIOD = re.compile(rf"\b(?:{'|'.join(_FORMS)})\b")
_QUARTERS = {"first": 1, "second": 2, "third": 3, "fourth": 4}
_DAYS_BACK = {"yesterday": 1, "day before yesterday": 2}


class Period(NamedTuple):
    first: date
    last: date

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"


def find_periods(lowered: str, today: date) -> list[tuple[int, int, Period]]:
    found = []
    for match in _PERIOD.finditer(lowered):
        with suppress(ValueError):  # 31 June
            found.append((*match.span(), _by_calendar(match, today) or _from_today(match, today)))
    return found


def _number(text: str) -> int:
    """Of "3" or "3rd"."""
    return int(text.rstrip("stndrh"))


def _months(year: int, first: int, count: int) -> Period:
    return Period(date(year, first, 1), date(year, first + count - 1, monthrange(year, first + count - 1)[1]))


def _by_calendar(match: re.Match[str], today: date) -> Period | None:
    if match["iso"]:
        return Period(day := date.fromisoformat(match["iso"]), day)
    if match["alone"]:
        return _months(int(match["alone"]), 1, 12)
    if quarter := match["quarter"] or _QUARTERS.get(match["ordinal"]):
        month = int(quarter) * 3 - 2
        return _months(_year(match, month, today), month, 3)
    if not (name := match["month"] or match["month2"] or match["whole"]):
        return None
    month = MONTH_NUMBERS[name]
    year = _year(match, month, today)
    if one_day := match["day"] or match["day2"]:
        first, last = _number(match["from"] or one_day), _number(match["to"] or one_day)
        return Period(date(year, month, first), date(year, month, last))
    return _months(year, month, 1)


def _year(match: re.Match[str], month: int, today: date) -> int:
    """The one that is stated, or else the latest in which the month has begun."""
    stated = match["year"] or match["year2"] or match["year3"] or match["year4"]
    if stated == "last year":
        return today.year - 1
    if stated:
        return int(stated)
    return today.year - 1 if month > today.month else today.year


def _from_today(match: re.Match[str], today: date) -> Period:
    if match["count"]:
        return Period(today - timedelta(days=int(match["count"])), today)
    if match["word"] or match["weekday"]:
        day = today - timedelta(days=_days_back(match, today))
        return Period(day, day)
    unit = (match["unit"] or match["todate"] or match["short"])[0]
    current = _containing(today, unit)
    return _containing(current.first - timedelta(days=1), unit) if match["which"] in ("last", "previous") else current


def _days_back(match: re.Match[str], today: date) -> int:
    if match["word"]:
        return _DAYS_BACK.get(match["word"], 0)
    back = (today.weekday() - WEEKDAYS.index(match["weekday"])) % 7
    if back == 0 and match["last"]:  # "last monday", said on a Monday
        return 7
    return back


def _containing(day: date, unit: str) -> Period:
    """The week, month, quarter or year around the day. `unit` is that word's first letter."""
    if unit == "w":
        return Period(monday := monday_of(day), monday + timedelta(days=6))
    length = {"m": 1, "q": 3, "y": 12}[unit]
    return _months(day.year, (day.month - 1) // length * length + 1, length)
