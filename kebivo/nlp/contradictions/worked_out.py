"""Tells a value that is worked out from a note's, or is the user's own, from one that is given in its place.

There are more ways to work a value out than can be tried. So the wording of a result is enough, whatever its number.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations
from math import isclose

from kebivo.nlp.contradictions.sentences import sentences_of
from kebivo.nlp.contradictions.values import NUMBERED, POINTS, Value, agree, values_of
from kebivo.nlp.quantities import Quantity

ROUNDING = 0.02
PERIODS_IN_A_LONGER = (3, 4, 5, 7, 12, 13, 26, 52)

_RESULT = re.compile(
    r"\b(?:in (?:total|all)|total|altogether|all told|overall|combined|(?:add|come|amount)s? (?:up )?to|works? out"
    r"|would|you'd|equivalent|equals|pro[ -]?rat\w+|leaves you|leaving you|left|remain\w*|the (?:rest|other)"
    r"|another|a further|more(?! than)|short(?:er)?(?! than)|that(?:'s| is| makes| means)"
    r"|which (?:is|makes|means)|in other words)\b"
)
_PART = re.compile(r"\b(?:half\w*|a (?:third|quarter|couple|few|fortnight)|part[ -]?time\w*|twice|double|ago)\b")
_OF_THE_USER = re.compile(r"\b(?:you|your|yours|would|will|so|\w+'(?:d|ll))\b")


def repeats(value: Value, other: Value) -> bool:
    """It agrees with the other, or is its bare number, as in "out of the 38"."""
    if value.quantity.kind == "count" and not value.dimension and not _is_a_name(value):
        return value.quantity.low == other.quantity.low / other.quantity.unit
    return agree(value, other)


def is_the_users_own(value: Value, question: str) -> bool:
    """The user gave it, or gave a figure from which it may come."""
    asked = _values_asked(question)
    if any(repeats(each, value) for each in asked):
        return True
    if value.dimension in POINTS:
        return any(each.dimension in (*POINTS, "time") for each in asked)
    return gives_a_figure(question) and bool(_OF_THE_USER.search(value.sentence.lowered))


def is_worked_out(value: Value, rival: Value, question: str, said: Sequence[Value], stated: Sequence[Value]) -> bool:
    """`said` has the values of the claim's whole text, and `stated` those of the rival's passage."""
    if value.dimension in POINTS:
        return False
    if _is_worded_as_a_result(value) and not _is_worded_as_a_result(rival):
        return True
    results = [*_at_other_rates(value, rival), *_sums(value, _values_asked(question), said, stated)]
    if question:
        results += _from_the_note(rival, stated)
    return any(isclose(each, value.quantity.low, rel_tol=ROUNDING) for each in results)


def gives_a_figure(question: str) -> bool:
    """The reply may then be for the user's own case."""
    return bool(_PART.search(question.lower())) or any(each.dimension != "weekday" for each in _values_asked(question))


def _values_asked(question: str) -> list[Value]:
    return [each for sentence in sentences_of(question) for each in values_of(sentence) if not _is_a_name(each)]


def _is_a_name(value: Value) -> bool:
    """As in "grade 3"."""
    before = value.sentence.lowered[: value.quantity.start].split()
    return value.quantity.kind == "count" and not NUMBERED.isdisjoint(before[-1:])


def _is_worded_as_a_result(value: Value) -> bool:
    return bool(_RESULT.search(value.sentence.lowered, *value.clause))


def _at_other_rates(value: Value, rival: Value) -> list[float]:
    """Where only one of them says what period it is for: "8 hours a day" and "40 hours"."""
    if bool(value.per) == bool(rival.per):
        return []
    return [rival.quantity.low * times**way for times in PERIODS_IN_A_LONGER for way in (1, -1)]


def _sums(value: Value, asked: Sequence[Value], said: Sequence[Value], stated: Sequence[Value]) -> Iterator[float]:
    """From two values, of which the user or its own sentence gave one."""
    given = [*asked, *(each for each in values_of(value.sentence) if each != value)]
    known = [each for each in (*asked, *said, *stated) if each != value]
    for pair in ((a.quantity, b.quantity) for a in given for b in known if a != b):
        for a, b in permutations(pair):
            yield from _results(value.quantity.kind, a, b)


def _from_the_note(rival: Value, stated: Iterable[Value]) -> Iterator[float]:
    """What is left of a share, and the rival with a value that stands beside it, or a share from its passage."""
    if rival.dimension == "share":
        yield 100 - rival.quantity.low
    for each in stated:
        one, other = each.sentence, rival.sentence
        is_beside = one == other or one.plain == other.before or other.plain == one.before
        is_an_operand = is_beside if each.dimension == rival.dimension else each.dimension == "share"
        if is_an_operand and not agree(each, rival):
            yield from map(abs, _results(rival.quantity.kind, rival.quantity, each.quantity))


def _results(kind: str, a: Quantity, b: Quantity) -> list[float]:
    if a.kind != kind or b.kind in POINTS or not b.low:
        return []
    number = b.low / b.unit
    sums = [a.low + b.low, a.low - b.low] if b.kind == kind else []
    if b.kind == "share":
        return [*sums, *(a.low * share / 100 for share in (number, 100 + number, 100 - number))]
    return [*sums, a.low * number, a.low / number]
