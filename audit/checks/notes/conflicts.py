"""Live notes that disagree. It is part of the notes check."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from audit.results import Flag
from knowledge.documents import Documents

# The search and the model take a while to import, and a run with no model needs neither.
if TYPE_CHECKING:
    from kebivo.nlp.embeddings import Model
    from knowledge.conflicts.pairs import Pair
    from knowledge.conflicts.subjects import Claim

CODE = "conflicting_notes"
MOST_LISTED = 2_000


class ConflictInputs(NamedTuple):
    claims: "Iterable[Claim]"
    model: "Model"
    known_cosines: dict[str, float]


class ConflictSearch(NamedTuple):
    flags: list[Flag]
    cosines: dict[str, float]
    """To keep for the next run."""
    unlisted: int
    cut_notes: list[str]
    """Those with more statements than are compared."""


def find_conflict_flags(documents: Documents, inputs: ConflictInputs) -> ConflictSearch:
    from knowledge.conflicts.pairs import find_conflicts
    from knowledge.conflicts.statements import MOST_IN_A_NOTE

    cosines, claims = _Cosines(inputs.model, dict(inputs.known_cosines)), list(inputs.claims)
    pairs = find_conflicts(claims, cosines)
    sizes = Counter(claim.path for claim in claims)
    return ConflictSearch(
        flags=[_flag(documents, pair) for pair in pairs[:MOST_LISTED]],
        cosines=cosines.used,
        unlisted=len(pairs[MOST_LISTED:]),
        cut_notes=[path for path, size in sizes.items() if size > MOST_IN_A_NOTE],
    )


def is_still_said(documents: Documents, path: str, quote: str) -> bool:
    """Whether a live note has this sentence, under whatever heading."""
    from kebivo.nlp.detectors.personal_data import masked
    from knowledge.conflicts.sentences import sentences_of

    if not documents.facts[path].is_live:
        return False
    text = documents.text_of(path)
    return text is None or any(masked(sentence) == quote for sentence in sentences_of(text))


class _Cosines:
    """The last run's answers are kept, so only what has changed is embedded."""

    def __init__(self, model: "Model", known: dict[str, float]) -> None:
        self.model, self.known = model, known
        self.used: dict[str, float] = {}

    def __call__(self, pairs: list[tuple[str, str]]) -> list[float]:
        keys = [hashlib.sha256(repr((self.model.name, sorted(pair))).encode()).hexdigest()[:16] for pair in pairs]
        new = {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in self.known}
        texts = list({text for pair in new.values() for text in pair})
        vectors = dict(zip(texts, self.model.embed(texts), strict=True))
        self.known |= {key: round(float(vectors[a] @ vectors[b]), 3) for key, (a, b) in new.items()}
        self.used |= {key: self.known[key] for key in keys}
        return [self.known[key] for key in keys]


def _flag(documents: Documents, pair: "Pair") -> Flag:
    """It goes to the older note, which is the likelier to be wrong."""
    from kebivo.nlp.detectors.personal_data import masked

    older, newer = sorted(pair, key=lambda claim: documents.facts[claim.path].updated or date.min)
    sides = [{"path": c.path, "line": c.statement.line, "text": masked(c.statement.text)} for c in (older, newer)]
    return Flag(
        code=CODE,
        subject=f"{pair[0].path}\n{pair[1].path}\n{older.statement.kind} {sorted(older.subject & newer.subject)}",
        path=older.path,
        line=older.statement.line,
        target=newer.path,
        message=f"This says “{sides[0]['text']}” but {newer.path}:{newer.statement.line} says “{sides[1]['text']}”",
        details={"quotes": sides},
    )
