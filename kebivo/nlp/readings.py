"""A text in the forms that are searched, each of which can say where a match lies in the original.

Markup is taken out by pattern, not by a Markdown parser. Replies are often malformed or cut short, and a parser drops
words that a reader sees: it takes the answer "25." for an empty list.
"""

import html
import re
import unicodedata
from bisect import bisect_right
from functools import cached_property, lru_cache

from kebivo.nlp.spans import COLOUR_CODE, Span

_MARKUP = re.compile(
    r"(?=[\\&<>*_`~\[\]!\x1b])(?:"  # lets the engine skip ordinary text
    r"\\(?P<escaped>[!-/:-@\[-`{-~])"
    r"|(?P<entity>&#?\w{2,8};)"
    r"|(?P<gap></?(?:br|p|div|li|tr|td|th|h[1-6])(?:\s[^<>]{0,300})?/?>)"
    r"|(?P<footnote>(?<=\S)\[(?=\d{1,2}\][(\[]))"  # days[1](…)
    r"|</?(?:a|b|i|u|s|em|strong|code|span|mark|small|ins|del|kbd)(?:\s[^<>]{0,300})?>|<!--[^<>]{0,1000}-->"
    rf"|{COLOUR_CODE.pattern}"
    r"|(?P<times>(?<=\d)\*(?=\d))"
    r"|\*+|`+|~~|(?<!\w)_+|(?<!_)_++(?!\w)"
    r"|!?\[(?=[^\[\]]{0,300}\][(\[])"  # a link's start,
    r"|\]\((?:[^()\n]|\([^()\n]{0,100}\)){0,1000}+\)|\]\[[^\[\]\n]{0,100}\]"  # and its end, with its target
    r"|^>[> ]*)",
    re.M | re.I,
)
_PLAIN = (
    dict.fromkeys("‘’‚‛′ʼ", "'")
    | dict.fromkeys("“”„‟″«»", '"')
    | dict.fromkeys("‐‑‒–—―−", "-")
    | {"İ": "i", "\ufe0f": ""}
)
_NOT_ASCII = re.compile(r"[^\0-\x7f]")


@lru_cache(maxsize=10_000)
def _plain(char: str) -> str:
    category = unicodedata.category(char)
    if char in _PLAIN:
        return _PLAIN[char]
    if category == "Cf":  # invisible
        return ""
    if category == "Nd":
        return str(unicodedata.decimal(char))
    if category in ("No", "So") or "가" <= char <= "힣":  # taken apart, ¹ and ™ would join the word before them
        return char
    return unicodedata.normalize("NFKD", char).casefold()


class Reading:
    """`source` with some parts replaced."""

    def __init__(self, source: str, changes: list[tuple[int, int, str]]) -> None:
        self.source, self._changes = source, changes
        pieces, done = [], 0
        for start, end, replacement in changes:
            pieces += [source[done:start], replacement]
            done = end
        self.text = "".join([*pieces, source[done:]])

    def in_source(self, start: int, end: int) -> Span:
        return Span(self._origin(start).start, self._origin(end - 1).end)

    @cached_property
    def _starts(self) -> list[int]:
        """Where each replacement starts in `text`."""
        starts, shift = [], 0
        for start, end, replacement in self._changes:
            starts.append(start + shift)
            shift += len(replacement) - (end - start)
        return starts

    def _origin(self, place: int) -> Span:
        """What the character at this place was made from."""
        last = bisect_right(self._starts, place) - 1
        if last < 0:
            return Span(place, place + 1)
        start, end, replacement = self._changes[last]
        beyond = place - self._starts[last] - len(replacement)
        return Span(start, end) if beyond < 0 else Span(end + beyond, end + beyond + 1)


@lru_cache(maxsize=4)  # each of a rule's phrases is looked for in the same reply
def without_markup(text: str) -> Reading:
    """As a reader sees it: no emphasis, code marks, HTML tags, terminal colours or links' targets."""
    return Reading(text, [(*found.span(), _shown_for(found)) for found in _MARKUP.finditer(text)])


def _shown_for(markup: re.Match[str]) -> str:
    if markup["entity"]:
        return html.unescape(markup[0])
    if markup["gap"] or markup["footnote"]:
        return " "
    return markup["escaped"] or markup["times"] or ""


@lru_cache(maxsize=4)
def folded(text: str) -> Reading:
    """In lower case, with one form for each letter, digit, quote, dash and space."""
    changes = ((*found.span(), _plain(found[0])) for found in _NOT_ASCII.finditer(text))
    reading = Reading(text, [change for change in changes if change[2] != text[change[0]]])
    reading.text = reading.text.lower()  # only ASCII is left to lower, so no place moves
    return reading
