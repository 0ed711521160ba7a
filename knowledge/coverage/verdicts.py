"""The one function behind `kebivo coverage`, an upload and a gap's page. It imports no Django."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from kebivo.core.llm.protocol import Judge, Verdict
from knowledge.coverage.judging import Answers, quoted_in, request_for
from knowledge.coverage.quotes import Quote, best_quote
from knowledge.coverage.wordings import Style, Wording, wording_of
from knowledge.formats.markdown.dialects import as_quoted
from knowledge.search.excerpts import Excerpt
from knowledge.search.reranking import Ranks, fit_of, reranked

CANDIDATES = 30
"""How many passages to search for. Those that aren't reranked only fill the list of notes."""
NOTES = 3
COVERED_AT, UNCOVERED_AT = 6.5, 0.0
"""Of the best passage's fit, with the default models."""
CORE_COVERED_AT = 7.5
"""For a chatty question's core sentence. It is higher, as the other sentences may say what sets the case apart."""
FAR_BELOW: dict[Style, float] = {"plain": 0.5, "keywords": 0.3, "chatty": 0.2, "misspelt": 0.2}
"""A low fit means "not covered" only if every cosine is below this. The less plain the wording, the less a fit says."""
IN_BETWEEN = "A note is close, but it may not have the answer."
MAY_BE_MISSED: dict[Style, str] = {
    "plain": IN_BETWEEN,
    "keywords": "No answer was seen, but a few keywords are too little to be sure by.",
    "chatty": "No answer was seen, but the local models often miss one when the question is long or chatty.",
    "misspelt": "No answer was seen, but a word may be misspelt.",
}
OTHER_SCRIPT = "The local models can't read its script."
NO_QUOTE = "The judge's quote is not in the notes."
BY_KEYWORDS = "The judge saw no answer, but the notes were searched by keywords alone."


@dataclass(frozen=True)
class Coverage:
    verdict: Literal["covered", "uncovered", "unsure"]
    notes: list[Quote]
    """From the best three notes, whatever the verdict."""
    tier: Literal["local", "judge"] = "local"
    cause: str = ""
    """Why it is unsure, or why the judge didn't settle it."""
    is_put_off: bool = False
    """The judge didn't answer, so a later try may settle it."""


@dataclass(frozen=True, kw_only=True)
class Readers:
    ranker: Ranks | None
    judge: Judge | None = None
    problem: str = ""
    """Why there is no ranker."""


def coverage_of(questions: Sequence[str], found: Sequence[list[Excerpt]], readers: Readers) -> list[Coverage]:
    """`found` has each question's `CANDIDATES`. The most pressing questions come first."""
    read = [_local(question, passages, readers) for question, passages in zip(questions, found, strict=True)]
    results, ranked = [result for result, _ in read], [passages for _, passages in read]
    # Local models mistake a near miss for an answer, so the judge also reviews their firm verdicts, after the unsure.
    asked = sorted((n for n in range(len(results)) if ranked[n]), key=lambda n: results[n].verdict != "unsure")
    if readers.judge and asked:
        verdicts = readers.judge.ask([request_for(questions[n], ranked[n]) for n in asked])
        for n, verdict in zip(asked, verdicts, strict=True):
            results[n] = _settled(results[n], verdict, ranked[n])
    return results


def _local(question: str, found: list[Excerpt], readers: Readers) -> tuple[Coverage, list[Excerpt]]:
    """With the passages in their final order."""
    ranker = readers.ranker
    if not (ranker and ranker.can_read(question)):
        return Coverage("unsure", _quotes(question, found, None), cause=readers.problem or OTHER_SCRIPT), found
    wording = wording_of(question, found, ranker.vocabulary)
    passages = reranked(wording.text, found, ranker)
    notes = _quotes(wording.text, passages, ranker)
    if passages and fit_of(passages[0]) > UNCOVERED_AT:
        is_covered = _covers(passages[0], wording, ranker)
        return Coverage("covered", notes) if is_covered else Coverage("unsure", notes, cause=IN_BETWEEN), passages
    if all(each.cosine is not None and each.cosine < FAR_BELOW[wording.style] for each in passages):
        return Coverage("uncovered", notes), passages
    return Coverage("unsure", notes, cause=MAY_BE_MISSED[wording.style]), passages


def _quotes(question: str, passages: list[Excerpt], ranker: Ranks | None) -> list[Quote]:
    best_of_note = {each.path: each for each in reversed(passages)}
    paths = list(dict.fromkeys(each.path for each in passages))[:NOTES]
    return [best_quote(question, best_of_note[path], ranker) for path in paths]


def _covers(best: Excerpt, wording: Wording, ranker: Ranks) -> bool:
    if fit_of(best) >= COVERED_AT:
        return True
    return bool(wording.core) and fit_of(reranked(wording.core, [best], ranker)[0]) >= CORE_COVERED_AT


def _settled(local: Coverage, verdict: Verdict[Answers], passages: list[Excerpt]) -> Coverage:
    if verdict.answer is None:
        return replace(local, cause=f"{local.cause} {verdict.cause}".strip(), is_put_off=True)
    if quote := quoted_in(verdict.answer, passages):
        others = [each for each in local.notes if each.passage.path != quote.passage.path]
        return Coverage("covered", [quote, *others][:NOTES], tier="judge")
    if verdict.answer.answers:
        return replace(local, cause=f"{local.cause} {NO_QUOTE}".strip())
    if passages[0].cosine is None:
        return replace(local, cause=f"{local.cause} {BY_KEYWORDS}".strip())
    return Coverage("uncovered", local.notes, tier="judge")


def as_json(notes: list[Quote], line_of: Callable[[Excerpt, str], int]) -> list[dict[str, str | int]]:
    return [{"path": passage.path, "line": line_of(passage, text), "quote": as_quoted(text)} for passage, text in notes]
