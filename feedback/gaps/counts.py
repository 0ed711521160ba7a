"""The numbers behind the charts of gaps. Where reports are too many for a page to read, the worker counts them ahead.

What it stores is a few minutes old, so a page must still take each name from what its reader may see now.
"""

from datetime import date, datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from feedback.gaps.models import GapGroup, Report, StoredGapCounts
from feedback.gaps.rising import Rise, rises
from feedback.gaps.weeks import Resolved, opened_by_week, resolved_by_week
from kebivo.console.charts import WEEKS, mondays, start_of
from kebivo.core.models import Project, User

RISES_KEPT = 8
REPORTS_READ = 3_000
"""In the charted weeks. Up to so many, a page counts for itself."""
FRESH_FOR = timedelta(minutes=15)


class GapCounts(NamedTuple):
    opened: list[int]
    resolved: list[Resolved]
    topics: list[Rise]
    questions: list[Rise]


def first_rising_day(today: date) -> date:
    return today - timedelta(days=6)


def counts_for(user: User, now: datetime) -> tuple[GapCounts, datetime | None]:
    """With when they were counted, if that wasn't now."""
    since = max(now - FRESH_FOR, start_of(now.date()))
    if stored := StoredGapCounts.objects.filter(teams=_teams_of(user), counted_at__range=(since, now)).first():
        return _unpacked(stored.numbers), stored.counted_at
    return _count(user, now.date()), None


def is_counting_due() -> bool:
    return _are_reports_many() or StoredGapCounts.objects.exists()


def store_counts() -> None:
    """Once for all the people who are in the same teams."""
    now = timezone.now()
    readers = {_teams_of(user): user for user in User.objects.filter(is_active=True)} if _are_reports_many() else {}
    rows = [
        StoredGapCounts(teams=teams, counted_at=now, numbers=_packed(_count(user, now.date())))
        for teams, user in readers.items()
    ]
    with transaction.atomic():
        StoredGapCounts.objects.all().delete()
        StoredGapCounts.objects.bulk_create(rows)


def _are_reports_many() -> bool:
    since = timezone.now() - timedelta(weeks=WEEKS)
    recent = Report.objects.filter(project__in=Project.objects.all(), created_at__gte=since)
    return recent.values("pk")[REPORTS_READ:].exists()


def _teams_of(user: User) -> str:
    return "all" if user.is_superuser else ",".join(map(str, sorted(user.team_ids())))


def _count(user: User, today: date) -> GapCounts:
    gaps, weeks = GapGroup.objects.visible_to(user), mondays()[::-1]
    since = start_of(first_rising_day(today))
    return GapCounts(
        opened=opened_by_week(gaps, weeks),
        resolved=resolved_by_week(gaps, weeks),
        topics=rises(gaps, "group__topic", since=since)[:RISES_KEPT],
        questions=rises(gaps, "group", since=since)[:RISES_KEPT],
    )


def _packed(counts: GapCounts) -> list[Any]:
    rising = ([(str(pk), now, before) for pk, now, before in each] for each in (counts.topics, counts.questions))
    return [counts.opened, counts.resolved, *rising]


def _unpacked(numbers: list[Any]) -> GapCounts:
    opened, resolved, *rising = numbers
    topics, questions = ([Rise(UUID(pk), now, before) for pk, now, before in each] for each in rising)
    return GapCounts(opened, [Resolved(*week) for week in resolved], topics, questions)
