"""Finds a value that the passages give otherwise for the same subject."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from kebivo.nlp.contradictions.cases import Contradiction
from kebivo.nlp.contradictions.scopes import (
    differ_in_labels,
    differ_in_scope,
    is_narrower,
    lean_on_other_things,
    sets_another_condition,
    stand_apart,
)
from kebivo.nlp.contradictions.sentences import sentences_of
from kebivo.nlp.contradictions.subjects import Meanings, Place, words_of
from kebivo.nlp.contradictions.values import Value, agree, anchor_of, values_of, zone_of
from kebivo.nlp.contradictions.worked_out import is_the_users_own, is_worked_out, repeats
from kebivo.nlp.quantities import MONEY
from kebivo.nlp.quantities.wording import DATE

SAME_SUBJECT = 0.6
"""A fit. Sentences on unrelated things come close to it, when no note speaks of the subject."""
CLEAR_LEAD = 0.12
"""How much better the sentence that differs must fit than any that agrees."""
FARTHEST, FARTHEST_IN_A_REPLY = 5, 50
"""Durations that are more times apart than this measure different things."""
MOST_RIVALS = 12
"""For one value. The model reads only those that share the most words with it."""
MOST_BYSTANDERS = 5
"""Values that can't disagree with it, but may be what it speaks of."""
SHORTEST_QUOTE, LONG_QUOTE = 3, 5
"""In words that carry its subject. A reply for the user's own case may have a short sentence's words by chance."""

_SOMEONE_ELSES = re.compile(r"\W*(?:their|his|her|many|some|other) ")
_HABIT = re.compile(r"\b(?:might|could|(?<!at )(?:most|many|some) (?:\w+s|people))\b")
_COMPARABLE = [{"", bound} for bound in ("least", "most", "start", "end")] + [
    {"threshold", "least"},
    {"threshold", "most"},
]
_WORD = re.compile(r"\w+")
_AROUND_A_QUOTE = re.compile(r"^(?:[^:]*:|According to [^,]*,) |\([^)]*\)\W*$")
_NO_SUBJECT = frozenset(
    words_of("at present, at the moment, current, today, right now, a week, month, quarter or year")
)
_BLANKS = {"time": "10 days", "interval": "every 10 days", "clock": "10am", "share": "10%", "nth": "10th"}
_KINDS = {"time": "duration", "interval": "duration", "clock": "time of day", "weekday": "day", "nth": "day"}


class Placed(NamedTuple):
    value: Value
    place: Place
    passage: int = 0

    def blanked(self, start: int = 0, end: int | None = None) -> str:
        """Its sentence with a stock value, so that its own doesn't sway the model."""
        plain, quantity = self.value.sentence.plain, self.value.quantity
        blank = _BLANKS.get(self.value.dimension, "$10" if quantity.kind in MONEY else "10")
        if self.is_bare_answer:
            return f"{self.place.asked} {blank}"
        return " ".join(f"{plain[start : quantity.start]} {blank} {plain[quantity.end : end]}".split())

    @property
    def is_bare_answer(self) -> bool:
        """As "At present it is 30 days." is, whose subject is all in the question that it comes straight after."""
        sentence, quantity = self.value.sentence, self.value.quantity
        if sentence.before or not self.place.asked:
            return False
        return words_of(f"{sentence.plain[: quantity.start]} {sentence.plain[quantity.end :]}").keys() <= _NO_SUBJECT

    @property
    def around(self) -> dict[str, str]:
        return words_of(f"{self.place.topic} {self.blanked()} {self.value.sentence.before}")


def values_in(text: str, heading: str = "") -> list[Value]:
    return [value for sentence in sentences_of(text, heading) for value in values_of(sentence)]


@lru_cache(maxsize=4096)
def dimensions_in(text: str) -> frozenset[str]:
    """Of the values that it states. Two texts can differ in a value only if they share one."""
    return frozenset(value.dimension for value in values_in(text) if value.is_claim)


