"""The links and anchors of a note's body."""

import re
from html import unescape
from typing import Any

from knowledge.formats.markdown.anchors import anchor_key, heading_keys
from knowledge.formats.markdown.dialects import PARSER, as_commonmark, as_written, code_spans, span_end

Link = tuple[int, str, str]
"""Its line, its target as written, and its form."""
PATH, WIKI, HTML = "", "wiki", "html"
DEFINED = "defined"
"""Foam's `[name]: path`, which follows the wikilink that it is the last resort of."""
TEMPLATED = "templated"
"""Its target has a template expression in it."""
WEB = "web"
"""A whole address, which is followed only if it lies under the site's own."""

_OUTSIDE = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//")
# [label]: target, also in a quote or list, and with the target on the next line.
_DEFINITION = re.compile(
    rb"^[ \t>*+-]{0,40}\[([^\[\]\n^][^\[\]\n]{0,999})\]:[ \t]*\n?[ \t]*(?:<([^>\n]*)>|(\S+))", re.M
)
# Obsidian's ^name at a line's end, after a space or a wikilink.
_BLOCK_ID = re.compile(rb"\^(?:(?<=[\s]\^)|(?<=\]\]\^)|(?<=\A\^))([\w-]+)[ \t]*$", re.M)
# {#name}, {: .class #name } or { id="name" }
_EXPLICIT_ID = re.compile(rb"""\{:?(?:[^{}#\n]{0,80}[ \t])?(?:#|id=["']?)([^\s{}"']{1,200})[^{}\n]{0,200}\}""")
# Docusaurus also takes a heading's id from a comment: {/* #name */} or <!-- #name -->
_COMMENT_ID = re.compile(r"^#.*?(?:\{/\*|<!--) ?#([^\s*]{1,200}) ?(?:\*/\}|-->)", re.M)
_HTML_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style|pre|code)\b.*?(?:</\1>|\Z)", re.S | re.I)
_HTML_TAG = re.compile(r"""<([a-zA-Z][\w-]*)(\s(?:"[^"<]*"|'[^'<]*'|[^<>"'])*+)>""")
_HTML_ATTRIBUTE = re.compile(r"""\s([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'>]+))""")
_HTML_HEADING = re.compile(r"<h[1-6]\b[^<>]*>(.{0,500}?)</h[1-6]>", re.S | re.I)
_CITATION = re.compile(rb"\(([^()\s]+)\)")
_JSX = re.compile(r"\{(?![{%])")
_PICTURE = re.compile(r"\.(?:png|jpe?g|gif|svg|webp)$", re.I)
_REFERENCES = ("Reference", "Collapsed", "Shortcut")


def wiki_target(inside: str) -> str | None:
    """The target of `[[inside]]`, if that is a link to follow."""
    target = inside.partition("|")[0].removesuffix("\\").strip()
    if target.upper() in ("", "TOC", "_TOC_", "_TOSP_"):  # wikis put their tables of contents here
        return None
    if "://" in target or "{{" in target or "[" in target or "]" in target or "\n" in target:
        return None
    return target


def _label_key(label: str) -> str:
    return " ".join(label.casefold().split())


