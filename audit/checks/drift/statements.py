"""A claim made comparable: its metric, segment, period and unit."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from audit.checks.drift.claims import Claim
from audit.checks.drift.periods import Period, find_periods
from kebivo.nlp.quantities.numbers import SCALES
from kebivo.nlp.quantities.units import CURRENCIES
from kebivo.nlp.spans import word_set, words_of

NEUTRAL = word_set(
    "a an the our we you your its it it's that that's this these those there of in on at for with and but so "
    "to as by from "
    "total overall daily weekly monthly quarterly annual new final full whole all company company-wide business s "
    "is was were are had has have got saw took made hit brought shows show showing says puts put gives see "
    "about around roughly approximately just exactly only some far end close start day month week quarter year date "
    "people users customers number count figure figures rate period moment record records books dashboard report "
    "data numbers latest current strong solid good great healthy fresh update summary recap fyi note yes ok actual "
    "time midnight business line reference terms case fact"
) | frozenset([*CURRENCIES, *SCALES])
# A plan or a guess, and not what happened: "we expect", "on track for", "per day".
_UNSETTLED = re.compile(
    r"\b(?:target\w*|goal|forecast\w*|expect\w*|project(?:ed|ing|ion)|budget\w*|planned|aim\w*|estimat\w*|predict\w*|will|should|"
    r"could|would|might|if|on (?:track|pace)|hop\w+|need|quota|run[- ]rate|averag\w+|per day|a day|outlook|"
    r"guidance|not|wasn't)\b|'ll\b"
)
# Before a figure: "over ", "at least ", "<".
_BOUND = re.compile(r"\b(?:over|under|least|most|than|past|topped|passed|exceeded|between)[ *_]*$|[<>≤≥]$")
_CLAUSE_END = re.compile(
    r"[;(),·|—]\s|[()]|\b(?:and|but|while|whereas|versus|vs|against|compared|up from|down from|with)\b"
)
# Up to three words after a preposition: "from the spring webinar".
_QUALIFIER = re.compile(
    r"\b(?:in|for|from|on|at|via|through|among|across|excluding|including|before|after|net of|"
    r"without)((?: +[^\W\d][\w&'-]*){1,3})"
)
_ASIDE = re.compile(r" \(([a-z][^()\d]{0,30})\)")  # revenue (EU only)
_VERBS = word_set("was were is are we came stood hit")
_BLANK = "§"
Periods = list[tuple[int, int, Period]]
"""Each with where its words start and end."""


class Statement(NamedTuple):
    metric: str
    segment: str
    period: Period
    unit: str
    claim: Claim


def statements(lowered: str, claims: Sequence[Claim], *, asked: str, today: date) -> Iterator[Statement]:
    """Without targets, forecasts, bounds, and values whose period isn't clear."""
    for claim in claims:
        siblings = [other for other in claims if other.sentence == claim.sentence]
        if statement := _statement(lowered, claim, siblings, asked, today):
            yield statement


def _statement(lowered: str, claim: Claim, siblings: list[Claim], asked: str, today: date) -> Statement | None:
    figure = claim.figure
    if figure.is_range or _BOUND.search(lowered, max(0, figure.start - 12), figure.start):
        return None
    first, last = claim.sentence
    start, end = _clause(lowered, claim, siblings)
    periods = [(first + a, first + b, period) for a, b, period in find_periods(lowered[first:last], today)]
    period = _period(claim, siblings, periods, (start, end)) if periods else _implied(lowered[:first], asked, today)
    if period is None or period.first > today or _is_unsettled(lowered, claim, start, end):
        return None
    # In "revenue was $5k, up from $4k", the second value is of another period, which only its own clause can name.
    is_second_value = any(other.name == claim.name for other in siblings[: siblings.index(claim)])
    if is_second_value and not any(start <= a < end for a, _, _ in periods):
        return None
    is_money_or_rate = figure.unit.isupper() or figure.unit == "%"
    unit = figure.unit if is_money_or_rate else ""
    return Statement(claim.metric, _segment(lowered, claim, periods, start, end), period, unit, claim)


