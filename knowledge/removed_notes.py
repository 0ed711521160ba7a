"""Notes that were deleted lately. What one of them answered is still a question for the team that owned it."""

from collections.abc import Collection
from datetime import UTC, timedelta
from functools import lru_cache
from typing import TYPE_CHECKING

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from knowledge.formats.markdown.note import parse_note
from knowledge.metadata import Facts, facts_of
from knowledge.models import EarlierText, KnowledgeBase, Note, Passage
from knowledge.owners import Owners
from knowledge.search.chunking import cut

if TYPE_CHECKING:
    from kebivo.nlp.embeddings import Model, Vectors
    from knowledge.search.retrieval import Match

REMEMBERED_FOR = timedelta(days=30)
MOST_NOTES = 20
MOST_CHARACTERS = 30_000
CLOSER_BY = 0.05
"""In cosine. A note that was moved, or copied into another, is as close as its old self, and the live one wins."""


def _last_texts(knowledge_base: KnowledgeBase) -> QuerySet[EarlierText]:
    """The latest removal first."""
    same = {"knowledge_base": OuterRef("knowledge_base"), "path": OuterRef("path")}
    return EarlierText.objects.filter(
        ~Exists(Note.objects.filter(**same)),
        ~Exists(EarlierText.objects.filter(pk__gt=OuterRef("pk"), **same)),
        knowledge_base=knowledge_base,
        until__gte=timezone.now() - REMEMBERED_FOR,
    ).order_by("-until", "-pk")


def _facts(text: str) -> Facts:
    return facts_of(parse_note(text[:MOST_CHARACTERS]), UTC)


def former_owners(knowledge_base: KnowledgeBase, paths: Collection[str]) -> dict[str, int | None]:
    """For those of the paths that were removed lately, the team that would own the note today."""
    if not (texts := dict(_last_texts(knowledge_base).filter(path__in=paths).values_list("path", "text"))):
        return {}
    owners = Owners(knowledge_base, holds_pages=knowledge_base.holds_pages)
    return {path: owners.team_id(path, _facts(text).owner) for path, text in texts.items()}


def without_successor(knowledge_base: KnowledgeBase, paths: Collection[str]) -> set[str]:
    """Those that were removed lately, and not just moved: no note has their text, and no new one their title."""
    since = timezone.now() - REMEMBERED_FOR
    new = EarlierText.objects.filter(knowledge_base=knowledge_base, text="", until__gte=since).values("path")
    lost = set()
    for path, text in _last_texts(knowledge_base).filter(path__in=paths).values_list("path", "text"):
        alike = knowledge_base.notes.filter(title=_facts(text).title)
        if not alike.filter(Q(content__text=text) | (Q(path__in=new) & ~Q(title=""))).exists():
            lost.add(path)
    return lost


class RemovedNotes:
    def __init__(self, knowledge_base: KnowledgeBase, model: "Model") -> None:
        latest = _last_texts(knowledge_base).values_list("path", "text")[:MOST_NOTES]
        embedded = {path: _vectors_of(text[:MOST_CHARACTERS], model) for path, text in latest}
        self._vectors = {path: vectors for path, vectors in embedded.items() if vectors is not None}

    def closer_than(self, live: "Match | None", question: "Vectors") -> str:
        """The path of one that was on the question's subject, and clearly more so than the closest live note."""
        from kebivo.nlp.embeddings import unpacked
        from knowledge.search.retrieval import ON_TOPIC_AT

        cosines = ((float((vectors @ question).max()), path) for path, vectors in self._vectors.items())
        cosine, path = max(cosines, default=(0.0, ""))
        if cosine < ON_TOPIC_AT:
            return ""
        stored = Passage.objects.filter(pk=live.passage.pk).values_list("vector", flat=True).first() if live else None
        if stored and cosine < float(unpacked([bytes(stored)])[0] @ question) + CLOSER_BY:
            return ""
        return path


@lru_cache(maxsize=2 * MOST_NOTES)
def _vectors_of(text: str, model: "Model") -> "Vectors | None":
    """None for a note that was empty, or had been retired already."""
    from kebivo.nlp.embeddings import unpacked

    pieces = cut([text], model)[0] if _facts(text).is_live else []
    return unpacked([piece.vector for piece in pieces]) if pieces else None
