"""Which of the links that lead nowhere are not to be called broken, going by how the others like them fared.

A site's own code can give a link any meaning. Where most links of a style fail, the likelier fault is in the reading.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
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
ANCHOR_PROOF = 5
"""Different anchors of a page that must work for each that fails, to show that they are all known."""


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


def are_anchors_known(*, met: int, missed: int) -> bool:
    return met >= ANCHOR_PROOF * missed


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
            yield Unchecked.GENERATOR if good and miss.name.startswith("/") else Unchecked.TEMPLATE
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
    """A folder that was only renamed doesn't count: its pages are still together, under their names."""
    sections: dict[tuple[Site, str], set[str]] = defaultdict(set)
    for miss in misses:
        if section := _section(miss):
            sections[miss.site, section].add(bare_name(miss.name))
    folders_with = _folders_by_name(misses[0].site.tree.notes if sections else ())
    found = set()
    for (site, section), targets in sections.items():
        routes = site.routes if isinstance(site, Plain) else set()
        together = Counter(folder for name in targets for folder in folders_with[name])
        unknown = len(targets) - max(together.values(), default=0)
        is_unknown = unknown >= A_SECTION and unknown > len(targets) / 2
        is_beside_routes = bool(routes) and "/" not in section
        is_built_apart = site.tree.folder(site.folder, section) is not None and site.folder not in site.roots
        if section not in routes and (is_beside_routes or is_unknown or is_built_apart):
            found.add((site, section))
    return found


def _folders_by_name(notes: Iterable[str]) -> dict[str, set[str]]:
    folders = defaultdict(set)
    for note in notes:
        page = re.sub(r"(?i)/(?:_?index|readme)\.\w+$", "", note)
        folders[bare_name(page)].add(posixpath.dirname(page))
    return folders
