from datetime import timedelta

from django.db.models import Count
from django.db.models.functions import TruncDate
from django.http import HttpRequest
from django.utils import timezone

from audit.findings.noise import DAYS, first_day, noise_rates
from audit.models import Finding
from kebivo.console.access import person
from kebivo.console.charts import Bar, Chart, list_link, register_charts, start_of

NIGHTS = 10


def _charts(request: HttpRequest) -> list[Chart]:
    findings, today = Finding.objects.visible_to(person(request)), timezone.now().date()
    days = [today - timedelta(days=n) for n in range(NIGHTS)]
    recent = findings.filter(first_seen_at__gte=start_of(days[-1])).annotate(day=TruncDate("first_seen_at"))
    found = dict(recent.order_by().values_list("day").annotate(Count("pk")))
    nights = [
        (f"{day.day} {day:%b}", [Bar(found.get(day, 0), f"{found.get(day, 0):,}", list_link(Finding, found=day))])
        for day in days
    ]
    noise = Chart(
        "Noise rate",
        f"Of each kind's findings in {DAYS} days, those marked as noise. Over one in five is too many.",
        ["Kind", "Noise"],
        [],
    )
    for rate in noise_rates(findings):
        text = f"{rate.percent}% ({rate.noise:,} of {rate.found:,}){', too noisy' * rate.is_too_high}"
        link = list_link(Finding, status="noise", kind=rate.code, found=f"{first_day()},{DAYS}")
        noise.rows.append((rate.label, [Bar(rate.percent, text, link)]))
    return [Chart("Findings by night", "New ones only.", ["Night", "Findings"], nights), noise]


register_charts(_charts, order=30)
