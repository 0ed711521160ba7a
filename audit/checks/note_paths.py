"""From a path or a name as an agent gave it, to the note that it means."""

import posixpath
from collections.abc import Sequence
from functools import cached_property, lru_cache

from knowledge.documents import Documents
from knowledge.links.resolver import UNOPENED, Resolver

REMEMBERED_NAMES = 50_000


class NotePaths:
    def __init__(self, documents: Documents, mounted_at: Sequence[str]) -> None:
        self.documents = documents
        self.is_mounted = bool(mounted_at)
        self.mounts = [_slashed(mount).rstrip("/") or "/" for mount in (*mounted_at, *documents.source.addresses)]
        """Every address at which an agent may see the folder."""
        self.notes_named = lru_cache(REMEMBERED_NAMES)(self._notes_named)

    def place(self, path: str, cwd: str = "") -> str | None:
        """The path from the knowledge base's root. None if it lies outside."""
        whole = posixpath.normpath(posixpath.join(_slashed(cwd), _slashed(path)))
        if not whole.startswith("/"):
            return None if whole.startswith(("../", "~")) else whole
        for mount in self.mounts:
            if whole.startswith(f"{mount.rstrip('/')}/"):
                return whole[len(mount) :].lstrip("/")
        return None

    def is_note(self, name: str) -> bool:
        return bool(self.notes_named(name))

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver(self.documents.listing.files, (), self.documents.notes, lambda path: False)

    def _notes_named(self, name: str) -> list[str]:
        """The files that a citation may mean. It may start at the root, or with the folder's own name."""
        path = self.place(name) or _slashed(name)
        folder = posixpath.basename(self.mounts[0])
        for reading in (path, path.lstrip("./"), path.partition(f"{folder}/")[2]):
            if reading and (found := self._resolver.find("", reading)):
                return [each for each in found if each != UNOPENED]
        return []


def _slashed(path: str) -> str:
    """A Windows path as a POSIX one: C:\\notes becomes /C:/notes."""
    path = path.replace("\\", "/")
    return f"/{path}" if path[1:3] == ":/" else path
