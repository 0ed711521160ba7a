"""The answer rate, as the first paragraph of weekly mail."""

from collections.abc import Collection
from datetime import datetime, timedelta

from audit.quality.outcomes import week_of
from audit.quality.rates import percent, weekly_counts
from kebivo.core.models import Project, Team
from kebivo.lib.text import count

REMEMBERED_WEEKS = 4
"""For so long after its last question, mail says that none were read. Without any, it says nothing of a rate."""


def opening(end: datetime, *, team_ids: Collection[int] | None, project: Project | None) -> str:
    week = week_of(end) - timedelta(weeks=1)
    (series,) = weekly_counts(project, weeks=REMEMBERED_WEEKS, until=week, team_ids=team_ids)
    if not series.total.asked:
        return ""
    *_, before, counts = series.weeks.values()
    names = Team.objects.filter(pk__in=team_ids or ()).order_by("name").values_list("name", flat=True)
    whose = f" for {' and '.join(names)}" if names else ""
    heading = f"Answer rate{whose}, week from {week.day} {week:%B}"
    if not counts.asked:
        return f"{heading}: none, as no questions were read."
    earlier = ""
    if before.asked:
        earlier = f" The week before: {percent(before.answered, before.asked)}% of {before.asked:,}."
    return (
        f"{heading}: {percent(counts.answered, counts.asked)}% of {count(counts.asked, 'question')}.{earlier}\n"
        f"{counts.missed:,} missed, {counts.disputed:,} disputed, {counts.wrong:,} wrong. "
        "“Answered” means only that no miss was seen."
    )
