"""Tells the numbers that state a value from those that name something: a step, a version, a date or a row."""

import re

from kebivo.lib.dates import MONTH_NUMBERS
from kebivo.nlp.keywords import SMALL
from kebivo.nlp.quantities import Quantity, quantities_in
from kebivo.nlp.spans import word_set

DATE = "date"
_NUMBERED = word_set(
    "step version revision release section chapter part page figure table appendix phase stage level tier grade "
    "option item question rule round priority severity day week month year room floor line row column issue ticket "
    "error code status id"
)
# "Step 4:", "2.1 Setup", and an agenda's "9:30 - Welcome"
_NUMBERING = re.compile(r"(?i:step) \d[\d.]*\b[\s:.)–—-]*|\d{1,2}(?:[.:]\d+)*(?:[.)]| [–—-])? (?=[A-Z][a-z])")
_MONTH = "|".join(MONTH_NUMBERS)
_MONTH_BEFORE = re.compile(rf"\b(?:{_MONTH})\.? (?:the )?$")
_MONTH_AFTER = re.compile(rf" (?:of )?(?:{_MONTH})\b")
_DATE = re.compile(
    rf"\b(?:(?P<first>{_MONTH})\.? (?:the )?)?(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b(?![.:]\d)"
    rf"(?(first)| (?:of )?(?P<last>{_MONTH})\b)"
)
# A thing has one start or deadline, but may be closed or held on many days.
_ONLY_DATE = re.compile(
    r"\b(?:due|by|before|until|no later than|(?:deadline|cut-?off)(?: is|:)"
    r"|(?:start|end|open|close|expire|renew|reset)s?|begin(?:s|ning)?)(?: on)?(?: the)? $"
)
_LINKING = re.compile(r"(?:\b(?:is|are|be|of|up to|minimum|maximum|than|defaults to|(?:limited|capped) (?:to|at))|:) $")
_CLAUSE_END = re.compile(r" ?(?:$|[.,;)](?!\s?\d)|(?:per|an?|each|for|in|unless|if|when)\b)")
_COUNTED = re.compile(
    r"-[a-z]|\+? (?:or (?:more|fewer) )?(?:[a-z-]+ ){0,2}?(?:[a-z-]{2,}s(?<!ss)|people|staff|children)\b"
)
_DAY_OF_A_PERIOD = re.compile(r"$|[.,;)]| (?:of|(?:working |business )?day|each|every)\b")
_SETTING = re.compile(r"\b(?:on port|extension|aged?) $")
_NAME = re.compile(r"(?<=[\w,] )[a-z]*[A-Z]\w*")


def without_numbering(sentence: str) -> str:
    numbering = _NUMBERING.match(sentence)
    if not numbering or (numbering[0].strip().isdecimal() and _starts_with_a_measure(sentence)):
        return sentence
    return sentence[numbering.end() :]


def _starts_with_a_measure(sentence: str) -> bool:
    return any(each.start == 0 and each.kind != "count" for each in quantities_in(sentence.lower()))


def _fixed_dates(lowered: str) -> list[re.Match[str]]:
    if not any(map(str.isdigit, lowered)):
        return []
    return [found for found in _DATE.finditer(lowered) if _ONLY_DATE.search(lowered, 0, found.start())]


def quantities_and_dates_in(lowered: str) -> list[Quantity]:
    """In order. A start or deadline, such as "due by 5 April", is one quantity with its month."""
    quantities = quantities_in(lowered)
    for found in _fixed_dates(lowered):
        day = MONTH_NUMBERS[found["first"] or found["last"]] * 100 + int(found["day"])
        quantities = [each for each in quantities if each.end <= found.start() or each.start >= found.end()]
        quantities.append(Quantity(DATE, day, day, 1, *found.span()))
    return sorted(quantities, key=lambda each: each.start)


def without_fixed_dates(sentence: str) -> str:
    """So that the month of a deadline isn't taken for the period that the sentence is about."""
    for found in _fixed_dates(sentence.lower()):
        sentence = re.sub(re.escape(found[0]), "", sentence, count=1, flags=re.I)
    return sentence


def is_value(quantity: Quantity, *, lowered: str, written: str) -> bool:
    """`lowered` is the text that the quantity was found in, and `written` the same with its capitals."""
    before, after = lowered[: quantity.start], lowered[quantity.end :]
    if after.startswith(":") and len(before.split()) < 3:  # "30 days: meet the team"
        return False
    if quantity.kind not in ("count", "nth"):
        return True
    if _MONTH_BEFORE.search(before) or _MONTH_AFTER.match(after):
        return False
    if quantity.kind == "nth":  # "the 25th of each month", and not "the 2nd interview"
        return bool(_DAY_OF_A_PERIOD.match(after))
    if _SETTING.search(before):
        return True
    if linking := _LINKING.search(before):
        named = before[: linking.start()].split()[-2:]
        if _CLAUSE_END.match(after):  # "the limit is 5", and not "the version is 5"
            return _NUMBERED.isdisjoint(named[-1:] if named[-1:] != ["number"] else named)
    return _counts_something(before, after, written)


def _counts_something(before: str, after: str, written: str) -> bool:
    """As in "takes 3 reviewers" or "a 10-digit code", and not in "step 3 follows" or "on Python 3 servers"."""
    previous = "".join(before.split()[-1:])
    if previous in _NUMBERED or previous in map(str.lower, _NAME.findall(written)):
        return False
    following = "".join(after.split()[:1])
    return bool(_COUNTED.match(after)) and (following not in SMALL or following == "per")