def other_values(claim: Place, passages: Sequence[Place], meanings: Meanings) -> Iterator[tuple[float, Contradiction]]:
    """Each with how well its two sentences fit."""
    said = values_in(claim.text, claim.heading)
    if not (own := [Placed(value, claim) for value in said if value.is_claim]):
        return
    stated = [
        Placed(each, place, n) for n, place in enumerate(passages) for each in values_in(place.text, place.heading)
    ]
    # A value that the claim gives too is not the one that it got wrong.
    unmet = [each for each in stated if each.value.is_claim and not any(repeats(value, each.value) for value in said)]
    for mine in own:
        if not (rivals := _closest(mine, [each for each in unmet if _can_disagree(mine, each)])):
            continue
        fit, rival = max(((_fit(mine, each, meanings), each) for each in rivals), key=lambda each: each[0])
        if fit < SAME_SUBJECT:
            continue
        if not (_may_both_be_right(mine, rival, meanings) or _rests_on_another(mine, rival, fit, stated, meanings)):
            yield fit, _contradiction(mine.value, rival)


def _may_both_be_right(mine: Placed, rival: Placed, meanings: Meanings) -> bool:
    claim, value = mine.place, mine.value
    both = mine.blanked(), claim, rival.blanked(), rival.place
    if differ_in_scope(*both, meanings) or lean_on_other_things(*both):
        return True
    quoted = _words_quoted(mine, rival)
    if quoted < LONG_QUOTE and is_the_users_own(value, claim.question):
        return True
    if quoted:
        return False
    if _is_narrower(mine, rival, meanings) or _is_narrower(rival, mine, meanings):
        return True
    if sets_another_condition(value.sentence, rival.place, meanings) or (not claim.question and stand_apart(*both)):
        return True
    said, stated = (values_in(place.text, place.heading) for place in (claim, rival.place))
    return is_worked_out(value, rival.value, claim.question, said, stated)


def _is_narrower(one: Placed, other: Placed, meanings: Meanings) -> bool:
    if other.place.question or other.is_bare_answer:
        return False  # a question seldom has all the words for its subject that the note which answers it has
    return is_narrower(one.blanked(), one.place, other.blanked(), other.place, meanings)


def _words_quoted(mine: Placed, other: Placed) -> int:
    """0 unless it is the other's whole sentence with another value, apart from a lead-in or a citation."""
    said, stated = (_WORD.findall(each.blanked().lower()) for each in (mine, other))
    uncited = _WORD.findall(_AROUND_A_QUOTE.sub("", mine.blanked()).lower())
    size = len(words_of(other.blanked()))
    return size if size >= SHORTEST_QUOTE and stated in (said, uncited) else 0


def _rests_on_another(mine: Placed, rival: Placed, rivals_fit: float, stated: list[Placed], meanings: Meanings) -> bool:
    """One that agrees with it, or one that fits better than the rival, whose value it may give in another form."""
    if _words_quoted(mine, rival):
        stated = [each for each in stated if each.value.sentence != rival.value.sentence]
    agreeing = _closest(mine, [each for each in stated if agree(mine.value, each.value)])
    if any(_is_support(each, mine, rival, rivals_fit, meanings) for each in agreeing):
        return True
    others = [each for each in stated if each.value.is_claim and each.value.sentence != rival.value.sentence]
    if mine.is_bare_answer:  # only its value tells which of the subject's values it is
        others = [each for each in others if each.value.dimension == mine.value.dimension]
    return any(_fit(mine, each, meanings) > rivals_fit for each in _closest(mine, others)[:MOST_BYSTANDERS])


def _contradiction(value: Value, rival: Placed) -> Contradiction:
    kind = "date" if value.dimension == DATE else _KINDS.get(value.dimension, "amount")
    stated = rival.value
    rates_differ = bool(value.per and stated.per) and value.per != stated.per
    words = value.words(with_rate=rates_differ), stated.words(with_rate=rates_differ)
    return Contradiction(rival.passage, value.sentence.text, stated.sentence.text, kind, *words)


