"""An edited note's lines, from its stored texts."""

from django.db.models import Exists, OuterRef
from django.utils import timezone

from audit.fixes.edits.lines import Line, body_of, lines_of
from audit.models.edits import KEPT_FOR
from knowledge.models import EarlierText, Note
from knowledge.search.chunking import stored_text_of

MOST_VERSIONS = 10


def lines_in(note: Note) -> list[Line]:
    """With the changes of the last two weeks marked."""
    return lines_of(stored_text_of(note), _earlier_texts(note))


def changed_lines_in(note: Note) -> list[Line]:
    earlier = _earlier_texts(note)
    return [line for line in lines_of(stored_text_of(note), earlier) if line.is_changed] if earlier else []


def _earlier_texts(note: Note) -> list[str]:
    rows = EarlierText.objects.filter(
        knowledge_base=note.knowledge_base_id, path=note.path, until__gte=timezone.now() - KEPT_FOR
    )
    return list(rows.order_by("-until", "-pk").values_list("text", flat=True)[:MOST_VERSIONS])


def bodies_of_removed_notes(knowledge_base_id: int) -> set[int]:
    """As hashes. A note that moves often gets new front matter too, and is no new note for that."""
    present = Note.objects.filter(knowledge_base=knowledge_base_id, path=OuterRef("path"))
    rows = EarlierText.objects.filter(
        ~Exists(present), knowledge_base=knowledge_base_id, until__gte=timezone.now() - KEPT_FOR
    )
    return {hash(tuple(body_of(text))) for text in rows.values_list("text", flat=True).iterator()}
