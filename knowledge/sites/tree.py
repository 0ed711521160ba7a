"""The repository around a knowledge base, read only as far as a site needs it. Letter case doesn't matter."""

import posixpath
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from kebivo.lib.encoding import NotText, decode
from knowledge.formats.markdown.front_matter import read_front_matter
from knowledge.formats.markdown.note import ParsedNote
from knowledge.links.resolver import Resolver, path_key
from knowledge.metadata import text_of
from knowledge.sources.base import Source, Unreadable

MAX_BYTES = 5 * 1024 * 1024
MAX_FILES = 200_000
MAX_DEPTH = 20
NEVER_SERVED = (".git", "node_modules")


def join(*parts: str) -> str:
    """A tidy path, which is empty for the top. A part that starts with a slash doesn't start again."""
    path = posixpath.normpath("/".join(parts).lstrip("/"))
    return "" if path == "." else path


def under(path: str, folder: str) -> str | None:
    """The rest of a path that lies in the folder."""
    if not folder:
        return path
    return path[len(folder) + 1 :] if f"{path}/".startswith(f"{folder}/") else None


class Tree:
    def __init__(self, source: Source, notes: Mapping[str, ParsedNote], resolver: Resolver) -> None:
        self.source, self.prefix = source.enclosing()
        self.notes, self.resolver = notes, resolver
        self.names_in = cache(self.source.list_folder)
        self.fields = cache(self._fields)
        self._keys_in = cache(lambda folder: {path_key(name): name for name in self.names_in(folder)})
        self._find = cache(self._find_uncached)
        self._ignored_in = cache(self._gitignore)
        self.is_cut = False
        """A folder had more files than are listed."""

    def from_top(self, note: str) -> str:
        return f"{self.prefix}/{note}" if self.prefix else note

    def in_knowledge_base(self, path: str) -> str | None:
        return under(path, self.prefix)

    def _find_uncached(self, path: str) -> str | None:
        if not path:
            return ""
        parent, _, name = path.rpartition("/")
        if path.count("/") > 2 * MAX_DEPTH or (folder := self._find(parent)) is None:
            return None
        on_disk = name if name in self.names_in(folder) else self._keys_in(folder).get(path_key(name))
        return None if on_disk is None else join(folder, on_disk)

    def _is_folder(self, path: str) -> bool:
        parent, _, name = path.rpartition("/")
        return not path or self.names_in(parent)[name]

    def file(self, *parts: str) -> str | None:
        """Its path as it is spelt on disk, if there is such a file."""
        path = self._find(join(*parts))
        return path if path is not None and not self._is_folder(path) else None

    def folder(self, *parts: str) -> str | None:
        path = self._find(join(*parts))
        return path if path is not None and self._is_folder(path) else None

    def files_under(self, *parts: str) -> Iterator[str]:
        top = self.folder(*parts)
        waiting, seen = [] if top is None else [top], 0
        while waiting:
            folder = waiting.pop()
            for name, is_folder in self.names_in(folder).items():
                if (seen := seen + 1) > MAX_FILES:
                    self.is_cut = True
                    return
                if not is_folder:
                    yield join(folder, name)
                elif name not in NEVER_SERVED and folder.count("/") < MAX_DEPTH:
                    waiting.append(join(folder, name))

    def text(self, *parts: str) -> str:
        """Empty where there is no such file, or it can't be read."""
        if path := self.file(*parts):
            with suppress(Unreadable, NotText):
                return decode(self.source.read(path, limit=MAX_BYTES))
        return ""

    def is_ignored(self, path: str) -> bool:
        """Whether a `.gitignore` in any folder above it covers a file, which need not exist."""
        parts = path.split("/")[: 2 * MAX_DEPTH]
        return any(self._ignored_in("/".join(parts[:n]))("/".join(parts[n:])) for n in range(len(parts)))

    def _gitignore(self, folder: str) -> Callable[[str], bool]:
        from pathspec import GitIgnoreSpec

        try:
            return GitIgnoreSpec.from_lines(self.text(folder, ".gitignore").splitlines()).match_file
        except ValueError:  # git passes over a bad pattern too
            return lambda path: False

    def _fields(self, path: str) -> dict[str, Any]:
        """A page's front matter."""
        if note := self.notes.get(self.in_knowledge_base(path) or ""):
            return note.fields or {}
        return read_front_matter(self.text(path)).fields or {}

    def field(self, path: str, name: str) -> str:
        return text_of(self.fields(path).get(name))
