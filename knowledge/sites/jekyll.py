"""Jekyll and GitHub Pages: pages, posts and collections, `link` and `post_url`, and jekyll-redirect-from."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any

from knowledge.sites.addresses import as_glob
from knowledge.sites.base import Site
from knowledge.sites.configs import items, mapping, named, string, strings
from knowledge.sites.tree import join, under
from knowledge.sites.unchecked import Found

_STYLES = {
    "date": "/:categories/:year/:month/:day/:title:output_ext",
    "pretty": "/:categories/:year/:month/:day/:title/",
    "none": "/:categories/:title:output_ext",
    "ordinal": "/:categories/:year/:y_day/:title:output_ext",
}
_POST = re.compile(r"(\d{4})-(\d\d?)-(\d\d?)-(.+)")
_TOKEN = re.compile(r":(output_ext|[iy]_(?:day|month)|short_\w+|[a-z]+)")


def _slugify(text: str) -> str:
    return re.sub(r"[^\w.~]+", "-", text).strip("-")


class Jekyll(Site):
    def configure(self) -> None:
        self.settings = config = self.config("_config.yml") or self.config("_config.yaml")
        self.top = join(self.folder, string(config.get("source")))
        is_another_tool = "source_dir" in config or self.tree.file(self.folder, "_toc.yml")  # Hexo, Jupyter Book
        self.roots = [] if is_another_tool else [self.top]
        self.url = f"{string(config.get('url')).rstrip('/')}/{string(config.get('baseurl')).strip('/')}"
        self.include_folders = [join(self.top, string(config.get("includes_dir")) or "_includes")]
        self.layout_folders = [join(self.top, "_layouts"), *self.include_folders]
        self.collections: dict[str, dict[str, Any]] = {"posts": {}} | named(config.get("collections"))
        style = string(config.get("permalink")) or "date"
        self.style = _STYLES.get(style, style)
        archives = mapping(mapping(config.get("jekyll-archives")).get("permalinks")).values()
        self.generated = [as_glob(each) for each in strings([*archives, config.get("paginate_path")])]
        self.generated += ["assets/css/*", "assets/js/*", "feed/*"]

    def _collection_of(self, path: str) -> tuple[str, str]:
        """Its collection, which is `pages` for none, and its path in that."""
        inside = under(path, string(self.settings.get("collections_dir"))) or path
        if "/_posts/" in f"/{inside}":
            return "posts", f"/{inside}".partition("/_posts/")[2]
        first, _, rest = inside.partition("/")
        return (first[1:], rest) if first.startswith("_") and first[1:] in self.collections else ("pages", path)

    def _default(self, path: str, collection: str, key: str) -> str:
        """From the last of the config's `defaults` that covers the page."""
        for default in map(mapping, reversed(items(self.settings.get("defaults")))):
            scope, value = mapping(default.get("scope")), string(mapping(default.get("values")).get(key))
            folder = join(string(scope.get("path")).partition("*")[0])
            if value and under(path, folder) is not None and string(scope.get("type")) in ("", collection):
                return value
        return ""

    def addresses_of(self, page: str) -> Sequence[str]:
        path = self.in_root(page)
        collection, inner = self._collection_of(path)
        stem = posixpath.splitext(inner)[0]
        folder, name = posixpath.split(stem)
        ending = "/" if self.style.endswith("/") else ".html"
        pattern = self.tree.field(page, "permalink") or self._default(path, collection, "permalink")
        pattern = pattern or string(self.collections.get(collection, {}).get("permalink"))
        if not pattern and collection == "pages":
            is_index = name.lower() in ("index", "readme")
            return [f"/{folder}/".replace("//", "/"), f"/{stem}"] if is_index else [f"/{stem}{ending}"]
        pattern = pattern or (self.style if collection == "posts" else f"/:collection/:path{ending}")
        tokens = {"collection": collection, "path": folder if collection == "pages" else stem, "output_ext": ".html"}
        tokens |= self._tokens(page, name, collection)
        address = _TOKEN.sub(lambda token: tokens.get(token[1], "*"), _STYLES.get(pattern, pattern))
        if "*" in address:
            self.generated.append(as_glob(address))
        return [re.sub("/+", "/", f"/{address}")]

    def _tokens(self, page: str, name: str, collection: str) -> dict[str, str]:
        post, fields = _POST.fullmatch(name), self.tree.fields(page)
        title = _slugify(self.tree.field(page, "slug") or (post[4] if post else name))
        folders = f"/{self.in_root(page)}".partition("/_posts/")[0].split("/") if collection == "posts" else []
        given = strings(fields.get("categories")) + strings(fields.get("category"))
        if isinstance(fields.get("categories"), str):
            given = " ".join(given).split()
        categories = join(*folders, *(given or [self._default(self.in_root(page), collection, "category")]))
        tokens = {"basename": name, "name": _slugify(name), "title": title, "slug": title, "categories": categories}
        if date := re.match(r"(\d{4})-(\d\d?)-(\d\d?)", self.tree.field(page, "date")) or post:
            year, month, day = date[1], int(date[2]), int(date[3])
            tokens |= {"year": year, "short_year": year[2:], "month": f"{month:02}", "day": f"{day:02}"}
            tokens |= {"i_month": str(month), "i_day": str(day)}
        return tokens

    def served(self) -> Iterator[tuple[str, str]]:
        for address, file in super().served():
            yield address, file
            if address.startswith("_"):  # a collection's pictures
                yield address[1:], file

    def find_by_tag(self, page: str, tag: str, name: str) -> Found | None:
        if tag == "link":
            file = self.tree.file(self.top, name) or self.tree.file(
                self.top, string(self.settings.get("collections_dir")), name
            )
            return [file] if file else []
        if tag == "post_url":
            posts = (path for path in self.tree.files_under(self.top) if "_posts/" in path)
            return [path for path in posts if posixpath.splitext(path)[0].endswith(f"/{posixpath.basename(name)}")]
        return None

    def tag_path(self, file: str) -> str:
        return self.in_root(file)

    def more_anchors(self, text: str, headings: list[str]) -> list[str]:
        """Plain kramdown drops whatever stands before a heading's first letter."""
        return [re.sub(r"^[^a-zA-Z]+", "", heading) or "section" for heading in headings]

    def is_fragment(self, page: str) -> bool:
        return "/_includes/" in f"/{page}"
