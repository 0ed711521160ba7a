"""The charts of gaps, and the filters that their numbers lead to."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from statistics import median
from typing import Any

from django.db.models import Count, DateField, Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import TruncWeek
from django.utils import timezone

from feedback.gaps.models import MERGED, GapGroup, GroupChange, Report
from kebivo.console.charts import Bar, Chart, ChartsPanel, list_link, mondays, start_of
from kebivo.console.filters import by_period
from kebivo.console.panels import PROGRESS, register_panel
from kebivo.core.links import console_path
from kebivo.lib.text import count

RISING = 8


def _resolutions(start: datetime, end: datetime) -> QuerySet[Any]:
    """Each has `came_back`: whether its group was reopened afterwards, other than by a person's change of mind."""
    came_back = GroupChange.objects.filter(kind=GroupChange.Kind.REOPENED, actor=None)
    later = came_back.filter(group=OuterRef("group"), at__gt=OuterRef("at"))
    resolved = GroupChange.objects.filter(kind=GroupChange.Kind.RESOLVED, at__gte=start, at__lt=end)
    return resolved.annotate(came_back=Exists(later))


PERIOD_FILTERS = [
    by_period("opened", lambda start, end: Q(first_seen_at__gte=start, first_seen_at__lt=end)),
    by_period("asked", lambda start, end: Q(last_seen_at__gte=start)),
    by_period("resolved", lambda start, end: Q(pk__in=_resolutions(start, end).values("group"))),
    by_period(
        "fix_failed", lambda start, end: Q(pk__in=_resolutions(start, end).filter(came_back=True).values("group"))
    ),
]


def _spell(waited: timedelta) -> str:
    hours = waited.total_seconds() / 3600
    if hours < 1:
        return "under an hour"
    if hours < 48:
        return count(round(hours), "hour")
    return count(round(hours / 24), "day")


def _weekly(groups: QuerySet[GapGroup]) -> list[Chart]:
    """A gap that was merged into another still counts as resolved, but was no new question."""
    weeks = mondays()
    span = start_of(weeks[-1]), start_of(weeks[0] + timedelta(weeks=1))
    recent = groups.exclude(status=MERGED).filter(first_seen_at__gte=span[0])
    recent = recent.annotate(week=TruncWeek("first_seen_at", DateField()))
    opened = dict(recent.order_by().values_list("week").annotate(Count("pk")))
    resolved: dict[date, list[Any]] = defaultdict(list)
    for row in _resolutions(*span).filter(group__in=groups).values("at", "group", "waited", "came_back"):
        resolved[row["at"].date() - timedelta(days=row["at"].weekday())].append(row)
    flow = Chart("Gaps opened and resolved", "By week.", ["Week of", "Opened", "Resolved"], [])
    speed = Chart("Time to resolve", "The median for the gaps resolved in each week.", ["Week of", "Time"], [])
    holding = Chart("Reopen rate", "Of each week's resolved gaps, those that came back.", ["Week of", "Came back"], [])
    for monday in weeks:
        label, period, rows = f"{monday.day} {monday:%b}", f"{monday},7", resolved[monday]
        new, done = opened.get(monday, 0), len({row["group"] for row in rows})
        link = list_link(GapGroup, resolved=period)
        flow.rows.append(
            (label, [Bar(new, f"{new:,}", list_link(GapGroup, opened=period)), Bar(done, f"{done:,}", link)])
        )
        if rows:
            waited = median(row["waited"] for row in rows)
            back = len({row["group"] for row in rows if row["came_back"]})
            speed.rows.append((label, [Bar(max(waited.total_seconds(), 1), _spell(waited), link)]))
            rate = f"{back / done:.0%} ({back:,} of {done:,})"
            holding.rows.append((label, [Bar(back / done, rate, list_link(GapGroup, fix_failed=period))]))
    return [flow, speed, holding]


def _rising_tags(counted: Iterable[tuple[list[str], int, int]]) -> list[tuple[str, int, int]]:
    """From the number of reports with each set of tags, in this week and the one before."""
    now, before = Counter[str](), Counter[str]()
    for tags, this_week, last_week in counted:
        for tag in tags:
            now[tag] += this_week
            before[tag] += last_week
    rising = sorted(now - before, key=lambda tag: (before[tag] - now[tag], tag))
    return [(tag, now[tag], before[tag]) for tag in rising[:RISING]]


def _rising(groups: QuerySet[GapGroup]) -> list[Chart]:
    first = timezone.now().date() - timedelta(days=6)
    this_week, last_week = start_of(first), start_of(first - timedelta(weeks=1))
    reports = Report.objects.filter(
        created_at__gte=last_week, group__in=groups.filter(last_seen_at__gte=last_week)
    ).order_by()
    counts = {
        "now": Count("pk", filter=Q(created_at__gte=this_week)),
        "before": Count("pk", filter=Q(created_at__lt=this_week)),
    }

    def bars(now: int, before: int, link: str) -> list[Bar]:
        return [Bar(now, f"{now:,} ({before:,} the week before)", link)]

    counted: Any = reports.values_list("group").annotate(**counts)
    questions = list(counted.filter(now__gt=F("before")).order_by(F("before") - F("now"), "group")[:RISING])
    named = GapGroup.objects.in_bulk([pk for pk, _, _ in questions])
    tags = _rising_tags(reports.values_list("tags").annotate(**counts))
    about = "Reports in the last seven days."
    by_tag = [(tag, bars(now, before, list_link(GapGroup, tag=tag, asked=f"{first},7"))) for tag, now, before in tags]
    by_question = [(str(named[pk]), bars(now, before, console_path(named[pk]))) for pk, now, before in questions]
    return [
        Chart("Topics rising this week", about, ["Tag", "Reports"], by_tag),
        Chart("Questions rising this week", about, ["Question", "Reports"], by_question),
    ]


@register_panel(PROGRESS)
class GapCharts(ChartsPanel):
    order = 10

    def charts(self) -> list[Chart]:
        groups = GapGroup.objects.visible_to(self.user)
        return [*_weekly(groups), *_rising(groups)]
