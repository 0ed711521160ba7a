"""Which weeks are held against which, and whether the answer rate has really changed between them."""

from collections.abc import Mapping
from datetime import date, timedelta
from enum import StrEnum
from math import sqrt
from typing import NamedTuple

from audit.quality.rates import Counts, percent

WEEKS_COMPARED = 4
FEWEST_QUESTIONS = 30
SPREADS = 2.58
"""Chance gives such a difference once in a hundred times. It is strict, since a page makes dozens of comparisons."""


class Trend(StrEnum):
    UP = "up"
    DOWN = "down"
    STEADY = "steady"
    UNKNOWN = "unknown"


class Periods(NamedTuple):
    """Mondays, the earliest first."""

    before: list[date]
    recent: list[date]


class Comparison(NamedTuple):
    before: Counts
    recent: Counts

    @property
    def points(self) -> int:
        """The difference between the two percentages as they are shown."""
        return percent(self.recent.answered, self.recent.asked) - percent(self.before.answered, self.before.asked)

    @property
    def trend(self) -> Trend:
        before, recent = self
        if min(before.asked, recent.asked) < FEWEST_QUESTIONS:
            return Trend.UNKNOWN
        shared = (before.answered + recent.answered) / (before.asked + recent.asked)
        spread = sqrt(shared * (1 - shared) * (1 / before.asked + 1 / recent.asked))
        difference = recent.answered / recent.asked - before.answered / before.asked
        if abs(difference) <= SPREADS * spread or not self.points:
            return Trend.STEADY
        return Trend.UP if difference > 0 else Trend.DOWN


def compare(weeks: Mapping[date, Counts], periods: Periods) -> Comparison:
    return Comparison(*(sum((weeks[monday] for monday in period), Counts()) for period in periods))


def periods_of(weeks: Mapping[date, Counts], *, today: date) -> Periods:
    """The latest four whole weeks that reach a question, with the running one, and the four before.

    A shorter history is halved. How many were asked plays no part, so a small team's own page gives the figure that
    its row has for an administrator.
    """
    asked = [monday for monday, counts in weeks.items() if counts.asked]
    span = [monday for monday in weeks if asked[0] <= monday <= asked[-1]]
    whole = sum(monday + timedelta(weeks=1) <= today for monday in span)
    cut = whole - min(WEEKS_COMPARED, whole // 2)
    return Periods(span[:cut][-WEEKS_COMPARED:], span[cut:]) if whole > 1 else Periods([], span)
