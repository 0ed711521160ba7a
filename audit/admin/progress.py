"""The top of Progress: is the assistant getting better?"""

from datetime import date, timedelta
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.core.validators import MinValueValidator
from django.db.models import Min
from django.utils import timezone

from audit.models import WeeklySum
from audit.progress.narrowing import FACETS, Narrowing, by_week
from audit.progress.tables import FEWEST_IN_A_TOPIC, Row, names_of, rows_of, table_of
from audit.progress.trend import Comparison, Periods, compare, periods_of
from audit.quality.outcomes import OUTCOMES, week_of
from audit.quality.rates import WEEKS, Counts, percent
from feedback.gaps.admin.charts import is_of_agent
from feedback.gaps.models import GapGroup
from feedback.gaps.weeks import fixes_by_week
from kebivo.console.charts import HOLE, Bar, Chart, day_label, list_link
from kebivo.console.panels import PROGRESS, Panel, register_panel
from kebivo.lib.dates import monday_of

FEWEST_WEEKS = 6
TONES = ("blue", "orange", "purple", "red")
MEANINGS = (
    "No miss was seen",
    "It didn't know, or passed it on",
    "The user objected, or rated it down",
    "Only those that the audit caught",
)


class NarrowingForm(forms.Form):
    agent = forms.CharField(required=False, max_length=256, strip=False)
    team = forms.IntegerField(required=False, min_value=1, max_value=2**31 - 1)
    topic = forms.UUIDField(required=False)
    project = forms.UUIDField(required=False)
    until = forms.DateField(required=False, validators=[MinValueValidator(date(1971, 1, 1))])


def _shares(counts: Counts) -> list[dict[str, Any]]:
    numbers = [getattr(counts, outcome) for outcome in OUTCOMES]
    return [
        {"name": name.capitalize(), "number": n, "percent": percent(n, counts.asked), "tone": tone, "meaning": meaning}
        for name, n, tone, meaning in zip(OUTCOMES, numbers, TONES, MEANINGS, strict=True)
    ]


def _bars(counts: Counts) -> list[Bar]:
    if not counts.asked:
        return [HOLE] * (len(OUTCOMES) + 1)
    shares = [Bar(100 * s["number"] / counts.asked, f"{s['percent']}% ({s['number']:,})") for s in _shares(counts)]
    return [*shares, Bar(counts.asked, f"{counts.asked:,}")]


def _short(number: float | None) -> str:
    """For a phone, where a week is as wide as three letters."""
    return "" if not number else f"{number / 1000:.0f}k" if number >= 1000 else str(number)


def _said(comparison: Comparison) -> dict[str, Any]:
    before, recent = comparison
    return {
        "asked": recent.asked,
        "shares": _shares(recent),
        "asked_before": before.asked,
        "percent_before": percent(before.answered, before.asked),
        "trend": comparison.trend.value,
        "points": abs(comparison.points),
    }


