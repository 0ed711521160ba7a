"""Removes text from rows, for retention and erasure. The rows stay, so every count stands."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import Model, QuerySet

from kebivo.core.models import Delivery, Reference

REMOVED = "(text removed)"
BATCH = 1_000


def in_batches(rows: QuerySet[Any]) -> Iterator[QuerySet[Any]]:
    """Short statements, so that intake never waits long."""
    ids = list(rows.order_by().values_list("pk", flat=True))
    for start in range(0, len(ids), BATCH):
        yield rows.model._base_manager.filter(pk__in=ids[start : start + BATCH])


def blank(rows: QuerySet[Any], **values: Any) -> int:
    return sum(batch.update(**values) for batch in in_batches(rows))


def blank_deliveries(deliveries: QuerySet[Delivery]) -> None:
    """With the summaries that list them. One that still waits is never sent."""
    for batch in in_batches(deliveries.exclude(text=REMOVED)):
        blank_deliveries_about(Delivery, batch.values_list("pk", flat=True))
        batch.filter(status=Delivery.Status.PENDING).update(status=Delivery.Status.FAILED)
        batch.update(subject=REMOVED, text=REMOVED, payload={}, facts={})


def blank_deliveries_about(model: type[Model], item_ids: Iterable[object]) -> None:
    """Those that quote one of these rows, digests and people's own mail too."""
    ids = [str(pk) for pk in item_ids]
    for start in range(0, len(ids), BATCH):
        references = Reference.objects.filter(model=Reference.label_of(model), item_id__in=ids[start : start + BATCH])
        blank_deliveries(Delivery.objects.filter(pk__in=references.values("delivery")))
