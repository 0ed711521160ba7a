"""MkDocs, with Material's and PyMdown's usual additions."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable, Sequence

from knowledge.formats.markdown.body import HTML
from knowledge.sites.base import Site
from knowledge.sites.configs import is_off, is_on, mapping, named, string, strings
from knowledge.sites.tree import join
from knowledge.sites.unchecked import Found

_FIND_BY_NAME = {"autolinks", "ezlinks", "roamlinks", "wikilinks", "obsidian-bridge", "pub-obsidian"}
_HEADING_OR_TAB = re.compile(r'^#+ +(.+)|^[ \t]*===[!+]* +"(.+)"', re.M)
# mkdocstrings and its kin: ::: package.module
_API_BLOCK = re.compile(r"^[ \t]*::: ?[\w.-]+", re.M)


class MkDocs(Site):
    page_endings = (".md", ".markdown", ".ipynb")

    def configure(self) -> None:
        config = self.config("mkdocs.yml") or self.config("mkdocs.yaml")
        self.fallback = ""
        """A translation inherits its config, and the pages that it lacks."""
        if parent := string(config.get("INHERIT")):
            config = self.config(parent) | config
            self.fallback = join(self.folder, posixpath.dirname(parent), "docs")
        self.roots = [join(self.folder, string(config.get("docs_dir")) or "docs")]
        self.url = string(config.get("site_url"))
        self.has_folder_urls = not is_off(config.get("use_directory_urls"))
        self.plugins = {
            name.removeprefix("material/"): options for name, options in named(config.get("plugins")).items()
        }
        self.extensions = named(config.get("markdown_extensions"))
        self.has_link_hook = bool(config.get("hooks"))
        if overrides := string(mapping(config.get("theme")).get("custom_dir")):
            self.static = self.layout_folders = [join(self.folder, overrides)]
        snippets = strings(self.extensions.get("pymdownx.snippets", {}).get("base_path"))
        self.include_folders = [join(self.folder, folder) for folder in snippets]
        moved = mapping(self.plugins.get("redirects", {}).get("redirect_maps"))
        self.redirects = [self._address(path) for path in moved]
        if "blog" in self.plugins:
            self.generated.append(join(string(self.plugins["blog"].get("blog_dir")) or "blog", "*"))

    def _address(self, path: str) -> str:
        folder, name = posixpath.split(posixpath.splitext(path)[0])
        if name.lower() in ("index", "readme"):
            return f"/{folder}/".replace("//", "/")
        return f"/{join(folder, name)}{'/' if self.has_folder_urls else '.html'}"

    def addresses_of(self, page: str) -> Sequence[str]:
        path = self.in_root(page)
        if "i18n" in self.plugins:  # a translation is guide.de.md, or de/guide.md
            plain = re.sub(r"\.[a-z]{2}(?:[-_]\w+)?(?=\.md$)", "", path)
            return [self._address(plain), self._address(plain.partition("/")[2] or plain)]
        return [self._address(path)]

    def files_for(self, page: str, name: str, form: str) -> Iterable[str]:
        if form == HTML:  # only Markdown's links are rewritten to fit the page's address
            return []
        files = list(super().files_for(page, name, form))
        if self.fallback:
            files.append(join(self.fallback, posixpath.dirname(self.in_root(page)), name))
        if "i18n" in self.plugins:
            language = posixpath.splitext(posixpath.splitext(page)[0])[1]
            files += [f"{files[0].removesuffix('.md')}{each}.md" for each in (language, ".en")]
        return files

    def find(self, page: str, name: str, form: str) -> Found:
        found = super().find(page, name, form)
        return self.find_loosely(page, name) if not found and _FIND_BY_NAME & set(self.plugins) else found

    def more_anchors(self, text: str, headings: list[str]) -> Iterable[str]:
        options, heading = self.extensions.get("pymdownx.tabbed", {}), ""
        for title, tab in _HEADING_OR_TAB.findall(text):
            heading = re.sub(r"\{.*\}|<[^<>]*>|:[\w-]+:", "", title) or heading
            if tab and "slugify" in options:
                label = re.sub(r":[\w-]+:", "", tab)
                yield f"{heading}-{label}" if is_on(options.get("combine_header_slug")) else label

    def makes_anchors(self, text: str) -> bool:
        return bool(_API_BLOCK.search(text))

    def slug(self, heading: str) -> str:
        if "slugify" not in self.extensions.get("toc", {}):
            heading = unicodedata.normalize("NFKD", heading).encode("ascii", "ignore").decode()
        return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", heading).strip().lower())
