"""The likely fix for a link that doesn't work."""

import posixpath
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable
from urllib.parse import unquote

from rapidfuzz import fuzz, process

from knowledge.formats.converters import is_note_name
from knowledge.formats.markdown.anchors import anchor_key, explicit_id, without_explicit_id
from knowledge.links.resolver import path_key

NEAR_ENOUGH = 80
MOST_NAMESAKES = 2
NEIGHBOURS = 25


def bare_name(path: str) -> str:
    """A file's name without its folder, or a note's ending."""
    name = path_key(unquote(path)).rstrip("/").rpartition("/")[2]
    return name.rpartition(".")[0] if is_note_name(name) or name.endswith(".html") else name


def missing_path(source: str, name: str, *, is_wiki: bool) -> str:
    """The file that a link in `source` was meant for, without its ending. A wikilink's name holds in every folder."""
    path = path_key(unquote(name)).replace("\\", "/")
    if not is_wiki or path.startswith(("./", "../")):
        path = posixpath.join(posixpath.dirname(path_key(source)), path)
    path = posixpath.normpath(path).lstrip("/")
    return posixpath.join(posixpath.dirname(path), bare_name(path))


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

    def file_for(self, missing: str, folder: str = "") -> str | None:
        """`folder` is that of the note with the link."""
        name = bare_name(missing)[:300]
        if name in self.renamed:
            return self.renamed[name]
        if name not in self.by_name:
            candidates = self.by_numbers.get(_numbers(name), [])
            nearest = process.extractOne(name, candidates, scorer=fuzz.ratio, score_cutoff=NEAR_ENOUGH)
            if nearest is None:
                return None
            name = nearest[0]
        files = sorted(self.by_name[name])
        if len(files) > 1:  # such as one for each language or version, where only the note's own will do
            shared = {path: len(posixpath.commonpath([path, folder])) for path in files}
            most = max(shared.values())
            files = [path for path in files if shared[path] == most]
        if len(files) > MOST_NAMESAKES:
            return None
        return max(files, key=lambda path: fuzz.ratio(path_key(path), path_key(missing[:300])))


def _forms_of(heading: str, slug: Callable[[str], str]) -> tuple[str, str]:
    words = without_explicit_id(heading)
    return words, explicit_id(heading) or slug(words)


class Headings:
    """A note's headings. Of very many, only those that begin or end most like the fragment are compared with it."""

    def __init__(self, headings: list[str], slug: Callable[[str], str]) -> None:
        """A link may be near a heading's words, or near the id that the site makes of them."""
        spellings = {anchor_key(form): each for each in reversed(headings) for form in _forms_of(each, slug)}
        self.keys, self.headings = list(reversed(spellings)), list(reversed(spellings.values()))
        self.by_start = sorted((key, place) for place, key in enumerate(self.keys))
        self.by_end = sorted((key[::-1], place) for place, key in enumerate(self.keys))

    def nearest(self, fragment: str) -> str | None:
        wanted = anchor_key(unquote(fragment).rpartition("#")[2][:300])
        keys = {place: self.keys[place] for place in self.candidates(wanted)}
        # A short heading is part of many a long fragment.
        keys = {place: key for place, key in keys.items() if len(key) > len(wanted) / 2}
        near = process.extract(wanted, keys, scorer=fuzz.WRatio, score_cutoff=NEAR_ENOUGH, limit=None)
        # WRatio rates a long heading that contains the fragment above a short one that nearly is it.
        nearest = max(near, key=lambda each: fuzz.ratio(wanted, each[0]), default=None)
        return self.headings[nearest[2]] if nearest else None

    def candidates(self, wanted: str) -> Iterable[int]:
        if len(self.keys) <= 4 * NEIGHBOURS:
            return range(len(self.keys))
        places = set()
        for ordered, key in ((self.by_start, wanted), (self.by_end, wanted[::-1])):
            at = bisect(ordered, (key, 0))
            places |= {place for _, place in ordered[max(0, at - NEIGHBOURS) : at + NEIGHBOURS]}
        return sorted(places)
