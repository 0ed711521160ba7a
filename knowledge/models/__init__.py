"""Knowledge bases, the index of their notes, and the passages that are searched."""

from knowledge.models.bases import (
    UNDATED_STALE_DAYS,
    USUAL_STALE_DAYS,
    KnowledgeBase,
    ProjectLink,
    Sync,
    knowledge_base_for,
    usual_required_fields,
)
from knowledge.models.notes import (
    Confirmation,
    EarlierText,
    HistoryMemo,
    Note,
    NoteQuerySet,
    NoteText,
    path_list,
    text_digest,
)
from knowledge.models.passages import Cutting, Passage

__all__ = [
    "UNDATED_STALE_DAYS",
    "USUAL_STALE_DAYS",
    "Confirmation",
    "Cutting",
    "EarlierText",
    "HistoryMemo",
    "KnowledgeBase",
    "Note",
    "NoteQuerySet",
    "NoteText",
    "Passage",
    "ProjectLink",
    "Sync",
    "knowledge_base_for",
    "path_list",
    "text_digest",
    "usual_required_fields",
]
