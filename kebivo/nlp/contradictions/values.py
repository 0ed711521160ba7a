"""The values in a sentence, with what the words around say of each: a bound, a rate, a condition, a rough figure."""

import re
from functools import lru_cache
from typing import NamedTuple

from kebivo.nlp.contradictions.sentences import Sentence, clauses_of, is_dated_figure, is_in_example
from kebivo.nlp.contradictions.speakers import speaks_of_itself
from kebivo.nlp.keywords import SMALL, root_of
from kebivo.nlp.quantities import MONEY, Quantity
from kebivo.nlp.quantities.units import measure_of
from kebivo.nlp.quantities.wording import DATE, worded_quantities
from kebivo.nlp.spans import word_set

DAY = 86_400
ACROSS_UNITS, ROUGHLY = 0.15, 0.25
POINTS = ("clock", "weekday", "nth", DATE)
"""Kinds that say when, and not how much."""

_AT_LEAST = r"at least|minimum(?: of)?|(?:no|not) (?:less|fewer) than"
_AT_MOST = (
    r"up to|at most|max(?:imum)?(?: of)?|within|(?:no|not|never) (?:\w+ )?(?:more than|exceed)|capped at|limited to"
)
_BOUNDS = {
    "least": re.compile(rf"\b(?:{_AT_LEAST})\W+(?:an? |the )?$"),
    "most": re.compile(rf"\b(?:{_AT_MOST})\W+(?:an? |the )?$"),
    "threshold": re.compile(
        r"\b(?:over|above|under|below|(?:more|less|fewer|longer|greater) than|exceed\w*|beyond)\W+$"
    ),
    "first": re.compile(r"\b(?<!for the )(?<!for your )first\W+$"),
    "last": re.compile(r"\b(?:last|past|final)\W+$"),
    "start": re.compile(
        r"\b(?:from|between|(?:start|begin|open)\w*(?: on| at| in)?|(?:start|begin|open) until)\W+(?:the )?$"
    ),
    "end": re.compile(r"\b(?:to|until|till|through|and|(?:end|finish|close)\w*(?: on| at| in)?)\W+(?:the )?$"),
}
_RANGE_GOES_ON = re.compile(r"\.? ?(?:[-–]|to |through |until )")
_OR_MORE = re.compile(r" or (?:more|less|fewer|longer|higher|lower|over|under|above|below)\b")
_ANCHOR = re.compile(r"\W*(?:(?P<before>before|ahead|prior|in advance|notice)|(?P<after>after|from|following))\b")
_ROUGH = re.compile(r"(?:\b(?:about|around|roughly|approx\w*|nearly|almost|some|just (?:over|under))\W+|~ ?)$")
_PERIOD = r"hour|day|night|week|month|quarter|year"
_RATE = re.compile(
    rf"(?: [a-z-]+){{0,3}}?\s*(?:/ ?|(?<!\bfor )(?<!\bafter )(?<!\bwithin )\b(?:per|a|an|each|every) (?:\w+ )??)"
    rf"(?P<noun>{_PERIOD}|mo|yr|annum)\b(?!'|-)"
    r"|\s+(?P<adverb>hourly|daily|weekly|monthly|quarterly|yearly|annual)"
)
_RATE_BEFORE = re.compile(r"\b(?P<adverb>hourly|daily|weekly|monthly|quarterly|yearly|annual)\b[a-z ]{0,40}$")
_RATE_DAYS = {"ho": 1 / 24, "da": 1, "ni": 1, "we": 7, "mo": 30.4, "qu": 91.25, "ye": 365, "yr": 365, "an": 365}
_CONDITION = re.compile(r"(?:\b(?:if|when|unless|whether)\b|^\W*for\b)[^,:]*$")
_DENIAL = re.compile(r"(?:\bnot|n't|\brather than|\binstead of)\W+(?:\w+ )?$")
NUMBERED = word_set(
    "step version revision release section chapter part page figure table appendix phase stage level tier grade "
    "option item question rule round priority severity day week month year room floor line row column issue ticket"
)
_COUNTED = re.compile(r"-(?P<one>[a-z]{3,})|\+? (?:[a-z-]+ )??(?P<many>[a-z]{2,}s(?<!ss)|people|staff|children)\b")
_UNIT_BEFORE = re.compile(r"(?<!\d )\b(minutes|hours|days|weeks|months|years)\b\D*$")
_NUMBER_OF = re.compile(r"\bnumber of \D* is $")
_DAYS = re.compile(r" (?:work ?)?(?:days|weeks|shifts)\b")
_BARE = re.compile(r"\s*$|[.,;)]| (?:at|per|each)\b")
_DAY_OF_A_PERIOD = re.compile(r"\s*$|[.,;)]| (?:of|day|each|every|and|or)\b")
_OR_TWO = re.compile(r" or two\b")
_YEAR_AFTER = re.compile(r",? (?:19|20)\d\d")
_ZONE = re.compile(r"\W{0,3}(?:m\W+)?([ecmp])(?:[sd]?t|astern|entral|ountain|acific)\b|\W{0,3}(utc|gmt|bst|ces?t)\b")


