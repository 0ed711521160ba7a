"""What the message rules share: spans, word lists, sentences, and prose without its code and URLs."""

import re
from typing import NamedTuple

URL = re.compile(r"(?:https?://|www\.)[^\s<>)\]`\"]+")
FENCED = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.S)
COLOUR_CODE = re.compile(r"\x1b\[[\d;]{0,30}m")
_INLINE_CODE = re.compile(r"`[^`\n]{1,500}`")
# A line's end, or a stop and a space, but not after "a.m.", "e.g.", "vs.", "Dr." or "approx."
_SENTENCE_END = re.compile(
    r"[\n.!?](?:(?<=\n)|(?<!\b[ap]\.m\.)(?<!\be\.g\.)(?<!\bvs\.)(?<!\b[DM]r\.)(?<!\bapprox\.)[*_\"')]*\s)"
)
_WORD = re.compile(r"[^\W\d_][\w'&-]*")
REACH = 300


class Span(NamedTuple):
    start: int
    end: int
    what: str = ""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


def plain_quotes(text: str) -> str:
    """Of the same length, so that spans still fit the original."""
    return text if text.isascii() else text.replace("’", "'").replace("“", '"').replace("”", '"').replace("\xa0", " ")


def lower_case(text: str) -> str:
    """Of the same length, although İ has two characters in lower case."""
    return text.replace("İ", "i").lower()


def blanked(text: str, pattern: re.Pattern[str]) -> str:
    return pattern.sub(lambda found: " " * len(found[0]), text)


def without_urls(text: str) -> str:
    return blanked(text, URL) if "://" in text or "www." in text else text


def without_fences(text: str) -> str:
    return blanked(text, FENCED) if "```" in text or "~~~" in text else text


def prose_of(text: str) -> str:
    text = without_urls(without_fences(text))
    return blanked(text, _INLINE_CODE) if "`" in text else text


def sentence_around(text: str, start: int, end: int) -> tuple[int, int]:
    first = max(0, start - REACH)
    nearest = text.rfind(". ", first, start)
    if nearest >= 0 and _SENTENCE_END.match(text, nearest):
        first = nearest
    for stop in _SENTENCE_END.finditer(text, first, start):
        first = stop.end()
    following = _SENTENCE_END.search(text, end, end + REACH)
    return first, following.start() if following else min(len(text), end + REACH)


def context_of(text: str, start: int, end: int) -> tuple[str, str]:
    """The rest of the sentence, before and after, in lower case."""
    first, last = sentence_around(text, start, end)
    return text[first:start].lower(), text[end:last].lower()
