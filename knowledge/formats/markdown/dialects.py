"""Rewrites what Obsidian, MkDocs and site generators add to Markdown, so that CommonMark reads it as they do.

No line is added or removed.
"""

import re
from bisect import bisect_right

import pyromark

OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_MATH
    | pyromark.Options.ENABLE_WIKILINKS
)
PARSER = pyromark.Markdown(options=OPTIONS)
TEMPLATE = b"{{}}"

# MkDocs' admonitions and tabs: !!! note, ???+ tip, === "Linux".
_CONTAINER = re.compile(r'( *)(?:(?:!!!|\?\?\?\+?) ?[\w"]|===[!+]* ")')
_CLOSERS = {b"%%": b"%%", b"{{": b"}}", b"{%": b"%}", b"{/*": b"*/}", b"\\(": b"\\)", b"\\[": b"\\]"}
# Comments of Obsidian, Liquid and MDX, template expressions, and LaTeX.
_OPENER = re.compile(rb"%%|\{%-?\s*comment\s*-?%\}|\{\{|\{%|\{/\*|\\\(|^[ \t]*\\\[(?=\s)", re.M)
_END_COMMENT = re.compile(rb"\{%-?\s*endcomment\s*-?%\}")
_LONGEST_EXPRESSION = 2_000


def as_commonmark(body: str) -> str:
    # Looking for one character first is many times quicker than looking for three.
    if any(mark in body and mark * 3 in body for mark in "!?="):
        body = _unindent_containers(body)
    if "%" in body or "{" in body or "\\" in body:
        body = _hide_comments_and_templates(body)
    return body


def _unindent_containers(body: str) -> str:
    """The body of an admonition or tab is indented text, which CommonMark would take for code."""
    lines, open_at = [], list[int]()
    for line in body.split("\n"):
        text = line.lstrip(" \t")
        indent = len(line[: len(line) - len(text)].expandtabs(4))
        while text and open_at and indent < open_at[-1] + 4:
            open_at.pop()
        lines.append(" " * (indent - 4 * len(open_at)) + text if open_at else line)
        if _CONTAINER.match(text):
            open_at.append(indent)
            # Of the opening line, only the title in quotes is text.
            lines[-1] = re.sub(r"^(\s*).*?(\"(.*)\")?\s*$", r"\1\3", lines[-1][:2000])
    return "\n".join(lines)


def code_spans(text: str) -> list[tuple[int, int]]:
    """Where code, maths and HTML comments lie, in bytes."""
    spans = []
    for event, span in PARSER.events_with_range(text):
        if isinstance(event, dict):
            [(kind, value)] = event.items()
            is_block = kind == "Start" and (value == "HtmlBlock" or "CodeBlock" in value)  # type: ignore[operator]
            is_comment = kind == "InlineHtml" and str(value).startswith("<!--")
            if is_block or is_comment or kind in ("Code", "InlineMath", "DisplayMath"):
                spans.append((span["start"], span["end"]))
    return spans


def span_end(spans: list[tuple[int, int]], position: int) -> int:
    """The end of the span that holds the position, or 0."""
    index = bisect_right(spans, position, key=lambda span: span[0]) - 1
    return spans[index][1] if index >= 0 and position < spans[index][1] else 0


def _hide_comments_and_templates(body: str) -> str:
    data = body.encode()
    if not _OPENER.search(data):
        return body
    code, parts, done, at = code_spans(body), [], 0, 0
    while opener := _OPENER.search(data, at):
        if code_end := span_end(code, opener.start()):
            at = code_end
        elif end := _end_of(data, opener):
            stand_in = TEMPLATE if opener[0] in (b"{{", b"{%") else b""
            parts += [data[done : opener.start()], stand_in, b"\n" * data.count(b"\n", opener.start(), end)]
            done = at = end
        else:
            at = opener.end()
    return b"".join([*parts, data[done:]]).decode()


def _end_of(data: bytes, opener: re.Match[bytes]) -> int:
    """Where what it opens is closed, or 0."""
    if b"comment" in opener[0]:
        closing = _END_COMMENT.search(data, opener.end(), opener.end() + 50 * _LONGEST_EXPRESSION)
        return closing.end() if closing else 0
    closer = _CLOSERS[opener[0].strip()]
    found = data.find(closer, opener.end(), None if closer == b"%%" else opener.end() + _LONGEST_EXPRESSION)
    return found + len(closer) if found >= 0 else 0
