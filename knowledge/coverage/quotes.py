"""Chooses the words of a passage that come closest to answering a question."""

import re
from typing import NamedTuple

from kebivo.nlp.keywords import subject_of
from knowledge.search.excerpts import Excerpt
from knowledge.search.reranking import Ranks

QUOTED_WHOLE = 300
"""A paragraph up to this long isn't split, as its answer often lies beside the sentence that names the subject."""
SHORTEST = 60
"""A shorter sentence seldom makes sense alone, so it is joined to the next."""
_BREAK = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\b[A-Z])[.!?]\s+(?![a-z0-9])|[。！？]")


class Quote(NamedTuple):
    passage: Excerpt
    text: str


def best_quote(question: str, passage: Excerpt, ranker: Ranks | None) -> Quote:
    parts = parts_of(passage.text)
    if ranker and len(parts) > 1:
        scores = ranker.rank([(question, part) for part in parts])
    else:
        scores = [len(subject_of(question) & subject_of(part)) for part in parts]
    return Quote(passage, parts[scores.index(max(scores))])


def parts_of(text: str) -> list[str]:
    return [part for paragraph in text.split("\n") for part in _sentences(paragraph)]


def _sentences(text: str) -> list[str]:
    if len(text) <= QUOTED_WHOLE:
        return [text]
    starts = [0]
    for found in _BREAK.finditer(text):
        if found.end() - starts[-1] >= SHORTEST and len(text) - found.end() >= SHORTEST // 2:
            starts.append(found.end())
    return [" ".join(text[start:end].split()) for start, end in zip(starts, [*starts[1:], len(text)], strict=True)]
