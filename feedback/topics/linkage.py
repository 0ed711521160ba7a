"""Which gaps and topics belong together: average linkage, on the mean of each one's vectors.

Nothing is taken apart later, so a join on little evidence must be surer. That keeps the outcome nearly the same
whether questions come one by one or all at once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kebivo.nlp.embeddings import Vectors

Numbers = NDArray[np.float64]
NEAREST = 4
CENTRING = 0.9
"""How much of what all of a project's questions have in common is left out. At a bank, all are about banking."""
HALF_KNOWN_AT = 10
"""So many gaps say half as much of what those have in common as a great many would."""
IN_COMMON = 0.08
"""The least that is left out. Where one subject fills a project, all the rest would be alike for not being that."""
LARGE = 30
NEVER = -9.0


class Looseness(NamedTuple):
    """Mean cosines, which mean something else for each model."""

    joins_at: float
    doubt: float
    """Added for two single gaps, and less of it the more pairs there are to go by."""
    growth: float
    """Added for each doubling of a large topic, so that none swallows a project."""

    def needed(self, sizes: Numbers, other_sizes: Numbers) -> Numbers:
        doublings = np.log2(np.maximum(sizes + other_sizes, LARGE) / LARGE)
        least: Numbers = self.joins_at + self.doubt / np.sqrt(sizes * other_sizes) + self.growth * doublings
        return least


FOR_QUESTION_MODELS = Looseness(joins_at=0.175, doubt=0.15, growth=0.03)
FOR_SENTENCE_MODELS = Looseness(joins_at=0.15, doubt=0.2, growth=0.03)


def gather(means: Vectors, sizes: list[int], kept: list[bool], *, new: int, looseness: Looseness) -> list[list[int]]:
    """Sets of rows that become one topic each. The last `new` rows are gaps, and each of those is in a set.

    The others are topics, of which only those near a new gap are looked at. Two that are `kept` never join.
    """
    weights, old = np.array(sizes, float), len(sizes) - new
    centred = _centred(means, weights)
    near = np.argsort(centred[old:] @ centred[:old].T, axis=1)[:, -NEAREST:]
    rows = np.concatenate([np.unique(near), np.arange(old, len(sizes))])
    cosines = np.minimum(centred[rows] @ centred[rows].T, means[rows] @ means[rows].T - IN_COMMON)
    sets = _link(cosines, weights[rows], np.array(kept)[rows], looseness)
    return [rows[each].tolist() for each in sets if len(each) > 1 or rows[each[0]] >= old]


def _centred(means: Vectors, sizes: Numbers) -> Vectors:
    total = sizes.sum()
    centre, share = sizes @ means / total, CENTRING * total / (total + HALF_KNOWN_AT)
    usual_length = np.sqrt(1 - share * (2 - share) * (centre @ centre))
    centred: Vectors = ((means - share * centre) / usual_length).astype(np.float32)
    return centred


def _link(cosines: Vectors, sizes: Numbers, kept: NDArray[np.bool_], looseness: Looseness) -> list[list[int]]:
    """Joins the pair that is furthest above what it needs, until none is above."""
    members = [[row] for row in range(len(sizes))]
    margins = (cosines - looseness.needed(sizes[:, None], sizes[None, :])).astype(np.float32)
    margins[np.outer(kept, kept)] = NEVER
    np.fill_diagonal(margins, NEVER)
    best, is_gone = margins.max(axis=1), np.zeros(len(sizes), bool)
    while best[one := int(best.argmax())] >= 0:
        other = int(margins[one].argmax())
        if margins[one, other] < best[one]:  # its best partner has joined another since
            best[one] = margins[one, other]
            continue
        cosines[one] = cosines[:, one] = np.average(cosines[[one, other]], axis=0, weights=sizes[[one, other]])
        members[one], members[other] = members[one] + members[other], []
        sizes[one], kept[one], is_gone[other] = sizes[one] + sizes[other], kept[one] | kept[other], True
        row = np.where(is_gone | (kept & kept[one]), NEVER, cosines[one] - looseness.needed(sizes[one], sizes))
        row[one] = NEVER
        margins[one] = margins[:, one] = row
        margins[other] = margins[:, other] = NEVER
        best[one], best[other] = margins[one].max(), NEVER
    return [each for each in members if each]
