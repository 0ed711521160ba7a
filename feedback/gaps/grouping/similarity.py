"""Whether a new wording means the same as a group."""

from collections.abc import Iterable
from typing import NamedTuple
from uuid import UUID

from kebivo.nlp.near_misses import differ


class Thresholds(NamedTuple):
    """Cosines, which mean something else for each model."""

    joins_at: float
    lead_at: float
    """Of the group's first wording, so that a chain of rewordings can't drift to another question."""
    alike_at: float


SENTENCE_MODELS = Thresholds(joins_at=0.80, lead_at=0.68, alike_at=0.65)
QUESTION_MODELS = Thresholds(joins_at=0.78, lead_at=0.68, alike_at=0.65)
NEIGHBOURS = 5
LONGEST_COMPARED = 600
"""The model reads only the start of a longer question, so it can't tell two of them apart."""


class Neighbour(NamedTuple):
    group_id: UUID
    question: str
    cosine: float
    lead: str
    lead_cosine: float


def group_to_join(question: str, neighbours: Iterable[Neighbour], thresholds: Thresholds) -> UUID | None:
    """The neighbours come closest first. A group whose closest wording differs from the question is out."""
    seen = set()
    for each in neighbours:
        if each.cosine < thresholds.joins_at or each.group_id in seen:
            continue
        seen.add(each.group_id)
        is_close = each.lead_cosine >= thresholds.lead_at and max(len(question), len(each.question)) <= LONGEST_COMPARED
        if is_close and not (differ(question, each.question) or differ(question, each.lead)):
            return each.group_id
    return None
