"""What all generators share. Each says where its pages lie and which address a page gets; the search is here."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar
from urllib.parse import quote, unquote, urlsplit

from knowledge.formats.converters import is_markdown_name
from knowledge.formats.markdown.body import Link
from knowledge.formats.markdown.note import ParsedNote
from knowledge.links.resolver import UNOPENED
from knowledge.sites.addresses import AddressBook, address_key, beside, matches
from knowledge.sites.configs import BadConfig, parse_config, strings
from knowledge.sites.redirects import redirected_addresses
from knowledge.sites.tree import Tree, join, under
from knowledge.sites.unchecked import Found, Unchecked

_ALWAYS_BUILT = ("404", "sitemap.xml", "robots.txt", "feed.xml", "index.xml", "llms.txt", "llms-full.txt")


class Site:
    page_endings: ClassVar[tuple[str, ...]] = (".md", ".markdown", ".mdx", ".html")
    adds_base: ClassVar[bool] = False
    """Whether it puts the site's base before a link that starts with a slash."""
    has_wikilinks: ClassVar[bool] = False

    def __init__(self, tree: Tree, folder: str, url: str = "", generator: str = "") -> None:
        self.tree, self.folder = tree, folder
        self.generator = generator
        """As the `site` setting names it. Empty for plain notes."""
        self.roots: list[str] = [folder]
        """The folders of its pages."""
        self.static: list[str] = []
        """Folders that are served as they are."""
        self.include_folders: list[str] = []
        self.layout_folders: list[str] = []
        self.generated: list[str] = []
        """Globs of the addresses at which the build makes pages that no file stands for."""
        self.redirects: list[str] = []
        self.has_link_hook = False
        self.problems: list[str] = []
        self.settings: dict[str, Any] = {}
        """What templates know as `site`."""
        self.url = ""
        self.configure()
        self.urls = [each.rstrip("/") for each in (url, self.url) if each]
        self.bases = [base for each in self.urls if (base := _path_of(each))]

    # What a generator says of itself.

    def configure(self) -> None:
        """Sets the attributes above from the config. With no `roots`, the config was another tool's."""

    def addresses_of(self, page: str) -> Sequence[str]:
        """Where a page is served, and then any other address that leads to it."""
        return [f"/{self.in_root(page).rpartition('.')[0]}"]

    def files_for(self, page: str, name: str, form: str) -> Iterable[str]:
        """The files that a link may name outright."""
        if name.startswith("/"):
            return [join(root, name) for root in (*self.roots, self.folder, "")]
        return [join(posixpath.dirname(page), name)]

    def find_by_tag(self, page: str, tag: str, name: str) -> Found | None:
        """For a link tag of the generator's own. None for any other."""
        return None

    def tag_path(self, file: str) -> str:
        """How such a tag names a file."""
        return f"/{self.in_root(file)}"

    def more_anchors(self, text: str, headings: list[str]) -> Iterable[str]:
        """Beside the ids of headings."""
        return ()

    def makes_anchors(self, text: str) -> bool:
        """Whether a page has ids that only the build knows."""
        return False

    def slug(self, heading: str) -> str:
        return re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-")

    def links_of(self, page: str, note: ParsedNote) -> Sequence[Link]:
        return note.links

    def is_fragment(self, page: str) -> bool:
        """Whether it is text for other pages to include, whose links are then read from there."""
        return False

    # The search.

    def config(self, *parts: str) -> dict[str, Any]:
        try:
            return parse_config(parts[-1], text) if (text := self.tree.text(self.folder, *parts)) else {}
        except BadConfig as error:
            self.problems.append(f"The site's config {join(self.folder, *parts)!r} can't be read: {error}.")
            return {}

    def serve_only(self, folder: str) -> None:
        """For a folder of pages that has no config with it."""
        self.roots = [folder]

    @cached_property
    def layout_ids(self) -> list[str]:
        layouts = (path for folder in self.layout_folders for path in self.tree.files_under(folder))
        texts = (self.tree.text(path) for path in layouts if path.endswith((".html", ".njk", ".liquid")))
        return [name for text in texts for name in re.findall(r"""\bid=["']([\w.:-]+)["']""", text)]

    def root_of(self, path: str) -> str | None:
        return max((root for root in self.roots if under(path, root) is not None), key=len, default=None)

    def in_root(self, path: str) -> str:
        return under(path, self.root_of(path) or "") or ""

    @cached_property
    def book(self) -> AddressBook:
        book = AddressBook()
        for address in _ALWAYS_BUILT:
            book.add(address)
        for address, file in self.served():
            book.add(address, file)
        hosts_folders = ["", self.folder, *self.roots, *self.static]
        for address in (*self.redirects, *redirected_addresses(self.tree, hosts_folders)):
            book.add_redirect(self.without_base(address))
        if not book.files_at("/"):
            book.add("/")
        return book

    def served(self) -> Iterator[tuple[str, str]]:
        """Each address, and its file."""
        for path in dict.fromkeys(path for root in self.roots for path in self.tree.files_under(root)):
            if not path.lower().endswith(self.page_endings):
                yield self.in_root(path), path
                continue
            fields = self.tree.fields(path)
            for address in (*self.addresses_of(path), *strings(fields.get("redirect_from"))):
                yield address, UNOPENED if fields.get("redirect_to") else path
        for folder in self.static:
            yield from ((under(path, folder) or "", path) for path in self.tree.files_under(folder))

    def without_base(self, address: str) -> str:
        for base in self.bases:
            if f"{address.lower()}/".startswith(f"{base.lower()}/"):
                return address[len(base) :] or "/"
        return address

    def own_address(self, url: str) -> str | None:
        """The path of a whole address that lies under the site's own."""
        rest = url.partition("://")[2].removeprefix("www.")
        for own in self.urls:
            start = own.partition("://")[2].removeprefix("www.")
            if start and rest.lower().startswith(start.lower()) and rest[len(start) : len(start) + 1] in "/#?":
                return f"{_path_of(own)}/{rest[len(start) :].removeprefix('/')}"
        return None

    def addresses_for(self, page: str, name: str) -> list[str]:
        if name.startswith("/"):
            return [self.without_base(name), name]
        return [beside(address, name) for address in self.addresses_of(page)[:1]]

    def find(self, page: str, name: str, form: str) -> Found:
        files = [
            file for spelling in dict.fromkeys([unquote(name), name]) for file in self.files_for(page, spelling, form)
        ]
        if file := next(filter(None, map(self.tree.file, files)), None):
            return [file]
        addresses = self.addresses_for(page, name)
        for address in addresses:
            if found := self.book.files_at(address):
                return found
        if any(self.tree.folder(file) is not None for file in files):
            return [UNOPENED]
        return self.doubt(page, name, files, addresses) or []

    def find_wikilink(self, page: str, name: str) -> Found:
        return self.find_loosely(page, name)

    def find_loosely(self, page: str, name: str) -> list[str]:
        """In any of the readings that note tools give a link."""
        found = self.tree.resolver.find(self.tree.in_knowledge_base(page) or "", name)
        return [path if path == UNOPENED else self.tree.from_top(path) for path in found]

    def doubt(self, page: str, name: str, files: list[str], addresses: list[str]) -> Unchecked | None:
        """Why a link that leads to nothing here may still work on the site."""
        if self.problems or self.tree.is_cut:
            return Unchecked.CONFIG
        if self._is_made_by_the_build(page, files[:1], addresses[:1]):
            return Unchecked.GENERATED
        if not is_markdown_name(name) and any(map(self.book.has_versions_of, addresses)):
            return Unchecked.HOOK
        if self.has_link_hook and not re.search(r"[/.]", name):
            return Unchecked.HOOK
        if any(matches(address_key(address), self.generated) for address in addresses):
            return Unchecked.GENERATED
        if self.bases and not is_markdown_name(name):
            is_beside_site = name.startswith("/") and not self.adds_base and self.without_base(name) == name
            if is_beside_site or any(address.startswith("..") for address in addresses):
                return Unchecked.OUTSIDE
        return None

    def _is_made_by_the_build(self, page: str, files: list[str], addresses: list[str]) -> bool:
        """What git ignores is made or fetched by the build. Where the page is ignored too, that has happened."""
        paths = [*files, *(join(root, address_key(address)) for root in self.roots for address in addresses)]
        is_ignored = any(self.tree.is_ignored(path + ending) for path in paths for ending in ("", ".md"))
        return is_ignored and not self.tree.is_ignored(page)

    def link_to(self, page: str, file: str, like: str) -> str:
        """A target for the file, in the manner of the broken one: a file or an address, from here or from the top."""
        is_page = file.lower().endswith(self.page_endings)
        if (
            is_page
            and not is_markdown_name(like)
            and self.root_of(file) is not None
            and (own := self.addresses_of(file))
        ):
            base = next((base for base in self.bases if like.startswith(f"{base}/")), "")
            if like.startswith("/") or not (here := self.addresses_of(page)):
                return quote(base + own[0])
            steps = posixpath.relpath(own[0], posixpath.dirname(here[0]))
            return quote(f"{steps}/" if own[0].endswith("/") else steps)
        if join(posixpath.dirname(page), unquote(like)) == file and (here := self.addresses_of(page)):
            # It was right from the file, and the browser reads it from the page's address.
            return quote(posixpath.relpath(f"/{self.in_root(file)}", posixpath.dirname(here[0])))
        folders = [folder for folder in (*self.static, *self.roots) if under(file, folder)]
        if like.startswith("/") and folders:
            return quote(f"/{under(file, folders[0])}")
        return quote(posixpath.relpath(f"/{file}", f"/{posixpath.dirname(page)}"))


def _path_of(url: str) -> str:
    try:
        return urlsplit(url).path.rstrip("/")
    except ValueError:
        return ""
