"""Live notes that disagree. It is part of the notes check."""

import hashlib
from datetime import date
from typing import TYPE_CHECKING

from django.conf import settings

from audit.checks.checkpoints import state_of
from audit.context import Audit
from audit.results import Bookmark, Flag, Result
from kebivo.core.llm.embeddings import NoModel, load_model
from kebivo.nlp.detectors.personal_data import masked

if TYPE_CHECKING:
    from kebivo.nlp.embeddings import Model
    from knowledge.conflicts.pairs import Pair

CODE = "conflicting_notes"
MOST_LISTED = 2_000


def add_conflicts(audit: Audit, result: Result) -> None:
    try:
        model = load_model()
    except NoModel as error:
        result.counts["conflicts_unchecked"] = 1
        result.unchecked_codes.append(CODE)
        if settings.EMBEDDING_MODEL:  # cron would mail a remark every night, and turning it off is a choice
            result.remarks.append(f"{error} Notes were not checked for conflicts.")
        return
    from knowledge.conflicts.claims import claims_of
    from knowledge.conflicts.pairs import find_conflicts

    audit.progress("looking for conflicts")
    cosines = _Cosines(model, state_of(audit.knowledge_base, "notes") or {})
    result.flags += [_flag(audit, pair) for pair in find_conflicts(claims_of(audit.index), cosines)[:MOST_LISTED]]
    result.bookmark = Bookmark(state=cosines.used)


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


def _flag(audit: Audit, pair: "Pair") -> Flag:
    """It goes to the older note, which is the likelier to be wrong."""
    older, newer = sorted(pair, key=lambda claim: audit.index.facts[claim.path].updated or date.min)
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
