"""Searches a knowledge base's stored passages. It reads no file, and a process loads each passage only once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kebivo.nlp.embeddings import Model
from kebivo.nlp.keywords import subject_of
from knowledge.models import KnowledgeBase, NoteText, Passage
from knowledge.search.corpus import Evidence
from knowledge.search.excerpts import Excerpt, line_of_quote
from knowledge.search.questions import LONGEST_QUERY, vectors_of
from knowledge.search.retrieval import SHORTLIST, live_note_ids, passage_vectors


class _Hit(NamedTuple):
    digest: str
    passage_id: int
    score: float
    cosine: float | None


class StoredLibrary:
    def __init__(self, knowledge_base: KnowledgeBase, model: Model | None) -> None:
        self.knowledge_base, self.model = knowledge_base, model
        self.passage_ids: dict[Excerpt, int] = {}
        """Of all that it has found."""

    def find(self, texts: Sequence[str], *, most: int = 3) -> list[list[Excerpt]]:
        """As `Library.find`, for a few questions at a time."""
        base, texts = self.knowledge_base, [text[:LONGEST_QUERY] for text in texts]
        terms, vectors = [sorted(subject_of(text)) for text in texts], vectors_of(texts, self.model)
        with passage_vectors(base.pk, self.model.name if self.model else "", base.created_at).current() as corpus:
            ranked = [_best_first(found) for found in corpus.weigh(terms, vectors, shortlist=max(SHORTLIST, most))]
        live = live_note_ids(base, {hit.digest for hits in ranked for hit in hits})
        rows = base.notes.filter(pk__in=live.values()).values_list("content", "path", "title")
        notes = {digest: (path, title) for digest, path, title in rows}
        # A worker may have just cut a text again, and then its old ids no longer exist.
        wanted = {hit.passage_id for hits in ranked for hit in hits if hit.digest in notes}
        passages = Passage.objects.defer("vector", "terms").in_bulk(wanted)
        best = [[hit for hit in hits if hit.passage_id in passages][:most] for hits in ranked]
        return [[self._excerpt(hit, passages[hit.passage_id], *notes[hit.digest]) for hit in hits] for hits in best]

    def line_of(self, excerpt: Excerpt, quote: str) -> int:
        text = NoteText.objects.filter(pk=excerpt.digest).values_list("text", flat=True).first()
        return line_of_quote(text or "", quote, start=excerpt.line)

    def _excerpt(self, hit: _Hit, passage: Passage, path: str, title: str) -> Excerpt:
        excerpt = Excerpt(path, title, passage.heading, passage.line, passage.text, hit.digest, hit.score, hit.cosine)
        self.passage_ids[excerpt] = passage.pk
        return excerpt


def _best_first(found: Evidence) -> list[_Hit]:
    scores = found.scores
    places = [n for n in np.argsort(-scores, kind="stable").tolist() if scores[n] > 0]
    return [_Hit(found.digests[n], found.passage_ids[n], float(scores[n]), found.cosine_of(n)) for n in places]
