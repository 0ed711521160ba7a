"""All that the checks need of one note. It depends on the note's bytes alone, so it is cached by their digest."""

import re
from typing import Any, NamedTuple

from knowledge.formats.markdown.body import WIKI, Body, Link, wiki_target
from knowledge.formats.markdown.front_matter import read_front_matter

VERSION = 2
"""Raise it when parsing changes, and stored notes are read again."""
MAX_BRACKETS_ON_A_LINE = 5_000
MAX_NESTING = 200
_NESTING = re.compile(rf"(?:[ \t]*+(?:>|[-*+][ \t]|\d{{1,9}}[.)][ \t])){{{MAX_NESTING}}}")


class ParsedNote(NamedTuple):
    unreadable: str = ""
    heading: str = ""
    has_front_matter: bool = False
    fields: dict[str, Any] | None = None
    faults: list[str] = []
    links: list[Link] = []
    anchors: str = ""


def parse_note(text: str) -> ParsedNote:
    front = read_front_matter(text)
    if excess := _excess(text[front.end :]):
        return ParsedNote(unreadable=excess)
    body = Body(text[front.end :], first_line=text.count("\n", 0, front.end) + 1)
    links = [(line, target, WIKI) for line, inside in front.wikilinks if (target := wiki_target(inside))]
    heading = body.headings[0][:200] if body.headings else ""
    return ParsedNote("", heading, front.is_present, front.fields, front.faults, links + body.links, body.anchors)


def _excess(body: str) -> str:
    """Nobody writes such a line, and it can cost a parser minutes."""
    for line in body.split("\n"):
        if len(line) >= MAX_NESTING:
            if len(line) > MAX_BRACKETS_ON_A_LINE and line.count("[") + line.count("]") > MAX_BRACKETS_ON_A_LINE:
                return f"has a line with over {MAX_BRACKETS_ON_A_LINE:,} brackets"
            if not line[0].isalpha() and _NESTING.match(line):
                return f"has quotes or lists nested over {MAX_NESTING} deep"
    return ""
