"""A long note is shown a part at a time, with a mark at the place that a gap leads to."""

from itertools import pairwise
from typing import Any, NamedTuple

from knowledge.formats.markdown.dialects import PARSER, as_commonmark
from knowledge.formats.markdown.front_matter import read_front_matter
from knowledge.rendering.html import PLACE_MARK

LONGEST_PART = 100_000
HEADING_WITHIN = 40
"""Lines. A heading that is further above a passage would leave it off the screen."""


class Part(NamedTuple):
    text: str
    first_line: int
    number: int
    of: int


def part_of(text: str, *, number: int = 1, line: int = 0) -> Part:
    """The one that has that line, if a line is given. Front matter is in none."""
    starts = [read_front_matter(text).end]
    while len(text) - starts[-1] > LONGEST_PART:
        starts.append(_end_of_part(text, starts[-1]))
    lines = [text.count("\n", 0, starts[0]) + 1]
    for start, end in pairwise(starts):
        lines.append(lines[-1] + text.count("\n", start, end))
    if line:
        number = sum(first <= line for first in lines)
    place = min(max(number, 1), len(starts)) - 1
    return Part(text[starts[place] : [*starts, len(text)][place + 1]], lines[place], place + 1, len(starts))


def _end_of_part(text: str, start: int) -> int:
    for boundary in ("\n#", "\n\n", "\n"):
        if (found := text.rfind(boundary, start + LONGEST_PART // 2, start + LONGEST_PART)) >= 0:
            return found + 1
    return start + LONGEST_PART


def markdown_of(part: Part, *, line: int = 0) -> str:
    """As CommonMark, with its template tags packed, and the mark before the heading or the block of that line."""
    body = as_commonmark(part.text, packs_templates=True)
    if line < part.first_line:
        return body
    blocks = [each for each in _blocks(body) if each[0] <= line - part.first_line]
    near = [start for start, is_heading in blocks if is_heading and line - part.first_line - start <= HEADING_WITHIN]
    if not blocks:
        return body
    lines = body.split("\n")
    lines.insert(near[-1] if near else blocks[-1][0], f"\n{PLACE_MARK}\n")
    return "\n".join(lines)


def _blocks(body: str) -> list[tuple[int, bool]]:
    """Each outermost block's line, counted from 0, and whether it is a heading."""
    data, blocks, depth, line, counted = body.encode(), [], 0, 0, 0
    event: Any
    for event, span in PARSER.events_with_range(body):
        if type(event) is not dict:
            continue
        if "Start" in event and not depth:
            line, counted = line + data.count(b"\n", counted, span["start"]), span["start"]
            blocks.append((line, type(event["Start"]) is dict and "Heading" in event["Start"]))
        depth += ("Start" in event) - ("End" in event)
    return blocks
