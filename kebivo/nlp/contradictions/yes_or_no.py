"""Finds a yes against a no. What the one denies must be in what the other affirms."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kebivo.nlp.contradictions.cases import Contradiction
from kebivo.nlp.contradictions.scopes import differ_in_labels, differ_in_scope, lean_on_other_things
from kebivo.nlp.contradictions.sentences import Sentence, sentences_of
from kebivo.nlp.contradictions.stances import (
    OPPOSITES,
    Rule,
    Stance,
    figures_in,
    opening_answer,
    opening_word,
    rules_of,
)
from kebivo.nlp.contradictions.subjects import Meanings, Place, words_of
from kebivo.nlp.contradictions.values import values_of
from kebivo.nlp.contradictions.worked_out import gives_a_figure

SAME_ACT, SAME_FACT = 0.65, 0.7
"""A sentence with no "may" or "must" is more often about something else, and so must fit better."""
CLEAR_LEAD = 0.03
"""How much better the opposite sentence must fit than any that agrees."""
MOST_RIVALS = 8
"""For one clause. The model reads only those that share the most words with it."""

_LISTS_WHAT_NOT_TO_DO = re.compile(
    r"\b(?:not ok\w*|not allowed|don'?ts|prohibited|unacceptable|troubleshoot\w*)\b", re.I
)
_WAY_OUT = re.compile(r"\b(?:unless|until|without|except)\b")
_TELLING_WORD = re.compile(r"\b(?!(?:to|a|an|the|your)\b)\w+")


class Placed(NamedTuple):
    rule: Rule
    place: Place
    passage: int = 0

    @property
    def around(self) -> dict[str, str]:
        return words_of(f"{self.place.topic} {self.rule.sentence.before} {self.rule.sentence.plain}")


def rules_in(text: str, heading: str = "") -> list[Rule]:
    rules = [rule for sentence in sentences_of(text, heading) for rule in rules_of(sentence)]
    if _LISTS_WHAT_NOT_TO_DO.search(heading):
        return [rule._replace(is_claim=False) if rule.stance is Stance.SO else rule for rule in rules]
    return rules


def takes_a_stance(text: str) -> bool:
    """It says yes or no, or what may, must or can't be. Bare statements are too many to check without that."""
    return bool(opening_word(text)) or any(map(states_a_rule, sentences_of(text)))


def states_a_rule(sentence: Sentence) -> bool:
    return any(rule.is_claim and rule.stance is not Stance.SO for rule in rules_of(sentence))


def opposite_rules(
    claim: Place, passages: Sequence[Place], meanings: Meanings
) -> Iterator[tuple[float, Contradiction]]:
    """Each with how well its two sentences fit."""
    if not takes_a_stance(claim.text):
        return
    rules = [*opening_answer(claim.question, claim.text), *rules_in(claim.text, claim.heading)]
    said = [Placed(rule, claim) for rule in rules]
    stated = [
        Placed(each, place, n) for n, place in enumerate(passages) for each in rules_in(place.text, place.heading)
    ]
    for mine in (each for each in said if each.rule.is_claim):
        opposed = _closest(mine, [each for each in stated if _are_opposite(mine.rule, each.rule, claim)])
        if not (rivals := [each for each in opposed if _are_of_one_act(mine, each, meanings)]):
            continue
        fit, rival = max(((_fit(mine, each, meanings), each) for each in rivals), key=lambda each: each[0])
        is_a_fact = Stance.SO in (mine.rule.stance, rival.rule.stance)
        if fit < (SAME_FACT if is_a_fact else SAME_ACT) or _are_other_cases(mine, rival, meanings):
            continue
        # Where the notes say both, or the claim does, they tell two cases apart.
        elsewhere = [each for each in stated if each.rule.sentence != rival.rule.sentence]
        elsewhere = _for_the_same_case(mine, rival, elsewhere)
        if not (_is_echoed(mine, elsewhere, fit, meanings) or _is_echoed(rival, said, fit, meanings)):
            sentences = mine.rule.sentence.text, rival.rule.sentence.text
            yield fit, Contradiction(rival.passage, *sentences, "yes or no", _word(mine.rule), _word(rival.rule))


def _word(rule: Rule) -> str:
    return "no" if rule.stance.is_negative else "yes"


def _are_opposite(said: Rule, stated: Rule, claim: Place) -> bool:
    if not claim.question and Stance.SO in (said.stance, stated.stance):
        return False  # with no question to pin its subject, a bare statement is mostly about something else
    is_opposite = stated.stance in OPPOSITES.get(said.stance, ()) or said.stance in OPPOSITES.get(stated.stance, ())
    return is_opposite and stated.is_claim


def _closest(mine: Placed, others: list[Placed]) -> list[Placed]:
    """Those whose acts share the most words with its own, and at least a third of the shorter one's."""
    words, shared = words_of(mine.rule.act).keys(), {}
    for each in others:
        theirs = words_of(each.rule.act).keys()
        if len(words & theirs) >= max(1, min(len(words), len(theirs)) / 3):
            shared[each] = len(words & theirs)
    return sorted(shared, key=lambda each: -shared[each])[:MOST_RIVALS]


