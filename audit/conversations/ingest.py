"""Activity that agents post, in place of writing logs."""

from datetime import UTC, datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from audit.models import PostedEvent
from kebivo.core.models import Project
from kebivo.lib.errors import Conflict
from knowledge.models import KnowledgeBase, knowledge_base_for

TEXT_KEPT_FOR = timedelta(days=30)


def knowledge_base_of(project: Project) -> KnowledgeBase:
    if knowledge_base := knowledge_base_for(project.pk):
        return knowledge_base
    raise Conflict("This project has no knowledge base, so its activity would never be audited.")


@transaction.atomic
def record_activity(knowledge_base: KnowledgeBase, events: list[dict[str, Any]]) -> int:
    """Each event's `time` is in epoch seconds. Returns how many were new."""
    first = {event["id"]: event for event in reversed(events)}
    known = set(knowledge_base.posted_events.filter(event_id__in=first).values_list("event_id", flat=True))
    rows = [
        PostedEvent(
            knowledge_base=knowledge_base,
            event_id=e["id"],
            agent=e["agent"],
            time=datetime.fromtimestamp(e["time"], UTC),
            body=e,
        )
        for e in events
        if first[e["id"]] is e and e["id"] not in known
    ]
    return len(PostedEvent.objects.bulk_create(rows, ignore_conflicts=True))


def with_old_text() -> QuerySet[PostedEvent]:
    return PostedEvent.objects.filter(body__isnull=False, received_at__lt=timezone.now() - TEXT_KEPT_FOR)


def drop_old_text() -> None:
    while batch := list(with_old_text().values_list("pk", flat=True)[:5_000]):
        PostedEvent.objects.filter(pk__in=batch).update(body=None)