def _is_unsettled(lowered: str, claim: Claim, start: int, end: int) -> bool:
    around = lowered[start : min(end, _next_break(lowered, claim.figure.end, claim.sentence[1]))]
    name = lowered[slice(*claim.name)]  # "average order value" is no average of several days
    return bool(_UNSETTLED.search(around.replace(name, "")))


def _next_break(lowered: str, position: int, last: int) -> int:
    found = _CLAUSE_END.search(lowered, position, last)
    return found.start() if found else last


def _clause(lowered: str, claim: Claim, siblings: list[Claim]) -> tuple[int, int]:
    """The part of the sentence that is about this figure."""
    index = siblings.index(claim)
    first, last = claim.sentence
    start = _next_break(lowered, siblings[index - 1].figure.end, claim.figure.start) if index else first
    return start, _next_break(lowered, max(claim.figure.end, claim.name[1]), last)


def _period(claim: Claim, siblings: list[Claim], periods: Periods, clause: tuple[int, int]) -> Period | None:
    own = {period for start, _, period in periods if clause[0] <= start < clause[1]}
    leading = {period for start, _, period in periods if start < siblings[0].figure.start}
    whole = {period for _, _, period in periods}
    candidates = own or leading or whole
    # "today I checked May's", or "yesterday, 1 June": the one that is over
    if len(own) > 1 and claim is siblings[0] and _starts_with_latest_day(periods):
        candidates.remove(max(candidates, key=lambda period: period.last))
    return candidates.pop() if len(candidates) == 1 else None


def _starts_with_latest_day(periods: Periods) -> bool:
    _, _, opening = periods[0]
    return opening.first == opening.last and all(period.last <= opening.last for _, _, period in periods)


def _implied(earlier: str, asked: str, today: date) -> Period | None:
    """From a heading or an earlier sentence, else from the user's question."""
    for text in (earlier[-300:], asked.rpartition("\0")[2].lower()):
        if periods := {period for _, _, period in find_periods(text, today)}:
            return periods.pop() if len(periods) == 1 else None
    return None


def _segment(lowered: str, claim: Claim, periods: Periods, start: int, end: int) -> str:
    """The words that narrow the metric: EU revenue, signups from the webinar."""
    taken = [*((a, b) for a, b, _ in periods), (claim.figure.start, claim.figure.end), claim.name]
    text = lowered[start:end]
    for a, b in taken:
        if start <= a < end:
            text = text[: a - start] + _BLANK * (min(b, end) - a) + text[b - start :]
    words = _last_word(text[: max(0, claim.name[0] - start)]) + _qualifiers(text) + _aside(lowered, claim, periods)
    return " ".join(sorted({word.removesuffix("'s") for word in words} - NEUTRAL - {claim.metric.lower()}))


def _last_word(before_name: str) -> list[str]:
    """The EU of "EU revenue", and of "EU May revenue". None if it is a verb."""
    if before_name.rstrip().endswith(_BLANK):
        before_name = before_name.rstrip(f"{_BLANK}' s")
    phrase = re.split(f"[{_BLANK},:;|]", before_name)[-1]
    return [word for word in words_of(phrase)[-1:] if not word.endswith("ed")]


def _qualifiers(text: str) -> list[str]:
    words = []
    for phrase in _QUALIFIER.findall(text):
        for word in phrase.split():
            if word in _VERBS or word.endswith("ed"):
                break
            words.append(word)
    return words


def _aside(lowered: str, claim: Claim, periods: Periods) -> list[str]:
    """The words in brackets after the metric's name, unless they are its period."""
    aside = _ASIDE.match(lowered, claim.name[1])
    if not aside or any(a <= aside.start(1) < b for a, b, _ in periods):
        return []
    return words_of(aside[1])
