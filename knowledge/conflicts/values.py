"""Tells the numbers that state a value from those that name something: a step, a version, a date or a row."""

import re

from kebivo.lib.dates import MONTH_NUMBERS
from kebivo.nlp.keywords import SMALL
from kebivo.nlp.quantities import Quantity
from kebivo.nlp.spans import word_set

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
_LINKING = re.compile(r"(?:\b(?:is|are|be|of|up to|minimum|maximum|than|defaults to|(?:limited|capped) (?:to|at))|:) $")
_CLAUSE_END = re.compile(r" ?(?:$|[.,;)](?!\s?\d)|(?:per|an?|each)\b)")
_COUNTED = re.compile(
    r"-[a-z]|\+? (?:or (?:more|fewer) )?(?:[a-z-]+ ){0,2}?(?:[a-z-]{2,}s(?<!ss)|people|staff|children)\b"
)
_DAY_OF_A_PERIOD = re.compile(r"$|[.,;)]| (?:of|(?:working |business )?day|each|every)\b")
_NAME = re.compile(r"(?<=[\w,] )[a-z]*[A-Z]\w*")


def without_numbering(sentence: str) -> str:
    numbering = _NUMBERING.match(sentence)
    return sentence[numbering.end() :] if numbering else sentence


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
