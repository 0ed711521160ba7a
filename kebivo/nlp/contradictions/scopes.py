"""What narrows a sentence to some people, product, plan or case, so that two that are alike may both be right."""

import re
from collections import defaultdict
from functools import lru_cache
from itertools import chain, pairwise, takewhile

from kebivo.nlp.contradictions.sentences import Sentence
from kebivo.nlp.contradictions.subjects import Meanings, Place, names_of, words_of
from kebivo.nlp.keywords import subject_of
from kebivo.nlp.near_misses import are_opposed
from kebivo.nlp.spans import word_set

LONGEST_NAME = 3
"""Of a title or heading that names a thing, in words that carry its subject."""

_TWO_WORDS = re.compile(r"\b([a-z]+) (?=([a-z]+)(?: ([a-z]+))?)")
_ANY_KIND = word_set("new old real true actual individual standard normal usual regular full total whole right next")
_USUAL_KIND = _ANY_KIND | word_set("paid annual yearly")
_MEASURED = re.compile(r"\d (?:days'? )?of ([a-z ]+)")
_CASE = re.compile(r"^\W*(?:with|without|for|as|after|at) (.*?), |\b(?:if|unless) ([^,]*)")
_UNDONE = re.compile(r"\b(?:un|non-?)([a-z]{4,})")
_HOW = re.compile(r"\bhow \w+", re.I)
_INITIALS = re.compile(r"\b[A-Z]{2,6}\b")
_DOING = re.compile(r"^\w+ing (?=\w)")  # "Booking leave" is about any leave
_KINDS_OF_NOTE = subject_of("policy guide guidelines faq handbook notes overview rules basics summary tips checklist")
_LOOSE = subject_of(
    "two three four five six seven eight nine ten first last next start end stop pause add delete "
    "daily weekly monthly quarterly annual yearly"
)
"""Alternatives in two questions, but in two statements mostly a way of putting it."""
_LABEL = re.compile(
    r"\b(level|tier|grade|band|phase|stage|priority|severity|zone|type|class|version)s?[ -](\d\d?)"
    r"(?: ?(?:-|–|to|or|and) ?(\d\d?))?\b"
)
_ABBREVIATED = re.compile(r"\b((?:\w+ ){2,6})\(([A-Z]{2,6})\)")
_GENERIC = "hours|days|weeks|time|amount|balance|money|funds|limit|deadline|period|request|form|payment|fee|process"
_LEANING = re.compile(
    rf"\W*(?:(?:it|they|these|those|this|that|such|(?:the|your) (?:{_GENERIC})(?! (?:of|for|to|on)))\b"
    r"(?!(?:'s| is) \w+ to)"
    r"|(?!if |when )(?:(?:you|we) (?:[\w']+ ){0,3})?\w+ (?:it|them)\b)"
)


def differ_in_scope(said: str, claim: Place, stated: str, passage: Place, meanings: Meanings) -> bool:
    """They hold alternatives, such as domestic and international, or each is narrowed in a way that the other isn't."""
    texts = f"{claim.topic}. {said}", f"{passage.topic}. {stated}"
    mine, theirs = map(_words, texts)
    if are_opposed(mine - theirs - _LOOSE, theirs - mine - _LOOSE) or _are_siblings(claim, passage):
        return True
    if _undone(said) & theirs - _undone(stated) or _undone(stated) & mine - _undone(said):
        return True
    if _has_own_name(said, claim, passage) and _has_own_name(stated, passage, claim):
        return True
    my_kinds, their_kinds = _kinds(said), _kinds(stated)
    return any(
        _is_new(my_kinds[thing], texts[1], meanings) and _is_new(their_kinds[thing], texts[0], meanings)
        for thing in my_kinds.keys() & their_kinds.keys()
    )


def lean_on_other_things(said: str, claim: Place, stated: str, passage: Place) -> bool:
    """One note's sentence names its subject only as "it" or "the hours", and their headings name different things."""
    if claim.question or not any(_LEANING.match(each.lower()) for each in (said, stated)):
        return False
    return not (_is_about(claim, passage) or _is_about(passage, claim))


def stand_apart(said: str, claim: Place, stated: str, passage: Place) -> bool:
    """Neither passage has a word of the other's title or heading, and the sentences share too few to name a subject."""
    if len(_words(said) & _words(stated)) > LONGEST_NAME:
        return False
    pairs = (claim, passage), (passage, claim)
    return not any((_words(one.topic) - _KINDS_OF_NOTE) & _all_words(other) for one, other in pairs)


def is_narrower(sentence: str, place: Place, other_sentence: str, other: Place, meanings: Meanings) -> bool:
    """It names its subject by a word that the other's whole passage lacks, as sick leave does beside leave."""
    naming = _kinds_measured(sentence, other_sentence) | _named_above(sentence, place)
    return any(found < 0.5 for found in meanings.found_in(naming, _spelt_words(other)).values())


def sets_another_condition(sentence: Sentence, other: Place, meanings: Meanings) -> bool:
    """It holds for a case of which the other's whole passage has hardly a word."""
    words = words_of(" ".join(map("".join, _CASE.findall(sentence.lowered))))
    return bool(words) and meanings.share(words, _spelt_words(other)) < 0.25


