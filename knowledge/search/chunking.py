"""Cuts notes into passages and gives them vectors. What has been embedded is never embedded again."""

import json
import textwrap
import time
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby, islice
from typing import TYPE_CHECKING, NamedTuple

from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef, QuerySet

from kebivo.nlp.keywords import subject_of
from knowledge.formats.markdown.blocks import Block, blocks_of
from knowledge.formats.markdown.note import ParsedNote
from knowledge.formats.places import page_of
from knowledge.formats.writing import page_mark
from knowledge.models import Cutting, KnowledgeBase, Note, NoteText, Passage

if TYPE_CHECKING:
    from kebivo.nlp.embeddings import Model

LENGTH = 500
MOST_IN_A_NOTE = 400
BATCH = 10
DROPPED_AT_ONCE = 500
MOST_REUSED = 5_000


class Piece(NamedTuple):
    """A `Passage` that needs no database."""

    line: int
    heading: str
    text: str
    terms: str
    vector: bytes = b""


def uncut(model: str, only: KnowledgeBase | None = None) -> QuerySet[Note]:
    """Notes that lack passages: by default, those that a project answers from. With no model named, any will do."""
    done = Cutting.objects.filter(knowledge_base=OuterRef("knowledge_base"), digest=OuterRef("content"))
    used = [only] if only else KnowledgeBase.objects.filter(project_links__isnull=False)
    return Note.objects.filter(~Exists(done.filter(model=model) if model else done), knowledge_base__in=used)


def cut_notes(model: "Model | None", *, seconds: float = 30, only: KnowledgeBase | None = None) -> None:
    deadline, name = time.monotonic() + seconds, model.name if model else ""
    waiting = uncut(name, only).order_by("-pk")  # an audit begins at the other end
    while time.monotonic() < deadline:
        notes = list(waiting.only("knowledge_base", "content", "parsed")[:BATCH])
        if not notes:
            break
        known = replaced_vectors({each.knowledge_base_id for each in notes}, model)
        # Notes with the same text share their passages.
        for note in {(each.knowledge_base_id, each.content_id): each for each in notes}.values():
            pieces = cut([stored_text_of(note)], model, known)[0]
            store(note.knowledge_base_id, {note.content_id or "": pieces}, model)
            if time.monotonic() > deadline:
                break
    unused = list(_unused().values_list("pk", flat=True)[:DROPPED_AT_ONCE])
    Cutting.objects.filter(pk__in=unused).delete()


def stored_text_of(note: Note) -> str:
    """None of a note that was too much for the parser."""
    if ParsedNote._make(json.loads(note.parsed)).unreadable:
        return ""
    return NoteText.objects.filter(pk=note.content_id).values_list("text", flat=True).first() or ""


def cut(texts: Sequence[str], model: "Model | None", known: Mapping[str, bytes] | None = None) -> list[list[Piece]]:
    """Each text's passages. Those that are `known` aren't embedded again."""
    cuttings = [list(islice(_passages(text), MOST_IN_A_NOTE)) for text in texts]
    if model is None:
        return cuttings
    from kebivo.nlp.embeddings import packed

    vectors = dict(known or {})
    wanted = (_embedded(piece.heading, piece.text) for pieces in cuttings for piece in pieces)
    new = [text for text in dict.fromkeys(wanted) if text not in vectors]
    vectors.update(zip(new, map(packed, model.embed(new)), strict=True))
    return [[each._replace(vector=vectors[_embedded(each.heading, each.text)]) for each in some] for some in cuttings]


def _embedded(heading: str, text: str) -> str:
    return f"{heading}. {text}"


def replaced_vectors(knowledge_base_ids: Collection[int], model: "Model | None") -> dict[str, bytes]:
    """For `cut`, from the texts that edits have replaced: most of a note's passages outlive an edit."""
    if model is None:
        return {}
    replaced = _unused().filter(knowledge_base__in=knowledge_base_ids, model=model.name)
    rows = Passage.objects.filter(cutting__in=replaced).order_by()[:MOST_REUSED]
    return {_embedded(*words): bytes(vector) for *words, vector in rows.values_list("heading", "text", "vector")}


def store(knowledge_base_id: int, cuttings: Mapping[str, list[Piece]], model: "Model | None") -> None:
    """`cuttings` is by each text's digest."""
    name = model.name if model else ""
    rows = [Cutting(knowledge_base_id=knowledge_base_id, digest=digest, model=name) for digest in cuttings]
    with suppress(IntegrityError), transaction.atomic():  # a worker and an audit have both cut it
        Cutting.objects.filter(knowledge_base=knowledge_base_id, digest__in=list(cuttings)).delete()
        Cutting.objects.bulk_create(rows)
        passages = [Passage(cutting=row, **piece._asdict()) for row in rows for piece in cuttings[row.digest]]
        Passage.objects.bulk_create(passages, batch_size=500)


def drop_unused(knowledge_base: KnowledgeBase, *, keeping: Container[str]) -> None:
    """`keeping` has the digests of notes that an audit has read, and may not have saved yet."""
    rows = _unused().filter(knowledge_base=knowledge_base).values_list("pk", "digest")
    unused = [pk for pk, digest in rows if digest not in keeping]
    for start in range(0, len(unused), DROPPED_AT_ONCE):
        Cutting.objects.filter(pk__in=unused[start : start + DROPPED_AT_ONCE]).delete()


def _unused() -> QuerySet[Cutting]:
    used = Note.objects.filter(knowledge_base=OuterRef("knowledge_base"), content=OuterRef("digest"))
    return Cutting.objects.filter(~Exists(used))


def _blocks_by_page(text: str) -> Iterator[tuple[str, Block]]:
    """A PDF's paragraph has a line for each page that it lies on. Other formats have no pages."""
    if not text.startswith(page_mark(1)):
        yield from (("", block) for block in blocks_of(text))
        return
    for block in blocks_of(text):
        for line, words in enumerate(block.text.split("\n"), block.line):
            yield page_of(text, line).name, block._replace(line=line, text=words)


def _passages(text: str) -> Iterator[Piece]:
    """None goes past a heading or a page's end, so that a search can say where it stands."""
    for (_, headings), blocks in groupby(_blocks_by_page(text), key=lambda each: (each[0], each[1].headings)):
        parts: list[tuple[int, str]] = []
        for _, block in blocks:
            for piece in textwrap.wrap(block.text[:50_000], 2 * LENGTH):
                if parts and len(parts[-1][1]) + len(piece) <= LENGTH:
                    parts[-1] = (parts[-1][0], f"{parts[-1][1]}\n{piece}")
                else:
                    parts.append((block.line, piece))
        heading = " › ".join(headings)
        for line, words in parts:
            terms = " ".join(subject_of(f"{heading} {words}"))
            yield Piece(line=line, heading=heading, text=words, terms=f" {terms} ")
