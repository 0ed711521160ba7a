"""Eleventy: a page is served as a folder, unless its own or its folder's data gives a permalink."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from knowledge.sites.addresses import address_key, as_glob
from knowledge.sites.base import Site
from knowledge.sites.configs import Script
from knowledge.sites.tree import join, under
from knowledge.sites.unchecked import Found, Unchecked

_CONFIG = re.compile(r"(?:\.eleventy|eleventy\.config)\.[cm]?[jt]s")
_INPUT = re.compile(r"""(?:--input[= ]|setInputDirectory\(\s*["'])([\w./-]+)""")
_DATE = re.compile(r"\d{4}-\d\d-\d\d-")
_VARIABLE = re.compile(r"\{\{\s*([\w.]+)\s*(\|\s*slug(?:ify)?\s*)?\}\}")


class Eleventy(Site):
    page_endings = (".md", ".html", ".njk", ".liquid", ".webc", ".11ty.js")

    def configure(self) -> None:
        names = filter(_CONFIG.fullmatch, self.tree.names_in(self.folder))
        script = Script("\n".join(self.tree.text(self.folder, name) for name in names))
        folders = next(script.objects_after(r"\bdir\s*:"), Script(""))
        given = _INPUT.search(script.text + self.tree.text(self.folder, "package.json"))
        top = join(self.folder, folders.value("input") or (given[1] if given else ""))
        self.roots, self.url = [top], script.value("pathPrefix")
        self.include_folders = self.layout_folders = [join(top, folders.value("includes", "_includes"))]
        self.static = [join(self.folder, "public")]
        self.generated = [address_key(feed) for feed in script.values("outputPath")]
        copies = script.objects_after("addPassthroughCopy")
        self.copies = [(join(self.folder, source), join(to)) for each in copies for source, to in each.pairs()]

    def _permalink(self, page: str) -> str:
        """Its own, or that of the nearest folder's data file. `*` if a script works it out."""
        if own := self.tree.field(page, "permalink"):
            return own
        folder = posixpath.dirname(page)
        while folder and under(folder, self.roots[0]) is not None:
            for ending in ("json", "11tydata.json", "11tydata.js", "11tydata.cjs", "11tydata.mjs"):
                if "permalink" in (text := self.tree.text(folder, f"{posixpath.basename(folder)}.{ending}")):
                    return Script(text).value("permalink", "*")
            folder = posixpath.dirname(folder)
        return ""

    def addresses_of(self, page: str) -> Sequence[str]:
        stem = posixpath.splitext(self.in_root(page))[0].removesuffix(".11ty")
        *folders, name = stem.split("/")
        is_index = name == "index" or folders[-1:] == [name]
        usual = f"/{join(*folders, '' if is_index else name)}/".replace("//", "/")
        known = {"page.filePathStem": f"/{stem}", "page.fileSlug": posixpath.basename(usual.rstrip("/"))}
        known = {variable: _DATE.sub("", value) for variable, value in known.items()}

        def fill(variable: re.Match[str]) -> str:
            value = known.get(variable[1]) or self.tree.field(page, variable[1]) or "*"
            return re.sub(r"[^\w*]+", "-", value.replace("'", "")).strip("-") if variable[2] else value

        address = _VARIABLE.sub(fill, self._permalink(page))
        if "*" in (glob := as_glob(address)):
            self.generated += [] if glob.startswith("*") else [glob]
            return [usual, f"/by name/{known['page.fileSlug']}"]
        return [f"/{address.lstrip('/')}"] if address not in ("", "false") else [usual, _DATE.sub("", usual)]

    def files_for(self, page: str, name: str, form: str) -> Iterable[str]:
        """Its InputPathToUrl plugin also takes a file's path from the top."""
        return [*super().files_for(page, name, form), join(self.roots[0], name)]

    def served(self) -> Iterator[tuple[str, str]]:
        yield from super().served()
        for source, to in self.copies:
            if file := self.tree.file(source):
                yield to, file
            elif self.tree.folder(source) is None:  # a glob, or a package's file
                self.generated += [to, f"{to}/*"] if to else []
            yield from ((join(to, under(file, source) or ""), file) for file in self.tree.files_under(source))

    def find(self, page: str, name: str, form: str) -> Found:
        found = super().find(page, name, form)
        if not found and self.book.files_at(f"by name/{posixpath.basename(name.rstrip('/'))}"):
            return Unchecked.HOOK  # a page of that name has an address that a script works out
        return found

    def more_anchors(self, text: str, headings: list[str]) -> Iterable[str]:
        """Its slugify spells umlauts out."""
        return [each.lower().translate({ord("ä"): "ae", ord("ö"): "oe", ord("ü"): "ue"}) for each in headings]

    def slug(self, heading: str) -> str:
        return re.sub(r"[\W_]+", "-", re.sub("['’]", "", heading.lower()).replace("&", " and ")).strip("-")

    def is_fragment(self, page: str) -> bool:
        return "/_includes/" in f"/{page}"
