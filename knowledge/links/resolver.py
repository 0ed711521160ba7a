"""Finds what a link points at, in any of the readings that note tools give it."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from knowledge.formats.converters import NOTE_ENDINGS
from knowledge.formats.markdown.note import ParsedNote
from knowledge.metadata import other_names

UNOPENED = "/"
"""Stands for a target that exists but isn't looked into: a folder, or something outside the knowledge base."""
_INDEX_NOTES = tuple(f"{name}{ending}" for name in ("index", "readme", "_index") for ending in NOTE_ENDINGS)


class Broken(NamedTuple):
    line: int
    target: str
    is_wiki: bool
    found: str
    """The note that lacks the anchor; empty when the file is missing."""
    meant: str = ""
    """The target as the site reads it: without its template tags, or the site's own address."""


def path_key(path: str) -> str:
    return path.lower() if path.isascii() else unicodedata.normalize("NFC", path.casefold())


def split_target(target: str, *, is_wiki: bool) -> tuple[str, str]:
    path, _, fragment = target.partition("#")
    if is_wiki and not fragment and "^" in path:
        path, _, block = path.partition("^")
        fragment = f"^{block}"
    return (path if is_wiki else path.partition("?")[0]).strip(), fragment.strip()


class Resolver:
    def __init__(
        self,
        files: Iterable[str],
        folders: Iterable[str],
        notes: Mapping[str, ParsedNote],
        exists: Callable[[str], bool],
    ) -> None:
        """`exists` answers for paths that weren't listed: those outside the folder or behind a symbolic link."""
        self.notes, self.exists = notes, exists
        self.folders = {".", *map(path_key, folders)}
        self.files: dict[str, list[str]] = {}
        self.by_ending: dict[str, list[str]] = {}
        for path in files:
            key = path_key(path)
            self.files.setdefault(key, []).append(path)
            while key:
                self.by_ending.setdefault(key, []).append(path)
                key = key.partition("/")[2]
        self.by_other_name: dict[str, list[str]] = defaultdict(list)
        for path, note in notes.items():
            for name in other_names(note):
                self.by_other_name[path_key(name).strip("/ ")].append(path)

    def find(self, source: str, name: str) -> Sequence[str]:
        """The files that fit a link's path, as written in the note `source`."""
        if "%" in name and (found := self._find(source, unquote(name))):
            return found
        found = self._find(source, name)
        if not found and "\\" in name:
            return self._find(source, name.replace("\\", "/"))
        return found

    def _find(self, source: str, name: str) -> Sequence[str]:
        key, is_rooted = path_key(name), name.startswith("/")
        nearby = _join("" if is_rooted else path_key(source.rpartition("/")[0]), key)
        if found := self.files.get(nearby) or self._with_endings(self.files, nearby):
            return found
        if nearby in self.folders:
            return [UNOPENED]
        if not name.startswith(("./", "../")):
            from_root = _join("", key)
            if found := self.by_ending.get(from_root) or self._with_endings(self.by_ending, from_root):
                return found
            if from_root in self.folders:
                return [UNOPENED]
        if otherwise := self._by_other_name(key, nearby) or self._as_served(source, key):
            return otherwise
        beside = _join("" if is_rooted else source.rpartition("/")[0], name)
        return [UNOPENED] if any(self.exists(beside + ending) for ending in ("", *NOTE_ENDINGS)) else []

    def _with_endings(self, table: Mapping[str, list[str]], key: str) -> list[str]:
        stem = key.removesuffix(".html")
        found = [path for ending in NOTE_ENDINGS for path in table.get(stem + ending, ())]
        if not found or key in self.folders:
            folder = stem.removesuffix("index") if key.endswith(".html") else key
            found += self._index_notes(table, folder.rstrip("/"))
        return found

    def _index_notes(self, table: Mapping[str, list[str]], folder: str) -> list[str]:
        if folder in ("", "."):  # the top folder's own, and not every file that ends in index.md
            return [path for index in _INDEX_NOTES for path in self.files.get(index, ())]
        return [path for index in _INDEX_NOTES for path in table.get(f"{folder}/{index}", ())]

    def _by_other_name(self, key: str, nearby: str) -> Sequence[str]:
        for name in (key.strip("/"), nearby):
            stem = name.removesuffix(".html").removesuffix(".md")
            if found := self.by_other_name.get(name) or self.by_other_name.get(stem):
                return found
        return ()

    def _as_served(self, source: str, key: str) -> Sequence[str]:
        """MkDocs serves a note as a folder, so `../sibling/` is the note beside it."""
        if not key.endswith("/") or key.startswith("/"):
            return ()
        served = _join(path_key(source.rpartition(".")[0]), key)
        if found := self._with_endings(self.files, served):
            return found
        return [UNOPENED] if served in self.folders else []


def _join(folder: str, path: str) -> str:
    steps, slash, name = path.rpartition("/")
    if name in ("", ".", ".."):
        return _walk(folder, path)
    folder = _walk(folder, steps) if slash else folder
    return name if folder in ("", ".") else f"{folder}/{name}"


@lru_cache(maxsize=20_000)
def _walk(folder: str, steps: str) -> str:
    return posixpath.normpath(f"{folder}/{steps}".lstrip("/"))