def _are_of_one_act(mine: Placed, rival: Placed, meanings: Meanings) -> bool:
    # A no with a figure in it is seldom a no to anything less than its very words.
    if any(each.rule.stance.is_negative and figures_in(each.rule.act) for each in (mine, rival)):
        return _wording(mine.rule) == _wording(rival.rule)
    if _is_too_thin(mine, rival, meanings) or _is_too_thin(rival, mine, meanings):
        return False
    return _affirms_what_is_denied(mine, rival, meanings)


def _wording(rule: Rule) -> tuple[set[str], list[str]]:
    """Whom it is for, and all that follows its cue."""
    return set(words_of(rule.act[: rule.cue_at])), _TELLING_WORD.findall(rule.act, rule.cue_at + len(rule.cue))


def _is_too_thin(one: Placed, other: Placed, meanings: Meanings) -> bool:
    """An act of one word is covered by any that has that word. So the rest of the other must be said around it."""
    words = words_of(one.rule.act)
    if len(words) > 1:
        return False
    rest = {root: word for root, word in words_of(other.rule.act).items() if root not in words}
    return bool(rest) and meanings.share(rest, one.around) < 0.5


def _affirms_what_is_denied(mine: Placed, rival: Placed, meanings: Meanings) -> bool:
    """Most of the words after the "not". In a reply, whose question pins its subject, the first of them will do."""
    no, yes = (mine.rule, rival.rule) if mine.rule.stance.is_negative else (rival.rule, mine.rule)
    denied = words_of(no.act[no.cue_at :].removeprefix(no.cue)) or words_of(no.act)
    found = list(meanings.found_in(denied, words_of(yes.act)).values())
    return bool(found) and (sum(found) >= 0.7 * len(found) or (bool(mine.place.question) and found[0] >= 0.5))


def _are_other_cases(mine: Placed, rival: Placed, meanings: Meanings) -> bool:
    """A reply's yes with a condition still contradicts a flat no. Any other condition must be met on the other side."""
    if differ_in_scope(mine.rule.act, mine.place, rival.rule.act, rival.place, meanings):
        return True
    if lean_on_other_things(mine.rule.sentence.plain, mine.place, rival.rule.sentence.plain, rival.place):
        return True
    if differ_in_labels(*(f"{each.place.topic} {each.rule.sentence.plain}" for each in (mine, rival))):
        return True
    if gives_a_figure(mine.place.question) and values_of(rival.rule.sentence):
        return True
    if mine.rule.stance.is_negative and _is_an_exception(mine, rival, meanings):
        return True
    pairs = (
        [(rival, mine), (mine, rival)] if mine.rule.stance.is_negative or not mine.place.question else [(rival, mine)]
    )
    conditions = [(words_of(one.rule.conditions), other.around) for one, other in pairs]
    return any(words and meanings.share(words, around) < 0.5 for words, around in conditions)


def _is_an_exception(no: Placed, yes: Placed, meanings: Meanings) -> bool:
    """The no leaves a way out, or is for people or things that the yes doesn't name."""
    if set(_WAY_OUT.findall(no.rule.conditions)) - set(_WAY_OUT.findall(yes.rule.conditions)):
        return True
    subject = words_of(no.rule.act[: no.rule.cue_at])
    named = words_of(f"{yes.place.topic} {yes.rule.sentence.before} {yes.rule.conditions} {yes.rule.act}")
    return bool(subject) and meanings.share(subject, named) < 0.5


def _for_the_same_case(mine: Placed, rival: Placed, others: list[Placed]) -> list[Placed]:
    """Where the two set the very same condition, a rule with a wholly different one can't settle it."""
    condition = words_of(mine.rule.conditions).keys()
    if not condition or condition != words_of(rival.rule.conditions).keys():
        return others
    return [each for each in others if not (own := words_of(each.rule.conditions)) or own.keys() & condition]


def _is_echoed(one: Placed, others: list[Placed], rivals_fit: float, meanings: Meanings) -> bool:
    alike = [each for each in others if each.rule.stance.is_negative == one.rule.stance.is_negative]
    return any(_fit(one, each, meanings) > rivals_fit - CLEAR_LEAD for each in _closest(one, alike))


def _fit(one: Placed, other: Placed, meanings: Meanings) -> float:
    """From 0 to 1. It counts most that the narrower one has the words of the wider, which is the no if there is one."""
    wide, narrow = (other, one) if other.rule.stance.is_negative and not one.rule.stance.is_negative else (one, other)
    alone = meanings.closest([wide.rule.act], [narrow.rule.act])
    in_context = meanings.closest(*([f"{each.place.topic}: {each.rule.act}"] for each in (wide, narrow)))
    covered = meanings.share(words_of(wide.rule.act), words_of(f"{narrow.place.topic} {narrow.rule.act}"))
    return (
        0.25 * alone
        + 0.25 * in_context
        + 0.35 * covered
        + 0.15 * meanings.share(words_of(narrow.rule.act), wide.around)
    )
