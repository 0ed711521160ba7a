"""What Progress may call a rise or a change."""

from datetime import date, timedelta

import pytest

from audit.progress.trend import Comparison, periods_of
from audit.quality.rates import Counts, percent
from feedback.gaps.rising import is_rise

TODAY = date(2026, 3, 19)
MONDAYS = [date(2026, 1, 12) + timedelta(weeks=n) for n in range(10)]


@pytest.mark.parametrize(
    ("now", "before", "expected"), [(1, 0, False), (3, 0, False), (4, 0, True), (105, 100, False), (2, 30, False)]
)
def test_what_is_a_rise(now, before, expected):
    assert is_rise(now, before) is expected


@pytest.mark.parametrize(
    ("before", "recent", "trend"),
    [
        ((0, 29), (500, 0), "unknown"),
        ((70, 30), (80, 20), "steady"),
        ((700, 300), (800, 200), "up"),
        ((800, 200), (700, 300), "down"),
        ((50, 0), (50, 0), "steady"),
        ((801_000, 199_000), (804_000, 196_000), "steady"),
    ],
)
def test_a_change_is_called_one_only_when_the_counts_bear_it(before, recent, trend):
    assert Comparison(Counts(*before), Counts(*recent)).trend == trend


@pytest.mark.parametrize(
    ("asked", "before", "recent"),
    [
        ([50], 0, 1),
        ([50, 50], 0, 2),
        ([50, 3], 0, 2),
        ([50, 50, 3], 1, 2),
        ([0, 50, 50, 0, 0], 1, 1),
        ([50] * 10, 4, 5),
    ],
)
def test_a_short_history_is_halved(asked, before, recent):
    weeks = dict(zip(MONDAYS[-len(asked) :], map(Counts, asked), strict=True))
    assert tuple(map(len, periods_of(weeks, today=TODAY))) == (before, recent)


def test_a_share_is_never_rounded_to_all_or_none():
    assert [percent(part, 1000) for part in (0, 1, 999, 1000)] == [0, 1, 99, 100]
