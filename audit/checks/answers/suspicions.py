"""What either tier found, in one shape, so that both name a mistake in the same way."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from audit.checks.answers.replies import Exchange
from kebivo.nlp.contradictions import Contradiction
from kebivo.nlp.detectors.personal_data import masked
from kebivo.nlp.keywords import subject_of
from kebivo.nlp.normalisation import words_in
from kebivo.nlp.quantities import quantities_in
from kebivo.nlp.spans import lower_case, prose_of, sentence_around
from knowledge.conflicts.sides import LOCAL
from knowledge.search.excerpts import Excerpt

SAME_SUBJECT = 0.5
_SENTENCE = re.compile(r"\S.*?(?:(?<!\b[ap]\.m)(?<!\be\.g)(?<!\bi\.e)[.!?](?=\s)|$)", re.M)
_UNITS = subject_of("business working calendar minute hour day week month year percent")


class Value(NamedTuple):
    kind: str
    low: float
    high: float


class Quote(NamedTuple):
    passage: Excerpt
    text: str
    """Whole sentences of it."""


@dataclass(frozen=True, kw_only=True)
class Suspicion:
    exchange: Exchange
    tier: str
    said: str
    """Whole sentences of the reply."""
    wrong_words: str
    """The part of them that differs, as narrowly as the tier could tell."""
    note: Quote
    agreeing: Quote | None = None
    """A passage that says what the reply does."""

    @cached_property
    def values(self) -> frozenset[Value]:
        """Those that the reply has in place of the note's. None where it is wrong in another way."""
        stated = values_in(self.note.text)
        kinds = {each.kind for each in stated}
        rivals = frozenset(each for each in values_in(self.wrong_words) - stated if each.kind in kinds)
        return rivals - values_in(self.exchange.question) or rivals

    @property
    def subject(self) -> str:
        """One mistake is one sentence of a note, with the same wrong values, however the reply words them."""
        words, kinds = subject_of(self.said), {each.kind for each in self.values}
        deciding = max(
            sentences_in(self.note.text) or [self.note.text],
            key=lambda each: (any(value.kind in kinds for value in values_in(each)), len(words & subject_of(each))),
        )
        return f"{self.note.passage.path}\n{words_in(deciding)}\n{sorted(map(tuple, self.values))}"

    @property
    def marks(self) -> list[str]:
        """Name the reply's sentences without keeping them."""
        sentences = sentences_in(masked(self.said))
        return [hashlib.sha256(words_in(each).encode()).hexdigest()[:16] for each in sentences]

    def is_on_subject(self, other: str) -> bool:
        """Whether this other sentence is about what the note's is."""
        return _overlap(subject_of(other), subject_of(self.note.text)) >= SAME_SUBJECT

    def is_backed_by(self, other: Quote) -> bool:
        """Whether one that it follows shares more with it than the value, whose units any deadline would share."""
        theirs = subject_of(other.text) - _UNITS
        said, stated = (subject_of(each) - _UNITS for each in (f"{self.exchange.question} {self.said}", self.note.text))
        quotes_the_note = bool(_naming(stated)) and _naming(stated) <= said
        if quotes_the_note and _naming(theirs) - said - subject_of(self.note.passage.context):
            return False  # the other is about something more, such as another kind of leave
        pairs = (theirs, stated), (theirs | subject_of(other.passage.context), said)
        return not (theirs and said) or any(_overlap(*pair) >= SAME_SUBJECT for pair in [*pairs, (theirs, said)])

    def follows(self, other: str) -> bool:
        """Whether the reply says what this other sentence does, on the point where it differs from the note."""
        theirs, stated = subject_of(other), subject_of(self.note.text)
        said = subject_of(f"{self.exchange.question} {self.said}")
        if self.values:
            is_related = self.is_on_subject(other) or _overlap(theirs, said) >= SAME_SUBJECT
            return is_related and self.values <= values_in(other)
        if not self.is_on_subject(other):
            return False
        if ("not" in theirs) != ("not" in stated):
            return True
        shared = len(said & (theirs - stated))
        return 2 * shared >= len(theirs - stated) and shared > len(subject_of(self.said) & (stated - theirs))


def from_local_tier(exchange: Exchange, passages: Sequence[Excerpt], found: Contradiction) -> Suspicion:
    passage = passages[found.passage]
    return Suspicion(
        exchange=exchange,
        tier=LOCAL,
        said=found.claimed.strip(),
        wrong_words=found.claimed_value,
        note=Quote(passage, found.stated.strip()),
    )


def whole_sentences(text: str, start: int, end: int) -> str:
    first, last = sentence_around(text, start, end)
    return text[first : last + 1].strip()


def sentences_in(text: str) -> list[str]:
    return _SENTENCE.findall(text)


def values_in(text: str) -> frozenset[Value]:
    """Agents say "days" and "working days" for the same thing."""
    quantities = quantities_in(lower_case(prose_of(text)))
    return frozenset(
        Value(each.kind.removeprefix("working "), float(each.low), float(each.high)) for each in quantities
    )


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    """The share of the shorter one's words, numbers apart, that the other has too."""
    first, second = _naming(one), _naming(other)
    return len(first & second) / max(min(len(first), len(second)), 1)


def _naming(words: frozenset[str]) -> set[str]:
    return {word for word in words if not word[0].isdigit()} - {"not"}
