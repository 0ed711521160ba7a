"""The days that words like "yesterday" or "in May" mean, on the day that they are said."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from kebivo.lib.dates import MONTH_NUMBERS

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTH = "|".join(sorted(MONTH_NUMBERS, key=len, reverse=True))
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_PERIOD = re.compile(
    rf"\b(?:(?P<iso>\d{{4}}-\d\d-\d\d)|(?:(?:{'|'.join(WEEKDAYS)}),? )?(?:the )?"
    rf"(?:(?:(?P<from>{_DAY}) ?(?:[–-]|to|and) ?)?(?P<day>{_DAY}) (?:of )?(?P<month>{_MONTH})|"
    rf"(?P<month2>{_MONTH})\.? (?P<day2>{_DAY})(?![\d,.]\d)(?: ?[–-] ?(?P<to>{_DAY}))?)"
    rf"(?:,? (?P<year>20\d\d))?|(?P<whole>{_MONTH})(?! (?:be|have|not|also|still|well)\b)(?: (?P<year2>20\d\d|"
    rf"last year))?|q(?P<quarter>[1-4])(?: (?:of )?(?P<year3>20\d\d))?"
    r"|(?P<ordinal>first|second|third|fourth) quarter(?: of (?P<year4>20\d\d))?|(?:last|past|"
    r"previous) (?P<count>\d{1,3}) days"
    r"|(?P<which>last|previous|this) (?P<unit>week|month|quarter|year)|(?P<todate>week|month|quarter|"
    r"year)[ -]to[ -]date|(?P<short>[wmqy])td"
    rf"|(?P<word>day before yesterday|yesterday|today|this morning|right now|currently|now)|"
    rf"(?P<last>last )?(?P<weekday>{'|'.join(WEEKDAYS)})"
    r"|(?<![$€£,.])(?P<alone>20\d\d)(?![,.]\d))\b"
)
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
    return int(text.rstrip("stndrh"))


def _months(year: int, first: int, count: int) -> Period:
    return Period(date(year, first, 1), date(year, first + count - 1, monthrange(year, first + count - 1)[1]))


def _by_calendar(match: re.Match[str], today: date) -> Period | None:
    if match["iso"]:
        return Period(day := date.fromisoformat(match["iso"]), day)
    if match["alone"]:
        return _months(int(match["alone"]), 1, 12)
    quarter = match["quarter"] or (match["ordinal"] and ["fi", "se", "th", "fo"].index(match["ordinal"][:2]) + 1)
    name = match["month"] or match["month2"] or match["whole"]
    if not (name or quarter):
        return None
    month = MONTH_NUMBERS[name] if name else int(quarter) * 3 - 2
    stated = match["year"] or match["year2"] or match["year3"] or match["year4"]
    year = today.year - 1 if stated == "last year" else int(stated) if stated else today.year - (month > today.month)
    if one_day := match["day"] or match["day2"]:
        return Period(
            date(year, month, _number(match["from"] or one_day)), date(year, month, _number(match["to"] or one_day))
        )
    return _months(year, month, 1 if name else 3)


def _from_today(match: re.Match[str], today: date) -> Period:
    if match["count"]:
        return Period(today - timedelta(days=int(match["count"])), today)
    if match["word"] or match["weekday"]:
        back = _DAYS_BACK.get(match["word"], 0)
        if match["weekday"]:
            back = (today.weekday() - WEEKDAYS.index(match["weekday"])) % 7 or 7 * bool(match["last"])
        return Period(day := today - timedelta(days=back), day)
    unit = (match["unit"] or match["todate"] or match["short"])[0]
    current = _containing(today, unit)
    return _containing(current.first - timedelta(days=1), unit) if match["which"] in ("last", "previous") else current


def _containing(day: date, unit: str) -> Period:
    if unit == "w":
        return Period(monday := day - timedelta(days=day.weekday()), monday + timedelta(days=6))
    length = {"m": 1, "q": 3, "y": 12}[unit]
    return _months(day.year, (day.month - 1) // length * length + 1, length)
