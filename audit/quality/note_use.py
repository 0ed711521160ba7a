"""How often agents drew on a note lately, and how those replies were received."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Count, Exists, OuterRef, Q
from django.utils import timezone

from audit.models import CountedReply, NoteUse, ReplyRating
from knowledge.models import Note

DAYS = 30


class Use(NamedTuple):
    cited: int
    cited_down: int
    retrieved: int
    """For replies that didn't cite it."""
    retrieved_down: int
    began_at: datetime | None
    """Where counting began within the period."""
    latest_at: datetime


def use_of(note: Note) -> Use | None:
    """None if no reply of the period has been read, when a count of 0 would mean nothing."""
    since = timezone.now() - timedelta(days=DAYS)
    times = CountedReply.objects.filter(knowledge_base=note.knowledge_base_id).values_list("said_at", flat=True)
    first, latest = times.order_by("said_at").first(), times.order_by("-said_at").first()
    if not (first and latest and latest >= since):
        return None
    uses = NoteUse.objects.filter(path=note.path, reply__knowledge_base=note.knowledge_base_id)
    is_down = Q(Exists(ReplyRating.objects.filter(reply=OuterRef("reply"), is_down=True)))
    counts = uses.filter(reply__said_at__gte=since).aggregate(
        cited=Count("pk", filter=Q(is_cited=True)),
        cited_down=Count("pk", filter=Q(is_down, is_cited=True)),
        retrieved=Count("pk", filter=Q(is_cited=False)),
        retrieved_down=Count("pk", filter=Q(is_down, is_cited=False)),
    )
    return Use(**counts, began_at=first if first > since else None, latest_at=latest)


def has_ratings(note: Note) -> bool:
    """Whether anyone's thumbs reach Kebivo at all."""
    return ReplyRating.objects.filter(reply__knowledge_base=note.knowledge_base_id).exists()
