"""Holds a suspect reply against what its note said before it was changed."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from audit.checks.answers.suspicions import Suspicion, sentences_in, values_in
from kebivo.nlp.normalisation import words_in
from knowledge.documents import EarlierVersion
from knowledge.formats.markdown.blocks import blocks_of


class Stale(NamedTuple):
    text: str
    """What the note said, and the reply still says."""
    until: float


class _Version(NamedTuple):
    until: float
    removed: list[str]
    """Its sentences that the note has no more."""
    added: str
    """The words of the note's sentences that it didn't have yet."""


class Changes:
    def __init__(
        self, earlier_of: Callable[[str], Sequence[EarlierVersion]], text_of: Callable[[str], str | None]
    ) -> None:
        self.earlier_of, self.text_of = earlier_of, text_of
        self._versions = lru_cache(maxsize=64)(self._read_versions)

    def of(self, suspicion: Suspicion) -> "Timeline":
        versions = self._versions(suspicion.note.passage.path)
        return Timeline([_Period(each.until, *_compared(suspicion, each)) for each in versions])

    def _read_versions(self, path: str) -> list[_Version]:
        if not (earlier := self.earlier_of(path)):
            return []
        now, versions = _sentences(self.text_of(path) or ""), []
        for text, until in earlier:
            then = _sentences(text)
            removed = [sentence for words, sentence in then.items() if words not in now]
            versions.append(_Version(until, removed, "".join(words[:-1] for words in now if words not in then) + " "))
        return versions


class _Period(NamedTuple):
    until: float
    followed: str
    """The sentence of that time which the reply follows."""
    was_wrong: bool


class Timeline(NamedTuple):
    periods: list[_Period]
    """The oldest first."""

    def was_wrong_at(self, time: float) -> bool:
        return next((period.was_wrong for period in self.periods if time < period.until), True)

    def stale_at(self, time: float) -> Stale | None:
        over = (period for period in reversed(self.periods) if period.until <= time)
        return next((Stale(period.followed, period.until) for period in over if period.followed), None)


def _compared(suspicion: Suspicion, version: _Version) -> tuple[str, bool]:
    """Where the note's sentence is newer, the reply was wrong only if the one in its place had another value too."""
    if followed := next(filter(suspicion.follows, version.removed), ""):
        return followed, False
    if not any(words_in(each) in version.added for each in sentences_in(suspicion.note.text)):
        return "", True
    kinds = {value.kind for value in suspicion.values}
    in_its_place = filter(suspicion.is_on_subject, version.removed)
    return "", any(value.kind in kinds for sentence in in_its_place for value in values_in(sentence))


def _sentences(note: str) -> dict[str, str]:
    """By their words."""
    found = (sentence for block in blocks_of(note) for sentence in sentences_in(block.text.replace("\n", " ")))
    return {words_in(sentence): sentence for sentence in found}
