"""Values as people word them, such as "half an hour", "forty-five", "twice a year", "noon" or "5 April"."""

import re
from collections.abc import Callable

from kebivo.lib.dates import MONTH_NUMBERS, MONTHS
from kebivo.nlp.keywords import SMALL
from kebivo.nlp.quantities.numbers import SPELT, spelt_number
from kebivo.nlp.quantities.sentences import Quantity, quantities_in
from kebivo.nlp.quantities.units import CURRENCIES, UNITS
from kebivo.nlp.spans import lower_case, plain_quotes

DATE = "date"
"""Its value is the month times 100, plus the day. A whole month is a range."""

_SPELT = rf"(?:(?:a|{SPELT}) hundred\b(?:(?: and)? {SPELT})?|{SPELT})"
_PERIOD = r"(?:minute|hour|day|week|fortnight|month|quarter|year)"
_WORKING = r"(?:business |working |calendar )?"
_NO_MODIFIERS = {*SMALL, *UNITS, *filter(str.isalpha, CURRENCIES), "business", "working", "calendar", "percent"}
_MODIFIER = rf"(?!(?:{'|'.join(sorted(_NO_MODIFIERS))})\b)[a-z]+"
_FRACTIONS = {"third": 33.3, "quarter": 25, "fifth": 20, "tenth": 10}
_ADVERBS = {
    "hourly": "1 hour",
    "daily": "1 day",
    "nightly": "1 day",
    "weekly": "1 week",
    "fortnightly": "2 weeks",
    "biweekly": "2 weeks",
    "monthly": "1 month",
    "quarterly": "3 months",
    "annually": "1 year",
    "yearly": "1 year",
}
_TIMES = {"once": 1, "twice": 2}
# "a week" is a length after these, and a rate after an amount, as in "40 hours a week".
_BEFORE_A_LENGTH = "within|for|after|about|around|roughly|least|most|than|to|over|under|in|of|is|last|lasts|take|takes"
_BEFORE_A_LENGTH += "|give|wait|get|have|allow|only|just|need"


def _interval(found: re.Match[str]) -> str:
    most, least = (max(_TIMES.get(each) or int(each.split()[0]), 1) for each in (found[2], found[1] or found[2]))
    return f"every {1 / most:.4f} to {1 / least:.4f} {found[3]}"


def _clock_range(found: re.Match[str]) -> str:
    """In "9-5pm" the first is in the morning, and in "2-5pm" it is not."""
    is_same_half = int(found[1]) % 12 <= int(found[4]) % 12
    return f"{found[1]}{found[2] or ''}{found[5] if is_same_half else 'a'}m "


