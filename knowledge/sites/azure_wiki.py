"""An Azure DevOps wiki: a page's subpages lie in a folder of its name, and its file's name is its title, encoded."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote, unquote

from knowledge.sites.addresses import beside
from knowledge.sites.base import Site


def _spelt_alike(path: str) -> str:
    """A space in a title is a hyphen in the file's name, and a hyphen is %2D. Links have either."""
    return re.sub(r"[\s+]", "-", unquote(unquote(path))).replace("\\", "").removesuffix(".md")


class AzureWiki(Site):
    page_endings = (".md",)

    def addresses_of(self, page: str) -> Sequence[str]:
        return [f"/{self.in_root(page).removesuffix('.md')}"]

    def served(self) -> Iterator[tuple[str, str]]:
        return ((_spelt_alike(address), file) for address, file in super().served())

    def addresses_for(self, page: str, name: str) -> list[str]:
        return [_spelt_alike(beside(self.addresses_of(page)[0], name))]

    def slug(self, heading: str) -> str:
        return quote(heading.strip().lower().replace(" ", "-"), safe="")