class Value(NamedTuple):
    quantity: Quantity
    sentence: Sentence
    clause: tuple[int, int]
    dimension: str
    """Only values of one dimension can disagree."""
    bound: str
    per: float
    """The days in a rate's period, or 0."""
    is_rough: bool
    is_condition: bool
    is_claim: bool

    def words(self, *, with_rate: bool) -> str:
        rate = _RATE.match(self.sentence.lowered, self.quantity.end) if with_rate else None
        return " ".join(self.sentence.text[self.quantity.start : rate.end() if rate else self.quantity.end].split())


@lru_cache(maxsize=16_384)
def values_of(sentence: Sentence) -> tuple[Value, ...]:
    found: list[Value] = []
    for quantity in worded_quantities(sentence.plain):
        value = _value(quantity, sentence)
        found.append(value._replace(is_claim=False) if found and _only_describes(quantity, found[-1]) else value)
    return tuple(found)


def _value(quantity: Quantity, sentence: Sentence) -> Value:
    lowered = sentence.lowered
    clause = next((start, end) for start, end in clauses_of(lowered) if quantity.start <= end)
    before, after = lowered[clause[0] : quantity.start], lowered[quantity.end :]
    if quantity.kind == "count" and after.startswith(" of them"):
        quantity = _with_its_unit(quantity, f"{sentence.before.lower()} {before}")
    elif quantity.kind == "count" and _BARE.match(after) and (named := _NUMBER_OF.search(before)):
        quantity = _with_its_unit(quantity, named[0])
    dimension, bound = _dimension(quantity, sentence), _bound(quantity, before, after)
    is_denied = not bound and _DENIAL.search(before)
    is_aside = is_denied or is_in_example(lowered, quantity.start) or _YEAR_AFTER.match(after) or _OR_TWO.match(after)
    is_of_something_else = is_dated_figure(lowered, quantity.start) or speaks_of_itself(lowered[: quantity.start])
    return Value(
        quantity,
        sentence,
        clause,
        dimension,
        bound,
        per=_per(quantity, before, after),
        is_rough=bool(_ROUGH.search(before)) or after.startswith(" or so"),
        is_condition=bool(_CONDITION.search(before)),
        is_claim=sentence.is_claim and bool(dimension) and not (is_aside or is_of_something_else),
    )


def _only_describes(quantity: Quantity, previous: Value) -> bool:
    """As the second does in "$50 each month" and in "three eight-hour shifts"."""
    if quantity.kind == "interval":
        return bool(previous.per)
    return previous.quantity.kind == "count" and previous.quantity.end + 1 == quantity.start


def _with_its_unit(quantity: Quantity, before: str) -> Quantity:
    """A bare number may have had its unit named before it: "the number of hours is 12"."""
    named = _UNIT_BEFORE.search(before)
    if not (named and (measure := measure_of(named[1]))):
        return quantity
    size = measure.size
    return quantity._replace(kind=measure.kind, low=quantity.low * size, high=quantity.high * size, unit=size)


