"""GitBook, as its Git Sync writes and reads a repository."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from knowledge.sites.base import Site
from knowledge.sites.configs import mapping, string
from knowledge.sites.tree import join

_SUMMARY = re.compile(r"<summary>(.{1,500}?)</summary>", re.S)
_SPELT_OUT = {
    ord(sign): f" {word} "
    for sign, word in zip("&<>|$", ("and", "less than", "greater than", "or", "usd"), strict=True)
}
LONGEST_ID = 100


class GitBook(Site):
    page_endings = (".md",)

    def configure(self) -> None:
        config = self.config(".gitbook.yaml") or self.config(".gitbook.yml")
        self.roots = [join(self.folder, string(config.get("root")))]
        self.redirects = [address for address in mapping(config.get("redirects")) if "#" not in address]
        # What GitBook keeps by id, and not in the repository.
        self.generated = ["spaces/*", "pages/*", "files/*", "s/*", "o/*"]

    def addresses_of(self, page: str) -> Sequence[str]:
        return [re.sub(r"(?i)(?<=/)readme$", "", f"/{self.in_root(page)}".removesuffix(".md"))]

    def files_for(self, page: str, name: str, form: str) -> Iterable[str]:
        files = list(super().files_for(page, name, form))
        return [*files, f"{files[0]}.md", join(files[0], "README.md")]

    def more_anchors(self, text: str, headings: list[str]) -> Iterator[str]:
        titles = [*headings, *(re.sub(r"<[^<>]*>", "", each) for each in _SUMMARY.findall(text))]
        for title in titles:
            yield from (title, self.slug(title))

    def makes_anchors(self, text: str) -> bool:
        """Headings in other scripts are transliterated, and a page of API blocks gets its headings from the spec."""
        return bool(re.search(r"^#.*[\u0370-\u1fff\u3040-\ud7ff]|\{% (?:openapi|swagger|api-method)", text, re.M))

    def slug(self, heading: str) -> str:
        words = re.sub("['’]", "", heading.lower()).translate(_SPELT_OUT)
        slug = re.sub(r"[^\w.+]+", "-", words).strip("-.")[:LONGEST_ID]
        return f"id-{slug}" if slug[:1].isdigit() else slug

    def is_fragment(self, page: str) -> bool:
        return ".gitbook" in posixpath.dirname(page)
