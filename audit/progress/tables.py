"""The table of each facet, under the names that its reader may know."""

from collections.abc import Collection
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef

from audit.models import WeeklySum
from audit.progress.narrowing import Narrowing, by_facet
from audit.progress.trend import Comparison, Periods
from audit.quality.rates import Counts
from feedback.topics.names import names_for
from kebivo.core.ids import NO_ID
from kebivo.core.models import Project, Team, User

OFFERED = 60
SHOWN = 8


class Row(NamedTuple):
    key: Any
    """None for all the questions that no other row has."""
    name: str
    comparison: Comparison


def names_of(user: User, facet: str, keys: Collection[Any]) -> dict[Any, str]:
    """One that the reader may not know of is left out."""
    if facet == "agent":
        return {key: key for key in keys}
    if facet == "topic":
        return names_for([NO_ID, *keys], user)
    if facet == "team":
        return dict(Team.objects.visible_to(user).filter(pk__in=[0, *keys]).values_list("pk", "name"))
    has_questions = Exists(WeeklySum.objects.visible_to(user).filter(project=OuterRef("pk")))
    return dict(Project.objects.filter(has_questions, pk__in=[NO_ID, *keys]).values_list("pk", "name"))


def rows_of(user: User, narrowing: Narrowing, facet: str, periods: Periods) -> list[Row]:
    counted = by_facet(user, narrowing, facet, periods, most=OFFERED)
    names = names_of(user, facet, [key for key, _, _ in counted])
    return [Row(key, names[key], Comparison(*counts)) for key, *counts in counted if key in names]


def with_the_rest(rows: list[Row], whole: Comparison) -> list[Row]:
    """The first rows, and one that makes them add up to the whole."""
    shown = [row for row in rows[:SHOWN] if row.comparison.recent.asked]
    before, recent = (_less(whole[side], [row.comparison[side] for row in shown]) for side in (0, 1))
    return [*shown, Row(None, "All other questions", Comparison(before, recent))] if recent.asked else shown


def _less(whole: Counts, parts: list[Counts]) -> Counts:
    """Never below zero, though the worker may count more between two readings."""
    taken = vars(sum(parts, Counts()))
    return Counts(**{outcome: max(number - taken[outcome], 0) for outcome, number in vars(whole).items()})
