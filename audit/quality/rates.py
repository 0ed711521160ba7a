"""The weekly counts, as plain values. They are read from the sums, so more questions take no longer."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Literal, NamedTuple
from uuid import UUID

from django.db.models import F, QuerySet, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone

from audit.models import WeeklySum
from audit.quality.outcomes import OUTCOMES, week_of
from feedback.gaps.models import GapGroup
from feedback.topics.models import Topic
from feedback.topics.names import names_for
from kebivo.core.models import Project, Team, User
from kebivo.lib.dates import monday_of

By = Literal["", "agent", "team", "topic"]
Key = str | int | UUID | None
WEEKS = 12
NAME_OF_NONE = {"": "All questions", "agent": "Unnamed agent", "team": "No team", "topic": "No topic"}


@dataclass(frozen=True)
class Counts:
    answered: int = 0
    missed: int = 0
    disputed: int = 0
    wrong: int = 0

    @property
    def asked(self) -> int:
        return self.answered + self.missed + self.disputed + self.wrong

    @property
    def rate(self) -> float | None:
        """From 0 to 1. None where no question was read."""
        return self.answered / self.asked if self.asked else None

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(getattr(self, name) + getattr(other, name) for name in OUTCOMES))


def percent(part: int, whole: int) -> int:
    """100 means all, and 0 none."""
    if part in (0, whole):
        return 100 if part else 0
    return min(max(round(100 * part / whole), 1), 99)


class Series(NamedTuple):
    key: Key
    """The agent's name, or the team's or topic's id. None for all questions, and for those that have none."""
    name: str
    weeks: dict[date, Counts]
    """Every week that was asked for, by its Monday, the oldest first."""

    @property
    def total(self) -> Counts:
        return sum(self.weeks.values(), Counts())


def weekly_counts(
    reader: User | Project | None,
    *,
    by: By = "",
    weeks: int = WEEKS,
    until: date | None = None,
    team_ids: Collection[int] | None = None,
) -> list[Series]:
    """What a person may see, or a project's, or with None all, in at most two queries. `team_ids` narrows it.

    Without `by` there is always one series. With it there is one for each that has questions, the most asked first.
    The last week is the one that holds `until`, or else today.
    """
    last = monday_of(until) if until else week_of(timezone.now())
    mondays = [last - timedelta(weeks=back) for back in reversed(range(weeks))]
    sums = WeeklySum.objects.visible_to(reader) if isinstance(reader, User) else WeeklySum.objects.all()
    if isinstance(reader, Project):
        sums = sums.filter(project=reader)
    sums = sums.filter(is_by_topic=by == "topic", week__range=(mondays[0], last))
    if team_ids is not None:
        sums = sums.filter(team__in=team_ids)
    rows = _added_up(sums, by)
    names = _names(reader, by, {key for key, _, _ in rows if key})
    found: dict[Key, dict[date, Counts]] = defaultdict(lambda: dict.fromkeys(mondays, Counts()))
    for key, week, counts in rows:
        found[key if key in names else None][week] += counts
    series = [Series(key, names.get(key, NAME_OF_NONE[by]), found[key]) for key in (list(found) if by else [None])]
    return sorted(series, key=lambda each: (each.key is None, -each.total.asked, each.name))


def _added_up(sums: QuerySet[WeeklySum], by: By) -> list[tuple[Any, date, Counts]]:
    key = Coalesce("topic__joined_into", "topic") if by == "topic" else F(by or "is_by_topic")
    rows = sums.annotate(key=key).values_list("key", "week").annotate(*map(Sum, OUTCOMES))
    return [(key, week, Counts(*counts)) for key, week, *counts in rows]


def _names(reader: User | Project | None, by: By, keys: set[Any]) -> dict[Any, str]:
    """A topic in which the reader may see no gap has no name for them, and so counts as no topic."""
    if by == "team":
        return dict(Team.objects.filter(pk__in=keys).values_list("pk", "name"))
    if by == "topic" and isinstance(reader, User):
        return names_for(keys, reader)
    if by == "topic":
        return dict(Topic.objects.holding(GapGroup.objects.all()).filter(pk__in=keys).values_list("pk", "name"))
    return {key: key for key in keys}
