"""The passages of an index's live notes, to search in. It needs no database, and uses one where there is one."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
import orjson

from kebivo.nlp.embeddings import Vectors
from kebivo.nlp.keywords import subject_of
from knowledge.search.corpus import Corpus, Evidence, StoredPassage
from knowledge.search.cuttings import cuttings_of
from knowledge.search.excerpts import Excerpt, line_of_quote
from knowledge.search.questions import LONGEST_QUERY, vectors_of

if TYPE_CHECKING:
    from kebivo.nlp.embeddings import Model
    from knowledge.index import Index

SHORTLIST = 30
AT_ONCE = 256


class Library:
    """Provides `Searchable`. The notes are read, and new ones embedded, at the first search."""

    def __init__(self, index: "Index", model: "Model | None") -> None:
        self.index, self.model = index, model
        self._packed: dict[str, bytes] = {}
        """Each text's passages, compressed, so that memory stays small and no search needs the disk."""
        self._first_row: dict[str, int] = {}
        self._unpacked = lru_cache(maxsize=512)(self._unpack)

    @property
    def by_keywords_only(self) -> bool:
        return self.model is None

    @cached_property
    def paths(self) -> list[str]:
        """Of the live notes that could be read."""
        notes, facts = self.index.notes, self.index.facts
        return [path for path, note in notes.items() if facts[path].is_live and not note.unreadable]

    @cached_property
    def _path_of(self) -> dict[str, str]:
        """Of several notes with one text, a search gives the first by path."""
        return {self.index.digest_of(path): path for path in reversed(self.paths)}

    @cached_property
    def _corpus(self) -> Corpus:
        corpus, row = Corpus(is_exact=True), 0
        for digest, passages in cuttings_of(self.index, self._path_of, self.model):
            if passages:
                corpus.add(digest, [StoredPassage(n, p.terms, p.vector) for n, p in enumerate(passages, row)])
                self._packed[digest] = zlib.compress(orjson.dumps([(p.heading, p.line, p.text) for p in passages]), 1)
                self._first_row[digest] = row
                row += len(passages)
        return corpus

    def passages_of(self, path: str) -> list[Excerpt]:
        """In the note's order. A retired or unreadable note has none."""
        self._corpus  # noqa: B018
        if path not in self.index.notes or self.index.digest_of(path) not in self._packed:
            return []
        return list(self._unpacked(path))

    def find(self, texts: Sequence[str], *, most: int = 3) -> list[list[Excerpt]]:
        """For each question or claim, the passages that bear on it, the best first. Several may be of one note."""
        found = []
        for start in range(0, len(texts), AT_ONCE):
            some = [text[:LONGEST_QUERY] for text in texts[start : start + AT_ONCE]]
            terms = [sorted(subject_of(text)) for text in some]
            weighed = self._corpus.weigh(terms, vectors_of(some, self.model), shortlist=max(SHORTLIST, most))
            found += [list(islice(self._best_first(evidence), most)) for evidence in weighed]
        return found

    def neighbours(self, passages: Sequence[Excerpt], *, most: int = 6) -> list[list[Excerpt]]:
        """For each of its own passages, the closest in other notes, but not in exact copies. It runs no model."""
        found = []
        for start in range(0, len(passages), AT_ONCE):
            some = passages[start : start + AT_ONCE]
            terms = [sorted(subject_of(f"{each.heading} {each.text}")) for each in some]
            vectors = [self.vector_of(each) for each in some]
            digests = [each.digest for each in some]
            weighed = self._corpus.weigh(terms, vectors, shortlist=max(SHORTLIST, most), outside=digests)
            found += [list(islice(self._best_first(evidence), most)) for evidence in weighed]
        return found

    def vector_of(self, passage: Excerpt) -> Vectors | None:
        place = self.passages_of(passage.path).index(passage)
        return self._corpus.vector_of(self._first_row[passage.digest] + place)

    def line_of(self, excerpt: Excerpt, quote: str) -> int:
        """Where the quote begins in the note, or else where the passage does."""
        return line_of_quote(self.index.text_of(excerpt.path) or "", quote, start=excerpt.line)

    def _best_first(self, found: Evidence) -> Iterator[Excerpt]:
        scores = found.scores
        for n in np.argsort(-scores, kind="stable").tolist():
            digest = found.digests[n]
            excerpt = self._unpacked(self._path_of[digest])[found.passage_ids[n] - self._first_row[digest]]
            if scores[n] > 0:
                yield replace(excerpt, score=float(scores[n]), cosine=found.cosine_of(n))

    def _unpack(self, path: str) -> list[Excerpt]:
        digest, title = self.index.digest_of(path), self.index.facts[path].title
        rows = orjson.loads(zlib.decompress(self._packed[digest]))
        return [Excerpt(path, title, heading, line, text, digest) for heading, line, text in rows]
