"""Live notes that disagree. It is part of the notes check."""

import hashlib
from collections.abc import Iterator
from datetime import date
from typing import TYPE_CHECKING

from django.conf import settings

from audit.context import Audit
from audit.positions import state_of
from audit.results import Bookmark, Flag, Result
from kebivo.core.meaning.loading import NoModel, load_model
from kebivo.core.meaning.words import SMALL, root_of, tokens_of
from kebivo.core.replies.personal_data import masked

if TYPE_CHECKING:
    from kebivo.core.meaning.model import Model
    from knowledge.conflicts.pairs import Claim, Pair

CODE = "conflicting_notes"
SYNONYMS_AT = 0.75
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
    from knowledge.conflicts.pairs import find_conflicts
    from knowledge.conflicts.reading import claims_of

    audit.progress("looking for conflicts")
    likeness = _Likeness(model, state_of(audit.knowledge_base, "notes") or {})
    result.flags += [_flag(audit, pair) for pair in find_conflicts(claims_of(audit.index), likeness)[:MOST_LISTED]]
    result.bookmark = Bookmark(state=likeness.used)


class _Likeness:
    """How alike two sentences are. The last run's answers are kept, so only changed sentences are embedded."""

    def __init__(self, model: "Model", known: dict[str, float]) -> None:
        self.model, self.known = model, known
        self.used: dict[str, float] = {}

    def __call__(self, pairs: "list[Pair]") -> list[float]:
        texts = [(a.statement.text, b.statement.text, _own_word(a, b), _own_word(b, a)) for a, b in pairs]
        keys = [hashlib.sha256(repr((self.model.name, each)).encode()).hexdigest()[:16] for each in texts]
        new = {key: each for key, each in zip(keys, texts, strict=True) if key not in self.known}
        self.known |= dict(zip(new, self._cosines(list(new.values())), strict=True))
        self.used = {key: self.known[key] for key in keys}
        return [self.known[key] for key in keys]

    def _cosines(self, texts: list[tuple[str, str, str, str]]) -> Iterator[float]:
        """The one word in which the subjects differ must be a synonym, which few words are, so words go first."""
        words = list({word for each in texts for word in each[2:]})
        vectors = dict(zip(words, self.model.embed(words), strict=True))
        for one, other, word, other_word in texts:
            if vectors[word] @ vectors[other_word] < SYNONYMS_AT:
                yield 0
            else:
                a, b = self.model.embed(["".join(c for c in text if not c.isdigit()) for text in (one, other)])
                yield round(float(a @ b), 3)


def _own_word(claim: "Claim", other: "Claim") -> str:
    own = claim.subject - other.subject - other.topic
    words = tokens_of(" ".join([claim.statement.text, *claim.titles]))
    return next((word for word in words if word not in SMALL and root_of(word) in own), min(own))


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
