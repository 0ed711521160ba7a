"""Compares each claim with its passages, for other values and for opposite rules."""

from collections.abc import Sequence
from functools import lru_cache

from kebivo.nlp.contradictions.cases import Case, Contradiction, Embedder
from kebivo.nlp.contradictions.other_values import other_values
from kebivo.nlp.contradictions.sentences import read_sentences
from kebivo.nlp.contradictions.stances import yes_or_no_at_start
from kebivo.nlp.contradictions.subjects import Meanings, Place
from kebivo.nlp.contradictions.values import values_of
from kebivo.nlp.contradictions.yes_or_no import opposite_rules, states_a_rule


def may_contradict(text: str) -> bool:
    """Whether it holds anything that could be flagged. If not, no passages need be found for it."""
    for number, sentence in enumerate(read_sentences(text)):  # every reply is asked, and most tell early
        if number == 0 and yes_or_no_at_start(sentence):
            return True
        if sentence.is_claim and (states_a_rule(sentence) or any(value.is_claim for value in values_of(sentence))):
            return True
    return False


def plain_contradictions(cases: Sequence[Case], embedder: Embedder | None) -> list[list[Contradiction]]:
    """For each case, the surest first. With no embedder, only sentences in nearly the same words are compared."""
    meanings = _meanings_by(embedder)
    return [_contradictions(case, meanings) for case in cases]


@lru_cache(maxsize=1)
def _meanings_by(embedder: Embedder | None) -> Meanings:
    """Kept, since the next batch and the next night are held against many of the same sentences."""
    return Meanings(embedder)


def _contradictions(case: Case, meanings: Meanings) -> list[Contradiction]:
    claim = Place(case.claim.title, case.claim.heading, case.claim.question, case.claim.text)
    passages = [Place(each.title, each.heading, "", each.text) for each in case.passages]
    found = [*other_values(claim, passages, meanings), *opposite_rules(claim, passages, meanings)]
    surest: dict[tuple[str, str], Contradiction] = {}
    for _, each in sorted(found, key=lambda each: -each[0]):
        # A reply makes one mistake in "Yes. You can.", but each sentence of a note must be mended.
        surest.setdefault(("" if claim.question else each.claimed, each.stated), each)
    return list(surest.values())
