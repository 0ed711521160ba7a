"""The questions that a reader has chosen, counted by week, and by agent, team, topic or project."""

from dataclasses import dataclass
from datetime import UTC, date, timedelta
from typing import Any
from uuid import UUID

from django.db.models import Case, Count, DateField, F, Q, QuerySet, Sum, When
from django.db.models.functions import Coalesce, TruncWeek

from audit.models import CountedQuestion, WeeklySum
from audit.progress.trend import Periods
from audit.quality.outcomes import OUTCOMES
from audit.quality.rates import Counts
from feedback.topics.models import Topic
from kebivo.console.charts import start_of
from kebivo.core.models import User

FACETS = ("agent", "team", "topic", "project")


@dataclass(frozen=True)
class Narrowing:
    agent: str = ""
    team: int | None = None
    topic: UUID | None = None
    project: UUID | None = None

    @property
    def chosen(self) -> dict[str, Any]:
        return {facet: value for facet in FACETS if (value := getattr(self, facet))}

    def without(self, *facets: str) -> "Narrowing":
        return Narrowing(**{facet: value for facet, value in self.chosen.items() if facet not in facets})

    def for_table(self, facet: str) -> "Narrowing":
        """A table holds the others of its kind too. No sum has both an agent and a topic, so topics span agents."""
        return self.without(facet, "agent") if facet == "topic" else self.without(facet)


def _rows(user: User, narrowing: Narrowing, mondays: list[date], by: str) -> QuerySet[Any]:
    """Sums, or for an agent within a topic the questions themselves. Either has a `week`."""
    chosen, facets = narrowing.without("topic").chosen, {by, *narrowing.chosen}
    if topic := narrowing.topic:
        chosen["topic__in"] = Topic.objects.filter(Q(pk=topic) | Q(joined_into=topic))
    if not {"agent", "topic"} <= facets:
        sums = WeeklySum.objects.visible_to(user).filter(is_by_topic="topic" in facets, **chosen)
        return sums.filter(week__range=(mondays[0], mondays[-1]))
    start, end = start_of(mondays[0]), start_of(mondays[-1] + timedelta(weeks=1))
    questions = CountedQuestion.objects.visible_to(user).filter(asked_at__gte=start, asked_at__lt=end, **chosen)
    return questions.annotate(week=TruncWeek("asked_at", DateField(), UTC))


def _totals(rows: QuerySet[Any], period: str, within: Q) -> dict[str, Any]:
    if rows.model is WeeklySum:
        return {f"{period}_{name}": Sum(name, filter=within, default=0) for name in OUTCOMES}
    return {f"{period}_{name}": Count("pk", filter=within & Q(outcome=name)) for name in OUTCOMES}


def by_week(user: User, narrowing: Narrowing, mondays: list[date]) -> dict[date, Counts]:
    rows = _rows(user, narrowing, mondays, "")
    counted = rows.values_list("week").annotate(**_totals(rows, "all", Q()))
    return dict.fromkeys(mondays, Counts()) | {week: Counts(*counts) for week, *counts in counted}


def by_facet(
    user: User, narrowing: Narrowing, facet: str, periods: Periods, *, most: int
) -> list[tuple[Any, Counts, Counts]]:
    """Each one's key, and its counts before and recently. Those with none come first, then the most asked lately."""
    rows = _rows(user, narrowing, [*periods.before, *periods.recent], facet)
    first = periods.recent[0]
    is_recent = Q(week__gte=first) if rows.model is WeeklySum else Q(asked_at__gte=start_of(first))
    columns = _totals(rows, "before", ~is_recent) | _totals(rows, "recent", is_recent)
    key = Coalesce("topic__joined_into", "topic") if facet == "topic" else F(facet)
    counted = rows.annotate(facet=key).values_list("facet")
    has_one = Case(When(Q(facet="") if facet == "agent" else Q(facet__isnull=True), then=0), default=1)
    asked = F("recent_answered") + F("recent_missed") + F("recent_disputed") + F("recent_wrong")
    best = counted.annotate(**columns).order_by(has_one, asked.desc(), "facet")[: most + 1]
    return [(key, Counts(*counts[:4]), Counts(*counts[4:])) for key, *counts in best]
