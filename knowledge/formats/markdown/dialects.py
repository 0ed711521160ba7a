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
# Tags that wrap code: Hugo's {{< highlight >}} and its kin, and Liquid's {% highlight %}.
_CODE_TAG = re.compile(rb"\{(?:\{[<%]|%-?)\s*(highlight|codeblock|mermaid|math|katex|code(?:[-_]\w+)?)(?![\w-])")
# What stands between the start of a link's target and a template expression in it.
_TARGET_START = re.compile(rb"""(?:\]\(\s*|\]:[ \t]*|\b(?:href|src)=["']?)[^\s()"']*\Z""")
_TARGET_MIDDLE = re.compile(rb"""[^\s()"']*""")
_PACKED = re.compile(r"\{\{((?:[0-9a-f]{2})+)\}\}")
_STAND_INS = re.compile(r"\{\{(?:[0-9a-f]{2})*\}\}(?:\s*\{\{\}\})*")
# In a formula, f[n](t) is no link. Editors also escape plain brackets so, and what those hold is text.
_FORMULA = re.compile(rb"\]\([^./#()]*\)|\[\[")
# Azure DevOps and other wikis give a picture's size after its path: ![](plan.png =500x250)
_IMAGE_SIZE = re.compile(r"(?<=\S) =(?:\d+%?x\d*%?|x\d+)\)")


def as_commonmark(body: str, *, packs_templates: bool = False) -> str:
    """A template expression becomes TEMPLATE, unless it is packed for `as_written`, as one in a link always is."""
    # Looking for one character first is many times quicker than looking for three.
    if any(mark in body and mark * 3 in body for mark in "!?="):
        body = _unindent_containers(body)
    if "%" in body or "{" in body or "\\" in body:
        body = _hide_comments_and_templates(body, packs_all=packs_templates)
    return _IMAGE_SIZE.sub(")", body) if " =" in body else body


def as_written(target: str) -> str:
    """A link's target with its template expressions, which were packed so that CommonMark would take it for one."""
    return _PACKED.sub(lambda packed: bytes.fromhex(packed[1]).decode(errors="replace"), target)


def as_quoted(text: str) -> str:
    """A passage for a person to read, with a sign for what each template expression would have put there."""
    return _STAND_INS.sub("[…]", text)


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


def _hide_comments_and_templates(body: str, *, packs_all: bool) -> str:
    data = body.encode()
    if not _OPENER.search(data):
        return body
    code, parts, done, at = code_spans(body), [], 0, 0
    was_target = False
    while opener := _OPENER.search(data, at):
        start, at = opener.span()
        is_expression = opener[0] in (b"{{", b"{%")
        is_target = is_expression and _is_in_target(data, done, start, after_one=was_target)
        if span_end(code, start) and not (is_target and _is_html(data, code, start)):
            continue
        if end := _end_of(data, opener):
            stand_in = TEMPLATE if is_expression else b""
            if is_target or (is_expression and packs_all):
                stand_in = b"{{%s}}" % data[start:end].hex().encode()
            parts += [data[done:start], stand_in, b"\n" * data.count(b"\n", start, end)]
            done, at, was_target = end, end, is_target
    return b"".join([*parts, data[done:]]).decode()


def _is_in_target(data: bytes, last_end: int, start: int, *, after_one: bool) -> bool:
    earliest = max(last_end, start - 200)
    if after_one and earliest == last_end and _TARGET_MIDDLE.fullmatch(data, last_end, start):
        return True
    return bool(_TARGET_START.search(data, earliest, start))


def _is_html(data: bytes, spans: list[tuple[int, int]], position: int) -> bool:
    start, _ = spans[bisect_right(spans, position, key=lambda span: span[0]) - 1]
    return data.startswith(b"<", start) and not data.startswith(b"<!--", start)


def _end_of(data: bytes, opener: re.Match[bytes]) -> int:
    """Where what it opens is closed, or 0."""
    farthest = opener.end() + 50 * _LONGEST_EXPRESSION
    if b"comment" in opener[0]:
        closing = _END_COMMENT.search(data, opener.end(), farthest)
        return closing.end() if closing else 0
    closer = _CLOSERS[opener[0].strip()]
    found = data.find(closer, opener.end(), None if closer == b"%%" else opener.end() + _LONGEST_EXPRESSION)
    if found < 0 or (closer == b"\\)" and not _FORMULA.search(data, opener.end(), found)):
        return 0
    if (tag := _CODE_TAG.match(data, opener.start(), found)) and not data.endswith((b"/>", b"/%"), 0, found):
        closing_tag = re.compile(rb"\{(?:\{[<%%]\s*/\s*|%%-?\s*end)%s\s*[>%%-]*\}\}?" % tag[1])
        if closing := closing_tag.search(data, found, farthest):
            return closing.end()
    return found + len(closer)
