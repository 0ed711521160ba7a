"""The local tier: holds passages against their neighbours, and finds what plainly contradicts them."""

from collections.abc import Iterable, Iterator
from itertools import islice

from kebivo.nlp.contradictions import Case, Claim, Embedder, dimensions_in, may_contradict, plain_contradictions
from kebivo.nlp.keywords import subject_of
from knowledge.conflicts.scopes import scope_of_path
from knowledge.conflicts.sides import LOCAL, Conflict, Sentences, Side, conflict_between
from knowledge.search.excerpts import Excerpt, Searchable

VERSION = 4
"""Raise it when this or `kebivo.nlp.contradictions` flags other things. Every note is then compared again."""
NEIGHBOURS = 6
WITH_LIKE_VALUES, SOUGHT_AMONG = 3, 24
"""A long note on the subject can fill every place with passages that give no value. So a few more are sought."""

Neighbours = dict[Excerpt, list[Excerpt]]


def claims_among(passages: Iterable[Excerpt], library: Searchable) -> Neighbours:
    """The passages that state anything that could be flagged, each with its neighbours."""
    claims = [passage for passage in passages if may_contradict(passage.text)]
    found = library.neighbours(claims, most=SOUGHT_AMONG)
    return {claim: _worth_comparing(claim, near) for claim, near in zip(claims, found, strict=True)}


def _worth_comparing(claim: Excerpt, near: list[Excerpt]) -> list[Excerpt]:
    if not (dimensions := dimensions_in(claim.text)):
        return near[:NEIGHBOURS]
    alike = islice((each for each in near if dimensions & dimensions_in(each.text)), WITH_LIKE_VALUES)
    return list(dict.fromkeys([*near[:NEIGHBOURS], *alike]))


def plain_conflicts(claims: Neighbours, embedder: Embedder, sentences: Sentences) -> Iterator[Conflict]:
    cases = [Case(Claim(each.text, title=each.title, heading=each.heading), claims[each]) for each in claims]
    for (claim, others), found in zip(claims.items(), plain_contradictions(cases, embedder), strict=True):
        for each in found:
            one, other = sentences.around(each.claimed, claim), sentences.around(each.stated, others[each.passage])
            if one and other and not _are_told_apart(one, other):
                yield conflict_between(one, other, LOCAL)


def _are_told_apart(one: Side, other: Side) -> bool:
    """Sentences in nearly the same words are left to `pairs`, which sees every note and so knows a template."""
    first, second = ({word for word in subject_of(side.text) if word.isalpha()} - {"not"} for side in (one, other))
    is_nearly_the_same = len(first - second) <= 1 and len(second - first) <= 1
    return is_nearly_the_same or scope_of_path(one.path) != scope_of_path(other.path)
