"""Finds the statements that disagree. Only those that share nearly all of their subject's words are compared."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, product

import numpy as np

from kebivo.nlp.contradictions.values import conversions
from kebivo.nlp.keywords import root_of, subject_of, tokens_of
from kebivo.nlp.near_misses import are_opposed
from kebivo.nlp.quantities import Quantity
from knowledge.conflicts.statements import (
    AFFIRMED,
    ALLOWED,
    BANNED,
    DENIED,
    OPTIONAL,
    REQUIRED,
    RULE,
    Statement,
    without_values,
)
from knowledge.conflicts.subjects import TIME_WORDS, Claim, are_about_different_things, clear_caches

LARGEST_BUCKET = 60
"""More subjects than this that differ in one word are a series, such as a price list, and not rewordings."""
LONGEST_NESTED = 7
MOST_VALUES = 3
"""A subject with more values than this across the notes is a field of a template, such as each product's price."""
ACROSS_UNITS = 0.1
SYNONYMS_AT, REWORDED_AT = 0.75, 0.9
_OPPOSED = ({BANNED, ALLOWED}, {BANNED, REQUIRED}, {OPTIONAL, REQUIRED}, {BANNED, AFFIRMED}, {DENIED, AFFIRMED})
_MINIMUM, _YEAR = subject_of("minimum"), subject_of("year")


def _disagree(a: Statement, b: Statement) -> bool:
    if a.kind == RULE:
        return {a.low, b.low} in _OPPOSED
    slack = 1 + (ACROSS_UNITS if a.unit != b.unit else 1e-9)
    factors = conversions(*(Quantity(each.kind, each.low, each.high, each.unit, 0, 0) for each in (a, b)))
    return all(a.low * factor > b.high * slack or b.low > a.high * factor * slack for factor in factors)


def _unshared(one: Claim, other: Claim) -> frozenset[str]:
    return one.subject - other.subject - other.topic


Subject = tuple[str, frozenset[str]]
"""A kind of value, and the words that it is about."""
Groups = dict[Subject, list[Claim]]


def _by_subject(claims: Iterable[Claim]) -> Groups:
    groups = defaultdict(list)
    for claim in claims:
        if claim.has_subject:
            groups[claim.statement.kind, claim.subject].append(claim)
    fields = _fields_of_templates(groups)
    return {
        subject: kept
        for subject, members in groups.items()
        if subject not in fields and (kept := _without_series(members))
    }


def _fields_of_templates(groups: Groups) -> set[Subject]:
    """Sentences with several values that many notes fill in, each in its own way: "We meet on Monday at 9:00"."""
    families = defaultdict(list)
    for kind, subject in groups:
        if (bare := without_values(subject)) != subject:
            families[kind, bare].append((kind, subject))
    fields = set()
    for family in families.values():
        by_note = defaultdict(set)
        for member in family:
            for claim in groups[member]:
                by_note[claim.path].add((member, claim.statement.low))
        if len(set(map(frozenset, by_note.values()))) > MOST_VALUES:
            fields.update(family)
    return fields


def _without_series(members: list[Claim]) -> list[Claim]:
    """A few notes for each value that is given in one scope, unless there are too many values."""
    if len(members) == 1:
        return members
    by_scope: dict[frozenset[str], dict[float, list[Claim]]] = defaultdict(lambda: defaultdict(list))
    for claim in members:
        by_scope[claim.scope][claim.statement.low].append(claim)
    few = [values for values in by_scope.values() if len(values) <= MOST_VALUES]
    return [claim for values in few for alike in values.values() for claim in alike[:3]]


Pair = tuple[Claim, Claim]
Cosines = Callable[[list[tuple[str, str]]], list[float]]
"""How alike the sentence model finds each pair of texts."""


def _nested(groups: Groups) -> Iterator[Pair]:
    """Claims with one subject, or where one's has a word or two more, which the other's heading may supply."""
    for (kind, subject), members in groups.items():
        if len(members) > 1:  # a scope is slow to find, and most subjects have one claim
            by_scope = defaultdict(list)
            for claim in members:
                by_scope[claim.scope].append(claim)
            for some in by_scope.values():
                yield from combinations(some, 2)
        most_extra = 2 if len(subject) <= LONGEST_NESTED else 1
        for number in range(1, most_extra + 1):
            for extra in map(frozenset, combinations(subject, number)):
                if shorter := groups.get((kind, subject - extra)):
                    yield from _in_one_scope(members, shorter)


def _in_one_scope(some: list[Claim], others: list[Claim]) -> Iterable[Pair]:
    """Claims of different scopes never conflict. A scope is slow to find, so a few claims are simply all paired."""
    if len(some) * len(others) <= LARGEST_BUCKET:
        return product(some, others)
    by_scope = defaultdict(list)
    for other in others:
        by_scope[other.scope].append(other)
    return ((claim, other) for claim in some for other in by_scope.get(claim.scope, ()))


