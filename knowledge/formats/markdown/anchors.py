"""Anchors are compared by their letters and digits alone, which makes a heading's text and all its slugs one key."""

import re
import unicodedata
from functools import lru_cache

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
# {#name} or {: .class #name } at a heading's end.
_EXPLICIT_ID = re.compile(r"\{:?[^{}#]{0,80}#[^{}]{1,200}\}\s*$")


@lru_cache(maxsize=20_000)
def anchor_key(text: str) -> str:
    if text.startswith("^"):
        return text.lower().strip()
    return _NOT_ALPHANUMERIC.sub("", text.lower() if text.isascii() else unicodedata.normalize("NFKD", text.casefold()))


def explicit_id(heading: str) -> str:
    """The name in a heading's `{#name}`, if it has one."""
    found = _EXPLICIT_ID.search(heading)
    return "".join(found[0].partition("#")[2].replace("}", " ").split()[:1]) if found else ""


def without_explicit_id(heading: str) -> str:
    return _EXPLICIT_ID.sub("", heading) if "{" in heading else heading


def heading_keys(headings: list[str], *, one_each: bool = False) -> list[str]:
    keys = []
    seen: dict[str, int] = {}
    for heading in headings:
        key = anchor_key(without_explicit_id(heading).lstrip("^"))
        forms = [key]
        if not (one_each or key.isascii()):  # Python-Markdown drops what isn't ASCII
            forms.append(key.encode("ascii", "ignore").decode())
        for form in forms:
            if form in seen:  # a repeated heading is numbered
                keys.append(f"{form}{seen[form]}")
            else:
                keys.append(form or "1")  # and an empty one is _1
            seen[form] = seen.get(form, 0) + 1
    return keys


def has_anchor(anchors: str, fragment: str) -> bool:
    """`anchors` holds a note's keys, each between spaces."""
    fragment = fragment.partition(":~:")[0].removeprefix("user-content-")
    key = anchor_key(fragment)
    if key in ("", "top") or f" {key} " in anchors:
        return True
    return "#" in fragment and all(f" {anchor_key(part)} " in anchors for part in fragment.split("#") if part)
