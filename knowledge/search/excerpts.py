"""A passage as checks see it, and where a quote from it stands. It imports no Django."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Protocol

from knowledge.formats.markdown.blocks import blocks_of

_WORD = re.compile(r"\w+")


@dataclass(frozen=True, slots=True)
class Excerpt:
    """Two excerpts of one passage are equal, whatever their scores."""

    path: str
    title: str
    heading: str
    line: int
    """Where the passage starts."""
    text: str
    digest: str
    """Of the whole note, so it changes with any edit."""
    score: float = field(default=0.0, compare=False)
    """By keywords and vectors together, from 0 to about 1."""
    cosine: float | None = field(default=None, compare=False)
    relevance: float | None = field(default=None, compare=False)
    """The reranker's score, where it ran."""

    @property
    def context(self) -> str:
        """Its note's title and its headings."""
        if self.heading.startswith(self.title):
            return self.heading
        return f"{self.title} › {self.heading}" if self.heading else self.title


class Searchable(Protocol):
    """What a check may ask of a `Library`."""

    @property
    def paths(self) -> Sequence[str]: ...

    @property
    def by_keywords_only(self) -> bool: ...

    def passages_of(self, path: str) -> list[Excerpt]: ...

    def find(self, texts: Sequence[str], *, most: int = 3) -> list[list[Excerpt]]: ...

    def neighbours(self, passages: Sequence[Excerpt], *, most: int = 6) -> list[list[Excerpt]]: ...

    def line_of(self, excerpt: Excerpt, quote: str) -> int: ...


def line_of_quote(note: str, quote: str, *, start: int) -> int:
    """The first line from `start` on where the quote's words begin, or else `start`. Markup and case don't count."""
    numbers, lines = [], []
    for block in blocks_of(note):
        for number, line in enumerate(block.text.split("\n"), block.line):
            if number >= start and (words := _WORD.findall(line.casefold())):
                numbers.append(number)
                lines.append(" " + " ".join(words))
    whole, ends = "".join(lines) + " ", list(accumulate(map(len, lines)))
    quoted = _WORD.findall(quote.casefold())
    # A quote may have a masked name in it, and then only its opening is found.
    for length in (len(quoted), 8, 4):
        if quoted and (at := whole.find(f" {' '.join(quoted[:length])} ")) >= 0:
            return numbers[bisect_right(ends, at)]
    return start
