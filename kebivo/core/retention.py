"""How long text is kept, and the dropping of old notices."""

from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone

from kebivo.core.blanking import blank_deliveries
from kebivo.core.models import Delivery

MOST_DAYS = 100_000
"""A setting far beyond this would lead to a date before the year 1."""


def cutoff(kind: str) -> datetime | None:
    """Text of this kind from before that moment is due to go. None where it is kept for good."""
    days = settings.KEEP_DAYS[kind]
    return timezone.now() - timedelta(days=min(days, MOST_DAYS)) if days else None


def drop_old_notices() -> None:
    """Notices quote all three kinds, so they follow the shortest setting. One that waits goes with its subject."""
    moments = [moment for kind in settings.KEEP_DAYS if (moment := cutoff(kind))]
    if moments:
        blank_deliveries(Delivery.objects.filter(created_at__lt=max(moments)).exclude(status=Delivery.Status.PENDING))
