"""The gaps opened and resolved in each week. One that was merged still counts as resolved, but not as new."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from statistics import median
from typing import Any, NamedTuple

from django.db.models import Case, Count, Exists, OuterRef, QuerySet, When
from django.db.models.functions import Coalesce

from feedback.gaps.models import MERGED, GapGroup, GroupChange

WEEK = timedelta(weeks=1)


class Resolved(NamedTuple):
    gaps: int
    came_back: int
    hours: float
    """The median wait."""


def resolutions(start: datetime, end: datetime) -> QuerySet[Any]:
    """Each has `came_back`: whether its group was reopened afterwards, other than by a person's change of mind."""
    # Behind Coalesce, so that SQLite reads the one group's lines, and not the index of every reopening.
    came_back = GroupChange.objects.alias(its_kind=Coalesce("kind", "kind"), by=Coalesce("actor", "actor"))
    later = came_back.filter(
        group=OuterRef("group"), its_kind=GroupChange.Kind.REOPENED, by=None, at__gt=OuterRef("at")
    )
    resolved = GroupChange.objects.filter(kind=GroupChange.Kind.RESOLVED, at__gte=start, at__lt=end)
    return resolved.annotate(came_back=Exists(later))


def _span(mondays: Sequence[date]) -> tuple[datetime, datetime]:
    return datetime.combine(mondays[0], time(), UTC), datetime.combine(mondays[-1] + WEEK, time(), UTC)


def _place(field: str, mondays: Sequence[date]) -> Case:
    """Of a row's week among these. On SQLite, `TruncWeek` would call Python for each row."""
    return Case(*(When(**{f"{field}__lt": _span([monday])[1]}, then=place) for place, monday in enumerate(mondays)))


def _resolutions_of(gaps: QuerySet[GapGroup], mondays: Sequence[date]) -> QuerySet[Any]:
    own = resolutions(*_span(mondays)).filter(Exists(gaps.filter(pk=OuterRef("group"))))
    placed: QuerySet[Any] = own.annotate(week=_place("at", mondays))
    return placed.order_by()


def opened_by_week(gaps: QuerySet[GapGroup], mondays: Sequence[date]) -> list[int]:
    start, end = _span(mondays)
    new = gaps.exclude(status=MERGED).filter(first_seen_at__gte=start, first_seen_at__lt=end).order_by()
    counts = dict(new.annotate(week=_place("first_seen_at", mondays)).values_list("week").annotate(Count("pk")))
    return [counts.get(place, 0) for place in range(len(mondays))]


def fixes_by_week(gaps: QuerySet[GapGroup], mondays: Sequence[date]) -> list[int]:
    counts = dict(_resolutions_of(gaps, mondays).values_list("week").annotate(Count("group", distinct=True)))
    return [counts.get(place, 0) for place in range(len(mondays))]


def resolved_by_week(gaps: QuerySet[GapGroup], mondays: Sequence[date]) -> list[Resolved]:
    weeks = defaultdict(list)
    for row in _resolutions_of(gaps, mondays).values_list("week", "group", "waited", "came_back", named=True):
        weeks[row.week].append(row)
    return [
        Resolved(
            gaps=len({row.group for row in rows}),
            came_back=len({row.group for row in rows if row.came_back}),
            hours=median([row.waited / timedelta(hours=1) for row in rows] or [0]),
        )
        for rows in (weeks[place] for place in range(len(mondays)))
    ]