@register_panel(PROGRESS)
class AnswerRatePanel(Panel):
    template = "audit/progress/answer_rate.html"
    order = 1

    @cached_property
    def form(self) -> NarrowingForm:
        form = NarrowingForm(self.data or {})
        form.full_clean()
        return form

    @cached_property
    def narrowing(self) -> Narrowing:
        return Narrowing(**{facet: value for facet, value in self.form.cleaned_data.items() if facet in FACETS})

    @cached_property
    def names(self) -> dict[str, str | None]:
        """Of what is chosen. None for what the reader may not know of, whether or not it exists."""
        return {facet: names_of(self.user, facet, [key]).get(key) for facet, key in self.narrowing.chosen.items()}

    def link(self, **changes: object) -> str:
        parameters = {**self.form.cleaned_data, **changes}
        return "?" + urlencode({name: value for name, value in parameters.items() if value})

    def context(self) -> dict[str, Any]:
        first = WeeklySum.objects.visible_to(self.user).filter(is_by_topic=False).aggregate(first=Min("week"))["first"]
        context: dict[str, Any] = {"has_conversations": bool(first), "names": self.names, "fewest": FEWEST_IN_A_TOPIC}
        if not first or self.form.errors or None in self.names.values():
            return context | {"is_unknown": True}
        today, this_week = timezone.now().date(), week_of(timezone.now())
        until = min(self.form.cleaned_data["until"] or today, today)
        last = monday_of(until)
        shown = min(max((last - first).days // 7 + 1, FEWEST_WEEKS), WEEKS)
        mondays = [last - timedelta(weeks=back) for back in reversed(range(shown))]
        later = last + timedelta(weeks=WEEKS)
        context |= {
            "until": self.form.cleaned_data["until"],
            "earlier": first < mondays[0] and self.link(until=mondays[0] - timedelta(weeks=1)),
            "later": last < this_week and self.link(until=later < this_week and later),
        }
        weeks = by_week(self.user, self.narrowing, mondays)
        if not any(counts.asked for counts in weeks.values()):
            return context | {"start": mondays[0], "end": min(last + timedelta(days=6), today)}
        return context | self._rate(weeks, today, is_last_partial=last == this_week)

    def _rate(self, weeks: dict[date, Counts], today: date, *, is_last_partial: bool) -> dict[str, Any]:
        periods = periods_of(weeks, today=today)
        whole, end = compare(weeks, periods), periods.recent[-1] + timedelta(days=6)
        said = {"whole": _said(whole), "start": periods.recent[0], "end": end if end < today else None}
        if self.narrowing.topic and whole.recent.asked < FEWEST_IN_A_TOPIC:
            return said | {"is_small_topic": True}
        return said | {
            **self._chart(weeks, is_last_partial=is_last_partial),
            "weeks_before": len(periods.before),
            "facets": [self._facet(facet, periods, whole) for facet in FACETS],
        }

    def _chart(self, weeks: dict[date, Counts], *, is_last_partial: bool) -> dict[str, Any]:
        rows = [
            (day_label(monday), [*_bars(counts), fixes])
            for (monday, counts), fixes in zip(weeks.items(), self._fixes(list(weeks)), strict=True)
        ]
        columns = ["Week of", *(outcome.capitalize() for outcome in OUTCOMES), "Asked", "Fixes"]
        return {
            "chart": Chart("Questions by week", "", columns, rows, "shares", "%", TONES, is_last_partial),
            "feet": [
                {"week": label, "asked": asked, "short": _short(asked.size), "fixes": fixes}
                for label, (*_, asked, fixes) in rows
            ],
        }

    def _fixes(self, mondays: list[date]) -> list[Bar]:
        """Each leads to the list of gaps, narrowed in the same way."""
        narrowing, filters = self.narrowing, {**self.names}
        gaps = GapGroup.objects.visible_to(self.user).filter(**narrowing.without("agent", "team").chosen)
        if narrowing.team:
            gaps = gaps.of_teams([narrowing.team])
        if narrowing.agent:
            gaps = gaps.filter(is_of_agent(narrowing.agent))
        if narrowing.topic:
            filters["topic"] = str(narrowing.topic)
        return [
            Bar(number, f"{number:,}", list_link(GapGroup, resolved=f"{monday},7", **filters) if number else "")
            for monday, number in zip(mondays, fixes_by_week(gaps, mondays), strict=True)
        ]

    def _facet(self, facet: str, periods: Periods, whole: Comparison) -> dict[str, Any]:
        narrowing, chosen = self.narrowing.for_table(facet), self.narrowing.chosen.get(facet)
        rows, of_none = rows_of(self.user, narrowing, facet, periods)
        if narrowing.chosen != self.narrowing.chosen:
            whole = compare(by_week(self.user, narrowing, [*periods.before, *periods.recent]), periods)
        choices = {row.key: row.name for row in rows} | ({chosen: self.names[facet] or ""} if chosen else {})
        table = table_of(facet, rows, of_none, whole)
        return {
            "name": facet,
            "chosen": chosen,
            "choices": sorted(choices.items(), key=lambda choice: choice[1].casefold()),
            # With a single row, a table would only repeat the sentence at the top.
            "rows": [self._row(facet, row) for row in table] if len(table) > 1 else [],
            "lacks_team": facet == "team" and of_none in table,
            "is_of_all_agents": facet == "topic" and bool(self.narrowing.agent),
        }

    def _row(self, facet: str, row: Row) -> dict[str, Any]:
        link = self.link(topic=row.key, agent="") if facet == "topic" else self.link(**{facet: row.key})
        return {"key": row.key, "name": row.name, "link": link, "has_rate": row.has_rate, **_said(row.comparison)}
