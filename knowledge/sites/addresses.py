"""Which file a site serves at which address."""

import posixpath
import re
from collections import defaultdict
from fnmatch import fnmatchcase
from urllib.parse import unquote

from knowledge.links.resolver import UNOPENED, path_key

_PLACEHOLDER = re.compile(r"\{\{.*?\}\}|\{%.*%\}|\[[^\]/]*\]|\(.*\)|:\w+\*?")
_VERSION = re.compile(r"(?<![^/])(?:v\d+(?:\.\w+)*|\d+(?:\.\w+)+|\d+x|latest|stable|current|next)/")


def address_key(address: str) -> str:
    """Hosts serve `/a`, `/a/`, `/a.html` and `/a/index.html` alike, so those are one key."""
    key = posixpath.normpath(f"/{path_key(unquote(address)).lstrip('/')}")
    return key.removesuffix(".html").removesuffix(".htm").removesuffix("/index").strip("/")


def beside(address: str, link: str) -> str:
    """Where a browser goes from the page at an address. It starts with `..` if that is above the site's top."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(address.lstrip("/")), link))


def as_glob(address: str) -> str:
    """From an address with placeholders, like `/tags/{{ tag }}/` or `/old/:name`."""
    return address_key(_PLACEHOLDER.sub("*", address))


def matches(key: str, globs: list[str]) -> bool:
    return any(fnmatchcase(key, glob) or glob == f"{key}/*" for glob in globs)


class AddressBook:
    def __init__(self) -> None:
        self._files: dict[str, list[str]] = defaultdict(list)
        self._redirected: list[str] = []
        self._without_versions: set[str] = set()
        self.folders = {""}
        """Every address, and every folder above one."""

    def add(self, address: str, file: str = UNOPENED) -> None:
        key = address_key(address)
        self._files[key].append(file)
        if _VERSION.search(key):
            self._without_versions.add(_VERSION.sub("", key, count=1))
        self.add_folders(key)

    def add_folders(self, key: str) -> None:
        while key not in self.folders:
            self.folders.add(key)
            key = key.rpartition("/")[0]

    def missing_folder(self, address: str) -> str | None:
        """The highest part of an address that the site has nothing at or under."""
        parts = address_key(address).split("/")
        starts = ("/".join(parts[: n + 1]) for n in range(len(parts)))
        return next((start for start in starts if start not in self.folders), None)

    def has_versions_of(self, address: str) -> bool:
        """Hosts send an address with no version, like /docs/install, on to /docs/v3/install."""
        return address_key(address) in self._without_versions

    def add_redirect(self, address: str) -> None:
        """A rule that catches everything is a "not found" page, or is for another host, and proves nothing."""
        glob = as_glob(address)
        if "*" not in glob:
            self.add(glob)
        elif not glob.startswith("*") and glob.count("*") <= 3:
            self._redirected.append(glob)

    def files_at(self, address: str) -> list[str]:
        key = address_key(address)
        return self._files.get(key) or ([UNOPENED] if matches(key, self._redirected) else [])
