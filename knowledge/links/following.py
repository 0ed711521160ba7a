"""Follows every link of a knowledge base, each as the site that serves its note would."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import unquote

from knowledge.formats.converters import is_markdown_name
from knowledge.formats.markdown.anchors import has_anchor
from knowledge.formats.markdown.body import DEFINED, PATH, TEMPLATED, WEB, WIKI, Link, is_outside
from knowledge.links.doubts import Miss, Style, are_anchors_known, doubts_about, style_of
from knowledge.links.fragments import Fragments
from knowledge.links.resolver import Broken, split_target
from knowledge.sites.anchors import built_anchors
from knowledge.sites.base import Site
from knowledge.sites.mirrored import Mirrored
from knowledge.sites.plain import Plain
from knowledge.sites.table import Sites
from knowledge.sites.tags import read_template
from knowledge.sites.unchecked import Found, Unchecked


@dataclass
class Followed:
    """One note's links."""

    count: int = 0
    """Links to other websites aren't among them."""
    targets: set[str] = field(default_factory=set)
    """The notes that it links to."""
    leads: dict[str, tuple[str, str]] = field(default_factory=dict)
    """From each target as written, to the note and the fragment that it leads to."""
    broken: list[Broken] = field(default_factory=list)
    unchecked: list[tuple[str, Unchecked]] = field(default_factory=list)
    """Each target as written, and why."""
    unread: dict[str, str] = field(default_factory=dict)
    """From a target whose anchor was not looked for, to the note that can't be read. Empty for any other file."""

    def add_lead(self, target: str, notes: Sequence[str], fragment: str) -> None:
        self.targets.update(notes)
        if notes and not target.startswith("#"):
            self.leads[target] = (notes[0], fragment)


def follow_links(sites: Sites) -> dict[str, Followed]:
    follower = _Follower(sites)
    followed = {path: follower.follow_note(path) for path in sites.tree.notes}
    for miss, doubt in zip(follower.misses, doubts_about(follower.misses, follower.worked), strict=True):
        if doubt:
            followed[miss.note].unchecked.append((miss.link.target, doubt))
        else:
            followed[miss.note].broken.append(miss.link)
    follower.settle_anchors(followed)
    for each in followed.values():
        each.broken = sorted(dict.fromkeys(each.broken), key=lambda link: link.line)
    return followed


