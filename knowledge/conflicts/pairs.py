"""Finds the statements that disagree. Only those that share nearly all of their subject's words are compared."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import combinations

from kebivo.core.meaning.contrast import are_opposed
from kebivo.core.meaning.words import subject_of
from knowledge.conflicts.scopes import DOCUMENT_WORDS, scope_of
from knowledge.conflicts.statements import ALLOWED, BANNED, OPTIONAL, REQUIRED, RULE, Statement, topic_of

LARGEST_BUCKET = 60
MOST_VALUES = 3
"""A subject with more values than this across the notes is a field of a template, such as each product's price."""
ACROSS_UNITS = 0.1
REWORDED_AT = 0.9
_OPPOSED = ({BANNED, ALLOWED}, {BANNED, REQUIRED}, {OPTIONAL, REQUIRED})
_TIME_WORDS = subject_of("day night week month year hour")
_MINIMUM, _YEAR = subject_of("minimum"), subject_of("year")


class Claim:
    """A statement in its place."""

    def __init__(self, path: str, title: str, statement: Statement) -> None:
        self.path, self.statement = path, statement
        self.titles = list(dict.fromkeys([title or posixpath.basename(path).rpartition(".")[0], *statement.headings]))
        self.subject = frozenset(statement.subject)
        if not self.subject - _TIME_WORDS:  # "The limit is 30 days" is about what its heading names
            self.subject |= topic_of(self.titles[-1]) - DOCUMENT_WORDS

    @cached_property
    def topic(self) -> frozenset[str]:
        return frozenset().union(*map(topic_of, self.titles))

    @cached_property
    def scope(self) -> frozenset[str]:
        path = self.path.rpartition(".")[0].replace("/", " ")
        folders = scope_of(path) - subject_of("sales marketing engineering partner")  # often just who wrote it
        return folders.union(*map(scope_of, [self.statement.text, *self.titles]))


def _disagree(a: Statement, b: Statement) -> bool:
    if a.kind == RULE:
        return {a.low, b.low} in _OPPOSED
    slack = 1 + (ACROSS_UNITS if a.unit != b.unit else 1e-9)
    return a.low > b.high * slack or b.low > a.high * slack


def _are_about_different_things(a: Claim, b: Claim) -> bool:
    if a.scope != b.scope:
        return True
    subject = a.subject | b.subject
    for one, other in ((a.titles[0], b.titles[0]), (a.titles[-1], b.titles[-1])):
        first, second = topic_of(one), topic_of(other)
        own = [each - subject - DOCUMENT_WORDS for each in (first - b.topic, second - a.topic)]
        if all(own) and (first & second) - DOCUMENT_WORDS:  # such as "Maternity leave" and "Paternity leave"
            return True
        are_siblings = posixpath.dirname(a.path) == posixpath.dirname(b.path) or len(subject - _TIME_WORDS) < 2
        if all(own) and are_siblings and not (a.topic | b.topic) & subject:  # such as "Laptops" and "Phones"
            return True
    return False


def _unshared(one: Claim, other: Claim) -> frozenset[str]:
    return one.subject - other.subject - other.topic


def _buckets(claims: Iterable[Claim]) -> Iterator[list[Claim]]:
    """Two subjects meet in a bucket when dropping a word or two makes them the same."""
    same: dict[tuple[str, frozenset[str]], list[Claim]] = defaultdict(list)
    for claim in claims:
        if claim.subject - _TIME_WORDS:
            same[claim.statement.kind, claim.subject].append(claim)
    near: dict[int, list[list[Claim]]] = defaultdict(list)
    for (kind, subject), members in same.items():
        kept = _without_series(members)
        for number in range(min(len(subject), 3 if len(subject) <= 5 and kind != RULE else 2) if kept else 0):
            for dropped in combinations(subject, number):
                near[hash((kind, subject.difference(dropped)))].append(kept)
    for groups in near.values():
        if 1 < sum(map(len, groups)) <= LARGEST_BUCKET:
            yield [claim for group in groups for claim in group]
    yield from (kept for members in same.values() if len(members) > 1 and (kept := _without_series(members)))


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


def _candidates(claims: Iterable[Claim]) -> Iterator[Pair]:
    seen = set()
    for bucket in _buckets(claims):
        by_scope = defaultdict(list)
        for claim in bucket if len({claim.statement.low for claim in bucket}) > 1 else ():
            by_scope[claim.scope].append(claim)
        for a, b in (pair for some in by_scope.values() for pair in combinations(some, 2)):
            key = frozenset((id(a), id(b)))
            if a.path != b.path and key not in seen and _disagree(a.statement, b.statement):
                seen.add(key)
                if not _are_about_different_things(a, b):
                    yield (a, b) if a.path < b.path else (b, a)


def find_conflicts(claims: Iterable[Claim], likeness: Callable[[list[Pair]], list[float]]) -> list[Pair]:
    """One pair for each disagreement. `likeness` gives the cosines of the pairs whose subjects differ in a word."""
    sure, unsure = [], []
    for a, b in _candidates(claims):
        only_a, only_b = _unshared(a, b), _unshared(b, a)
        if _goes_without_saying(only_a, b) and _goes_without_saying(only_b, a):
            sure.append((a, b))
        elif _may_be_reworded(a, b, only_a, only_b):
            unsure.append((a, b))
    sure += [pair for pair, cosine in zip(unsure, likeness(unsure), strict=True) if cosine >= REWORDED_AT]
    first: dict[object, Pair] = {}
    for a, b in sorted(sure, key=lambda pair: [(claim.path, claim.statement.line) for claim in pair]):
        first.setdefault((a.subject & b.subject, a.scope, frozenset((a.statement.low, b.statement.low))), (a, b))
    return list({(a.path, a.statement.text, b.path, b.statement.text): (a, b) for a, b in first.values()}.values())


def _goes_without_saying(words: frozenset[str], other: Claim) -> bool:
    """Annual leave is leave, and a minimum length is the length, unless the other statement says otherwise."""
    is_upper_bound = re.search(r"\b(?:max|limit|up to|at most|cap)", other.statement.text, re.I)
    implied = (frozenset() if is_upper_bound else _MINIMUM) | (frozenset() if other.subject & _TIME_WORDS else _YEAR)
    return words <= implied


def _may_be_reworded(a: Claim, b: Claim, only_a: frozenset[str], only_b: frozenset[str]) -> bool:
    odd = only_a | only_b
    is_decisive = odd & (_TIME_WORDS | {"not"}) or not all(map(str.isalpha, odd)) or are_opposed(only_a, only_b)
    return len(only_a) == len(only_b) == 1 and len(a.subject & b.subject) >= 2 and not is_decisive
