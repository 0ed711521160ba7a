"""The likely fix for a link that doesn't work."""

import re
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import unquote

from rapidfuzz import fuzz, process

from knowledge.formats.markdown.anchors import anchor_key
from knowledge.links.resolver import path_key
from knowledge.paths import is_note_name

NEAR_ENOUGH = 80


def bare_name(path: str) -> str:
    """A file's name without its folder, or a note's ending."""
    name = path_key(unquote(path)).rstrip("/").rpartition("/")[2]
    return name.rpartition(".")[0] if is_note_name(name) or name.endswith(".html") else name


def _numbers(name: str) -> str:
    return " ".join(re.findall(r"\d+", name))


class Suggester:
    def __init__(self, files: Iterable[str], renames: Iterable[tuple[str, str]]) -> None:
        self.by_name: dict[str, list[str]] = defaultdict(list)
        for path in files:
            if "/." not in f"/{path}":
                self.by_name[bare_name(path)].append(path)
        # Names that differ in a number are different things: another day, version or quarter.
        self.by_numbers: dict[str, list[str]] = defaultdict(list)
        for name in sorted(self.by_name):
            self.by_numbers[_numbers(name)].append(name)
        now_at: dict[str, str] = {}
        for old, new in reversed(list(renames)):
            now_at[old] = now_at.get(new, new)
        self.renamed = {
            bare_name(old): new for old, new in now_at.items() if new in self.by_name.get(bare_name(new), ())
        }

    def file_for(self, missing: str) -> str | None:
        name = bare_name(missing)[:300]
        if name in self.renamed:
            return self.renamed[name]
        if name not in self.by_name:
            candidates = self.by_numbers.get(_numbers(name), [])
            nearest = process.extractOne(name, candidates, scorer=fuzz.ratio, score_cutoff=NEAR_ENOUGH)
            if nearest is None:
                return None
            name = nearest[0]
        return max(sorted(self.by_name[name]), key=lambda path: fuzz.ratio(path_key(path), path_key(missing[:300])))


def heading_for(fragment: str, headings: list[str]) -> str | None:
    wanted = unquote(fragment).rpartition("#")[2][:300]
    nearest = process.extractOne(wanted, headings, scorer=fuzz.WRatio, processor=anchor_key, score_cutoff=NEAR_ENOUGH)
    return nearest[0] if nearest else None
