"""A note's prose, a paragraph, list item or table row at a time. Code and comments are left out."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from knowledge.formats.markdown.dialects import PARSER, as_commonmark
from knowledge.formats.markdown.front_matter import read_front_matter

_BOUNDS = ("Paragraph", "Item", "List", "Heading", "TableCell", "TableRow", "TableHead", "CodeBlock")
# MDX components that show code: <CodeBlock>, <LiveCode>, <Sandpack>.
_CODE_TAG = re.compile(r"<(/?)((?=[A-Z])\w{0,30}(?:Code|Snippet|Playground|Sandpack|Terminal)\w{0,30})\b[^<>]*(?<!/)>")


class Block(NamedTuple):
    line: int
    headings: tuple[str, ...]
    text: str
    cells: tuple[tuple[str, str], ...] = ()
    """Of a table's row: each column's heading and value."""
    leads: tuple[str, ...] = ()
    """Of a list's item: the text just before the list, and the items that it is nested in."""


def _events(body: str) -> Iterator[tuple[Any, Any]]:
    """The parser's events, less the text in components that show code."""
    closed = {name for slash, name in _CODE_TAG.findall(body) if slash} if "</" in body else set()
    inside = ""
    event: Any
    for event, span in PARSER.events_with_range(body):
        if closed and type(event) is dict:
            for slash, name in _CODE_TAG.findall(event.get("Html") or event.get("InlineHtml") or ""):
                if name in closed and inside in ("", name):
                    inside = "" if slash else name
            if inside and "Start" not in event and "End" not in event:
                continue
        yield event, span


def _pieces(text: str) -> Iterator[tuple[int, str, Any, str]]:
    """At each block's start and end: the line and text gathered since the last, and the tag, as "List" or "/List"."""
    start = read_front_matter(text).end
    body = as_commonmark(text[start:])
    data, line, counted = body.encode(), text.count("\n", 0, start) + 1, 0
    words: list[str] = []
    for event, span in _events(body):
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
                yield line, f"/{name}" if "End" in event else name, value, "".join(words).strip()
                words = []


def blocks_of(text: str) -> Iterator[Block]:
    headings: dict[int, str] = {}
    columns: list[str] = []
    row: list[str] = []
    leads: list[str] = []
    previous = ""
    for line, tag, value, words in _pieces(text):
        if tag == "/Heading":
            level = int(str(value)[-1])
            headings = {above: name for above, name in headings.items() if above < level} | {level: words[:200]}
            previous = ""
        elif tag == "/TableCell":
            row.append(words)
        elif tag == "/TableHead":
            columns, row = row, []
        elif tag == "/TableRow":
            cells = tuple(zip(columns, row, strict=False))
            yield Block(line, tuple(headings.values()), "; ".join(f"{a}: {b}" for a, b in cells if b), cells)
            row, previous = [], ""
        elif words and tag != "/CodeBlock":
            yield Block(line, tuple(headings.values()), words, leads=tuple(filter(None, leads)))
            previous = words[-200:]
        if tag == "List":
            leads.append(previous)
        elif tag == "/List":
            leads.pop()
            previous = ""
