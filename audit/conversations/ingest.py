"""The ways in: stores what agents post, and offers it with their log files as one set of logs."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from audit.conversations.stream import LogPath, Logs
from audit.models import PostedEvent
from kebivo.core.agents.probes import KEPT_FOR, Probes
from kebivo.core.models import Project
from kebivo.lib.errors import Conflict
from knowledge.models import KnowledgeBase, knowledge_base_for

TEXT_KEPT_FOR = timedelta(days=30)


def logs_of(knowledge_base: KnowledgeBase, *, now: datetime, instead: list[dict[str, str]] | None = None) -> Logs:
    """`instead` replaces both its log files and what was posted. An unsaved knowledge base needs no database."""
    is_saved = bool(knowledge_base.pk)
    probes = Probes.since(now - KEPT_FOR) if is_saved else Probes([])
    has_posted = is_saved and instead is None and knowledge_base.posted_events.exists()
    paths = knowledge_base.activity if instead is None else instead

    def posted() -> Iterator[tuple[int, Any]]:
        rows = knowledge_base.posted_events.exclude(body=None).order_by("time", "pk")
        return rows.values_list("pk", "body").iterator()

    return Logs(
        paths=[LogPath(each["path"], each.get("agent", "")) for each in paths],
        posted=posted if has_posted else None,
        zone=knowledge_base.zone,
        read_tools=knowledge_base.read_tools,
        write_tools=knowledge_base.write_tools,
        is_test=lambda turn: probes.covers(turn.session, turn.agent, turn.question, turn.time),
    )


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