Rewording = str | Callable[[re.Match[str]], str]
_REWORDINGS: list[tuple[str, Rewording]] = [
    (rf"\b{_SPELT} \((\d+)\)", r"\1"),
    (
        rf"\bone(?=[ -](?:full |{_WORKING}){_PERIOD}|[ -]percent)|\b(?!one\b(?! hundred)){_SPELT}",
        lambda f: str(spelt_number(f[0])),
    ),
    (r"\b(?:half an hour|(?:a )?half[ -]hour)\b", "30 minutes"),
    (r"\b(?:a )?quarter(?: of an |[ -])hour\b", "15 minutes"),
    (rf"\b(?:half a |a half[ -])({_PERIOD})\b", r"0.5 \1"),
    (rf"\b(?:an?|1) ({_PERIOD}) and a half\b", r"1.5 \1"),
    (r"\b(\d+) and a half\b", r"\1.5"),
    (r"\ba decade\b", "10 years"),
    (rf"\b(?:a|(\d))[ -]({'|'.join(_FRACTIONS)})s?(?= of\b)", lambda f: f"{int(f[1] or 1) * _FRACTIONS[f[2]]:g}%"),
    (rf"\b(?:(once|\d\d?)(?: to | or |-))?(once|twice|\d\d? times) (?:a|an|per|each|every) ({_PERIOD})\b", _interval),
    (rf"\bevery (?:other|second) ({_PERIOD})\b", r"every 2 \1"),
    (rf"\b(?:every|each) (?:fiscal |calendar )?({_PERIOD})\b", r"every 1 \1"),
    (rf"(?<![\w-])(?:bi-weekly|{'|'.join(_ADVERBS)})\b", lambda found: f"every {_ADVERBS[found[0].replace('-', '')]}"),
    (rf"\b({_BEFORE_A_LENGTH}) an? (?:full )?(?={_WORKING}{_PERIOD}\b)", r"\1 1 "),
    (rf"^an? (?={_WORKING}{_PERIOD}\b)", "1 "),
    (r"(?<![\d.])\b(\d(?:\.\d+)?) quarters?\b", lambda found: f"{3 * float(found[1]):g} months"),
    (r"(?<=\d)[ -](?:work ?(?=day)|(?:business|working)-)", " working "),
    (r"(?<=\d)-calendar-|(?<=\d)\+ ", " "),
    (rf"(?<=\d)(?: {_MODIFIER}){{1,2}}(?= {_WORKING}{_PERIOD}s\b)", ""),  # 15 paid vacation days
    (
        r"(?<=\d) (?:o'clock )?in the (morning|afternoon|evening)\b",
        lambda found: "am" if found[1] == "morning" else "pm",
    ),
    (r"\b(?:12 )?(?:noon|midday)\b", "12pm"),
    (r"\bmidnight\b", "12am"),
    (r"(?<![\d:])(\d\d?)(:\d\d)?(?= ?(-|–|to|and) ?(\d\d?)(?::\d\d)? ?([ap])\.?m\b)", _clock_range),
    (r"(?<=[\d ][ap]m) ?[-–](?=\d)", " to "),
    (r"(?<=between )(\S?\d[\d,.]*) and (?=\S?\d)|\b(\d+) or (?=\d)", lambda found: f"{found[1] or found[2]} to "),
]
_COMPILED = [(re.compile(pattern), rewording) for pattern, rewording in _REWORDINGS]
_MONTH = "|".join(MONTH_NUMBERS)
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?\b(?![.:,]\d)"
_DATE = re.compile(
    rf"\b(?:(?P<first>{_MONTH})\.? (?:the )?(?P<day>{_DAY})|(?P<nth>{_DAY}) (?:of )?(?P<last>{_MONTH})\b"
    rf"|(?P<whole>{'|'.join(MONTHS)})\b)"
)


def worded_quantities(sentence: str) -> list[Quantity]:
    """In order, with their places in the sentence as it was written."""
    text = lower_case(plain_quotes(sentence))
    dates = [_date(found) for found in _DATE.finditer(text) if _is_a_date(found, sentence)]
    reworded, places = text, [(n, n + 1) for n in range(len(text))]
    for pattern, rewording in _COMPILED:
        reworded = _reworded(reworded, places, pattern, rewording)
    found = [_placed(each, reworded, places) for each in quantities_in(reworded)]
    others = [each for each in found if all(each.end <= date.start or each.start >= date.end for date in dates)]
    return sorted(dates + others, key=lambda each: each.start)


def _reworded(text: str, places: list[tuple[int, int]], pattern: re.Pattern[str], rewording: Rewording) -> str:
    """Keeps `places` in step: for each character, the part of the sentence that it stands for."""
    for found in reversed(list(pattern.finditer(text))):
        new = found.expand(rewording) if isinstance(rewording, str) else rewording(found)
        start, end = found.span()
        while new[:1] == text[start : start + 1] and new[:1] and start < end - 1:
            new, start = new[1:], start + 1
        places[start:end] = [(places[start][0], places[end - 1][1])] * len(new)
        text = text[:start] + new + text[end:]
    return text


def _placed(quantity: Quantity, reworded: str, places: list[tuple[int, int]]) -> Quantity:
    kind, start = quantity.kind, quantity.start
    if kind == "time" and reworded.endswith("every ", 0, start):
        kind, start = "interval", start - len("every ")
    return quantity._replace(kind=kind, start=places[start][0], end=places[quantity.end - 1][1])


def _is_a_date(found: re.Match[str], written: str) -> bool:
    """In lower case, "may" and "march" are verbs."""
    group = next(name for name in ("first", "last", "whole") if found[name])
    is_named = written[found.start(group)].isupper() and found.start() > 0
    return is_named or found[group] not in ("may", "march", "mar")


def _date(found: re.Match[str]) -> Quantity:
    month = 100 * MONTH_NUMBERS[found["first"] or found["last"] or found["whole"]]
    if found["whole"]:
        return Quantity(DATE, month + 1, month + 31, 1, *found.span())
    day = month + int((found["day"] or found["nth"]).rstrip("stndrh"))
    return Quantity(DATE, day, day, 1, *found.span())
