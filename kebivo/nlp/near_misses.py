"""Questions that a sentence model finds alike, although their answers differ."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from kebivo.nlp.keywords import SMALL, root_of, tokens_of
from kebivo.nlp.spans import word_set

ALTERNATIVES = [
    "monday tuesday wednesday thursday friday saturday sunday weekend weekday",
    "january february march april june july august september october november december",
    "today tomorrow yesterday",
    "daily weekly monthly quarterly annual yearly",
    "two three four five six seven eight nine ten",
    "first second third last next",
    "before after during",
    "minimum maximum",
    "import export",
    "upgrade downgrade",
    "upload download",
    "increase decrease reduce",
    "add delete",
    "enable disable",
    "start stop end pause",
    "buy sell",
    "deposit withdraw",
    "early late",
    "above below",
    "internal external",
    "domestic international",
    "public private",
    "virtual physical",
    "credit debit",
    "windows mac macos linux ios iphone ipad android",
    "dollar euro pound yen",
]
_CLASS_OF = {root_of(word): number for number, line in enumerate(ALTERNATIVES) for word in line.split()}
NEGATION_SLACK = 4
"""Among more differing words than this, a lone "not" is taken for part of the rewording."""
SHARED = 3
_UNDOING = ("un", "de", "dis", "non", "in")
# A word with a capital inside a sentence: Berlin, iPhone.
_CAPITALISED = re.compile(r"(?<=[\w,;:] )[^\W\d_]*[A-ZÀ-Þ]\w*")
_ASKING = word_set("who where when")
_PARTICLES = ([["off"], ["on"]], [["in"], ["out"]])
_DIRECTIONS = {"from": "from", "to": "to", "into": "to"}


class Features(NamedTuple):
    words: tuple[str, ...]
    subject: frozenset[str]
    numbers: frozenset[str]
    names: frozenset[str]
    directions: frozenset[tuple[str, str]]


@lru_cache(maxsize=50_000)
def features(question: str) -> Features:
    tokens = tokens_of(question[:1000])
    is_shouted = sum(map(str.isupper, question)) * 2 > sum(map(str.isalpha, question))
    named = [] if is_shouted else [word for found in _CAPITALISED.findall(question[:1000]) for word in tokens_of(found)]
    kept = [word for word in tokens if word not in SMALL or word in _DIRECTIONS]
    return Features(
        words=tuple(word if word in SMALL else root_of(word) for word in tokens),
        subject=frozenset(root_of(word) for word in tokens if word not in SMALL),
        numbers=frozenset(word for word in tokens if any(map(str.isdigit, word))),
        names=frozenset(root_of(word) for word in named if word not in SMALL),
        directions=frozenset(
            (_DIRECTIONS[word], root_of(target)) for word, target in pairwise(kept) if word in _DIRECTIONS
        ),
    )


def differ(one: str, other: str) -> bool:
    """In a number, name, direction or negation, or in the one word that they don't share."""
    a, b = features(one), features(other)
    only_a, only_b = a.subject - b.subject, b.subject - a.subject
    if a.numbers != b.numbers:
        return True
    if a.names - b.subject or b.names - a.subject:
        return True
    if are_opposed(only_a, only_b) or _is_reversed(a, b):
        return True
    if "not" in only_a | only_b and len(only_a | only_b) <= NEGATION_SLACK:
        return True
    return _is_one_swap(a, b, only_a, only_b)


def _is_reversed(a: Features, b: Features) -> bool:
    """One goes to where the other comes from."""
    opposites = {("to" if way == "from" else "from", word) for way, word in a.directions - b.directions}
    return not opposites.isdisjoint(b.directions - a.directions)


def _classes(words: frozenset[str]) -> set[int]:
    return {_CLASS_OF[word] for word in words if word in _CLASS_OF}


def are_opposed(only_a: frozenset[str], only_b: frozenset[str]) -> bool:
    """Whether they hold alternatives, such as Monday and Friday, or a word and its undoing, such as lock and unlock."""
    if _classes(only_a) & _classes(only_b):
        return True
    return any(
        prefix + word in others
        for words, others in ((only_a, only_b), (only_b, only_a))
        for word in words
        for prefix in _UNDOING
    )


def _is_one_swap(a: Features, b: Features, only_a: frozenset[str], only_b: frozenset[str]) -> bool:
    """A rewording changes the frame too. Whoever keeps the frame and swaps a word asks something else."""
    start = _shared_start(a.words, b.words)
    end = _shared_start(a.words[start:][::-1], b.words[start:][::-1])
    swapped = [set(words[start : len(words) - end]) for words in (a.words, b.words)]
    longest = max(map(len, swapped))
    if longest <= 2 and all(each & _ASKING for each in swapped):
        return True
    if sorted(map(sorted, swapped)) in _PARTICLES:
        return True
    if not (only_a and only_b):
        return False
    differ_in_one_word = len(only_a) == len(only_b) == 1 and len(a.subject & b.subject) >= SHARED
    return longest <= 3 or differ_in_one_word


def _shared_start(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    return next((n for n, (x, y) in enumerate(zip(one, other, strict=False)) if x != y), min(len(one), len(other)))
