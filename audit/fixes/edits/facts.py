"""Picks from a note's lines the short fact that a right answer would hold. It imports no Django."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from audit.fixes.edits.lines import Line
from kebivo.nlp.contradictions.values import NUMBERED
from kebivo.nlp.keywords import SMALL, subject_of
from kebivo.nlp.patterns import contains
from kebivo.nlp.quantities import Quantity
from kebivo.nlp.quantities.wording import worded_quantities

LONGEST = 80
NEARBY = 45
"""In characters: the question's words this close to a fact tie it to the question."""

_ASKS_AMOUNT = re.compile(
    r"\bhow (?:many|much|long|often|soon|far|early|late|big|large)\b|^\W*(?:by )?when\b"
    r"|\bwhat (?:time|day|date|age|amount|percent|percentage)\b|\bwhat ?%",
    re.I,
)
_ASKS_NAME = re.compile(r"^\W*(?:who|where|which|what (?:kind|sort|type|class|category))\b", re.I)
_PERCENT = re.compile(r"%|\bper ?cent", re.I)
# An address, a channel, a form's code, quoted words, and capitals that don't open a sentence.
_NAME = re.compile(
    r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+|\b(?:[a-z][\w-]+\.)+[a-z]{2,}(?:/[\w/-]*\w)?|(?<!\w)#[a-z][\w-]+"
    r"|\b[A-Z]{1,6}-?\d[\w-]*|(?<=[\"“])\w[^\"“”]{2,40}\w(?=[.,]?[\"”])"
    r"|(?<=[\w,] )[A-Z][\w&-]+(?: (?:of |and )?[A-Z][\w&-]+){0,3}"
)
_NOUN = re.compile(r"[ -]([^\W\d]{3,})")
_CLAUSE = re.compile(r"[^,;:()!?.“”\"]+")
_WORD = re.compile(r"\w[\w'’-]*")


class Kind(IntEnum):
    """The first are the likeliest to come through an agent's rewording."""

    AMOUNT = 0
    NAME = 1
    WORDS = 2


class _Fact(NamedTuple):
    kind: Kind
    start: int
    end: int


def asks_for_an_amount(question: str) -> bool:
    return bool(_ASKS_AMOUNT.search(question))


def asks_for_a_name(question: str) -> bool:
    return bool(_ASKS_NAME.search(question)) and not asks_for_an_amount(question)


def parts_about(question: str, lines: Sequence[Line]) -> list[Line]:
    """A list in one sentence shares words with many questions, so only an item that is about this one is kept."""
    asked, parts = subject_of(question), []
    for line in lines:
        if len(items := line.text.split("; ")) < 3:
            parts.append(line)
        else:
            parts += [line._replace(text=item) for item in items if len(asked & subject_of(item)) >= len(asked) / 2]
    return parts


def amounts_in(text: str) -> list[Quantity]:
    """Not the number in "level 5", which only names something."""

    def is_a_label(amount: Quantity) -> bool:
        before = _WORD.findall(text[max(amount.start - 20, 0) : amount.start].lower())[-1:]
        return amount.kind == "count" and not NUMBERED.isdisjoint(before)

    return [amount for amount in worded_quantities(text) if not is_a_label(amount)]


def phrase_for(question: str, lines: Sequence[Line], *, reply: str = "", earlier: Sequence[str] = ()) -> str:
    """Empty if there is none. `reply` is one that answers, and `earlier` are the replies that were reported.

    What the question, such a reply or the replaced sentence holds too would pass a wrong answer, so it is never chosen.
    """
    asked, ranked = subject_of(question), []
    wanted = Kind.AMOUNT if asks_for_an_amount(question) else Kind.NAME if asks_for_a_name(question) else None
    for place, line in enumerate(parts_about(question, lines)):
        known = "\n".join([question, line.was, *earlier])
        known_terms = subject_of(f"{known} {line.heading}")
        for kind, start, end in _facts(line.text):
            phrase = line.text[start:end]
            news = len(subject_of(phrase) - known_terms)
            if len(phrase) > LONGEST or not contains(line.text, phrase) or contains(known, phrase):
                continue
            if kind is Kind.WORDS and (not news or phrase.isdecimal()):
                continue
            if kind is Kind.AMOUNT and _PERCENT.search(question) and not _PERCENT.search(phrase):
                continue
            ties = len(asked & subject_of(line.text[max(start - NEARBY, 0) : end + NEARBY]))
            weight = (-min(news, 2), len(phrase.split()), -ties) if kind is Kind.WORDS else (-ties,)
            ranked.append(((not contains(reply, phrase), kind is not wanted, place, kind, *weight, start), phrase))
    return min(ranked)[1] if ranked else ""


def _facts(text: str) -> Iterator[_Fact]:
    names = [_Fact(Kind.NAME, *found.span()) for found in _NAME.finditer(text)]
    yield from names
    for amount in amounts_in(text):
        noun = _NOUN.match(text, amount.end) if amount.kind == "count" else None
        end = noun.end() if noun and noun[1].lower() not in SMALL else amount.end
        if not any(name.start <= amount.start and amount.end <= name.end for name in names):
            yield _Fact(Kind.AMOUNT, amount.start, end)
    for clause in _CLAUSE.finditer(text):
        words = list(_WORD.finditer(text, *clause.span()))
        keys = [n for n, word in enumerate(words) if subject_of(word[0])]
        spans = ((first, last) for n, first in enumerate(keys) for last in keys[n : n + 3] if last - first < 4)
        yield from (_Fact(Kind.WORDS, words[first].start(), words[last].end()) for first, last in spans)