class _Follower:
    def __init__(self, sites: Sites) -> None:
        self.sites, self.tree = sites, sites.tree
        self.misses: list[Miss] = []
        """Links that lead to no file. Whether they are broken depends on how the others like them fared."""
        self.worked: Counter[tuple[Site, Style]] = Counter()
        self.built_anchors = cache(lambda page: built_anchors(sites.of(page), page))
        self.was_wikilink_missed = False
        self.anchors_met: dict[str, set[str]] = defaultdict(set)
        """For each note, the fragments that led to an anchor known to be in it."""
        self.anchors_in_doubt: dict[str, list[tuple[str, Broken, str]]] = defaultdict(list)
        """For each note whose build may add anchors, the other links to it: their note, link and fragment."""
        self.fragments = Fragments(self.tree)
        self.markdown_anchors = {
            path: note.anchors
            for path, note in self.tree.notes.items()
            if is_markdown_name(path) and not note.unreadable
        }

    def settle_anchors(self, followed: dict[str, Followed]) -> None:
        for path, link, doubt in self.fragments.misses():
            if doubt:
                followed[path].unchecked.append((link.target, doubt))
            else:
                followed[path].broken.append(link)
        for note, links in self.anchors_in_doubt.items():
            is_known = are_anchors_known(met=len(self.anchors_met[note]), missed=len({each[2] for each in links}))
            for path, link, _ in links:
                if is_known:
                    followed[path].broken.append(link._replace(found=note))
                else:
                    followed[path].unchecked.append((link.target, Unchecked.GENERATED))

    def follow_note(self, path: str) -> Followed:
        page, followed = self.tree.from_top(path), Followed()
        site = self.sites.of(page)
        if isinstance(site, Mirrored):
            return self._follow_addresses(site, path)
        links: Iterable[Link] = site.links_of(page, self.tree.notes[path])
        if isinstance(site, Plain):
            links = self._without_sound_links(site, path, links, followed)
        for line, target, form in links:
            meant, tag = target, ""
            if form == WEB:
                if not (site.urls and (meant := site.own_address(target) or "")):
                    continue
            elif form == DEFINED:
                if not (meant := self._in_place_of_wikilink(target, followed)):
                    continue
                target = meant
            elif form == TEMPLATED:
                tag, meant = read_template(target, base=next(iter(site.bases), ""), settings=site.settings) or ("", "")
                if is_outside(meant):
                    continue
            followed.count += 1
            if meant:
                self._follow(site, path, Broken(line, target, form == WIKI, "", meant), form, tag, followed)
            else:
                followed.unchecked.append((target, Unchecked.TEMPLATE))
        followed.targets.discard(path)
        return followed

    def _without_sound_links(self, site: Plain, path: str, links: Iterable[Link], followed: Followed) -> Iterator[Link]:
        """Most links lead to one note and an anchor in it. This records them as `_follow` would, in half the time."""
        find, sound = self.tree.resolver.find, self.markdown_anchors
        for link in links:
            _, target, form = link
            if form in (PATH, WIKI):
                name, fragment = split_target(target, is_wiki=form == WIKI)
                found = find(path, name) if name else ()
                if len(found) == 1 and found[0] in sound and (not fragment or has_anchor(sound[found[0]], fragment)):
                    self.was_wikilink_missed = False
                    self.worked[site, style_of(name, form, "")] += 1
                    if fragment:
                        self.anchors_met[found[0]].add(fragment)
                    followed.count += 1
                    followed.add_lead(target, found, fragment)
                    continue
            yield link

    def _follow_addresses(self, site: Mirrored, path: str) -> Followed:
        """What the source says of an address is a fact, so no doubt is raised by how other links fared."""
        followed = Followed()
        for line, target, form in self.tree.notes[path].links:
            if form in (WIKI, DEFINED, TEMPLATED) or not (address := site.address_in(path, target)):
                continue
            followed.count += 1
            fragment = target.partition("#")[2].strip()
            link = Broken(line, target, False, "", f"{address}#{fragment}" if fragment else address)
            found = [path] if target.startswith("#") else site.at(address)
            if isinstance(found, Unchecked):
                followed.unchecked.append((target, found))
            elif not found:
                followed.broken.append(link)
            else:
                followed.add_lead(target, self._notes_among(found), fragment)
                if fragment:
                    self._check_fragment(path, found, fragment, link, followed)
        followed.targets.discard(path)
        return followed

    def _check_fragment(self, path: str, files: list[str], fragment: str, link: Broken, followed: Followed) -> None:
        """In a file that is read as it is served. A generator would still add to it."""
        notes = self._notes_among(files)
        if len(notes) != 1 or len(files) != 1 or self.sites.of(files[0]).generator:
            followed.unread[link.target] = ""
        elif self.tree.notes[notes[0]].unreadable:
            followed.unread[link.target] = notes[0]
        else:
            self.fragments.look_for(fragment, notes[0], path=path, link=link)

    def _in_place_of_wikilink(self, target: str, followed: Followed) -> str:
        """A definition stands in for the wikilink before it, if that led nowhere. Empty if it isn't needed."""
        if not self.was_wikilink_missed:
            return ""
        _, fragment = split_target(self.misses.pop().link.target, is_wiki=True)
        if is_outside(target) or "{{" in target:
            return ""
        followed.count -= 1
        return f"{target}#{fragment}" if fragment and "#" not in target else target

    def _follow(self, site: Site, path: str, link: Broken, form: str, tag: str, followed: Followed) -> None:
        page = self.tree.from_top(path)
        name, fragment = split_target(link.meant, is_wiki=link.is_wiki)
        found = site.find_by_tag(page, tag, name) if tag and name else None
        style = style_of(name, form, tag if found is None else "")
        if found is None:
            found = _find(site, page, name, form)
            if not found and tag:  # a site's own tag usually takes a path from the top, with or without its slash
                name = f"/{name.lstrip('/')}"
                found, link = _find(site, page, name, form), link._replace(meant=f"/{link.meant.lstrip('/')}")
        if not found and link.is_wiki and fragment and (whole := site.find_wikilink(page, link.meant)):
            found, fragment = whole, ""  # a note called "C# tips"
        self.was_wikilink_missed = link.is_wiki and not found
        is_read_from_elsewhere = not name.startswith("/") and not link.is_wiki
        if isinstance(found, Unchecked):
            followed.unchecked.append((link.target, found))
        elif not found:
            self.misses.append(Miss(site, path, link, name, style, is_read_from_elsewhere and site.is_fragment(page)))
        else:
            self.worked[site, style] += 1
            notes = self._notes_among(found)
            followed.add_lead(link.target, notes, fragment)
            if fragment and notes and all(map(is_markdown_name, found)):
                self._check_anchor(path, found, fragment, link, followed)
            elif fragment:
                self._check_fragment(path, found, fragment, link, followed)

    def _notes_among(self, files: list[str]) -> list[str]:
        return [note for each in files if (note := self.tree.in_knowledge_base(each)) in self.tree.notes and note]

    def _check_anchor(self, path: str, pages: list[str], fragment: str, link: Broken, followed: Followed) -> None:
        """Some of the pages that a link may mean, such as another version's, may lie outside the knowledge base."""
        notes = self._notes_among(pages)
        spellings = {fragment, unquote(fragment)} if "%" in fragment else (fragment,)
        for name in notes:
            note = self.tree.notes[name]
            if note.unreadable:
                followed.unread[link.target] = name
                return
            if any(has_anchor(note.anchors, each) for each in spellings):
                self.anchors_met[notes[0]].add(fragment)
                return
        built = [self.built_anchors(page) for page in pages]
        if any(has_anchor(anchors.keys, each) for anchors in built for each in spellings):
            return
        # Themes number their own ids, as in #__tabbed_1_2, and scripts read a fragment like #/page or #a=b.
        if fragment.startswith(("__", "/", "!")) or "=" in fragment:
            followed.unchecked.append((link.target, Unchecked.GENERATED))
        elif not all(anchors.are_all for anchors in built):
            self.anchors_in_doubt[notes[0]].append((path, link, fragment))
        elif notes == [path] and self.sites.of(pages[0]).is_fragment(pages[0]):
            followed.unchecked.append((link.target, Unchecked.FRAGMENT))
        else:
            followed.broken.append(link._replace(found=notes[0]))


def _find(site: Site, page: str, name: str, form: str) -> Found:
    if not name:
        return [page]
    if form == WIKI:
        return site.find_wikilink(page, name)
    return site.find(page, name, PATH if form == DEFINED else form)
