"""Queues a note's change in the same step that keeps its earlier text. Whether it matters is for the worker to say."""

from collections.abc import Sequence
from typing import Any

from django.utils import timezone

from audit.models import NoteEdit
from knowledge.models import EarlierText, KnowledgeBase


def notice_edits(knowledge_base: KnowledgeBase, texts: Sequence[EarlierText], **_: Any) -> None:
    """One that still waits keeps its earlier text, or a change of front matter would hide the edit before it."""
    if not knowledge_base.project_links.exists():
        return
    edits = NoteEdit.objects.filter(knowledge_base=knowledge_base, path__in=[text.path for text in texts])
    waiting, now = dict(edits.values_list("path", "earlier_text_id")), timezone.now()
    rows = [
        NoteEdit(
            knowledge_base=knowledge_base,
            path=text.path,
            noticed_at=now,
            earlier_text_id=waiting.get(text.path) or text.pk,
        )
        for text in texts
    ]
    NoteEdit.objects.bulk_create(
        rows,
        update_conflicts=True,
        unique_fields=["knowledge_base", "path"],
        update_fields=["noticed_at", "earlier_text_id"],
    )
