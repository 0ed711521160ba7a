"""The sentences of a note that give a value or a rule, each reduced to its subject."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from kebivo.nlp.keywords import subject_of
from kebivo.nlp.quantities import MONEY, Quantity, quantities_in
from kebivo.nlp.spans import plain_quotes
from knowledge.formats.markdown.blocks import Block, blocks_of

VERSION = 3
"""Raise it when statements are read differently, and the stored ones are made again."""
LONGEST = 240
LONGEST_PLAIN_RULE = 80
MOST_IN_A_NOTE = 10_000
_MOST_IN_A_SENTENCE = 3
RULE = "rule"
BANNED, OPTIONAL, ALLOWED, REQUIRED = range(4)

_FILLING = subject_of(
    "employee customer everyone everybody people user company give receive entitled offer provide standard default "
    "current total number amount limit allowance period window deadline within least lasts long length valid set "
    "equal stands approximately around roughly exactly all always required need remember note upto more than not "
    "threshold rate time value size level item name type category"
)
_MONEY_FILLING = subject_of("cost pay priced")
_RULE_FILLING = subject_of("employee everyone everybody people user company all always any ever")
_STANCES = [
    (OPTIONAL, r"\b(?:optional|need not|needn't|(?:not|n't) (?:required?|mandatory|needed|need|have to|necessary))\b"),
    (OPTIONAL, r"(?:do|does|is|are)n't (?:required?|mandatory|needed|need|have to|necessary)\b"),
    (BANNED, r"\b(?:prohibited|forbidden|banned)\b"),
    (BANNED, r"(?:\b(?:not|never|cannot|no|non)\b|\b\w+n't\b)(?: (?:be )?(?:allowed|permitted|allow|permit)\b)?"),
    (REQUIRED, r"\b(?:must|shall|required?s?|mandatory|compulsory|always|needs?|(?:has|have) to)\b"),
    (ALLOWED, r"\b(?:may|can|allow(?:ed|s)?|permit(?:ted|s)?|welcome)\b"),
]
_STANCE_WORDS = re.compile("|".join(pattern for _, pattern in _STANCES))
_COMPILED = [(stance, re.compile(pattern)) for stance, pattern in _STANCES]
_NEGATION = re.compile(r"\b(?:not|never|cannot|no|non)\b|n't\b")
# A question, the lead-in to a list, an example, or how things might be or once were.
_NO_CLAIM = re.compile(
    r"\?$|:$|\b(?:for example|for instance|e\.g\.|such as|suppose|imagine|say|might|could|would|used to|previously)\b"
)
_HISTORY = re.compile(r"\b(?:change ?log|history|examples?|release notes|previous|old|archived?|minutes)\b", re.I)
# The space between a stop and a capital or amount, but not after "e.g." or "i.e."
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+(?=[\"“(]?[A-Z0-9$€£])")
_SPELLINGS = [
    (re.compile(pattern), word)
    for pattern, word in {
        r"\bdaily\b": "day",
        r"\bweekly\b": "week",
        r"\bmonthly\b": "month",
        r"\bnightly\b": "night",
        r"\b(?:annual(?:ly)?|yearly|annum)\b": "year",
        r"\b(?:was|were|had)\b": "formerly",
        r"\bwithout\b": "lacking",
        r"\b(?:at least|no (?:less|fewer) than)\b": "minimum",
        r"\b(?:at most|no more than)\b": "maximum",
    }.items()
]
# \0 stands where the value was, so "every" counts only as in "every 30 days".
_CUES = re.compile(r"\b(?:from|until|under|only|one|if|when|out|every(?= \0))\b")
_OUTRIGHT = re.compile("allowed|permitted|prohibited")


class Statement(NamedTuple):
    line: int
    text: str
    headings: list[str]
    subject: list[str]
    kind: str
    low: float
    """The lowest value, or the stance of a RULE."""
    high: float
    unit: float


def _sentences(block: Block) -> Iterator[tuple[int, str]]:
    if block.cells:
        (named, name), *rest = block.cells
        yield from (
            (block.line, f"{name} {named.lower()}, {column.lower()}: {value}") for column, value in rest if value
        )
        return
    line, counted = block.line, 0
    for sentence in _SENTENCE_END.split(block.text):
        start = block.text.index(sentence, counted)
        line += block.text.count("\n", counted, start)
        yield line, " ".join(sentence.split())
        line, counted = line + sentence.count("\n"), start + len(sentence)


def sentences_of(text: str) -> Iterator[str]:
    return (sentence for block in blocks_of(text) for _, sentence in _sentences(block))


def _words(lowered: str) -> frozenset[str]:
    """Small words are kept where they change what is stated, as in "from 9:00" and "until 17:00"."""
    return subject_of(lowered.replace("\0", " ")) | {f"+{cue}" for cue in _CUES.findall(lowered)}


def _respelt(lowered: str) -> str:
    for pattern, word in _SPELLINGS:
        lowered = pattern.sub(word, lowered)
    return lowered


def _subject_of_value(lowered: str, value: Quantity, quantities: list[Quantity]) -> frozenset[str]:
    rest = lowered
    for other in reversed(quantities):  # any other value is part of the subject
        token = "\0" if other is value else f" {other.kind}{other.low:.0f}x{other.high:.0f} "
        rest = rest[: other.start] + token + rest[other.end :]
    subject = _words(rest) - _FILLING
    if value.kind in MONEY:
        subject -= _MONEY_FILLING
    if _NEGATION.search(lowered):
        subject |= {"not"}
    return subject


def _stance(lowered: str, *, has_values: bool) -> int | None:
    """None unless the sentence is a rule. A short plain one, such as "Dogs come to the office.", allows its subject."""
    if len(_NEGATION.findall(lowered)) > 1:
        return None
    for stance, pattern in _COMPILED:
        if pattern.search(lowered):
            return stance
    is_plain = lowered.endswith(".") and len(lowered) <= LONGEST_PLAIN_RULE and not has_values
    return ALLOWED if is_plain else None


def _statements(line: int, sentence: str, headings: list[str]) -> Iterator[Statement]:
    if len(sentence) > LONGEST or _NO_CLAIM.search(lowered := plain_quotes(sentence).lower()):
        return
    lowered = _respelt(lowered)
    quantities = quantities_in(lowered)
    if len(quantities) <= _MOST_IN_A_SENTENCE:
        for each in quantities:
            subject = _subject_of_value(lowered, each, quantities)
            yield Statement(line, sentence, headings, sorted(subject), each.kind, each.low, each.high, each.unit)
    if (stance := _stance(lowered, has_values=bool(quantities))) is not None:
        subject = _words(_STANCE_WORDS.sub(" ", lowered)) - _RULE_FILLING
        fewest_words = 1 if _OUTRIGHT.search(lowered) else 2  # "Smoking is prohibited" needs no more
        if len(subject) >= fewest_words:
            yield Statement(line, sentence, headings, sorted(subject), RULE, stance, 0, 0)


def statements_of(text: str) -> list[Statement]:
    """A note that has too many gives one more than the most, which shows that it was cut."""
    found: list[Statement] = []
    for block in blocks_of(text):
        if any(map(_HISTORY.search, block.headings)):
            continue
        for line, sentence in _sentences(block):
            found += _statements(line, sentence, list(block.headings))
            if len(found) > MOST_IN_A_NOTE:
                return found[: MOST_IN_A_NOTE + 1]
    return found


@lru_cache(maxsize=50_000)
def topic_of(title: str) -> frozenset[str]:
    """A title's or heading's words, spelt as a subject's are."""
    return subject_of(_respelt(title.lower())) - _FILLING
