"""The addresses and names of places on notes' pages, and where a note's own links lead from there."""

from collections.abc import Callable

import orjson

from kebivo.core.links import console_path
from kebivo.core.models import User
from knowledge.models import Note

MOST_LINKS = 2_000


def place_path(note: Note, line: int) -> str:
    """The note's page, at the heading above that line."""
    return f"{console_path(note)}?line={line}#place"


def place_name(title: str, heading: str) -> str:
    """Like "Leave › Carrying over". A passage's `heading` is the trail of those above it, and may repeat the title."""
    return " › ".join(dict.fromkeys(filter(None, [title, *heading.split(" › ")])))


def links_for(note: Note, user: User) -> Callable[[str], str]:
    """From a link's target to the page of a note that this person may open, or to an address outside. Else empty."""
    from knowledge.rendering.html import SCHEMES, anchor_for, link_key
    from knowledge.sites.tags import read_template

    leads = {link_key(target): lead for target, lead in orjson.loads(note.leads or "{}").items()}
    paths = list({path: None for path, _ in leads.values()})[:MOST_LINKS]
    notes = Note.objects.visible_to(user).filter(knowledge_base=note.knowledge_base_id, path__in=paths)
    pages = {each.path: console_path(each) for each in notes.only("path")} | {note.path: ""}

    def address_of(target: str) -> str:
        path, fragment = leads.get(link_key(target), ("", ""))
        if path in pages:
            return f"{pages[path]}#{anchor_for(fragment)}" if fragment else pages[path] or console_path(note)
        if (written := link_key(target)).startswith("{"):
            _, target = read_template(written, base="", settings={}) or ("", "")
        scheme, colon, _ = target.partition(":")
        return target if colon and scheme.lower() in SCHEMES else ""

    return address_of
