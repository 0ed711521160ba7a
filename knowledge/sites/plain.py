"""Notes with no generator's config. They may still be the pages of a site whose config lies elsewhere."""

import posixpath
import re
from functools import cached_property
from urllib.parse import quote

from knowledge.links.resolver import UNOPENED
from knowledge.sites.addresses import AddressBook
from knowledge.sites.base import Site
from knowledge.sites.configs import strings
from knowledge.sites.unchecked import Found, Unchecked

MOST_ROUTE_FOLDERS = 3


class Plain(Site):
    has_wikilinks = True

    def configure(self) -> None:
        self.routes: set[str] = set()
        """What links put before a note's path, like `/docs`: the place of this folder in a larger site."""

    @cached_property
    def book(self) -> AddressBook:
        book = AddressBook()
        for path, note in self.tree.notes.items():
            for key in ("redirect_from", "url"):
                for address in strings((note.fields or {}).get(key)):
                    book.add(address, self.tree.from_top(path))
        for path in self.tree.resolver.files:
            book.add_folders(path.removesuffix(".md"))
        return book

    def find(self, page: str, name: str, form: str) -> Found:
        found = self.find_loosely(page, name)
        if found or not name.startswith("/"):
            return found
        address = self.without_base(name)
        return self.book.files_at(address) or self.find_loosely(page, address) or self._find_under_route(page, address)

    def _find_under_route(self, page: str, address: str) -> Found:
        folders = address.strip("/").split("/")
        if folders[0].lower() not in self.book.folders:
            for length in range(1, min(len(folders), MOST_ROUTE_FOLDERS + 1)):
                if found := self.find_loosely(page, "/" + "/".join(folders[length:])):
                    if length == len(folders) - 1 and not any(map(self._is_at_the_top, found)):
                        return Unchecked.GENERATOR  # only a name fits, as it would after a slip in the folder
                    self.routes.add(folders[0].lower())
                    return found
        return []

    def _is_at_the_top(self, file: str) -> bool:
        """A folder's index note stands where its folder does."""
        path = self.tree.in_knowledge_base(file) or ""
        return file == UNOPENED or "/" not in re.sub(r"(?i)/(?:_?index|readme)\.\w+$", "", path)

    def link_to(self, page: str, file: str, like: str) -> str:
        if like.startswith("/"):
            return quote(f"/{self.tree.in_knowledge_base(file)}")
        return quote(posixpath.relpath(f"/{file}", f"/{posixpath.dirname(page)}"))
