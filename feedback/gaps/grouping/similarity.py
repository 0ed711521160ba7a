"""Whether a new wording means the same as a group."""

from collections.abc import Iterable
from typing import NamedTuple
from uuid import UUID

from kebivo.nlp.near_misses import differ

JOINS_AT = 0.80
LEAD_AT = 0.68
"""Of the group's first wording, so that a chain of rewordings can't drift to another question."""
ALIKE_AT = 0.65
NEIGHBOURS = 5
LONGEST_COMPARED = 600
"""The model reads only the start of a longer question, so it can't tell two of them apart."""


class Neighbour(NamedTuple):
    group_id: UUID
    question: str
    cosine: float
    lead: str
    lead_cosine: float


def group_to_join(question: str, neighbours: Iterable[Neighbour]) -> UUID | None:
    """The neighbours come closest first. A group whose closest wording differs from the question is out."""
    seen = set()
    for each in neighbours:
        if each.cosine < JOINS_AT or each.group_id in seen:
            continue
        seen.add(each.group_id)
        is_close = each.lead_cosine >= LEAD_AT and max(len(question), len(each.question)) <= LONGEST_COMPARED
        if is_close and not (differ(question, each.question) or differ(question, each.lead)):
            return each.group_id
    return None
