"""A GitHub wiki: a page is known by its name alone, in whichever folder, and a space is a hyphen."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote, unquote

from knowledge.formats.markdown.body import WIKI, Body, Link
from knowledge.formats.markdown.front_matter import read_front_matter
from knowledge.formats.markdown.note import ParsedNote
from knowledge.sites.base import Site
from knowledge.sites.tree import join
from knowledge.sites.unchecked import Found, Unchecked


def _name(text: str) -> str:
    return re.sub(r"[\s/\u2010+-]", "-", text.strip())


class GitHubWiki(Site):
    page_endings = (
        ".md",
        ".markdown",
        ".mediawiki",
        ".wiki",
        ".textile",
        ".rst",
        ".rest",
        ".asciidoc",
        ".org",
        ".creole",
    )
    has_wikilinks = True

    def configure(self) -> None:
        remote = re.search(r"github\.com[:/]([\w.-]+/[\w.-]+)\.wiki\b", self.tree.text(self.folder, ".git/config"))
        self.url = f"https://github.com/{remote[1]}/wiki" if remote else ""
        self.generated = ["_pages", "_history", "_new", "*/_history", "*/_edit"]

    def addresses_of(self, page: str) -> Sequence[str]:
        return [f"/{_name(posixpath.splitext(posixpath.basename(page))[0])}"]

    def links_of(self, page: str, note: ParsedNote) -> Sequence[Link]:
        if not any(form == WIKI for _, _, form in note.links) or not (text := self.tree.text(page)):
            return note.links
        start = read_front_matter(text).end
        return Body(text[start:], first_line=text.count("\n", 0, start) + 1, is_label_first=True).links

    def files_for(self, page: str, name: str, form: str) -> Iterable[str]:
        return [*super().files_for(page, name, form), join(self.folder, name)]

    def find(self, page: str, name: str, form: str) -> Found:
        if self.without_base(name) != name:
            return super().find(page, name, form) or self.find_wikilink(page, self.without_base(name))
        inside = re.sub(r"^(?:\.\.?/)*wiki(?:/|$)|^\./", "", name)
        if found := super().find(page, inside or "/", form) or self.find_wikilink(page, inside):
            return found
        # Such as ../issues or /owner/project/blob/main/README.md
        if inside.startswith(("../", "/")):
            return self.find_wikilink(page, name.partition("/wiki/")[2] or name) or Unchecked.OUTSIDE
        return []

    def find_wikilink(self, page: str, name: str) -> Found:
        name = unquote(name).strip("/").removesuffix(".md")
        by_name = self.book.files_at(_name(name)) or self.book.files_at(_name(posixpath.basename(name)))
        return by_name or self.find_loosely(page, name)

    def link_to(self, page: str, file: str, like: str) -> str:
        is_page = file.lower().endswith(self.page_endings)
        return quote(self.addresses_of(file)[0][1:] if is_page else self.in_root(file))

    def more_anchors(self, text: str, headings: list[str]) -> Iterable[str]:
        """Older wikis link to an id with this before it."""
        return [f"wiki-{name}" for name in (*headings, *re.findall(r"""\b(?:name|id)=["']([^"'\n]+)""", text))]
