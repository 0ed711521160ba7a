"""Takes back one press of a button, on one item or many. An item that has changed since is left as it is."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.apps import apps
from django.db import transaction
from django.utils import timezone

from kebivo.core.items.working import lock
from kebivo.core.models import Undo, User, WorkItem
from kebivo.core.models.work_items import ExactEncoder
from kebivo.lib.errors import Conflict

KEPT_FOR = timedelta(days=1)


def _state(item: WorkItem) -> Any:
    """As it will read once it has been stored, so that the two can be compared."""
    return json.loads(json.dumps(item.state(), cls=ExactEncoder))


class Recorder:
    def __init__(self) -> None:
        self.steps: list[Any] = []

    @contextmanager
    def changing(self, item: WorkItem) -> Iterator[None]:
        with transaction.atomic():
            lock(item)
            before, since = _state(item), item.waiting_since
            yield
            item.refresh_from_db()
        if (after := _state(item)) != before:
            self.steps.append([item._meta.label, str(item.pk), before, after, since])

    def save(self, label: str, *, by: User) -> Undo | None:
        Undo.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
        return Undo.objects.create(user=by, label=label, steps=self.steps) if self.steps else None


def undo(record: Undo) -> tuple[int, int]:
    """How many items were put back, and how many were left."""
    done = 0
    for label, pk, before, after, since in record.steps:
        try:
            with transaction.atomic():
                item = apps.get_model(label).objects.select_for_update(no_key=True).filter(pk=pk).first()
                if item and _state(item) == after:
                    item.waiting_since = since
                    item.put_back(before)
                    item.log("Undone", by=record.user, text=record.label)
                    done += 1
        except Conflict:
            continue
    record.delete()
    return done, len(record.steps) - done