def _kinds_measured(sentence: str, other: str) -> dict[str, str]:
    """Its kinds of a thing that both have and either measures, such as "sick" beside "25 days of leave"."""
    phrases = (takewhile(words_of, phrase.split()) for phrase in _MEASURED.findall(f"{sentence}. {other}".lower()))
    things = _words(" ".join(chain.from_iterable(phrases))) & _words(other)
    pairs = pairwise(sentence.lower().split())
    return words_of(
        " ".join(kind for kind, thing in pairs if kind.isalpha() and kind not in _USUAL_KIND and _words(thing) & things)
    )


def _named_above(sentence: str, place: Place) -> dict[str, str]:
    """Its words that are in a short title or heading too. A longer one is no name, and initials may be spelt out."""
    heading = place.nearest_heading
    if place.asked:  # "How much sick leave is there?" names by "sick", and the rest only asks
        heading = " ".join(word for kinds in _kinds(_HOW.sub("", heading)).values() for word in kinds.values())
    names = (_words(_INITIALS.sub("", _DOING.sub("", each))) for each in (place.title, heading))
    named = {root for name in names if len(name - _KINDS_OF_NOTE) <= LONGEST_NAME for root in name - _KINDS_OF_NOTE}
    return {root: word for root, word in words_of(sentence).items() if root in named and word not in _USUAL_KIND}


def _is_about(place: Place, other: Place) -> bool:
    """It has nearly all the words of the other's nearest heading: sick leave isn't study leave."""
    headings = (_words(each) - _KINDS_OF_NOTE for each in reversed([other.title, *other.heading.split("›")]))
    words = next(filter(None, headings), frozenset[str]())
    return bool(words) and 4 * len(words & _all_words(place)) >= 3 * len(words)


def _are_siblings(one: Place, other: Place) -> bool:
    """Notes of one series, such as each office's or each kind of leave's, share a heading or a word of their titles."""
    titles = [_words(_DOING.sub("", each.title)) - _KINDS_OF_NOTE for each in (one, other)]
    if not (titles[0] - titles[1] and titles[1] - titles[0]):
        return False
    headings = [{part.strip().lower() for part in each.heading.split("›")} - {""} for each in (one, other)]
    if headings[0] & headings[1] - {one.title.lower(), other.title.lower()}:
        return True
    are_alike = titles[0] & titles[1] and max(map(len, titles)) <= LONGEST_NAME
    return bool(are_alike and titles[0] - _all_words(other) and titles[1] - _all_words(one))


def _kinds(sentence: str) -> dict[str, dict[str, str]]:
    """For each word that ends a phrase, those that stand right before it: "adoption" before "leave"."""
    kinds: dict[str, dict[str, str]] = defaultdict(dict)
    for kind, thing, following in _TWO_WORDS.findall(sentence.lower()):
        if words_of(kind) and kind not in _ANY_KIND and not words_of(following):
            for root in words_of(thing):
                kinds[root] |= words_of(kind)
    return kinds


def _undone(sentence: str) -> frozenset[str]:
    """Such as "pay" for "unpaid"."""
    return _words(" ".join(_UNDONE.findall(sentence.lower())))


def _is_new(words: dict[str, str], text: str, meanings: Meanings) -> bool:
    return max(meanings.found_in(words, words_of(text)).values()) < 0.5


def _words(text: str) -> frozenset[str]:
    return frozenset(words_of(text))


def _spelt_words(place: Place) -> dict[str, str]:
    return words_of(f"{place.title} {place.heading} {place.question} {place.text}")


def _all_words(place: Place) -> frozenset[str]:
    return frozenset(_spelt_words(place))


def _has_own_name(sentence: str, place: Place, other: Place) -> bool:
    """One that the other lacks. "Travel allowance (TA)" is no name of its own beside a travel allowance."""
    known, names = _all_words(other), _names(sentence, place)
    for found in _ABBREVIATED.finditer(place.topic):
        spelt = found[1].lower().split()[-len(found[2]) :]
        if "".join(word[0] for word in spelt) == found[2].lower() and _words(" ".join(spelt)) <= known:
            names -= _words(found[2])
    return bool(names - known)


def _names(sentence: str, place: Place) -> frozenset[str]:
    """Any word of a title may have a capital, so it is a name only if the text spells it as one."""
    return names_of(sentence) | names_of(place.question) | (_words(place.topic) & names_of(place.text))


def differ_in_labels(one: str, other: str) -> bool:
    """Such as grade 8 and grade 9."""
    mine, theirs = _labels(one), _labels(other)
    return any(mine[word].isdisjoint(theirs[word]) for word in mine.keys() & theirs.keys())


@lru_cache(maxsize=4096)
def _labels(text: str) -> dict[str, set[int]]:
    labels: dict[str, set[int]] = defaultdict(set)
    for word, first, last in _LABEL.findall(text.lower()):
        labels[word].update(range(int(first), int(last or first) + 1), [int(first)])
    return labels
