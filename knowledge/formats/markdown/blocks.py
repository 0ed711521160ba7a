"""A note's prose, a paragraph, list item or table row at a time. Code and comments are left out."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from knowledge.formats.markdown.dialects import PARSER, as_commonmark
from knowledge.formats.markdown.front_matter import read_front_matter

_BOUNDS = ("Paragraph", "Item", "List", "Heading", "TableCell", "TableRow", "TableHead", "CodeBlock")


class Block(NamedTuple):
    line: int
    headings: tuple[str, ...]
    text: str
    cells: tuple[tuple[str, str], ...] = ()
    """Of a table's row: each column's heading and value."""


def _pieces(text: str) -> Iterator[tuple[int, str, Any, str]]:
    """At each block's start and end: the line and text gathered since the last, and the tag that ends here, if any."""
    start = read_front_matter(text).end
    body = as_commonmark(text[start:])
    data, line, counted = body.encode(), text.count("\n", 0, start) + 1, 0
    words: list[str] = []
    event: Any
    for event, span in PARSER.events_with_range(body):
        if type(event) is not dict:
            if words:  # a line break
                words.append("\n")
        elif (piece := event.get("Text") or event.get("Code")) or "InlineMath" in event:
            if not words and span["start"] > counted:
                line, counted = line + data.count(b"\n", counted, span["start"]), span["start"]
            words.append(piece or f"${event['InlineMath']}$")  # two prices on a line look like maths
        elif tag := event.get("Start") or event.get("End"):
            name, value = next(iter(tag.items())) if type(tag) is dict else (tag, None)
            if name in _BOUNDS:
                yield line, name if "End" in event else "", value, "".join(words).strip()
                words = []


def blocks_of(text: str) -> Iterator[Block]:
    headings: dict[int, str] = {}
    columns: list[str] = []
    row: list[str] = []
    for line, ended, value, words in _pieces(text):
        if ended == "Heading":
            level = int(str(value)[-1])
            headings = {above: name for above, name in headings.items() if above < level} | {level: words[:200]}
        elif ended == "TableCell":
            row.append(words)
        elif ended == "TableHead":
            columns, row = row, []
        elif ended == "TableRow":
            cells = tuple(zip(columns, row, strict=False))
            yield Block(line, tuple(headings.values()), "; ".join(f"{a}: {b}" for a, b in cells if b), cells)
            row = []
        elif words and ended != "CodeBlock":
            yield Block(line, tuple(headings.values()), words)
