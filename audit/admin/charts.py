from collections import Counter
from datetime import timedelta

from django.db.models import Count, Max, QuerySet
from django.db.models.functions import TruncDate
from django.urls import reverse
from django.utils import timezone

from audit.checks.behaviour import rotation
from audit.findings.noise import DAYS, first_day, noise_rates
from audit.models import BehaviourTest, Finding
from audit.models.behaviour import FRESH_FOR
from audit.models.fixes import TEST_PREFIX
from kebivo.console.charts import Bar, Chart, ChartsPanel, day_label, list_link, start_of
from kebivo.console.panels import PROGRESS, register_panel

NIGHTS = 10
UNKNOWN = "unknown"
WORDINGS = {
    rotation.PASSING: "Passing",
    rotation.UNPROVED: "Unproved: never passed",
    rotation.FAILING: "Failing: passed before",
    rotation.UNTRIED: "Not tried yet",
    UNKNOWN: "Passed, but not checked last night",
}


def _by_night(findings: QuerySet[Finding]) -> Chart:
    today = timezone.now().date()
    days = [today - timedelta(days=n) for n in reversed(range(NIGHTS))]
    recent = findings.filter(first_seen_at__gte=start_of(days[0])).annotate(day=TruncDate("first_seen_at"))
    found = dict(recent.order_by().values_list("day").annotate(Count("pk")))
    nights = [
        (day_label(day), [Bar(found.get(day, 0), f"{found.get(day, 0):,}", list_link(Finding, found=day))])
        for day in days
    ]
    return Chart(
        "Findings by night",
        "New faults that the audit found in your notes and your agents' replies.",
        ["Night", "Findings"],
        nights,
    )


def _noise(findings: QuerySet[Finding]) -> Chart:
    noise = Chart(
        "Noise rate",
        f"Of each kind's findings in {DAYS} days, those marked as false alarms. Over one in five is too many.",
        ["Kind", "Noise"],
        [],
        "ranking",
        "%",
    )
    for rate in sorted(noise_rates(findings), key=lambda rate: -rate.percent):
        if not rate.noise:
            continue
        text = f"{rate.percent}% ({rate.noise:,} of {rate.found:,})"
        if rate.is_too_high:
            text += ", too noisy"
        link = list_link(Finding, status="noise", kind=rate.code, found=f"{first_day()},{DAYS}")
        noise.rows.append((rate.label, [Bar(rate.percent, text, link)]))
    return noise


def _wordings(tests: QuerySet[BehaviourTest]) -> list[Chart]:
    """Counted by wording, since a fix that holds for one may fail for the next."""
    checks = tests.filter(is_present=True, path__startswith=TEST_PREFIX).annotate(at=Max("results__run__started_at"))
    tally = Counter[str]()
    for wordings, outcome, at in checks.values_list("wordings", "outcome", "at"):
        is_known = outcome != "error" and at and timezone.now() - at < FRESH_FOR
        for state, number in wordings.items():
            tally[state if is_known or state != rotation.PASSING else UNKNOWN] += number
    link = reverse("admin:audit_behaviourtest_changelist")
    rows = [
        (label, [Bar(tally[state], f"{tally[state]:,}", link)]) for state, label in WORDINGS.items() if tally[state]
    ]
    about = "The ways in which people asked the gaps that are checked every night."
    return [Chart("Do the fixes hold?", about, ["Latest result", "Wordings"], rows, "ranking")]


@register_panel(PROGRESS)
class FindingCharts(ChartsPanel):
    order = 30

    def charts(self) -> list[Chart]:
        findings = Finding.objects.visible_to(self.user)
        return [_by_night(findings), _noise(findings), *_wordings(BehaviourTest.objects.visible_to(self.user))]
