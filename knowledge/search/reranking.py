"""Puts the best of a search in the reranker's order. It imports no Django."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from knowledge.search.excerpts import Excerpt

RERANKED = 12
SEARCH_WEIGHT = 10
"""A search's score counts too, as it knows the rest of the passage's note. This brings it near the reranker's scale."""


class Ranks(Protocol):
    @property
    def vocabulary(self) -> frozenset[str]: ...

    def rank(self, pairs: Sequence[tuple[str, str]]) -> list[float]: ...

    def can_read(self, text: str) -> bool: ...


def reranked(question: str, found: list[Excerpt], ranker: Ranks) -> list[Excerpt]:
    """The first few get a `relevance` and a new order, and the rest follow as they were."""
    if not ranker.can_read(question):
        return found
    first = found[:RERANKED]
    scores = ranker.rank([(question, f"{each.context}. {each.text}") for each in first])
    scored = [replace(each, relevance=score) for each, score in zip(first, scores, strict=True)]
    return sorted(scored, key=fit_of, reverse=True) + found[RERANKED:]


def fit_of(excerpt: Excerpt) -> float:
    """Of one that has been reranked."""
    return (excerpt.relevance or 0) + SEARCH_WEIGHT * excerpt.score
