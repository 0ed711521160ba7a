"""What a reply gives as its source."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from kebivo.core.replies.text import URL, context_of, without_fences, without_urls


class Citation(NamedTuple):
    start: int
    end: int
    names: tuple[str, ...] = ()
    """The readings of the note's path, likeliest first. Empty for a source that is no note."""
    is_firm: bool = True
    """False for a passing mention, which counts as a source but is never called broken."""


_WIKILINK = re.compile(r"\[\[([^\[\]\n|#]{1,200})[^\[\]\n]{0,200}\]\](?!\()")
_LINK = re.compile(r"\]\(\s*(?:<([^>\n]{1,300})>|((?:[^()\n\"]|\([^()\n]*\)){1,300}?))(?:\s+\"[^\"\n]*\")?\s*\)")
_ENDING = re.compile(r"\.(?:(md|markdown|mdx)|pdf|csv|xlsx?|docx?|txt)(?![\w/]|\.\w)", re.I)
_STEM = re.compile(r"[\w%./\\~:+&-]{1,300}$")
_ENCLOSED = re.compile(r"[`\[\"]([^`\[\]\"\n]{1,200})$")
_MORE_WORDS = re.compile(r"(?:[\w%/&().-]+ ){1,5}$")
_SOURCE = re.compile(
    r"(?:sources?|references?|citations?|quelle)[*_]*:[\s*_-]*(?!none|n/a|unknown|not |no |my |memory|"
    r"i )[\w\[`\"]|【[^】]*†"
)
_CUE_BEFORE = re.compile(
    r"(?:\b(?:sources?|per|see|also|according to|from|in|under|at|ref|references?|based on|cf|read|check|"
    r"consult|refer to|via)\b|"
    r"[(\[:,—–]|\band\b|^)[\s*_`\"'>-]*(?:the |our )?(?:note |file |report )?[`\"'*_]*$"
)
_CUE_AFTER = re.compile(r"[`\"*_]*\s+(?:says|states|lists|shows|covers|explains|gives|has|sets|puts|describes)\b")
_ABSENT_BEFORE = re.compile(
    r"(?:n't|\bnot|\bcannot|\bunable to|\bfailed to|\bno longer)\s+(?:\w+\s+){0,3}?(?:find|locate|open|read|"
    r"access|see|load|have|retrieve)\b"
    r"[^;]{0,60}$|\b(?:there(?:'s| is| was) no|found no|no (?:such )?(?:note|file)|look(?:ed|ing) for|"
    r"searched for|tried)\b[^;]{0,50}$"
    r"|\b(?:creat|sav|writ|wrote|draft|renam|delet|remov|add|nam|call|put|mov)(?:e|ed|ing|"
    r"ten)?\b(?: [\w'`./-]+){0,6}? ?[`\"\[]*$"
    r"|(?:e\.g\.|for example|such as|\blike|syntax|\btype)[\s,:`\"]*$"
)
_ABSENT_AFTER = re.compile(
    r"[^;]{0,40}?(?:(?:n't|\bnot|no longer|never) (?:\w+ ){0,3}?(?:exist|there|found|available|find|open|"
    r"written|created|generated|published)|"
    r"\b(?:is|was|seems|appears)(?: to be)? (?:missing|gone|empty)|\b(?:been|was) (?:deleted|removed|renamed|moved))"
)
_NAMED = re.compile(
    r"`([^`\n]{2,120})`|\[([^\[\]\n]{2,120})\]|\"([^\"\n]{2,120})\"|\b(?:[Pp]er|[Ss]ee|"
    r"[Aa]ccording to) (?:the |our )?(?=(.{2,80}))"
)


def find_citations(text: str) -> list[Citation]:
    text, lowered = without_fences(text), text.lower()
    found = [Citation(*url.span()) for url in URL.finditer(text)] if "://" in text or "www." in text else []
    found += _linked(text) if "]" in text else ()
    if ".m" in lowered or ".p" in lowered or ".c" in lowered or ".x" in lowered or ".d" in lowered or ".t" in lowered:
        found += [c for c in _file_names(without_urls(text)) if not any(o.start <= c.end - 1 < o.end for o in found)]
    cited = [citation for citation in found if not (citation.names and _is_no_source(text, citation))]
    if not cited and (":" in text or "†" in text) and (source := _SOURCE.search(lowered)):
        cited.append(Citation(*source.span()))
    return cited


def named_notes(text: str, is_note: Callable[[str], bool]) -> Iterator[str]:
    """Notes cited by name alone. Only the knowledge base can tell these from ordinary words."""
    for found in _NAMED.finditer(text):
        words = (found[4] or "").split()[:5]
        names = [" ".join(words[:n]).strip(".,;:)*_") for n in range(len(words), 0, -1)] or [
            found[found.lastindex or 0]
        ]
        yield from (name for name in names if name and is_note(name))


def _linked(text: str) -> Iterator[Citation]:
    for link in _WIKILINK.finditer(text):
        if name := link[1].strip().removesuffix("\\"):
            yield Citation(
                *link.span(), (name,), is_firm=text[link.start() - 1 : link.start()] != "`" and not name[0].isdigit()
            )
    for link in _LINK.finditer(text):
        path = (link[1] or link[2]).partition("#")[0].partition("?")[0].removeprefix("file://")
        start = max(text.rfind("[", max(0, link.start() - 300), link.start()), 0)
        if path and not re.match(r"[a-z]{2,}:", path) and text[start - 1 : start] != "!":
            ending = _ENDING.search(path)
            is_note = bool(ending[1]) if ending else "." not in path.rpartition("/")[2] and path[0] != "/"
            yield Citation(start, link.end(), (path,) if is_note else ())
        elif path.startswith("http"):
            yield Citation(start, link.end())


def _file_names(text: str) -> Iterator[Citation]:
    for ending in _ENDING.finditer(text):
        window = max(0, ending.start() - 200)
        if not (stem := _STEM.search(text, max(window, text.rfind(" ", window, ending.start())), ending.start())):
            continue
        name = re.sub(r"^(?:\w{2,}:(?://)?|[_-]+)", "", stem[0]) + ending[0]
        start = ending.end() - len(name)
        names = [name]
        # A name may have spaces in it, and only quotes say where it starts.
        is_closed = text[ending.end() : ending.end() + 1] in ("`", "]", '"', "#")
        enclosed = _ENCLOSED.search(text, window, ending.end()) if is_closed else None
        if more := _MORE_WORDS.search(text, max(0, start - 80), start):
            words = more[0].split()
            longer = [" ".join([*words[n:], name]).lstrip("(") for n in range(len(words))]
            names = [*(each for each in longer if "/" in each.split()[0] and "/" not in name), name, *longer]
        before, after = context_of(text, ending.end() - len(names[0]), ending.end())
        is_firm = bool(enclosed or _CUE_BEFORE.search(before[-60:]) or _CUE_AFTER.match(after))
        if ending[1]:
            yield Citation(
                ending.end() - len(names[0]), ending.end(), tuple([*names, enclosed[1]] if enclosed else names), is_firm
            )
        elif is_firm:
            yield Citation(start, ending.end())


def _is_no_source(text: str, citation: Citation) -> bool:
    """A note that the reply couldn't find, or is about to write."""
    before, after = context_of(text, citation.start, citation.end)
    if re.search(r"(?:\b(?:per|see|according to)|sources?:|\()[\s*_`\"]*$", before[-20:]):
        return False
    return bool(_ABSENT_BEFORE.search(before[-100:]) or _ABSENT_AFTER.match(after))
