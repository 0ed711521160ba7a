"""How a question is worded. The reranker scores all but a plain one low, whatever the notes say."""

import re
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from kebivo.nlp.keywords import NEGATIONS, SMALL, stem_of, subject_of, tokens_of
from knowledge.search.excerpts import Excerpt

Style = Literal["plain", "keywords", "chatty", "misspelt"]
LONGEST_PLAIN = 16
"""In words. A longer sentence tells a story as well as asking."""
LONGEST_READ = 1_000
"""In characters, and more than the reranker reads of a question."""
_WORD = re.compile(r"(?<![\w'’])[A-Za-z]{3,}(?![\w'’])")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\.\w\.)\s+|\n")


class Wording(NamedTuple):
    text: str
    """The question, with the passages' spelling of each word that it nearly shares with them."""
    style: Style
    core: str = ""
    """Of several sentences, the only one that asks something."""


def wording_of(question: str, passages: Sequence[Excerpt], vocabulary: Collection[str]) -> Wording:
    """`passages` are those found for it, and `vocabulary` has the reranker's words."""
    text, is_misspelt = _respelt(question, passages, vocabulary)
    parts = _SENTENCE_END.split(text[:LONGEST_READ].strip())
    sentences = [each for each in parts if subject_of(each) or each.endswith("?")]  # not "Hi!" or "Thanks."
    words = tokens_of(" ".join(sentences))
    if len(sentences) > 1 or len(words) > LONGEST_PLAIN:
        asking = [each for each in sentences if each.endswith("?")]
        return Wording(text, "chatty", asking[0] if len(sentences) > len(asking) == 1 else "")
    if is_misspelt:
        return Wording(text, "misspelt")
    return Wording(text, "plain" if sum(word in SMALL for word in words) > 1 else "keywords")


def _respelt(question: str, passages: Sequence[Excerpt], vocabulary: Collection[str]) -> tuple[str, bool]:
    """A word is misspelt if the reranker and the passages lack it, but have one that is a keystroke away."""
    text = " ".join(f"{each.context} {each.text}" for each in passages)
    written = dict.fromkeys([*_WORD.findall(text.lower()), *sorted(SMALL | NEGATIONS)])
    mended, is_misspelt = {}, False
    for word in set(_WORD.findall(question[:LONGEST_READ])):
        is_acronym = not word[1:].islower()
        if is_acronym or (lower := word.lower()) in written or lower in vocabulary:
            continue
        if near := _near(lower, written):
            mended[word] = near[0]
        near = near or _near(lower, vocabulary)
        is_misspelt |= bool(near) and stem_of(lower) not in map(stem_of, near)  # "visas" is no slip for "visa"
    return _WORD.sub(lambda found: mended.get(found[0], found[0]), question), is_misspelt


def _near(word: str, words: Collection[str]) -> list[str]:
    """In their own order. A slip is seldom in the first letter."""
    alike = [each for each in words if each.startswith(word[0])]
    return [each for each, _, _ in process.extract(word, alike, scorer=OSA.distance, score_cutoff=1, limit=None)]
