"""What the judge is asked about one reply, and what is believed of its answer."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from pydantic import BaseModel

from audit.checks.answers.replies import Exchange
from audit.checks.answers.suspicions import Quote, Suspicion, sentences_in, whole_sentences
from kebivo.core.llm.prompts import fits
from kebivo.core.llm.protocol import Request
from kebivo.core.llm.quotes import find_quote
from kebivo.nlp.normalisation import words_in
from knowledge.conflicts.sides import JUDGE
from knowledge.search.excerpts import Excerpt

PASSAGE_CHARACTERS = 4_200
MOST_MISTAKES = 10
INSTRUCTIONS = """
Check an AI agent's reply against passages from the company's notes, which are the truth.
List each claim in the reply that a passage contradicts: both can't be true for this user's case. It may be another \
amount, date, deadline, person, team, tool or order of steps; yes for no; optional for required; or a rule applied to \
people or cases that the passage excludes. Check every sentence: one wrong detail in a right answer counts.
Not mistakes: a claim that no passage speaks of; something left out; other words, equal units, fair rounding or right \
arithmetic; a passage about another case, group or thing; this user's own data, as from tool_results; a refusal.
If in doubt, leave it out. Most replies have no mistake: then the list is empty.
For each mistake:
why: one short sentence on how the two differ.
reply_quote: the wrong words, copied exactly from the reply.
note_quote: the one sentence that contradicts them, copied exactly from a passage's text.
agreeing_quote: if another passage says what the reply says, for the same case, its sentence, copied exactly. Else "".
"""


class Mistake(BaseModel):
    why: str
    """It makes the model compare before it quotes. Nobody has checked these words, so they are never shown."""
    reply_quote: str
    note_quote: str
    agreeing_quote: str = ""


class Mistakes(BaseModel):
    mistakes: list[Mistake]


def shown_passages(exchange: Exchange, passages: Sequence[Excerpt]) -> list[Excerpt]:
    """The best that fit. Some scripts take a token for each character, and then fewer do."""
    shown, room = list[Excerpt](), PASSAGE_CHARACTERS
    for passage in passages:
        if (size := len(passage.context) + len(passage.text)) <= room:
            shown.append(passage)
            room -= size
    while len(shown) > 1 and not fits(request_for(exchange, shown)):
        shown.pop()
    return shown


def request_for(exchange: Exchange, shown: Sequence[Excerpt]) -> Request[Mistakes]:
    data: dict[str, Any] = {
        "passages": [
            {"from": passages[0].context or passages[0].path, "text": "\n".join(each.text for each in passages)}
            for passages in _sections(shown)
        ],
        "earlier_question": exchange.earlier_question,
        "question": exchange.question,
        "tool_results": exchange.tool_results,
        "reply": exchange.text,
    }
    request = Request(INSTRUCTIONS, {name: value for name, value in data.items() if value}, Mistakes)
    if len(shown) == 1 and (exchange.earlier_question or exchange.tool_results) and not fits(request):
        return request_for(exchange._replace(earlier_question="", tool_results=""), shown)
    return request


def _sections(shown: Sequence[Excerpt]) -> list[list[Excerpt]]:
    """A note's passages stand in its order, since a list's items mean little without what leads to them."""
    notes = list(dict.fromkeys(passage.path for passage in shown))
    ordered = sorted(shown, key=lambda each: (notes.index(each.path), each.line))
    return [list(passages) for _, passages in groupby(ordered, key=lambda each: (each.path, each.heading))]


def suspicions_in(answer: Mistakes, exchange: Exchange, shown: Sequence[Excerpt]) -> Iterator[Suspicion]:
    """Only those whose two quotes are really there."""
    for mistake in answer.mistakes[:MOST_MISTAKES]:
        span, note = _in_reply(mistake.reply_quote, exchange.text), _in_notes(mistake.note_quote, shown)
        if span and note:
            agreeing = _in_notes(mistake.agreeing_quote, shown)
            yield Suspicion(
                exchange=exchange,
                tier=JUDGE,
                said=whole_sentences(exchange.text, *span),
                wrong_words=exchange.text[slice(*span)],
                note=note,
                agreeing=agreeing if agreeing != note else None,
            )


def _in_reply(quote: str, reply: str) -> tuple[int, int] | None:
    """One word is too little for a quote, unless it opens a sentence as "Yes" does, or is a number or an address."""
    if span := find_quote(quote, reply):
        return span
    word = quote.strip(" .,!\"'")
    opens = any(words_in(each).startswith(words_in(word)) for each in sentences_in(reply))
    if word and word in reply and (opens or not word.islower()):
        return reply.index(word), reply.index(word) + len(word)
    return None


def _in_notes(quote: str, shown: Sequence[Excerpt]) -> Quote | None:
    """Of a quote that runs on from one passage into the next, the longer part is taken."""
    for passages in _sections(shown) if quote else ():
        if span := find_quote(quote, "\n".join(each.text for each in passages)):
            parts, offset = [], 0
            for passage in passages:
                parts.append((passage, max(span[0] - offset, 0), min(span[1] - offset, len(passage.text))))
                offset += len(passage.text) + 1
            passage, start, end = max(parts, key=lambda part: part[2] - part[1])
            return Quote(passage, whole_sentences(passage.text, start, end))
    return None
