"""Finds the groups that a batch of new wordings belong to. The slow parts come before the project is locked."""

from collections.abc import Collection
from functools import lru_cache
from uuid import UUID

import numpy as np

from feedback.gaps.grouping.question_model import QuestionModel
from feedback.gaps.grouping.similarity import NEIGHBOURS, Neighbour, group_to_join
from feedback.gaps.models import Fingerprint, Likeness
from kebivo.core.bulk import upsert_rows
from kebivo.nlp.embeddings import packed, unpacked
from kebivo.nlp.nearest_neighbours import Matrix

LIKENESSES = 3


class _Stored:
    """A project's vectors from one model, as far as this process has read them."""

    def __init__(self, project_id: UUID, model: str) -> None:
        self.rows = Fingerprint.objects.filter(project=project_id, model=model).order_by("serial")
        self.matrix, self.ids, self.serial = Matrix(), list[int](), 0

    def read_new(self) -> None:
        while rows := list(self.rows.filter(serial__gt=self.serial).values_list("serial", "pk", "vector")[:20_000]):
            self.matrix.add(unpacked([row[2] for row in rows]))
            self.ids += [row[1] for row in rows]
            self.serial = rows[-1][0]


stored_vectors = lru_cache(maxsize=50)(_Stored)


class Matcher:
    def __init__(self, project_id: UUID, model: QuestionModel, questions: dict[str, str]) -> None:
        """`questions` are by their digests."""
        self.model, self.stored = model.name, stored_vectors(project_id, model.name)
        self.places = {digest: place for place, digest in enumerate(questions)}
        self.questions = list(questions.values())
        self.thresholds, self.can_read = model.thresholds, model.encoder.can_read
        self.vectors = model.encoder.embed(self.questions)
        self.search_model = model.for_search.name
        is_one_model = model.for_search is model.encoder
        self.search_vectors = self.vectors if is_one_model else model.for_search.embed(self.questions)
        self.unread = {place for place, question in enumerate(questions.values()) if not self.can_read(question)}
        self.among = self.vectors @ self.vectors.T
        self.stored.read_new()
        self.searched = self.stored.matrix.size
        self.hits = self.stored.matrix.nearest(self.vectors, least=self.thresholds.alike_at, most=NEIGHBOURS)
        self.wordings: dict[int, Fingerprint] = {}
        self.leads: dict[UUID, Fingerprint] = {}
        self.placed: dict[int, Fingerprint] = {}

    def read_candidates(self) -> set[UUID]:
        """Call it under the project's lock. Returns the groups that may be joined."""
        self.stored.read_new()
        later = self.stored.matrix.nearest(
            self.vectors, least=self.thresholds.alike_at, most=NEIGHBOURS, start=self.searched
        )
        self.hits = [sorted(a + b, reverse=True)[:NEIGHBOURS] for a, b in zip(self.hits, later, strict=True)]
        close = {
            self.stored.ids[row] for hits in self.hits for cosine, row in hits if cosine >= self.thresholds.joins_at
        }
        wordings = Fingerprint.objects.only("group", "question", "vector", "is_lead", "model")
        self.wordings = {each.pk: each for each in wordings.filter(pk__in=close) if each.model == self.model}
        self.leads = {each.group_id: each for each in self.wordings.values() if each.is_lead}
        groups = {each.group_id for each in self.wordings.values()}
        self.leads |= {
            each.group_id: each for each in wordings.filter(group__in=groups - set(self.leads), is_lead=True)
        }
        return groups

    def group_for(self, digest: str, question: str, joinable: Collection[UUID]) -> UUID | None:
        place = self.places[digest]
        if place in self.unread:
            return None
        stored = [(cosine, self.wordings.get(self.stored.ids[row])) for cosine, row in self.hits[place]]
        closest = sorted([*stored, *self._in_batch(place, self.thresholds.joins_at)], key=lambda pair: -pair[0])[
            :NEIGHBOURS
        ]
        return group_to_join(
            question,
            (
                self._neighbour(place, each, cosine)
                for cosine, each in closest
                if each and each.group_id in joinable and self.can_read(each.question)
            ),
            self.thresholds,
        )

    def _in_batch(self, place: int, least: float) -> list[tuple[float, Fingerprint]]:
        close = np.flatnonzero(self.among[place, :place] >= least).tolist()
        return [(float(self.among[place, other]), self.placed[other]) for other in close if other in self.placed]

    def _neighbour(self, place: int, wording: Fingerprint, cosine: float) -> Neighbour:
        lead = self.leads.get(wording.group_id, wording)
        lead_cosine = float(unpacked([lead.vector])[0] @ self.vectors[place]) if lead.model == self.model else cosine
        return Neighbour(wording.group_id, wording.question, cosine, lead.question, lead_cosine)

    def place(self, wording: Fingerprint) -> None:
        """Give it its vector. Later wordings of the batch may join it."""
        place = self.places[wording.digest]
        self.placed[place] = wording
        wording.model, wording.vector = self.model, packed(self.vectors[place])
        wording.search_model, wording.search_vector = self.search_model, packed(self.search_vectors[place])
        wording.serial = self.stored.serial + len(self.placed)
        if wording.is_lead:
            self.leads[wording.group_id] = wording

    def save_likenesses(self) -> None:
        """Once the wordings are saved."""
        rows = []
        for place, wording in self.placed.items():
            if wording.is_lead and place not in self.unread:
                close = [(cosine, self.stored.ids[row]) for cosine, row in self.hits[place]]
                close += [(cosine, other.pk) for cosine, other in self._in_batch(place, self.thresholds.alike_at)]
                rows += [(wording.pk, other, cosine) for cosine, other in sorted(close, reverse=True)[:LIKENESSES]]
        upsert_rows(Likeness, ("one_id", "other_id", "cosine"), rows, unique=2)
