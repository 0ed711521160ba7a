"""From the marks of several samples to one share, with its 95% interval. No Django.

Each sample is weighted by the questions that it was drawn from. Unequal weights make marks worth less than their
number, so Wilson's interval is given the size of the plain random sample that would be as precise.
"""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist
from typing import NamedTuple

ENOUGH = 20
"""No figure is given until the marks are worth this many of a plain random sample."""
Z = NormalDist().inv_cdf(0.975)


class Stratum(NamedTuple):
    """Questions that had the same chance to be picked."""

    questions: int
    marked: int
    """At least one."""
    hits: int


class Estimate(NamedTuple):
    share: float
    low: float
    high: float


def estimate(strata: Sequence[Stratum]) -> Estimate | None:
    """None while there are too few marks."""
    if marks_needed(strata):
        return None
    total = sum(each.questions for each in strata)
    share = sum(each.questions * each.hits / each.marked for each in strata) / total
    # What was marked is known, so only the rest of each stratum adds to the doubt.
    doubt = sum(each.questions**2 / each.marked * _unseen(each) for each in strata) / total**2
    low, high = _wilson(share, doubt)
    step = 0.5 / total if doubt else 0  # the truth is a whole number of questions, which matters where they are few
    return Estimate(share, max(0.0, min(share, low - step)), min(1.0, max(share, high + step)))


def _unseen(stratum: Stratum) -> float:
    return (stratum.questions - stratum.marked) / max(stratum.questions - 1, 1)


def _wilson(share: float, doubt: float) -> tuple[float, float]:
    """`doubt` is one over the sample's size, and 0 where every question was marked."""
    spread = Z**2 * doubt
    middle = (share + spread / 2) / (1 + spread)
    half = sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return middle - half, middle + half


def marks_needed(strata: Sequence[Stratum]) -> int:
    """How many more it takes, if each goes where it helps most. A new week's sample changes that."""
    sizes, marks = [each.questions for each in strata], [each.marked for each in strata]
    if not strata:
        return ENOUGH
    needed = 0
    while round(sum(sizes) ** 2 / sum(size**2 / n for size, n in zip(sizes, marks, strict=True))) < ENOUGH:
        best = max(range(len(sizes)), key=lambda n: sizes[n] ** 2 / (marks[n] * (marks[n] + 1)))
        marks[best] += 1
        needed += 1
    return needed
