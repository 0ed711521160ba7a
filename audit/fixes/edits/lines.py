"""A note's sentences, which of them an edit changed, and which bear on a question. It imports no Django."""

from collections.abc import Sequence
from typing import NamedTuple

from audit.checks.answers.suspicions import sentences_in
from kebivo.nlp.keywords import subject_of
from kebivo.nlp.normalisation import words_in
from knowledge.formats.markdown.blocks import blocks_of
from knowledge.formats.markdown.dialects import as_quoted
from knowledge.formats.markdown.front_matter import read_front_matter
from knowledge.search.reranking import Ranks

LONGEST = 600
MOST_COMPARED = 200
"""Where more sentences went, the note was rewritten, and none is said to have replaced another."""
REWORDED = 0.5
"""The share of their key words that a sentence and the one it replaced have in common."""
RANKED, KEPT = 16, 3
CHANGE_COUNTS, MARGIN = 2.0, 4.0
"""On the reranker's scale: a changed sentence's head start, and how far behind the best one a kept one may be."""
RELEVANT_AT = 0.0
"""The reranker's even odds. Without it, a line must share most of the question's key words."""


class Line(NamedTuple):
    heading: str
    text: str
    is_changed: bool = False
    was: str = ""
    """The sentence that it replaced."""

    @property
    def quoted(self) -> str:
        return as_quoted(self.text)


def body_of(note: str) -> list[str]:
    """Equal for two texts that differ only in their front matter or spacing."""
    return note[read_front_matter(note).end :].split()


def lines_of(note: str, earlier: Sequence[str]) -> list[Line]:
    """A line has changed if any of the `earlier` texts lacked it, so that a second edit doesn't hide the first."""
    now, versions = _sentences(note), [_sentences(text) for text in earlier]
    gone = {key: line for version in versions for key, line in version.items() if key not in now}
    removed = {line.text: subject_of(line.text) for line in gone.values()} if len(gone) <= MOST_COMPARED else {}
    return [
        line._replace(is_changed=True, was=_replaced(line.text, removed))
        if any(key not in version for version in versions)
        else line
        for key, line in now.items()
    ]


def _sentences(note: str) -> dict[tuple[str, str], Line]:
    lines = (
        Line(block.headings[-1] if block.headings else "", sentence[:LONGEST])
        for block in blocks_of(note)
        for sentence in sentences_in(block.text.replace("\n", " "))
    )
    return {(line.heading, words_in(line.text)): line for line in lines}


def _replaced(text: str, removed: dict[str, frozenset[str]]) -> str:
    terms = subject_of(text)
    shared = {old: len(terms & its) / len(terms | its) for old, its in removed.items() if terms & its}
    closest = max(shared, key=shared.__getitem__, default="")
    return closest if closest and shared[closest] >= REWORDED and words_in(closest) != words_in(text) else ""


def is_in(line: Line, passage: str) -> bool:
    return words_in(line.text) in words_in(passage)


def bearing_on(
    question: str, lines: Sequence[Line], *, passage: str = "", is_covered: bool = False, ranker: Ranks | None = None
) -> list[Line]:
    """The closest first, from the note's closest `passage` and its changed lines. Changed ones displace the others.

    Unless that passage is known to cover the question, each line must be relevant by itself.
    """
    asked, words = subject_of(question), words_in(passage)
    near = {line for line in lines if passage and words_in(line.text) in words}
    candidates = (line for line in lines if line.is_changed or line in near)
    shared = {line: len(asked & subject_of(f"{line.heading} {line.text}")) for line in candidates}
    found = [line for line in shared if line in near or shared[line]]
    found = sorted(found, key=lambda line: (line not in near, -shared[line]))[:RANKED]
    if found and ranker and ranker.can_read(question):
        fits = ranker.rank([(question, f"{line.heading}. {line.text}") for line in found])
    else:
        fits = [MARGIN * (shared[line] - len(asked) // 2 - 1) for line in found]
    scores = {
        line: fit + CHANGE_COUNTS * line.is_changed
        for line, fit in zip(found, fits, strict=True)
        if fit >= RELEVANT_AT or (is_covered and line in near)
    }
    ranked = sorted(scores, key=lambda line: -scores[line])
    best = [line for line in ranked if scores[line] > scores[ranked[0]] - MARGIN]
    return ([line for line in best if line.is_changed] or best)[:KEPT]
