"""Which of the links that lead nowhere are not to be called broken, going by how the others like them fared.

A site's own code can give a link any meaning. Where most links of a style fail, the likelier fault is in the reading.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from knowledge.formats.converters import is_markdown_name
from knowledge.formats.markdown.body import TEMPLATED, WEB, WIKI
from knowledge.links.resolver import Broken
from knowledge.links.suggestions import bare_name
from knowledge.sites.base import Site
from knowledge.sites.plain import Plain
from knowledge.sites.unchecked import Unchecked

TOO_MANY = 20
"""Different targets of one style that may fail before the reading is doubted, if more of them fail than work."""
A_SECTION = 3
"""Different targets under a folder that the site lacks, which show that something else serves that folder."""
TAG_PROOF = 3
"""How many times as often as it fails a site's own tag must work, to be taken for a plain link."""


class Style(NamedTuple):
    kind: str
    tag: str = ""


RELATIVE, ROOTED, WHOLE, WIKILINK = Style("relative"), Style("rooted"), Style("whole"), Style("wikilink")
TEMPLATE = Style("template")


class Miss(NamedTuple):
    site: Site
    note: str
    link: Broken
    name: str
    style: Style
    is_in_fragment: bool


def style_of(name: str, form: str, own_tag: str) -> Style:
    if own_tag:
        return Style("tag", own_tag)
    if form == WIKI:
        return WIKILINK
    if form == WEB:
        return WHOLE
    if form == TEMPLATED:
        return TEMPLATE
    return ROOTED if name.startswith("/") else RELATIVE


def doubts_about(misses: list[Miss], worked: Counter[tuple[Site, Style]]) -> Iterator[Unchecked | None]:
    """One answer for each miss."""
    failed: dict[tuple[Site, Style], set[str]] = defaultdict(set)
    for miss in misses:
        failed[miss.site, miss.style].add(miss.name)
    elsewhere = _sections_served_elsewhere(misses)
    for miss in misses:
        site, style = miss.site, miss.style
        good, bad = worked[site, style], len(failed[site, style])
        if miss.is_in_fragment:
            yield Unchecked.FRAGMENT
        elif isinstance(site, Plain) and (style.tag or style == TEMPLATE):  # the rest of its site is unknown
            yield Unchecked.OUTSIDE if good and miss.name.startswith("/") else Unchecked.TEMPLATE
        elif style.tag and good < TAG_PROOF * bad:
            yield Unchecked.TEMPLATE
        elif style == WIKILINK and not site.has_wikilinks and good < bad:
            yield Unchecked.HOOK
        elif (site, _section(miss)) in elsewhere or (style in (ROOTED, WHOLE) and bad >= TOO_MANY and bad > good):
            yield Unchecked.OUTSIDE
        else:
            yield None


def _section(miss: Miss) -> str | None:
    """The folder of an address that the site has nothing under."""
    if not miss.name.startswith("/") or miss.style == WIKILINK or is_markdown_name(miss.name):
        return None
    return miss.site.book.missing_folder(miss.site.without_base(miss.name))


def _sections_served_elsewhere(misses: list[Miss]) -> set[tuple[Site, str]]:
    """A folder that was only renamed doesn't count: its pages are still there, under their names."""
    sections: dict[tuple[Site, str], set[str]] = defaultdict(set)
    for miss in misses:
        if section := _section(miss):
            sections[miss.site, section].add(bare_name(miss.name))
    names = set(map(bare_name, misses[0].site.tree.notes)) if sections else set()
    found = set()
    for (site, section), targets in sections.items():
        routes = site.routes if isinstance(site, Plain) else set()
        is_unknown = len(targets - names) >= A_SECTION and len(targets - names) > len(targets) / 2
        is_beside_routes = bool(routes) and "/" not in section
        if section not in routes and (is_beside_routes or is_unknown):
            found.add((site, section))
    return found
