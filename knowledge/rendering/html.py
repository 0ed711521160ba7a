"""Markdown as HTML that is safe to show. It is sanitised before it is adjusted, and again as the last step."""

import re
from collections.abc import Callable
from urllib.parse import unquote

import lxml.html
import nh3
import pyromark
from lxml.html import HtmlElement

from knowledge.formats.markdown.anchors import anchor_key, explicit_id, heading_keys, without_explicit_id
from knowledge.formats.markdown.dialects import OPTIONS, as_written
from knowledge.rendering.template_tags import put_in_words

PLACE = "place"
"""The id of the spot that a gap leads to."""
PLACE_MARK = '<div id="kebivo-place"></div>'
# Without maths, which would take the dollar signs from two prices on a line.
PARSER = pyromark.Markdown(options=OPTIONS & ~pyromark.Options.ENABLE_MATH | pyromark.Options.ENABLE_STRIKETHROUGH)
LONGEST_HTML = 1_000_000
DEEPEST = 60
_ADDRESS = re.compile(r"#|/admin/|https?://|mailto:|tel:", re.I)
_PAGE_END = re.compile(r"</(?:body|html)\b[^<>]*>", re.I)
_UNPRINTABLE = dict.fromkeys([*range(9), 11, 12, *range(14, 32), 0xFFFE, 0xFFFF])
"""lxml refuses to set them, and a browser would show none."""
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
SCHEMES = {"http", "https", "mailto", "tel"}
TAGS = {
    *HEADINGS,
    *("p", "div", "span", "br", "hr", "blockquote", "pre", "details", "summary", "figure", "figcaption"),
    *("a", "b", "i", "u", "s", "em", "strong", "code", "kbd", "mark", "del", "ins", "sub", "sup", "small"),
    *("ul", "ol", "li", "dl", "dt", "dd", "table", "caption", "thead", "tbody", "tfoot", "tr", "th", "td"),
}
_OWN = {"*": {"id"}, "ol": {"start"}, "td": {"colspan", "rowspan"}, "th": {"colspan", "rowspan"}}
_AS_WRITTEN = nh3.Cleaner(
    tags=TAGS | {"img", "input"},
    attributes=_OWN | {"a": {"href", "name"}, "img": {"alt"}, "input": {"type", "checked"}},
    url_schemes=SCHEMES,
)
_AS_SHOWN = nh3.Cleaner(
    tags=TAGS,
    attributes=_OWN | {"*": {"id", "class", "tabindex"}, "a": {"href", "target"}, "details": {"open"}},
    url_schemes=SCHEMES,
)


class TooComplex(Exception):
    """Nobody writes so, and showing it could take minutes."""


def anchor_for(fragment: str) -> str:
    """The same for a heading's words and each of its slugs. Its prefix keeps it from the console's own ids."""
    return f"note-{anchor_key(unquote(fragment).removeprefix('user-content-'))}"


def link_key(target: str) -> str:
    """The same for a link's target as it is written and as it is rendered."""
    return unquote(as_written(unquote(target))).strip()


def render(markdown: str, *, address_of: Callable[[str], str], has_templates: bool = False) -> str:
    """`address_of` takes a link's target, and gives where it is to lead, or nothing to leave only its words.

    Raises TooComplex.
    """
    page = lxml.html.fragment_fromstring(f"<div>{_AS_WRITTEN.clean(_balanced(PARSER.html(markdown)))}</div>")
    if has_templates:
        put_in_words(page)
    _name_anchors(page)
    _rank_headings(page)
    for link in list(page.iter("a")):
        _direct(link, address_of)
    _replace_controls(page)
    for block in list(page.iter("table", "pre")):
        _let_scroll(block)
    return _AS_SHOWN.clean(lxml.html.tostring(page, encoding="unicode"))


def _balanced(html: str) -> str:
    """The sanitiser reads HTML as a browser does, which repeats each unclosed tag in every later paragraph."""
    if len(html) > LONGEST_HTML:
        raise TooComplex
    document = lxml.html.document_fromstring(f"<body>{_PAGE_END.sub('', html)}")
    if document.xpath("/*" * DEEPEST):
        raise TooComplex
    return lxml.html.tostring(document, encoding="unicode").translate(_UNPRINTABLE)


def _name_anchors(page: HtmlElement) -> None:
    headings, taken = list(page.iter(*HEADINGS)), set[str]()
    written = [each.text_content().strip() for each in headings]
    for heading, words, key in zip(headings, written, heading_keys(written, one_each=True), strict=True):
        spelt_out = words.replace("&", "and") if "&" in words else ""  # as some generators' slugs have it
        for name in filter(None, (heading.get("id"), explicit_id(words), spelt_out)):
            heading.insert(0, page.makeelement("span", {"id": name}))
        heading.set("id", key)
        if len(heading) and heading[-1].tail:
            heading[-1].tail = without_explicit_id(heading[-1].tail)
        elif heading.text:
            heading.text = without_explicit_id(heading.text)
    for element in page.iter():
        if name := element.attrib.pop("id", "") or element.attrib.pop("name", ""):
            anchor = PLACE if name == "kebivo-place" else anchor_for(name)
            if anchor not in taken:
                taken.add(anchor)
                element.set("id", anchor)


def _rank_headings(page: HtmlElement) -> None:
    """Below the card's own heading, and with no level skipped, as a screen reader expects."""
    above: list[str] = []
    for heading in list(page.iter(*HEADINGS)):
        if not heading.text_content().strip():
            heading.tag = "div"
            continue
        above = [*(tag for tag in above if tag < str(heading.tag)), str(heading.tag)]
        heading.tag = f"h{min(2 + len(above), 6)}"


def _direct(link: HtmlElement, address_of: Callable[[str], str]) -> None:
    target = link.attrib.pop("href", "")
    address = f"#{anchor_for(target[1:])}" if target.startswith("#") else target and address_of(target)
    if not (_ADDRESS.match(address) and (link.text_content().strip() or link.find(".//img") is not None)):
        link.tag = "span"
        return
    link.set("href", address)
    if address.lower().startswith("http"):
        link.set("target", "_blank")


def _replace_controls(page: HtmlElement) -> None:
    for picture in list(page.iter("img")):
        words = picture.attrib.pop("alt", "").strip()
        picture.tag, picture.text = "span", f"Picture: {words}" if words else "Picture"
        picture.set("class", "k-stand-in")
    for box in list(page.iter("input")):
        tick = "☑" if "checked" in box.attrib else "☐"
        box.tag, box.text = "span", tick if box.get("type") == "checkbox" else ""
    for details in page.iter("details"):
        details.set("open", "")  # a gap may lead to what it holds


def _let_scroll(block: HtmlElement) -> None:
    """What is wider than the screen scrolls by itself, and by keyboard too."""
    frame = block.makeelement("div", {"class": "k-scroll", "tabindex": "0"})
    block.addprevious(frame)
    frame.tail, block.tail = block.tail, None
    frame.append(block)
    for cell in block.iter("th"):
        if not cell.text_content().strip():
            cell.tag = "td"
