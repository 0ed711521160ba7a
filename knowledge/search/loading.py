"""Keeps a process's corpus of a knowledge base in step with the stored passages."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import groupby

from django.db.models import Count, Sum

from knowledge.models import Cutting, Passage
from knowledge.search.corpus import Corpus, StoredPassage

TEXTS_AT_ONCE = 500
REPLACED_SHARE = 0.05
"""Texts that were replaced stay in the corpus, and match no note, until there are so many."""


class LoadedCorpus:
    def __init__(self, knowledge_base_id: int, model: str, created_at: datetime | None = None) -> None:
        """`created_at` is for the cache's key alone: after a restore, another knowledge base may have the same id."""
        self._cuttings, self._model = Cutting.objects.filter(knowledge_base=knowledge_base_id), model
        self._corpus, self._read, self._lock = Corpus(), set[int](), threading.Lock()
        self._stamp: tuple[int, int] | None = None

    @contextmanager
    def current(self) -> Iterator[Corpus]:
        """One query while nothing has changed. Not by the highest id, since two workers may commit out of order."""
        with self._lock:
            stored = self._cuttings.aggregate(number=Count("pk"), total=Sum("pk", default=0))
            if (stored["number"], stored["total"]) != self._stamp:
                self._read_changes()
            yield self._corpus

    def _read_changes(self) -> None:
        stored = {pk: (digest, model) for pk, digest, model in self._cuttings.values_list("pk", "digest", "model")}
        # A text that is back, as after an edit is undone, would be found under its old passages' ids, which are gone.
        is_back = not {stored[pk][0] for pk in stored.keys() - self._read}.isdisjoint(self._corpus.digests)
        if is_back or len(self._read - stored.keys()) > REPLACED_SHARE * len(stored):
            self._corpus, self._read = Corpus(), set()
        new = sorted(stored.keys() - self._read)
        for start in range(0, len(new), TEXTS_AT_ONCE):
            some = new[start : start + TEXTS_AT_ONCE]
            passages = Passage.objects.filter(cutting__in=some).order_by("cutting", "pk")
            for pk, rows in groupby(passages.values_list("cutting", "pk", "terms", "vector"), key=lambda row: row[0]):
                digest, model = stored[pk]
                is_ours = model == self._model
                self._corpus.add(digest, [StoredPassage(n, terms, v if is_ours else b"") for _, n, terms, v in rows])
            self._read.update(some)
        self._stamp = (len(stored), sum(stored))
