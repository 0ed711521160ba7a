"""Finds the groups that a batch of new wordings belong to. The slow parts come before the project is locked."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache
from uuid import UUID

import numpy as np
from django.db.models import Window
from django.db.models.functions import RowNumber

from feedback.gaps.grouping.question_model import QuestionModel
from feedback.gaps.grouping.similarity import SENTENCE_MODELS, Candidate, Neighbour, Thresholds, group_to_join
from feedback.gaps.models import Fingerprint, Likeness
from kebivo.core.bulk import upsert_rows
from kebivo.nlp.embeddings import packed, unpacked
from kebivo.nlp.nearest_neighbours import Hit, Matrix

LIKENESSES = 3
WORDINGS_WEIGHED = 12
"""Of one group."""
COMPARED = ("group", "question", "is_lead", "model", "vector", "search_model", "search_vector")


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

    def has_lost_some(self) -> bool:
        """Then their serials may be given out again."""
        return bool(self.ids) and self.rows.filter(serial__range=(1, self.serial)).count() < len(self.ids)


stored_vectors = lru_cache(maxsize=50)(_Stored)


class Matcher:
    def __init__(self, project_id: UUID, model: QuestionModel, questions: dict[str, str]) -> None:
        """`questions` are by their digests."""
        self.model, self.thresholds = model, model.thresholds
        if stored_vectors(project_id, model.name).has_lost_some():
            stored_vectors.cache_clear()
        self.stored = stored_vectors(project_id, model.name)
        self.places = {digest: place for place, digest in enumerate(questions)}
        self.questions = list(questions.values())
        self.vectors = model.encoder.embed(self.questions)
        is_one_model = model.for_search is model.encoder
        self.search_vectors = self.vectors if is_one_model else model.for_search.embed(self.questions)
        self.unread = {place for place, question in enumerate(self.questions) if not model.encoder.can_read(question)}
        self.among = self.vectors @ self.vectors.T
        self.stored.read_new()
        self.searched = self.stored.matrix.size
        self.hits = self._nearest(start=0)
        self.wordings: dict[int, Fingerprint] = {}
        self.members: dict[UUID, list[Fingerprint]] = defaultdict(list)
        self.placed: dict[int, Fingerprint] = {}

    def _nearest(self, *, start: int) -> list[list[Hit]]:
        least, most = self.thresholds.near_at, self.thresholds.neighbours
        return self.stored.matrix.nearest(self.vectors, least=least, most=most, start=start)

    def read_candidates(self) -> set[UUID]:
        """Call it under the project's lock. Returns the groups that may be joined."""
        self.stored.read_new()
        later = self._nearest(start=self.searched)
        most = self.thresholds.neighbours
        self.hits = [sorted(a + b, reverse=True)[:most] for a, b in zip(self.hits, later, strict=True)]
        hits = [(cosine, self.stored.ids[row]) for each in self.hits for cosine, row in each]
        wordings = Fingerprint.objects.only(*COMPARED)
        near = wordings.filter(pk__in={pk for _, pk in hits})
        self.wordings = {each.pk: each for each in near if each.model == self.model.name}
        close = {pk for cosine, pk in hits if cosine >= self.thresholds.joins_from}
        groups = {each.group_id for each in self.wordings.values() if each.pk in close}
        rank = Window(RowNumber(), partition_by="group", order_by=("-is_lead", "pk"))
        ranked = wordings.filter(group__in=groups, model=self.model.name).annotate(rank=rank)
        for each in ranked.filter(rank__lte=WORDINGS_WEIGHED).order_by("rank"):
            self.members[each.group_id].append(each)
        return groups

    def group_for(self, digest: str, question: str, joinable: Collection[UUID]) -> UUID | None:
        place = self.places[digest]
        if place in self.unread:
            return None
        # To the question model, any two questions in another language are fairly close.
        thresholds = self.thresholds if self.model.encoder.is_english(question) else SENTENCE_MODELS
        return group_to_join(question, self._candidates(place, joinable, thresholds), thresholds)

    def _candidates(self, place: int, joinable: Collection[UUID], thresholds: Thresholds) -> Iterator[Candidate]:
        stored = [(cosine, self.wordings.get(self.stored.ids[row])) for cosine, row in self.hits[place]]
        found = sorted([*stored, *self._in_batch(place, self.thresholds.near_at)], key=lambda pair: -pair[0])
        near = [
            (each.group_id, self._neighbour(place, each, thresholds))
            for _, each in found[: self.thresholds.neighbours]
            if each and self.model.encoder.can_read(each.question)
        ]
        near.sort(key=lambda pair: -pair[1].cosine)
        for group_id in dict.fromkeys(group_id for group_id, _ in near):
            if group_id in joinable and (members := self.members.get(group_id)):
                yield Candidate(
                    group_id,
                    closest=next(each for other, each in near if other == group_id),
                    wordings=[self._neighbour(place, each, thresholds) for each in members[:WORDINGS_WEIGHED]],
                    rivals=[each.cosine for other, each in near if other != group_id],
                )

    def _in_batch(self, place: int, least: float) -> list[tuple[float, Fingerprint]]:
        close = np.flatnonzero(self.among[place, :place] >= least).tolist()
        return [(float(self.among[place, other]), self.placed[other]) for other in close if other in self.placed]

    def _neighbour(self, place: int, wording: Fingerprint, thresholds: Thresholds) -> Neighbour:
        cosine = float(unpacked([wording.vector])[0] @ self.vectors[place])
        if wording.search_model == self.model.for_search.name:
            second = float(unpacked([wording.search_vector])[0] @ self.search_vectors[place])
            cosine += thresholds.second_opinion * (second - cosine)
        return Neighbour(wording.question, cosine)

    def place(self, wording: Fingerprint) -> None:
        """Give it its vectors. Later wordings of the batch may join it."""
        place = self.places[wording.digest]
        self.placed[place] = wording
        wording.model, wording.vector = self.model.name, packed(self.vectors[place])
        wording.search_model, wording.search_vector = self.model.for_search.name, packed(self.search_vectors[place])
        wording.serial = self.stored.serial + len(self.placed)
        if wording.is_lead:
            self.members[wording.group_id].insert(0, wording)
        elif wording.group_id in self.members:  # or it would pass for the whole of a group that wasn't read
            self.members[wording.group_id].append(wording)

    def save_likenesses(self) -> None:
        """Once the wordings are saved."""
        rows, least = [], self.thresholds.alike_at
        for place, wording in self.placed.items():
            if wording.is_lead and place not in self.unread:
                close = [(cosine, self.stored.ids[row]) for cosine, row in self.hits[place] if cosine >= least]
                close = [(cosine, pk) for cosine, pk in close if pk in self.wordings]
                close += [(cosine, other.pk) for cosine, other in self._in_batch(place, least)]
                rows += [(wording.pk, other, cosine) for cosine, other in sorted(close, reverse=True)[:LIKENESSES]]
        upsert_rows(Likeness, ("one_id", "other_id", "cosine"), rows, unique=2)