def _dimension(quantity: Quantity, sentence: Sentence) -> str:
    """Empty for a number that names something, such as a step or a version."""
    after = sentence.lowered[quantity.end :]
    if "-hour" in sentence.lowered[quantity.start : quantity.end] and _DAYS.match(after):
        return ""  # "eight-hour days" only says what a day is
    if quantity.kind == "working time":
        return "time"
    if quantity.kind == "interval" and sentence.lowered.endswith("ly", 0, quantity.end):
        following = "".join(re.findall(r"^ ([a-z]+)", after))  # "hourly rates" are not paid every hour
        return "interval" if not following or following in SMALL or following == "basis" else ""
    if quantity.kind == "nth":
        return "nth" if _DAY_OF_A_PERIOD.match(after) else ""
    if quantity.kind != "count":
        return quantity.kind
    earlier = sentence.plain[: quantity.start].split()
    is_named = bool(earlier) and (earlier[-1].lower() in NUMBERED or (len(earlier) > 1 and not earlier[-1].islower()))
    counted = _COUNTED.match(after)
    if is_named or not counted or after.split()[0] in SMALL:
        return ""
    noun = counted["one"] or counted["many"]
    return "" if noun in SMALL or measure_of(noun) else f"count of {root_of(noun)}"


def _bound(quantity: Quantity, before: str, after: str) -> str:
    names = ("start", "end") if quantity.kind in POINTS else ("least", "most", "threshold", "first", "last")
    if quantity.kind in POINTS and _RANGE_GOES_ON.match(after):
        return "start"
    if quantity.kind not in POINTS and _OR_MORE.match(after):
        return "threshold"
    return next((name for name in names if _BOUNDS[name].search(before)), "")


def _per(quantity: Quantity, before: str, after: str) -> float:
    if quantity.kind in (*POINTS, "interval", "share"):
        return 0
    found = _RATE.match(after) or (_RATE_BEFORE.search(before) if quantity.kind in MONEY else None)
    return _RATE_DAYS[found[found.lastgroup or 0][:2]] if found else 0


def anchor_of(value: Value) -> str:
    """Whether a duration runs "before" or "after" something, if the sentence says."""
    found = _ANCHOR.match(value.sentence.lowered, value.quantity.end) if value.dimension == "time" else None
    return (found.lastgroup or "") if found else ""


def zone_of(value: Value) -> str:
    found = _ZONE.search(value.sentence.lowered, value.quantity.end) if value.dimension == "clock" else None
    return (found[1] or found[2]) if found else ""


def agree(one: Value, other: Value) -> bool:
    """Whether they can be read as the same, in any units."""
    a, b = one.quantity, other.quantity
    if {a.kind, b.kind} == {"nth", DATE}:
        return a.low % 100 == b.low % 100
    if {a.kind, b.kind} == {"time", "interval"}:
        return _overlap(a, b, 1, ACROSS_UNITS)
    if one.dimension != other.dimension:
        return False
    if a.kind == "clock":  # 4:30 may be in the afternoon
        return a.low % 720 == b.low % 720
    if a.kind in POINTS:
        return _overlap(a, b, 1, 0)
    slack = ROUGHLY if one.is_rough or other.is_rough else ACROSS_UNITS if a.unit != b.unit else 0
    factors = conversions(a, b)
    if one.per and other.per and one.per != other.per:
        factors = [each * other.per / one.per * week for each in factors for week in (1, 5 / 7, 7 / 5)]
        slack = max(slack, ACROSS_UNITS)
    return any(_overlap(a, b, factor, slack) for factor in factors)


def conversions(a: Quantity, b: Quantity) -> list[float]:
    """A week may be five working days, and a day eight hours."""
    if a.kind not in ("time", "working time") or (a.unit == b.unit and a.kind == b.kind):
        return [1]
    if a.unit > b.unit or (a.unit == b.unit and a.kind == "time"):
        return [1 / factor for factor in conversions(b, a)]
    days = [3] if a.unit < DAY <= b.unit else [1]
    weeks = [7 / 5] if a.unit <= DAY and (b.unit > DAY or a.kind != b.kind) else [1]
    return [1, days[0] * weeks[0]]


def _overlap(a: Quantity, b: Quantity, factor: float, slack: float) -> bool:
    reach = 1 + slack + 1e-9
    return a.low * factor <= b.high * reach and b.low <= a.high * factor * reach