def _swapped(groups: Groups) -> Iterator[tuple[str, str, list[Claim], list[Claim]]]:
    """Subjects that differ in one word each: those two words, and their claims."""
    subjects = [subject for subject in groups if len(subject[1]) > 1]
    rests = np.fromiter((hash((kind, words - {word})) for kind, words in subjects for word in words), np.int64)
    # Most are alone, and a bucket for each would take more memory than all the claims.
    values, sizes = np.unique(rests, return_counts=True)
    shared = set(values[(sizes > 1) & (sizes <= LARGEST_BUCKET)].tolist())
    buckets: dict[int, list[tuple[str, list[Claim]]]] = defaultdict(list)
    swappable = ((word, subject) for subject in subjects for word in subject[1])
    for rest, (word, subject) in zip(map(int, rests), swappable, strict=True):
        if rest in shared:
            buckets[rest].append((word, groups[subject]))
    for bucket in buckets.values():
        for (word, some), (other_word, others) in combinations(bucket, 2):
            yield word, other_word, some, others


def _clash(a: Claim, b: Claim) -> bool:
    return a.path != b.path and _disagree(a.statement, b.statement)


def _is_same_subject(a: Claim, b: Claim) -> bool:
    return _goes_without_saying(_unshared(a, b), b) and _goes_without_saying(_unshared(b, a), a)


def _spelling(root: str, claim: Claim) -> str:
    return next(
        (word for word in tokens_of(" ".join([claim.statement.text, *claim.titles])) if root_of(word) == root), root
    )


def _reworded(groups: Groups, cosines: Cosines) -> list[Pair]:
    """The model is asked about the two words first, and about the sentences only if those are synonyms."""
    swaps, pairs = defaultdict(list), list[Pair]()
    for word, other_word, some, others in _swapped(groups):
        if any(word in each.topic for each in others) or any(other_word in each.topic for each in some):
            pairs += [pair for pair in _in_one_scope(some, others) if _clash(*pair) and _is_same_subject(*pair)]
        if len(some[0].subject) > 2 and any(_clash(*pair) for pair in _in_one_scope(some, others)):
            swaps[word, other_word].append((some, others))
    wanted = [words for words in sorted(swaps) if _may_be_synonyms(*words)]
    spelt = []
    for word, other_word in wanted:
        some, others = swaps[word, other_word][0]
        spelt.append((_spelling(word, some[0]), _spelling(other_word, others[0])))
    synonyms = [words for words, cosine in zip(wanted, cosines(spelt), strict=True) if cosine >= SYNONYMS_AT]
    unsure = [pair for words in synonyms for both in swaps[words] for pair in _in_one_scope(*both) if _clash(*pair)]
    texts = [(re.sub(r"\d", "", a.statement.text), re.sub(r"\d", "", b.statement.text)) for a, b in unsure]
    return pairs + [pair for pair, cosine in zip(unsure, cosines(texts), strict=True) if cosine >= REWORDED_AT]


def _unexplained(pairs: list[Pair], claims: list[Claim]) -> list[Pair]:
    """A note that gives both values, say in two tabs, tells two cases apart. It doesn't disagree with either."""

    def key(claim: Claim) -> tuple[str, Subject]:
        return claim.path, (claim.statement.kind, claim.subject)

    said: dict[object, dict[object, Statement]] = {key(claim): {} for pair in pairs for claim in pair}
    for claim in claims:
        if (values := said.get(key(claim))) is not None:
            values[claim.statement.low, claim.statement.high] = claim.statement

    def also_agrees(one: Claim, other: Claim) -> bool:
        return any(not _disagree(each, other.statement) for each in said[key(one)].values())

    return [(a, b) for a, b in pairs if not also_agrees(a, b) and not also_agrees(b, a)]


def find_conflicts(claims: Iterable[Claim], cosines: Cosines) -> list[Pair]:
    """One pair for each disagreement."""
    claims = list(claims)
    groups = _by_subject(claims)
    found = [pair for pair in _nested(groups) if _clash(*pair) and _is_same_subject(*pair)] + _reworded(groups, cosines)
    found = _unexplained([pair for pair in found if not are_about_different_things(*pair)], claims)
    ordered = [(a, b) if a.path < b.path else (b, a) for a, b in found]
    first: dict[object, Pair] = {}
    for a, b in sorted(ordered, key=lambda pair: [(claim.path, claim.statement.line) for claim in pair]):
        first.setdefault((a.subject & b.subject, a.scope, frozenset((a.statement.low, b.statement.low))), (a, b))
    # Two sentences may disagree in several values.
    by_sentences = {(a.path, a.statement.text, b.path, b.statement.text): (a, b) for a, b in first.values()}
    clear_caches()
    return list(by_sentences.values())


def _goes_without_saying(words: frozenset[str], other: Claim) -> bool:
    """Annual leave is leave, and a minimum length is the length, unless the other statement says otherwise."""
    if not words <= _MINIMUM | _YEAR:
        return False
    is_upper_bound = re.search(r"\b(?:max|limit|up to|at most|cap)", other.statement.text, re.I)
    if words & _MINIMUM and is_upper_bound:
        return False
    return not (words & _YEAR and other.subject & TIME_WORDS)


def _may_be_synonyms(word: str, other: str) -> bool:
    is_decisive = {word, other} & (TIME_WORDS | {"not"}) or not (word + other).isalpha()
    return not (is_decisive or are_opposed(frozenset({word}), frozenset({other})))
