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
_UNSETTLED = re.compile(
    r"\b(?:target\w*|goal|forecast\w*|expect\w*|project(?:ed|ing|ion)|budget\w*|planned|aim\w*|estimat\w*|predict\w*|will|should|"
    r"could|would|might|if|on (?:track|pace)|hop\w+|need|quota|run[- ]rate|averag\w+|per day|a day|outlook|"
    r"guidance|not|wasn't)\b|'ll\b"
)
_BOUND = re.compile(r"\b(?:over|under|least|most|than|past|topped|passed|exceeded|between)[ *_]*$|[<>≤≥]$")
_CLAUSE_END = re.compile(
    r"[;(),·|—]\s|[()]|\b(?:and|but|while|whereas|versus|vs|against|compared|up from|down from|with)\b"
)
_QUALIFIER = re.compile(
    r"\b(?:in|for|from|on|at|via|through|among|across|excluding|including|before|after|net of|"
    r"without)((?: +[^\W\d][\w&'-]*){1,3})"
)


class Statement(NamedTuple):
    metric: str
    segment: str
    period: Period
    unit: str
    claim: Claim


def statements(lowered: str, claims: Sequence[Claim], *, asked: str, today: date) -> Iterator[Statement]:
    """Without targets, forecasts, bounds, and values whose period isn't clear."""
    for claim in claims:
        first, last = claim.sentence
        figure, sentence = claim.figure, lowered[first:last]
        siblings = [other for other in claims if other.sentence == claim.sentence]
        start, end = _clause(lowered, claim, siblings)
        if figure.is_range or _BOUND.search(lowered, max(0, figure.start - 12), figure.start):
            continue
        periods = [(first + a, first + b, period) for a, b, period in find_periods(sentence, today)]
        period = _period(claim, siblings, periods, (start, end)) if periods else _implied(lowered[:first], asked, today)
        is_first = claim is siblings[0]
        around = lowered[first if is_first else start : min(end, _next_break(lowered, figure.end, last))]
        if period and period.first <= today and not _UNSETTLED.search(around.replace(lowered[slice(*claim.name)], "")):
            is_second_value = any(other.name == claim.name for other in siblings[: siblings.index(claim)])
            if not is_second_value or any(start <= a < end for a, _, _ in periods):
                yield Statement(
                    claim.metric,
                    _segment(lowered, claim, periods, first if is_first else start, end),
                    period,
                    figure.unit if figure.unit.isupper() or figure.unit == "%" else "",
                    claim,
                )


def _next_break(lowered: str, position: int, last: int) -> int:
    found = _CLAUSE_END.search(lowered, position, last)
    return found.start() if found else last


def _clause(lowered: str, claim: Claim, siblings: list[Claim]) -> tuple[int, int]:
    """The part of the sentence that is about this figure."""
    index, (first, last) = siblings.index(claim), claim.sentence
    start = _next_break(lowered, siblings[index - 1].figure.end, claim.figure.start) if index else first
    return start, _next_break(lowered, max(claim.figure.end, claim.name[1]), last)


def _period(
    claim: Claim, siblings: list[Claim], periods: list[tuple[int, int, Period]], clause: tuple[int, int]
) -> Period | None:
    own = {period for start, _, period in periods if clause[0] <= start < clause[1]}
    leading = {period for start, _, period in periods if start < siblings[0].figure.start}
    whole = {period for _, _, period in periods}
    candidates = own or leading or whole
    if len(candidates) > 1:  # "today I checked May's", or "yesterday, 1 June": the one that is over
        candidates -= (
            {max(candidates, key=lambda period: period.last)}
            if own and claim is siblings[0] and _has_today(periods)
            else set()
        )
    return candidates.pop() if len(candidates) == 1 else None


def _has_today(periods: list[tuple[int, int, Period]]) -> bool:
    latest = max(periods, key=lambda found: found[2].last)
    return latest[2].first == latest[2].last and latest is periods[0]


def _implied(earlier: str, asked: str, today: date) -> Period | None:
    """From a heading or an earlier sentence, else from the user's question."""
    for text in (earlier[-300:], asked.rpartition("\0")[2].lower()):
        if periods := {period for _, _, period in find_periods(text, today)}:
            return periods.pop() if len(periods) == 1 else None
    return None


def _segment(lowered: str, claim: Claim, periods: list[tuple[int, int, Period]], start: int, end: int) -> str:
    """The words that narrow the metric: EU revenue, signups from the webinar."""
    text = lowered[start:end]
    for a, b in [*((a, b) for a, b, _ in periods), (claim.figure.start, claim.figure.end), claim.name]:
        if start <= a < end:
            text = text[: a - start] + "§" * (min(b, end) - a) + text[b - start :]
    before_name = re.split(
        r"[§,:;|]",
        text[: max(0, claim.name[0] - start)].rstrip("§' s")
        if text[: max(0, claim.name[0] - start)].rstrip().endswith("§")
        else text[: max(0, claim.name[0] - start)],
    )[-1]
    words = [word for word in words_of(before_name)[-1:] if not word.endswith("ed")]
    for phrase in _QUALIFIER.findall(text):
        for word in phrase.split():
            if word in ("was", "were", "is", "are", "we", "came", "stood", "hit") or word.endswith("ed"):
                break
            words.append(word)
    if aside := re.match(r" \(([a-z][^()\d]{0,30})\)", lowered[claim.name[1] :]):
        words += [word for word in words_of(aside[1]) if not any(a <= claim.name[1] + 2 < b for a, b, _ in periods)]
    return " ".join(sorted({word.removesuffix("'s") for word in words} - NEUTRAL - {claim.metric.lower()}))
