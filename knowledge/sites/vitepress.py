"""VitePress: a page is served beside its file, after the config's rewrites."""

import posixpath
import re
from collections.abc import Iterable, Sequence

from knowledge.sites.addresses import as_glob
from knowledge.sites.base import Site
from knowledge.sites.configs import Script
from knowledge.sites.tree import join

_PARAMETER = re.compile(r":(\w+)(\(\.\*\)|\*|\+)?")


class VitePress(Site):
    page_endings = (".md",)
    adds_base = True

    def configure(self) -> None:
        files = [path for path in self.tree.files_under(self.folder, ".vitepress") if re.search(r"/config[./]", path)]
        script = Script("\n".join(map(self.tree.text, files)))
        top = join(self.folder, script.value("srcDir"))
        self.roots, self.static = [top], [join(top, "public")]
        # Sidebars have a `base` too, so only one before the theme's config is the site's.
        self.url = Script(script.text.partition("themeConfig")[0]).value("base")
        self.rewrites = [pair for each in script.objects_after(r"\brewrites\s*:") for pair in each.pairs()]
        self.has_rewrite_hook = "rewrites" in script.text and not self.rewrites

    def _rewritten(self, path: str) -> str:
        for old, new in self.rewrites:
            pieces = _PARAMETER.split(old)
            texts, names, are_long = pieces[::3], pieces[1::3], pieces[2::3]
            groups = ["(.*)" if is_long else "([^/]+)" for is_long in are_long]
            pattern = "".join(re.escape(text) + group for text, group in zip(texts, [*groups, ""], strict=True))
            if len(names) <= 3 and (found := re.fullmatch(pattern, path)):
                values = dict(zip(names, found.groups(), strict=True))
                return _PARAMETER.sub(lambda parameter: values.get(parameter[1], ""), new)  # noqa: B023
        return path

    def addresses_of(self, page: str) -> Sequence[str]:
        address = re.sub(r"(?<=/)index$", "", f"/{self._rewritten(self.in_root(page))}".removesuffix(".md"))
        if "[" in address:  # a dynamic route
            self.generated.append(as_glob(address))
        if self.has_rewrite_hook:  # such a function nearly always drops the first folder
            return [address, f"/{address[1:].partition('/')[2]}"]
        return [address]

    def files_for(self, page: str, name: str, form: str) -> Iterable[str]:
        files = list(super().files_for(page, name, form))
        return [*files, f"{files[0].removesuffix('.html')}.md"]

    def addresses_for(self, page: str, name: str) -> list[str]:
        return super().addresses_for(page, name.removesuffix(".md"))

    def slug(self, heading: str) -> str:
        return re.sub(r"^(?=\d)", "_", re.sub(r"[\W_]+", "-", heading.lower()).strip("-"))

    def is_fragment(self, page: str) -> bool:
        return bool(re.search(r"(?:^|/)(?:_|parts/|partials/|snippets/)", self.in_root(posixpath.normpath(page))))
