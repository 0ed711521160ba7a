"""The charts of gaps, and the filters that their numbers lead to."""

from datetime import date
from typing import Any

from django.contrib import admin
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone

from feedback.gaps.counts import RISES_KEPT, counts_for, first_rising_day
from feedback.gaps.models import GapGroup, Report
from feedback.gaps.rising import FEWEST_PEOPLE, Rise
from feedback.gaps.weeks import Resolved, resolutions
from feedback.topics.names import names_for
from kebivo.console.charts import HOLE, Bar, Chart, ChartsPanel, day_label, list_link, mondays
from kebivo.console.filters import by_period
from kebivo.console.panels import PROGRESS, register_panel
from kebivo.core.ids import NO_ID
from kebivo.core.links import console_path
from kebivo.lib.text import count

RISING = RISES_KEPT


class AgentFilter(admin.SimpleListFilter):
    """Shows only when a chart's link has set it."""

    title = parameter_name = "agent"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, name)] if (name := self.value()) else []

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(is_of_agent(name.replace("\0", ""))) if (name := self.value()) else queryset


def is_of_agent(name: str) -> Exists:
    return Exists(Report.objects.filter(group=OuterRef("pk"), agent_id=name))


PERIOD_FILTERS = [
    by_period("opened", lambda start, end: Q(first_seen_at__gte=start, first_seen_at__lt=end)),
    by_period("asked", lambda start, end: Q(last_seen_at__gte=start)),
    by_period("resolved", lambda start, end: Q(pk__in=resolutions(start, end).values("group"))),
    by_period(
        "fix_failed", lambda start, end: Q(pk__in=resolutions(start, end).filter(came_back=True).values("group"))
    ),
    AgentFilter,
]


def _spell(hours: float) -> str:
    if hours < 1:
        return "under an hour"
    if hours < 48:
        return count(round(hours), "hour")
    return count(round(hours / 24), "day")


def _weekly(weeks: list[date], opened: list[int], resolved: list[Resolved]) -> list[Chart]:
    flow = Chart(
        "Gaps opened and resolved", "By week.", ["Week of", "Opened", "Resolved"], [], tones=("orange", "blue")
    )
    speed = Chart("Time to resolve", "The median for the gaps resolved in each week.", ["Week of", "Time"], [], "line")
    holding = Chart("Reopen rate", "Of each week's resolved gaps, those that came back.", ["Week of", "Came back"], [])
    is_in_days = max(week.hours for week in resolved) >= 48
    speed.unit = "days" if is_in_days else "hours"
    holding.kind, holding.unit, holding.tones = "line", "%", ("orange",)
    flow.is_last_partial = speed.is_last_partial = holding.is_last_partial = True
    for monday, new, (done, back, hours) in zip(weeks, opened, resolved, strict=True):
        label, period = day_label(monday), f"{monday},7"
        link = list_link(GapGroup, resolved=period)
        flow.rows.append(
            (label, [Bar(new, f"{new:,}", list_link(GapGroup, opened=period)), Bar(done, f"{done:,}", link)])
        )
        wait = share = HOLE
        if done:
            wait = Bar(hours / 24 if is_in_days else hours, _spell(hours), link)
            rate = f"{back / done:.0%} ({back:,} of {done:,})"
            share = Bar(100 * back / done, rate, list_link(GapGroup, fix_failed=period))
        speed.rows.append((label, [wait]))
        holding.rows.append((label, [share]))
    return [flow, speed, holding]


def _rising(kind: str, shown: list[tuple[str, Rise, str]]) -> Chart:
    about = (
        f"People who got no good answer: at least {FEWEST_PEOPLE}, and clearly more than before. "
        "Where an agent doesn't say who asked, each conversation counts once."
    )
    rows = [
        (name, [Bar(rise.now, f"{rise.now:,}", link), Bar(rise.before, f"{rise.before:,}")])
        for name, rise, link in shown[:RISING]
    ]
    columns = [kind, "Last seven days", "The seven before"]
    return Chart(f"{kind}s rising this week", about, columns, rows, "ranking", tones=("orange", "grey"))


@register_panel(PROGRESS)
class GapCharts(ChartsPanel):
    order = 10

    def charts(self) -> list[Chart]:
        now = timezone.now()
        counts, counted_at = counts_for(self.user, now)
        names = names_for([NO_ID, *(rise.id for rise in counts.topics)], self.user)
        gaps = GapGroup.objects.visible_to(self.user).filter(merged_into=None).only("question")
        named = gaps.in_bulk([NO_ID, *(rise.id for rise in counts.questions)])
        asked = f"{first_rising_day(now.date())},7"
        by_topic = [
            (names[rise.id], rise, list_link(GapGroup, topic=rise.id, asked=asked))
            for rise in counts.topics
            if rise.id in names
        ]
        by_question = [(str(gap), rise, console_path(gap)) for rise in counts.questions if (gap := named.get(rise.id))]
        weekly = _weekly(mondays()[::-1], counts.opened, counts.resolved)
        charts = [*weekly, _rising("Topic", by_topic), _rising("Question", by_question)]
        if counted_at:
            for chart in charts:
                chart.about += f" Counted at {counted_at:%H:%M}."
        return charts
