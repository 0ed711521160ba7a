"""The passages closest to a question, by keywords and meaning together. It needs stored vectors, and no model."""

import math
import threading
from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import Case, Count, Q, QuerySet, Value, When

from kebivo.nlp.embeddings import unpacked
from kebivo.nlp.keywords import subject_of
from kebivo.nlp.nearest_neighbours import Matrix
from knowledge.models import KnowledgeBase, Note, Passage

SHORTLIST = 30
MOST_TERMS = 12
MEANINGS_SHARE = 0.7
RELATED_AT = 0.25
ON_TOPIC_AT = 0.45
"""A cosine, where there are vectors: shared words alone often tie a question to a note on another subject."""
ANSWERS_AT = 0.6
"""A note on the right topic scores well without the answer, so this takes more, or most of the keywords."""


class Match(NamedTuple):
    score: float
    passage: Passage
    note: Note
    is_on_topic: bool
    seems_to_answer: bool


class _Vectors:
    """A knowledge base's vectors, as far as this process has read them."""

    def __init__(self, knowledge_base_id: int, model: str) -> None:
        self.rows = Passage.objects.filter(cutting__knowledge_base=knowledge_base_id, cutting__model=model)
        self.matrix, self.ids, self.lock = Matrix(), list[int](), threading.Lock()

    def nearest(self, vector: bytes) -> list[int]:
        with self.lock:
            self._read_new()
            replaced = len(self.ids) - self.rows.count()
            if not 0 <= replaced <= SHORTLIST // 2 + len(self.ids) // 20:
                self.matrix, self.ids = Matrix(), []  # too many have been replaced since
                self._read_new()
            [hits] = self.matrix.nearest(unpacked([vector]), least=RELATED_AT, most=SHORTLIST)
            return [self.ids[row] for _, row in hits]

    def _read_new(self) -> None:
        ordered = self.rows.order_by("pk").values_list("pk", "vector")
        while rows := list(ordered.filter(pk__gt=self.ids[-1] if self.ids else 0)[:20_000]):
            self.matrix.add(unpacked([vector for _, vector in rows]))
            self.ids += [pk for pk, _ in rows]


passage_vectors = lru_cache(maxsize=4)(_Vectors)


def _weights(passages: QuerySet[Passage], question: str) -> dict[str, float]:
    """Each of the question's words' share, by how rare it is in the notes."""
    terms = sorted(subject_of(question[:1000]), key=lambda term: (-len(term), term))[:MOST_TERMS]
    counts = {f"n{n}": Count("pk", filter=Q(terms__contains=f" {term} ")) for n, term in enumerate(terms)}
    found = passages.aggregate(total=Count("pk"), **counts)
    rarity = {term: math.log(1 + (found["total"] + 1) / (found[f"n{n}"] + 1)) for n, term in enumerate(terms)}
    return {f" {term} ": weight / sum(rarity.values()) for term, weight in rarity.items()}


def closest_passages(
    knowledge_base: KnowledgeBase, question: str, *, model: str, vector: bytes, most: int = 3
) -> list[Match]:
    """The best passage of each of the closest live notes. `model` made the question's `vector`, if it has one."""
    passages = Passage.objects.filter(cutting__knowledge_base=knowledge_base)
    weights = _weights(passages, question)
    share: Any = sum((Case(When(terms__contains=t, then=w), default=0.0) for t, w in weights.items()), Value(0.0))
    ids = list(passages.alias(share=share).order_by("-share", "pk").values_list("pk", flat=True)[:SHORTLIST])
    if vector:
        ids += passage_vectors(knowledge_base.pk, model).nearest(vector)
    shortlist = list(passages.filter(pk__in=ids).select_related("cutting"))
    notes = knowledge_base.notes.filter(content__in=[each.cutting.digest for each in shortlist])
    by_digest = {note.content_id: note for note in notes.select_related("team") if note.facts.is_live}
    best: dict[int, Match] = {}
    for passage in shortlist:
        score = cosine = keywords = sum(weight for term, weight in weights.items() if term in passage.terms)
        if vector and passage.cutting.model == model:
            one, other = unpacked([vector, passage.vector])
            cosine = float(one @ other)
            score = MEANINGS_SHARE * cosine + (1 - MEANINGS_SHARE) * keywords
        note = by_digest.get(passage.cutting.digest)
        if note is None or score < RELATED_AT:
            continue
        if note.pk not in best or score >= best[note.pk].score:
            best[note.pk] = Match(score, passage, note, cosine >= ON_TOPIC_AT, max(score, keywords) >= ANSWERS_AT)
    return sorted(best.values(), key=lambda match: -match.score)[:most]
