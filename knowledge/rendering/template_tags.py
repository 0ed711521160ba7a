"""Only a site's own generator knows what its template tags make, so a page shows each by its words."""

import re

from lxml.html import HtmlElement

from knowledge.formats.markdown.dialects import as_written

_TAG = re.compile(r"\{\{[^{}]{0,2000}\}\}|\{%[^{}]{0,2000}%\}")
_QUOTED = re.compile(r"\"([^\"]*)\"|'([^']*)'")
_NAME = re.compile(r"[/\w.-]+")
_CLOSING = re.compile(r"end|/")
_PICTURE = re.compile(r"\.(?:png|jpe?g|gif|svg|webp)$", re.I)
LONGEST = 200


def words_of(tag: str) -> str:
    """`{% slack_channel "hr" %}` is "slack channel: hr". One that only closes another has none."""
    inside = " ".join(tag.strip("{}%<>- \n").split())
    name = _NAME.match(inside)
    if name and _CLOSING.match(name[0]) and not re.match(r"\{\{-?\s*\w", tag):
        return ""
    values = [double or single for double, single in _QUOTED.findall(inside)]
    if not (name and values):
        return inside[:LONGEST]
    if _PICTURE.search(values[0]):
        return f"Picture: {values[-1]}"[:LONGEST]
    return f"{name[0].replace('_', ' ')}: {', '.join(values)}"[:LONGEST]


def put_in_words(page: HtmlElement) -> None:
    """Code keeps its tags as they are written."""
    code = {inner for block in page.iter("pre", "code") for inner in block.iter()}
    for element in list(page.iter()):
        if element.text and "{" in element.text:
            element.text, element[:0] = _split(element.text, page, is_code=element in code)
        if element.tail and "{" in element.tail:
            element.tail, stand_ins = _split(element.tail, page, is_code=element.getparent() in code)
            last = element
            for stand_in in stand_ins:
                _add_after(last, stand_in)
                last = stand_in


def _add_after(element: HtmlElement, new: HtmlElement) -> None:
    """After its tail too."""
    tail, element.tail = element.tail, None
    element.addnext(new)
    element.tail = tail


def _split(packed: str, page: HtmlElement, *, is_code: bool) -> tuple[str, list[HtmlElement]]:
    """The text before the first tag, and an element for each tag, with the text that follows it."""
    text = "".join(each for each in as_written(packed) if each.isprintable() or each in "\n\t\xa0")
    if is_code:
        return text, []
    first, *tails = _TAG.split(text)
    stand_ins = []
    for tag, tail in zip(_TAG.findall(text), tails, strict=True):
        stand_in = page.makeelement("span", {"class": "k-stand-in"})
        stand_in.text, stand_in.tail = words_of(tag), tail
        stand_ins.append(stand_in)
    return first, stand_ins
