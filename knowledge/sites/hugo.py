"""Hugo: content folders and mounts, languages, permalinks, bundles, aliases, and `ref`."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from knowledge.links.resolver import UNOPENED
from knowledge.sites.addresses import AddressBook, address_key, as_glob, beside
from knowledge.sites.base import Site
from knowledge.sites.configs import is_on, items, mapping, string, strings
from knowledge.sites.tree import join, under
from knowledge.sites.unchecked import Found

_DEFINITION_TERM = re.compile(r"^(\S.*)\n\n?: ", re.M)
# The path of a page that a content adapter adds, as far as it is written out.
_ADDED_PATH = re.compile(r""""path"\s+(?:(?:\(printf\s+)?"([^"]*)")?""")


def _lowered(value: Any) -> dict[str, Any]:
    """Hugo's keys match in any letter case."""
    return {key.lower(): inner for key, inner in mapping(value).items()}


def _urlize(text: str) -> str:
    return re.sub(r"[^\w./#+~@-]", "", re.sub(r"\s+", "-", text.strip()))


class Hugo(Site):
    page_endings = (".md", ".markdown", ".html", ".adoc", ".org", ".rst")

    def configure(self) -> None:
        self.settings = settings = self._settings()
        self.url = string(settings.get("baseurl"))
        self.default_language = string(settings.get("defaultcontentlanguage")) or "en"
        self.languages = {name.lower(): _lowered(each) for name, each in mapping(settings.get("languages")).items()}
        themes = [join(self.folder, "themes", name) for name in self.tree.names_in(join(self.folder, "themes"))]
        self.layout_folders = [join(each, "layouts") for each in (self.folder, *themes)]
        self.include_folders = [
            join(each, name) for each in self.layout_folders for name in ("shortcodes", "_shortcodes")
        ]
        static = [*strings(settings.get("staticdir")), "static", "assets"]
        self.static = [join(each, name) for each in (self.folder, *themes) for name in static]
        self.mounts = {join(self.folder, string(settings.get("contentdir")) or "content"): ("", "")}
        """Each content folder's language and section."""
        for language, options in self.languages.items():
            if folder := string(options.get("contentdir")):
                self.mounts[join(self.folder, folder)] = (language, "")
        module = _lowered(settings.get("module"))
        for mount in map(_lowered, items(module.get("mounts"))):
            kind, _, section = string(mount.get("target")).partition("/")
            source = join(self.folder, string(mount.get("source")))
            if kind == "content":
                name = posixpath.basename(source).lower()
                self.mounts[source] = (string(mount.get("lang")) or (name if name in self.languages else ""), section)
            elif kind == "static":
                self.generated += [join(section, "*")] if section else []
                self.static.append(source)
        self.roots = [root for root in self.mounts if self.tree.folder(root) is not None]
        taxonomies = strings(list(mapping(settings.get("taxonomies")).values())) or ["tags", "categories"]
        self.generated += [
            *(f"{start}{name}/*" for name in taxonomies for start in ("", "??/")),
            "*/index.xml",
            "*/page/*",
        ]
        hooks = (path for folder in self.layout_folders for path in self.tree.files_under(folder))
        self.has_link_hook = any("/render-link." in path for path in hooks)

    def _settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {}
        for folder in ("config/_default", ""):
            for name in self.tree.names_in(join(self.folder, folder)):
                key, *language, ending = name.lower().split(".") if "." in name else ("", "")
                if ending not in ("toml", "yaml", "yml", "json"):
                    continue
                if key in ("hugo", "config") and not language:
                    settings |= _lowered(self.config(folder, name))
                elif folder and key == "languages" and language:
                    settings["languages"] = mapping(settings.get("languages")) | {
                        language[0]: self.config(folder, name)
                    }
                elif folder and key in ("languages", "module", "permalinks", "markup", "taxonomies"):
                    config = self.config(folder, name)
                    settings[key] = config.get(key, config)
        return settings

    def _place(self, page: str) -> tuple[str, str]:
        """Its language, and its path in the content with no ending: a bundle's is its folder's."""
        language, section = self.mounts.get(self.root_of(page) or "", ("", ""))
        path = posixpath.splitext(join(section, self.in_root(page)))[0]
        stem, _, suffix = path.rpartition(".")
        if suffix.lower() in (*self.languages, self.default_language):
            path, language = stem, suffix.lower()
        return language or self.default_language, re.sub(r"(?:^|/)_?index$", "", path)

    def addresses_of(self, page: str) -> Sequence[str]:
        language, path = self._place(page)
        address = self.tree.field(page, "url") or self._by_permalinks(page, path)
        if not posixpath.splitext(address)[1] or not self.tree.field(page, "url"):
            address = f"{address.rstrip('/')}{'.html' if is_on(self.settings.get('uglyurls')) else '/'}"
        own = [f"/{language}/{address.lstrip('/')}", f"/{address.lstrip('/')}"]
        if language == self.default_language and not is_on(self.settings.get("defaultcontentlanguageinsubdir")):
            own.reverse()
        elif language != self.default_language and not self.tree.field(page, "url").startswith("/"):
            own.pop()
        aliases = [beside(own[0].rstrip("/"), alias) for alias in strings(self.tree.fields(page).get("aliases"))]
        return [*own, *aliases, *(f"/{language}{alias}" for alias in aliases if alias.startswith("/"))]

    def _by_permalinks(self, page: str, path: str) -> str:
        folder, name = posixpath.split(path)
        is_section, section = "/_index." in f"/{page}", path.partition("/")[0]
        slug, title = self.tree.field(page, "slug"), self.tree.field(page, "title")
        patterns = mapping(self.settings.get("permalinks"))
        patterns = mapping(patterns.get("section")) if is_section else patterns | mapping(patterns.get("page"))
        if not (pattern := string(patterns.get(section if folder or is_section else "/"))):
            return _urlize(join(folder, slug or name))
        year, month, day, *_ = [*re.findall(r"\d+", f"{self.tree.field(page, 'date')} {name}"), "", "", ""]
        tokens = {"year": year, "month": month, "day": day, "section": section, "title": title, "slug": slug or title}
        tokens |= dict.fromkeys(["filename", "contentbasename"], name) | {"sections": path if is_section else folder}
        tokens |= dict.fromkeys(["slugorfilename", "slugorcontentbasename"], slug or name)
        address = re.sub(
            r":(\w+(?:\[.*?\])?)", lambda token: _urlize(tokens[token[1]]) if token[1] in tokens else ":x", pattern
        )
        if ":" in address or "//" in address:
            self.generated.append(as_glob(address.replace("//", "/*/")))
        return address

    def served(self) -> Iterator[tuple[str, str]]:
        for address, file in super().served():
            yield address, file
            if file.endswith("_content.gotmpl"):
                patterns = [re.sub(r"%\w", "*", each) or "*" for each in _ADDED_PATH.findall(self.tree.text(file))]
                self.generated += [join(posixpath.dirname(address), each).lower() for each in patterns or ["*"]]
        for root in self.roots:
            for page in (path for path in self.tree.files_under(root) if path.endswith(self.page_endings)):
                language, path = self._place(page)
                if "/" in path:  # a top folder has a list page, with or without an _index file
                    yield from (
                        (join(start, path.partition("/")[0]), UNOPENED) for start in self._starts_of(language, path)
                    )

    def _starts_of(self, language: str, path: str) -> list[str]:
        has_own_page = self._pages.files_at(join(language, path.partition("/")[0]))
        return [] if has_own_page else [language, ""]

    @cached_property
    def _pages(self) -> AddressBook:
        """By language and path in the content, and by language and name alone, as `ref` finds them."""
        book = AddressBook()
        for page in (path for root in self.roots for path in self.tree.files_under(root)):
            if page.lower().endswith(self.page_endings):
                language, path = self._place(page)
                book.add(join(language, path), page)
                book.add(join(language, "by name", posixpath.basename(path)), page)
        return book

    def _get_page(self, page: str, name: str) -> list[str]:
        language, path = self._place(page)
        name = re.sub(r"(?:^|(?<=/))_?index$", "", re.sub(r"(?:\.[a-z]{2})?\.(?:md|markdown)$", "", name))
        folder = under(posixpath.dirname(page), self.root_of(page) or "") or ""
        paths = [name] if name.startswith("/") else [join(folder, name), join(path, name), name, join("by name", name)]
        languages = dict.fromkeys([language, self.default_language])
        return next(filter(None, (self._pages.files_at(join(one, each)) for one in languages for each in paths)), [])

    def find_by_tag(self, page: str, tag: str, name: str) -> Found | None:
        if tag not in ("ref", "relref"):
            return None
        return self._get_page(page, name) or self.find(page, name, "")

    def find(self, page: str, name: str, form: str) -> Found:
        """A link hook, which most themes and all multilingual sites have, finds pages as `ref` does."""
        found = super().find(page, name, form)
        if self.has_link_hook and name.startswith("/") and isinstance(found, list):  # it may add the page's language
            found = list(dict.fromkeys([*found, *self.book.files_at(f"{self._place(page)[0]}{name}")]))
        may_have_hook = (
            self.has_link_hook or len(self.languages) > 1 or {"theme", "module", "markup"} & set(self.settings)
        )
        if may_have_hook and (not isinstance(found, list) or found in ([], [UNOPENED])):
            return self._get_page(page, name) or found
        return found

    def files_for(self, page: str, name: str, form: str) -> Iterable[str]:
        # A bundle's files are served under its page's address, in every language.
        bundles = self.book.files_at(posixpath.dirname(address_key(self.addresses_for(page, name)[0])))
        in_bundles = [
            join(posixpath.dirname(bundle), posixpath.basename(name)) for bundle in bundles if "index." in bundle
        ]
        translated = [join(root, posixpath.dirname(self.in_root(page)), name) for root in self.roots]
        is_file = posixpath.splitext(name)[1] not in ("", ".md")
        return [*super().files_for(page, name, form), *(in_bundles + translated if is_file else [])]

    def more_anchors(self, text: str, headings: list[str]) -> Iterable[str]:
        parser = _lowered(_lowered(_lowered(self.settings.get("markup")).get("goldmark")).get("parser"))
        # Repeats are numbered among the headings.
        return [*headings, *_DEFINITION_TERM.findall(text)] if is_on(parser.get("autodefinitiontermid")) else ()

    def is_fragment(self, page: str) -> bool:
        fields = self.tree.fields(page)
        return (
            not fields or is_on(fields.get("headless")) or bool(re.search(r"(?:^|/)_(?!index\.)", self.in_root(page)))
        )
