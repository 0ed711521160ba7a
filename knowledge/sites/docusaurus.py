"""Docusaurus 2 and 3: docs with their versions and translations, blogs and pages."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from knowledge.links.resolver import UNOPENED
from knowledge.sites.addresses import beside
from knowledge.sites.base import Site
from knowledge.sites.configs import Script, is_off
from knowledge.sites.tree import join

# 01-intro loses its number, but 2021-11-notes and 1.2-notes don't.
_NUMBER_PREFIX = re.compile(r"^(?!\d+[-_.]\d)\d+\s*[-_.]+\s*(?=[^-_.\s])")
_POST_DATE = re.compile(r"(\d{4})[-/](\d\d?)[-/](\d\d?)[-/]?")


class Docusaurus(Site):
    page_endings = (".md", ".mdx", ".js", ".jsx", ".ts", ".tsx")
    adds_base = True

    def configure(self) -> None:
        names = self.tree.names_in(self.folder)
        script = Script("\n".join(self.tree.text(self.folder, n) for n in names if n.startswith("docusaurus.config.")))
        self.url = next(iter(Script(re.split(r"\b(?:themeConfig|presets)\s*:", script.text)[0]).values("url")), "")
        self.url = self.url.rstrip("/") + script.value("baseUrl")
        self.static = [join(self.folder, each) for each in script.values("staticDirectories") or ["static"]]
        self.redirects = script.values("from")
        self.has_trailing_slash = bool(re.search(r"trailingSlash:\s*true", script.text))
        pages = [join(self.folder, "src/pages"), *self._translations("docusaurus-plugin-content-pages")]
        self.routes = {folder: [""] for folder in pages}
        """The addresses under which each folder is served."""
        self.originals: dict[str, str] = {}
        """For a translation's folder, the one with the pages that it lacks."""
        self.blogs: list[str] = []
        for docs in [*script.objects_after(r"""\bdocs\s*:|content-docs["']\)?\s*,""")] or [Script("")]:
            self._add_docs(docs, version_paths=script.values("path"))
        if not any(self.tree.folder(root) for root in self.originals.values()):
            self._add_docs(Script(""), version_paths=[])
        for blog in [*script.objects_after(r"""\bblog\s*:|content-blog["']\)?\s*,""")] or [Script("")]:
            root, route = join(self.folder, blog.value("path", "blog")), blog.value("routeBasePath", "blog")
            for folder in (root, *self._translations("docusaurus-plugin-content-blog")):
                self.routes[folder] = [route]
                self.blogs.append(folder)
            self.generated += [join(route, each) for each in ("", "tags/*", "page/*", "archive", "authors/*", "*.xml")]
        self.roots = list(self.routes)
        self.generated += ["search", *(f"{locale}/*" for locale in self.tree.names_in(join(self.folder, "i18n")))]

    def _translations(self, *inner: str) -> list[str]:
        return [join(self.folder, "i18n", locale, *inner) for locale in self.tree.names_in(join(self.folder, "i18n"))]

    def _add_docs(self, options: Script, version_paths: list[str]) -> None:
        root, route = join(self.folder, options.value("path", "docs")), options.value("routeBasePath", "docs")
        name = options.value("id").removeprefix("default")
        versions = join(self.folder, f"{name}_versioned_docs".lstrip("_"))
        folders = {"current": root} | {each: join(versions, each) for each in self.tree.names_in(versions)}
        for version, folder in folders.items():
            labels = ["", version.removeprefix("version-").replace("current", "next"), *version_paths]
            self.routes[folder] = [join(route, label) for label in (labels if len(folders) > 1 else [""])]
            self.originals[folder] = folder
            for translated in self._translations(f"docusaurus-plugin-content-docs-{name}".rstrip("-"), version):
                self.routes[translated], self.originals[translated] = self.routes[folder], folder
        self.generated += [join(route, each) for each in ("category/*", "*/category/*", "tags/*")]

    def serve_only(self, folder: str) -> None:
        self.roots, self.routes, self.originals = [folder], {folder: ["docs", ""]}, {folder: folder}

    def addresses_of(self, page: str) -> Sequence[str]:
        root = self.root_of(page) or ""
        path = self._path_in_route(page, root)
        ending = "/" if path.endswith("/") or self.has_trailing_slash else ""
        return [f"/{join(route, path)}{ending}".replace("//", "/") for route in self.routes.get(root, ())]

    def _path_in_route(self, page: str, root: str) -> str:
        *folders, name = posixpath.splitext(self.in_root(page))[0].split("/")
        is_index = name.lower() in ("index", "readme")
        slug = self.tree.field(page, "slug")
        if root in self.blogs:
            return slug or _POST_DATE.sub(r"\1/\2/\3/", join(*folders, "" if is_index else name), count=1)
        is_index = is_index or (root in self.originals and folders[-1:] == [name])
        if root in self.originals and not is_off(self.tree.fields(page).get("parse_number_prefixes")):
            *folders, name = (_NUMBER_PREFIX.sub("", each) for each in (*folders, name))
        if slug.startswith("/"):
            return slug
        if is_index and not slug:
            return f"{join(*folders)}/"
        return join(*folders, slug or self.tree.field(page, "id") or name)

    def served(self) -> Iterator[tuple[str, str]]:
        yield from super().served()
        # A category's own page gets its slug in a sidebar, or in the folder's _category_ file.
        sidebars = [join(self.folder, name) for name in self.tree.names_in(self.folder) if "sidebar" in name.lower()]
        for root in set(self.originals.values()):
            for file in (*sidebars, *(path for path in self.tree.files_under(root) if "/_category_." in path)):
                for slug in re.findall(r"""\bslug["']?\s*:\s*["']?([^\s"',]+)""", self.tree.text(file)):
                    yield from ((join(route, slug), UNOPENED) for route in self.routes[root])

    def files_for(self, page: str, name: str, form: str) -> Iterable[str]:
        if name.startswith("@site/"):
            return [join(self.folder, name.removeprefix("@site/"))]
        root = self.root_of(page) or ""
        original = join(self.originals.get(root, root), posixpath.dirname(self.in_root(page)), name)
        from_tops = [] if name.startswith(("./", "../")) else [join(root, name), join(self.folder, name)]
        return [*super().files_for(page, name, form), original, *from_tops]

    def addresses_for(self, page: str, name: str) -> list[str]:
        addresses = super().addresses_for(page, name)
        if not name.startswith("/"):  # whether an address ends in a slash is partly up to the host
            addresses += [beside(address.rstrip("/"), name) for address in self.addresses_of(page)[:1]]
        return addresses

    def is_fragment(self, page: str) -> bool:
        return "/_" in f"/{self.in_root(page)}"
