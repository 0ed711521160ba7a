"""What retention and erasure share. Both remove text and keep the rows, so every count stands."""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from kebivo.core.models import Delivery

REMOVED = "(text removed)"
BATCH = 1_000


def cutoff(kind: str) -> datetime | None:
    """Text of this kind from before that moment is due to go. None where it is kept for good."""
    days = settings.KEEP_DAYS[kind]
    return timezone.now() - timedelta(days=min(days, 100_000)) if days else None


def in_batches(rows: QuerySet[Any]) -> Iterator[QuerySet[Any]]:
    """Short statements, so that intake never waits long."""
    ids = list(rows.order_by().values_list("pk", flat=True))
    for start in range(0, len(ids), BATCH):
        yield rows.model._base_manager.filter(pk__in=ids[start : start + BATCH])


def blank(rows: QuerySet[Any], **values: Any) -> int:
    return sum(batch.update(**values) for batch in in_batches(rows))


def blank_deliveries(deliveries: QuerySet[Delivery]) -> None:
    """One that still waits is never sent."""
    for batch in in_batches(deliveries.exclude(text=REMOVED)):
        batch.filter(status=Delivery.Status.PENDING).update(status=Delivery.Status.FAILED)
        batch.update(subject=REMOVED, text=REMOVED, payload={})


def blank_notices_about(item_ids: Collection[object]) -> None:
    """Those that link to one of these gaps or rejections, digests and summaries too. A report's own stays."""
    wanted = set(map(str, item_ids))
    others = Delivery.objects.exclude(key__startswith="report:").values_list("pk", "url", "text") if wanted else ()
    found = [pk for pk, url, text in others if not wanted.isdisjoint(f"{url} {text}".split("/"))]
    for start in range(0, len(found), BATCH):
        blank_deliveries(Delivery.objects.filter(pk__in=found[start : start + BATCH]))


def drop_old_notices() -> None:
    """Notices quote all three kinds, so they follow the shortest setting."""
    if moments := list(filter(None, map(cutoff, settings.KEEP_DAYS))):
        blank_deliveries(Delivery.objects.filter(created_at__lt=max(moments)).exclude(status=Delivery.Status.PENDING))
