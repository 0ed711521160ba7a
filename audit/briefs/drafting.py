"""What the judge is asked for a draft, and what is kept of its reply. No Django.

No code can tell whether a reworded sentence still says what a note says. So the judge only chooses: the sentences
that help, and the kinds of fact that are missing. None of its own words reach the draft.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypedDict

from pydantic import BaseModel

from kebivo.core.llm.prompts import fits
from kebivo.core.llm.protocol import Request
from kebivo.core.llm.quotes import find_quote
from knowledge.coverage.quotes import parts_of

MOST_LINES = 12
LONGEST_SUBJECT = 120
BLANKS = {
    "answer": "the answer",
    "yes_or_no": "yes or no",
    "amount": "the number or amount",
    "date": "the date or deadline",
    "who": "who it is, and how to reach them",
    "where": "the place, form or link",
    "steps": "the steps",
    "conditions": "when it applies, and to whom",
    "reason": "the reason",
}
UNBACKED = "a statement that no note was found to give"
INSTRUCTIONS = """
You are shown a question, and passages from a company's notes. Lay out a short draft of a note that answers it, as
"lines" in the order in which they should be read. Each line is one of two things.
- A sentence of a passage that helps to answer the question: copy it word for word into "quote".
- A fact that the answer needs and no passage gives: leave "quote" empty, say in "missing" what kind of fact it is, and
  copy into "about" the few words of the question that it concerns.
Use no knowledge of your own. Leave out sentences about another group, product or case.
"""


class Proposed(BaseModel):
    quote: str
    missing: Literal[
        "nothing", "answer", "yes_or_no", "amount", "date", "who", "where", "steps", "conditions", "reason"
    ]
    about: str


class Outline(BaseModel):
    lines: list[Proposed]


class Source(TypedDict):
    note: str
    text: str


class Material(TypedDict):
    question: str
    passages: list[Source]


class Line(NamedTuple):
    text: str
    source: int | None
    """The place of the passage whose words these are. None for a blank, whose text says what is to be filled in."""


def request_for(material: Material) -> Request[Outline]:
    """With as many of the best passages as fit."""
    passages = material["passages"]
    while True:
        request = Request(INSTRUCTIONS, {"question": material["question"], "passages": passages}, Outline)
        if not passages or fits(request):
            return request
        passages = passages[:-1]


def lines_of(outline: Outline, material: Material) -> list[Line]:
    lines: list[Line] = []
    for proposed in outline.lines[:MOST_LINES]:
        if proposed.quote.strip():
            lines += _quoted(proposed.quote, material["passages"]) or [Line(UNBACKED, None)]
        if proposed.missing != "nothing":
            subject = _subject(proposed.about, material["question"])
            lines.append(Line(BLANKS[proposed.missing] + (f", for “{subject}”" if subject else ""), None))
    return list(dict.fromkeys(lines)) or [Line(BLANKS["answer"], None)]


def _quoted(quote: str, passages: Sequence[Source]) -> list[Line]:
    for place, passage in enumerate(passages):
        text = "\n".join(" ".join(paragraph.split()) for paragraph in passage["text"].split("\n"))
        if span := find_quote(quote, text):
            return [Line(part, place) for part in _around(text, *span)]
    return []


def _around(text: str, start: int, end: int) -> Iterator[str]:
    """Whole sentences, and what leads in to their list: a "not" or an "only if" may lie outside the quote."""
    lead_in, at = "", 0
    for part in parts_of(text):
        first = text.index(part, at)
        at = first + len(part)
        if first < end and start < at:
            yield from filter(None, (lead_in, part))
            lead_in = ""
        elif part.endswith(":"):
            lead_in = part


def _subject(about: str, question: str) -> str:
    """The question's own words, or none."""
    words = about.strip(" ?.\"'“”").split()
    if not words or len(about) > LONGEST_SUBJECT:
        return ""
    pattern = r"\s+".join(map(re.escape, words))
    found = re.search(rf"(?<!\w){pattern}(?!\w)", question, re.I)
    return found[0] if found else ""