def _can_disagree(mine: Placed, other: Placed) -> bool:
    """Whether they play one part in their sentences."""
    said, stated, claim = mine.value, other.value, mine.place
    if said.dimension != stated.dimension or zone_of(said) != zone_of(stated):
        return False
    if _words_quoted(mine, other):
        return True
    small, large = sorted((said.quantity.high, stated.quantity.high))
    if said.dimension == "time" and large > (FARTHEST_IN_A_REPLY if claim.question else FARTHEST) * small:
        return False
    if {anchor_of(said), anchor_of(stated)} == {"before", "after"}:
        return False
    if _is_loose(said) or _is_loose(stated):
        return False
    if mine.is_bare_answer or other.is_bare_answer:
        return True
    bounds = {said.bound, stated.bound}
    return (
        len(bounds) == 1 and (bool(claim.question) or bounds.isdisjoint({"first", "last"}))
    ) or bounds in _COMPARABLE


def _is_loose(value: Value) -> bool:
    """It tells of others, or of what some do, and so lays nothing down."""
    lowered = value.sentence.lowered
    return bool(_SOMEONE_ELSES.match(lowered) or _HABIT.search(lowered, *value.clause))


def _closest(mine: Placed, others: list[Placed]) -> list[Placed]:
    """Those that share the most words with it, and are not of another case."""
    words = mine.around.keys()
    shared = {each: len(words & each.around.keys()) for each in others if not _are_other_cases(mine, each)}
    return sorted(filter(shared.get, shared), key=lambda each: -shared[each])[:MOST_RIVALS]


def _are_other_cases(one: Placed, other: Placed) -> bool:
    """Their other values differ too, as in "for 1 day, give 3 days' notice" and "for 2 days, give a week's"."""
    said, stated = one.value, other.value
    if differ_in_labels(f"{one.place.topic} {said.sentence.plain}", f"{other.place.topic} {stated.sentence.plain}"):
        return True
    pairs = [(a, b) for a in _qualifying(said) for b in _qualifying(stated) if a.dimension == b.dimension]
    return bool(pairs) and not any(agree(a, b) for a, b in pairs)


def _qualifying(value: Value) -> Iterator[Value]:
    for each in values_of(value.sentence):
        is_beside = each.is_claim and each.clause == value.clause and each.dimension != value.dimension
        if each != value and (each.is_condition or is_beside):
            yield each


def _is_support(agreeing: Placed, mine: Placed, rival: Placed, rivals_fit: float, meanings: Meanings) -> bool:
    """It needs less of a fit where it has a word of the claim's that the rival lacks, such as the plan's name."""
    if agreeing.value.sentence == rival.value.sentence:
        return True
    telling = words_of(mine.blanked(*mine.value.clause)).keys() & agreeing.around.keys() - rival.around.keys()
    return _fit(mine, agreeing, meanings) > rivals_fit - CLEAR_LEAD * (2 if telling else 1)


def _fit(one: Placed, other: Placed, meanings: Meanings) -> float:
    """From 0 to 1: how alike their clauses are, and their sentences in context, and how many words each shares."""
    clauses = [each.blanked(*each.value.clause) for each in (one, other)]
    alone = meanings.closest([clauses[0]], [other.blanked(), clauses[1]])
    in_context = meanings.closest(_in_context(one), _in_context(other))
    covered = meanings.share(words_of(clauses[0]), other.around) + meanings.share(words_of(clauses[1]), one.around)
    is_only_one_a_condition = one.value.is_condition != other.value.is_condition
    return 0.25 * alone + 0.4 * in_context + 0.175 * covered - (0.05 if is_only_one_a_condition else 0)


def _in_context(each: Placed) -> list[str]:
    topic, sentence = each.place.topic, each.blanked()
    if each.is_bare_answer:
        return [sentence, f"{each.place.title}: {sentence}"]
    return [f"{topic}: {sentence}", f"{topic}: {each.value.sentence.before} {sentence}"]
