"""A text's sentences and their clauses, and which of them claim something about how things are."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from kebivo.nlp.contradictions.speakers import is_unsure
from kebivo.nlp.keywords import SMALL
from kebivo.nlp.spans import FENCED, blanked, lower_case, plain_quotes, without_urls

LONGEST = 500
NARROWEST, WIDEST = 60, 120
"""Of the lines of a wrapped paragraph."""

_ABBREVIATIONS = r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\bInc\.)(?<!pprox\.)(?<!\bU\.S\.)(?<!\b[DM]r\.)"
_STOP = re.compile(rf"(?<=[.!?]){_ABBREVIATIONS}[*_\"”')]*\s+(?=[*_\"“(]*[A-Z0-9$€£#@])")
_BULLET = re.compile(r"\s*(?:(?:[-*+•>]|#{1,6}|\d\d?[.)])\s+)*")
_MARKUP = re.compile(r"\]\([^)\n]*\)|\[\[[^\]\n]*\]\]|\[\^?\d+\]|[*`\[\]]|\b_+|_+\b|\n")
_HISTORY = re.compile(
    r"\b(?:change ?log|history|revisions?|examples?|samples?|release notes|archived?|retired|deprecated|myths?)\b", re.I
)
_EXAMPLE = re.compile(r"\b(?:for example|for instance|e\.g\b|suppose|imagine|let's say|example:|as an example)")
_LOOKING_BACK = re.compile(
    r"\b(?:(?<!be )(?<!is )(?<!are )used to|previously|formerly|originally|ago|so far|in the past\b(?! \d)"
    r"|last (?:week|month|quarter|year)|(?:in|since|until|before) (?:19|20)\d\d)\b"
)
# "($900 in 2024)" dates its own figure, and not the sentence.
_DATED_FIGURE = re.compile(r"\([$€£]?\d[^()]* (?:in|since|until|before) (?:19|20)\d\d\)")
_QUESTION = re.compile(r"\?[!\"')]*$")
_CODE = re.compile(r"[{}]|\w ?=+>? ?\S")
_REVISION_ROW = re.compile(r"(?:version|revision|rev|release|date): [^;]*;")
_CLAUSE_BREAK = re.compile(
    r"; |: (?=\w+ \w+ \w)| [-–—]+ |—"
    r"|,? (?=(?:with no|therefore|but|though|although|however|whereas|because|otherwise)\b)"
    r"|, (?=(?:so|which|while|since|as|then|or (?:you|it|they|we))\b)|, and "
    r"|,? and (?=(?:you|it|they|we|there|the \w+ \w+s)\b)"
    r"| and (?=(?:can|cannot|must|may|should|will|do|does|is|are|never|\w+n'?t)\b)| so (?=(?:you|it|they|we|that)\b)"
)


class Sentence(NamedTuple):
    text: str
    """As it was written."""
    plain: str
    """Of the same length, without its markup and addresses."""
    before: str
    """The sentence before it, or the lead-in to its list."""
    is_claim: bool

    @property
    def lowered(self) -> str:
        return lower_case(self.plain)


@lru_cache(maxsize=4096)
def sentences_of(text: str, heading: str = "") -> tuple[Sentence, ...]:
    return tuple(read_sentences(text, heading))


def read_sentences(text: str, heading: str = "") -> Iterator[Sentence]:
    """One at a time, for a reader that may stop early."""
    is_history = bool(_HISTORY.search(heading.rpartition("›")[2]))
    lead, before = "", ""
    for line in _paragraphs(FENCED.sub("\n\n", text) if "```" in text or "~~~" in text else text):
        is_example = bool(_EXAMPLE.search(lead.lower()))
        for number, written in enumerate(_split(line)):
            plain = without_urls(blanked(plain_quotes(written), _MARKUP))
            lowered = lower_case(plain).strip()
            # An example goes on to the end of its paragraph.
            is_example = is_example or bool(_EXAMPLE.match(lowered))
            is_claim = not (is_history or is_example) and _is_claim(lowered)
            yield Sentence(written, plain, (lead or before) if number == 0 else before, is_claim)
            before = plain
        if before.rstrip().endswith(":"):
            lead = before


def _paragraphs(text: str) -> list[str]:
    """A line's end may part two list items, or only be where the writer wrapped a sentence."""
    lines = text.split("\n")
    goes_on = [_goes_on(line, following) for line, following in pairwise(lines)]
    is_wrapped = any(goes_on) and max(map(len, lines)) <= WIDEST
    paragraphs = lines[:1]
    for (line, following), is_sure in zip(pairwise(lines), goes_on, strict=True):
        if is_sure or (is_wrapped and len(line) >= NARROWEST and line[-1].isalnum()):
            paragraphs[-1] += f"\n{following}"
        else:
            paragraphs.append(following)
    return paragraphs


def _goes_on(line: str, following: str) -> bool:
    if (
        not (line.strip() and following.strip())
        or line.rstrip()[-1] in ".!?:;"
        or _BULLET.sub("", following, count=1) != following
    ):
        return False
    return following[0].islower() or following[0] == "(" or line.split()[-1] in SMALL or line.endswith(",")


def _split(line: str) -> Iterator[str]:
    for sentence in _STOP.split(_BULLET.sub("", line, count=1)):
        if sentence := sentence.strip()[: 2 * LONGEST]:
            yield sentence


def _is_claim(lowered: str) -> bool:
    # A lead-in leaves its subject to its list.
    if len(lowered) > LONGEST or lowered.endswith(":") or _QUESTION.search(lowered) or _REVISION_ROW.match(lowered):
        return False
    if 2 * len(lowered.encode("ascii", "ignore")) < len(lowered):
        return False  # in another script, which neither the rules nor the model read
    return not (_LOOKING_BACK.search(_DATED_FIGURE.sub("", lowered)) or is_unsure(lowered) or _CODE.search(lowered))


def is_in_example(lowered: str, place: int) -> bool:
    """What follows "for example" is one, up to the bracket that closes it."""
    return any(")" not in lowered[found.end() : place] for found in _EXAMPLE.finditer(lowered, 0, place))


def is_dated_figure(lowered: str, place: int) -> bool:
    return any(found.start() < place < found.end() for found in _DATED_FIGURE.finditer(lowered))


def clauses_of(lowered: str) -> list[tuple[int, int]]:
    """Where each starts and ends."""
    breaks = list(_CLAUSE_BREAK.finditer(lowered))
    starts, ends = [0, *(each.end() for each in breaks)], [*(each.start() for each in breaks), len(lowered)]
    return list(zip(starts, ends, strict=True))
