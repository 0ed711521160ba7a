"""The passages of an index's notes: the stored ones where they are current, and new ones for the rest."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from knowledge.models import Cutting, Passage
from knowledge.search.chunking import Piece, cut, drop_unused, replaced_vectors, store

if TYPE_CHECKING:
    from kebivo.nlp.embeddings import Model
    from knowledge.index import Index

TEXTS_AT_ONCE = 100
CUT_AT_ONCE = 10


def cuttings_of(index: "Index", paths: Mapping[str, str], model: "Model | None") -> Iterator[tuple[str, list[Piece]]]:
    """`paths` has a note for each digest. The order doesn't depend on what is stored, so neither does a search."""
    base, digests = index.knowledge_base, sorted(paths, key=paths.__getitem__)
    known = replaced_vectors([base.pk], model) if base.pk else {}
    if index.will_save and base.pk:
        drop_unused(base, keeping=paths.keys())
    for start in range(0, len(digests), TEXTS_AT_ONCE):
        some = digests[start : start + TEXTS_AT_ONCE]
        found = _stored(base.pk, some, model) if base.pk else {}
        missing = [digest for digest in some if digest not in found]
        for first in range(0, len(missing), CUT_AT_ONCE):
            index.progress(f"reading passages, {start + first:,} of {len(digests):,} notes")
            lot = {digest: paths[digest] for digest in missing[first : first + CUT_AT_ONCE]}
            found |= _cut_now(index, lot, model, known)
        yield from ((digest, found.get(digest, [])) for digest in some)


def _cut_now(
    index: "Index", paths: Mapping[str, str], model: "Model | None", known: Mapping[str, bytes]
) -> dict[str, list[Piece]]:
    """A worker may be cutting the same notes from the other end, so what it has stored meanwhile is taken."""
    base = index.knowledge_base
    stored = _stored(base.pk, list(paths), model) if base.pk else {}
    read = ((digest, index.text_of(path)) for digest, path in paths.items() if digest not in stored)
    texts = {digest: text for digest, text in read if text is not None}
    new = dict(zip(texts, cut(list(texts.values()), model, known), strict=True))
    if new and index.will_save and base.pk:
        store(base.pk, new, model)
    return stored | new


def _stored(knowledge_base_id: int, digests: Sequence[str], model: "Model | None") -> dict[str, list[Piece]]:
    """A text with no passages isn't among them, and costs little to cut again."""
    cuttings = Cutting.objects.filter(knowledge_base=knowledge_base_id, digest__in=digests)
    rows = Passage.objects.filter(cutting__in=cuttings.filter(model=model.name) if model else cuttings).order_by("pk")
    found = defaultdict(list)
    for digest, line, heading, text, terms, vector in rows.values_list("cutting__digest", *Piece._fields):
        found[digest].append(Piece(line, heading, text, terms, bytes(vector) if model else b""))
    return dict(found)
