"""What waits for the worker. The broker asks often, so this imports no model."""

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from audit.fixes.edits.limits import MOST_FOR_A_NOTE
from audit.models import NoteEdit, Recheck
from audit.models.edits import KEPT_FOR
from kebivo.core.jobs import leases
from knowledge.models import KnowledgeBase

LEASE_PREFIX = "asking after edits:"


def due_edits() -> QuerySet[NoteEdit]:
    """An edit is noticed before the index has its new text."""
    return NoteEdit.objects.filter(earlier_text_id__isnull=False, knowledge_base__indexed_at__gte=F("noticed_at"))


def due_bases() -> list[KnowledgeBase]:
    reading = Recheck.objects.filter(stage=Recheck.Stage.READING).values("edit__knowledge_base")
    return list(KnowledgeBase.objects.filter(Q(pk__in=due_edits().values("knowledge_base")) | Q(pk__in=reading)))


def unattended_agents() -> list[int]:
    """0 stands for agents that have been deleted, whose rows must still be finished."""
    waiting = Recheck.objects.filter(stage=Recheck.Stage.ASKING).values_list("agent", flat=True).distinct()
    return leases.unheld(LEASE_PREFIX, [pk or 0 for pk in waiting])


def check_again(rechecks: list[Recheck]) -> int:
    """At a person's wish, and as many as one press may. Returns how many were queued."""
    chosen = Recheck.objects.filter(pk__in=[row.pk for row in rechecks[:MOST_FOR_A_NOTE]])
    idle = chosen.filter(stage__in=(Recheck.Stage.DONE, Recheck.Stage.LEFT))
    return idle.update(stage=Recheck.Stage.READING, is_requested=True)


def drop_old_edits() -> None:
    NoteEdit.objects.filter(earlier_text_id=None, noticed_at__lt=timezone.now() - KEPT_FOR).delete()
