"""Which file a site serves at which address."""

import posixpath
import re
from collections import defaultdict
from fnmatch import fnmatchcase
from urllib.parse import unquote

from knowledge.links.resolver import UNOPENED, path_key

_PLACEHOLDER = re.compile(r"\{\{.*?\}\}|\{%.*%\}|\[[^\]/]*\]|\(.*\)|:\w+\*?")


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
        self.sections = {""}
        """The first folder of every address."""

    def add(self, address: str, file: str = UNOPENED) -> None:
        key = address_key(address)
        self._files[key].append(file)
        self.sections.add(key.partition("/")[0])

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
