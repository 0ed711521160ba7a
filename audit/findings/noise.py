"""How often each detector is wrong, by its owners' own marks."""

from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from audit.findings.kinds import plain_label
from audit.models import Finding

DAYS = 90


class Noise(NamedTuple):
    code: str
    label: str
    found: int
    noise: int

    @property
    def percent(self) -> int:
        return round(100 * self.noise / self.found)

    @property
    def is_too_high(self) -> bool:
        return self.noise * 5 > self.found


def first_day() -> date:
    return timezone.now().date() - timedelta(days=DAYS - 1)


def noise_rates(findings: QuerySet[Finding]) -> list[Noise]:
    recent = (
        findings.filter(first_seen_at__gte=datetime.combine(first_day(), time(), UTC))
        .order_by("code")
        .values_list("code")
    )
    counted = recent.annotate(found=Count("pk"), noise=Count("pk", filter=Q(is_noise=True)))
    return [Noise(code, plain_label(code), found, noise) for code, found, noise in counted]
