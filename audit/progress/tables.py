"""The table of each facet, under the names that its reader may know."""

from collections.abc import Collection
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef

from audit.models import WeeklySum
from audit.progress.narrowing import Narrowing, by_facet
from audit.progress.trend import Comparison, Periods
from audit.quality.rates import NAME_OF_NONE, Counts
from feedback.topics.names import names_for
from kebivo.core.ids import NO_ID
from kebivo.core.models import Project, Team, User

OFFERED = 60
SHOWN = 8
FEWEST_IN_A_TOPIC = 10
"""A topic begins with a miss, so a small one's rate is near zero however well the agent knows its subject."""
NONE = {**NAME_OF_NONE, "project": "No project"}


class Row(NamedTuple):
    key: Any
    """None for a row that gathers what is left. Its make-up shifts, so it is never said to have changed."""
    name: str
    comparison: Comparison
    has_rate: bool = True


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


def rows_of(user: User, narrowing: Narrowing, facet: str, periods: Periods) -> tuple[list[Row], Row]:
    """Those that may have a rate of their own, and one for the questions that have none that the reader knows of."""
    counted = by_facet(user, narrowing, facet, periods, most=OFFERED)
    names = names_of(user, facet, [key for key, _, _ in counted if key])
    rows = [Row(key, names[key], Comparison(*counts)) for key, *counts in counted if key in names]
    unnamed = [counts for key, *counts in counted if key not in names]
    of_none = Comparison(*(sum((counts[side] for counts in unnamed), Counts()) for side in (0, 1)))
    fewest = FEWEST_IN_A_TOPIC if facet == "topic" else 0
    return [row for row in rows if row.comparison.recent.asked >= fewest][:OFFERED], Row(None, NONE[facet], of_none)


def table_of(facet: str, rows: list[Row], of_none: Row, whole: Comparison) -> list[Row]:
    """The first rows, and those that make them add up to the whole."""
    shown = rows[:SHOWN]
    rest = Comparison(*(_less(whole[side], [row.comparison[side] for row in (*shown, of_none)]) for side in (0, 1)))
    others = (
        Row(None, "Smaller topics", rest, has_rate=False) if facet == "topic" else Row(None, f"Other {facet}s", rest)
    )
    return [row for row in (*shown, others, of_none) if row.comparison.recent.asked]


def _less(whole: Counts, parts: list[Counts]) -> Counts:
    """Never below zero, though the worker may count more between two readings."""
    taken = vars(sum(parts, Counts()))
    return Counts(**{outcome: max(number - taken[outcome], 0) for outcome, number in vars(whole).items()})
