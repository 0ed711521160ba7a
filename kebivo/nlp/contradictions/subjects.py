"""Whether two sentences are about one thing, going by their words, their meaning and where each stands."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kebivo.lib.dates import MONTHS, WEEKDAYS
from kebivo.nlp.contradictions.cases import Embedder
from kebivo.nlp.embeddings import Vectors
from kebivo.nlp.keywords import SMALL, root_of, tokens_of
from kebivo.nlp.near_misses import are_opposed
from kebivo.nlp.spans import word_set

MOST_VECTORS = 10_000
SYNONYMS_FROM, SYNONYMS_AT = 0.45, 0.7
"""Cosines of two words. Between them, one counts for part of the other."""

_EMPTY = SMALL | word_set(
    "not yes all always ever only least most more less over within after before during until through out off own "
    "other same such both either anything something everything anyone everyone someone nobody people person folks "
    "employee employees staff company usually normally typically generally around roughly approximately "
    "well even too very actually simply sure fine note remember given give gives put goes going made makes used "
    "long however though although while because since once whatever whichever his her he she him ll re ve s "
    "day days require required requires expected allow allows permitted welcome"
)
_CALENDAR = frozenset((*WEEKDAYS, *MONTHS, "am", "pm"))
_QUESTION = re.compile(r"^(?:how (?!to)|what|when)|\?$", re.I)
_NAME = re.compile(r"(?<=[\w,;)] )(?:[A-Z][\w&+-]*[A-Za-z0-9])")


class Place(NamedTuple):
    """Where a sentence stands: under a note's title and heading, or after a user's question."""

    title: str
    heading: str
    question: str
    text: str

    @property
    def nearest_heading(self) -> str:
        return self.heading.rpartition("›")[2].strip()

    @property
    def asked(self) -> str:
        """The user's question, or a heading that is one."""
        return self.question or (self.nearest_heading if _QUESTION.search(self.nearest_heading) else "")

    @property
    def topic(self) -> str:
        headings = [each.strip() for each in self.heading.split("›")]
        return self.question or ", ".join(filter(None, dict.fromkeys([self.title, *headings[-2:]])))


@lru_cache(maxsize=16_384)
def words_of(text: str) -> dict[str, str]:
    """The words that say what it is about, by their roots."""
    return {root_of(word): word for word in tokens_of(text) if word not in _EMPTY and not word[0].isdigit()}


def names_of(text: str) -> frozenset[str]:
    return frozenset(words_of(" ".join(name for name in _NAME.findall(text) if name.lower() not in _CALENDAR)))


class Meanings:
    """The sentence model, with a memory. Without a model, texts are as alike as their words."""

    def __init__(self, embedder: Embedder | None) -> None:
        self._embedder = embedder
        self._vectors: dict[str, Vectors] = {}

    def cosines(self, texts: list[str], others: list[str]) -> Vectors:
        if not (self._embedder and texts and others):
            shares = [[_shared(text, other) for other in others] for text in texts]
            return np.array(shares, np.float32).reshape(len(texts), len(others))
        if len(self._vectors) > MOST_VECTORS:
            self._vectors.clear()
        if new := [text for text in dict.fromkeys(texts + others) if text not in self._vectors]:
            self._vectors.update(zip(new, self._embedder.embed(new), strict=True))
        first, second = (np.array([self._vectors[text] for text in each], np.float32) for each in (texts, others))
        return first @ second.T

    def closest(self, texts: list[str], others: list[str]) -> float:
        """The cosine of the pair that is most alike."""
        return float(self.cosines(texts, others).max())

    def share(self, words: dict[str, str], others: dict[str, str]) -> float:
        """How many of the words the others have, from 0 to 1."""
        return sum(self.found_in(words, others).values()) / max(len(words), 1)

    def found_in(self, words: dict[str, str], others: dict[str, str]) -> dict[str, float]:
        """For each word, from 0 to 1, how far the others have it or a synonym."""
        found = {root: float(root in others) for root in words}
        missing, spare = [root for root in words if root not in others], [root for root in others if root not in words]
        cosines = self.cosines([words[root] for root in missing], [others[root] for root in spare])
        for root, row in zip(missing, cosines, strict=True):
            if spare and not are_opposed(frozenset({root}), frozenset({spare[int(row.argmax())]})):
                found[root] = float(np.clip((row.max() - SYNONYMS_FROM) / (SYNONYMS_AT - SYNONYMS_FROM), 0, 1))
        return found


def _shared(text: str, other: str) -> float:
    a, b = words_of(text).keys(), words_of(other).keys()
    return len(a & b) / max(len(a | b), 1)