class Body:
    def __init__(self, body: str, *, first_line: int, is_label_first: bool = False) -> None:
        """A GitHub wiki writes `[[label|page]]`, the other way round from everything else."""
        self.is_label_first = is_label_first
        self.text = as_commonmark(body)
        self.data = self.text.encode()
        self.links: list[Link] = []
        self.headings: list[str] = []
        self.ids: list[str] = _COMMENT_ID.findall(body) if "*/}" in body or "-->" in body else []
        self._at, self._line = 0, first_line
        self._code: list[tuple[int, int]] | None = None
        self._definitions: dict[str, tuple[int, str]] | None = None
        self._read_events()
        self._read_ids()

    @property
    def anchors(self) -> str:
        return f" {' '.join([*heading_keys(self.headings), *map(anchor_key, self.ids)])} "

    def _read_events(self) -> None:
        heading: list[str] | None = None
        event: Any
        for event, span in PARSER.events_with_range(self.text):
            if type(event) is not dict:
                if heading is not None:
                    heading.append(" ")
            elif heading is None and ("Text" in event or "End" in event):  # most events, so they leave first
                continue
            elif "Start" in event:
                tag = event["Start"]
                if type(tag) is dict:
                    if link := tag.get("Link") or tag.get("Image"):
                        self._add_link(link, span["start"], span["end"])
                    elif "Heading" in tag:
                        heading = []
                    elif "FootnoteDefinition" in tag:
                        self.ids += [f"{kind}:{tag['FootnoteDefinition']}" for kind in ("fn", "fnref")]
                elif tag == "HtmlBlock":
                    self._read_html(span["start"], span["end"])
            elif "InlineHtml" in event:
                self._read_html(span["start"], span["end"])
            elif heading is not None:
                if type(event.get("End")) is dict:
                    self.headings.append("".join(heading))
                    heading = None
                else:
                    heading.append(event.get("Text") or event.get("Code") or event.get("InlineMath") or "")

    def _line_of(self, position: int) -> int:
        if position >= self._at:
            self._line += self.data.count(b"\n", self._at, position)
        else:
            self._line -= self.data.count(b"\n", position, self._at)
        self._at = position
        return self._line

    def _add_link(self, link: dict[str, Any], start: int, end: int) -> None:
        kind, target = link["link_type"], link["dest_url"]
        if kind == "Inline":
            self._add_path(self._line_of(start), target)
        elif kind in _REFERENCES:
            line, _ = self._definition(link["id"]) or (self._line_of(start), "")
            self._add_path(line, target)
        elif type(kind) is dict:
            if cited := _CITATION.match(self.data, end):  # [[1]](source.md) is a link whose label is [1]
                self._add_path(self._line_of(start), cited[1].decode())
            elif name := wiki_target(target):
                self._add_wikilink(name, start, end)

    def _add_wikilink(self, name: str, start: int, end: int) -> None:
        inside = self.data[start:end].decode().strip("![]")
        if self.is_label_first and "|" in inside and not _PICTURE.search(name):
            name = inside.partition("|")[2].strip()
            if is_outside(name) and "/" in name:
                self._add_path(self._line_of(start), name)
                return
        self.links.append((self._line_of(start), name, WIKI))
        if definition := self._definition(name) or self._definition(inside):
            line, path = definition
            self.links.append((line, path, DEFINED))

    def _add_path(self, line: int, target: str, form: str = PATH) -> None:
        if _OUTSIDE.match(target):
            if target.startswith(("https://", "http://")) and "{" not in target:
                self.links.append((line, target, WEB))
        elif "{{" in target or "{%" in target:
            self.links.append((line, as_written(target), TEMPLATED))
        elif target:
            self.links.append((line, target, form))

    def _is_code(self, position: int) -> bool:
        if self._code is None:
            self._code = code_spans(self.text)
        return bool(span_end(self._code, position))

    def _definition(self, label: str) -> tuple[int, str] | None:
        """Its line and target. The parser applies definitions without saying where they are."""
        if self._definitions is None:
            self._definitions = self._read_definitions() if b"]:" in self.data else {}
        return self._definitions.get(_label_key(label)) if self._definitions else None

    def _read_definitions(self) -> dict[str, tuple[int, str]]:
        definitions: dict[str, tuple[int, str]] = {}
        for found in _DEFINITION.finditer(self.data):
            if not self._is_code(found.start(1)):
                place = (self._line_of(found.start(1)), (found[2] or found[3] or b"").decode())
                definitions.setdefault(_label_key(found[1].decode()), place)
        return definitions

    def _read_html(self, start: int, end: int) -> None:
        html = _HTML_HIDDEN.sub(lambda hidden: "\n" * hidden[0].count("\n"), self.data[start:end].decode())
        line, counted = self._line_of(start), 0
        for tag in _HTML_TAG.finditer(html):
            for attribute in _HTML_ATTRIBUTE.finditer(html, tag.start(2), tag.end(2)):
                name, value = attribute[1].lower(), unescape(attribute[2] or attribute[3] or attribute[4] or "")
                line, counted = line + html.count("\n", counted, attribute.start(1)), attribute.start(1)
                if name in ("id", "name"):
                    self.ids.append(value)
                elif (tag[1].lower(), name) in (("a", "href"), ("img", "src")) and not _JSX.match(value):
                    self._add_path(line, value.strip(), HTML)
        self.headings += [unescape(re.sub(r"<[^<>]*>", "", inner)) for inner in _HTML_HEADING.findall(html)]

    def _read_ids(self) -> None:
        for mark, pattern, prefix in ((b"^", _BLOCK_ID, "^"), (b"{", _EXPLICIT_ID, "")):
            if mark not in self.data:
                continue
            for found in pattern.finditer(self.data):
                if not self._is_code(found.start()):
                    self.ids.append(prefix + found[1].decode(errors="ignore"))


def is_outside(target: str) -> bool:
    return bool(_OUTSIDE.match(target))
