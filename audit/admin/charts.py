from datetime import timedelta

from django.db.models import Count, QuerySet
from django.db.models.functions import TruncDate
from django.utils import timezone

from audit.findings.noise import DAYS, first_day, noise_rates
from audit.models import Finding
from kebivo.console.charts import Bar, Chart, ChartsPanel, list_link, start_of
from kebivo.console.panels import PROGRESS, register_panel

NIGHTS = 10


def _by_night(findings: QuerySet[Finding]) -> Chart:
    today = timezone.now().date()
    days = [today - timedelta(days=n) for n in range(NIGHTS)]
    recent = findings.filter(first_seen_at__gte=start_of(days[-1])).annotate(day=TruncDate("first_seen_at"))
    found = dict(recent.order_by().values_list("day").annotate(Count("pk")))
    nights = [
        (f"{day.day} {day:%b}", [Bar(found.get(day, 0), f"{found.get(day, 0):,}", list_link(Finding, found=day))])
        for day in days
    ]
    return Chart("Findings by night", "New ones only.", ["Night", "Findings"], nights)


def _noise(findings: QuerySet[Finding]) -> Chart:
    noise = Chart(
        "Noise rate",
        f"Of each kind's findings in {DAYS} days, those marked as noise. Over one in five is too many.",
        ["Kind", "Noise"],
        [],
    )
    for rate in noise_rates(findings):
        text = f"{rate.percent}% ({rate.noise:,} of {rate.found:,})"
        if rate.is_too_high:
            text += ", too noisy"
        link = list_link(Finding, status="noise", kind=rate.code, found=f"{first_day()},{DAYS}")
        noise.rows.append((rate.label, [Bar(rate.percent, text, link)]))
    return noise


@register_panel(PROGRESS)
class FindingCharts(ChartsPanel):
    order = 30

    def charts(self) -> list[Chart]:
        findings = Finding.objects.visible_to(self.user)
        return [_by_night(findings), _noise(findings)]
