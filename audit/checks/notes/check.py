"""Front matter, stale notes and broken links."""

from collections.abc import Iterator
from datetime import date
from functools import cache
from pathlib import Path

from audit.checks.notes.conflicts import add_conflicts
from audit.context import Audit
from audit.results import Flag, Result
from kebivo.lib.encoding import NotText, decode
from kebivo.lib.text import count, one_line
from knowledge.formats.markdown.anchors import anchor_key
from knowledge.formats.markdown.body import DEFINED, Body
from knowledge.formats.markdown.front_matter import field_name, field_value, read_front_matter
from knowledge.formats.markdown.note import ParsedNote
from knowledge.index import Index
from knowledge.links.resolver import Broken, path_key, split_target
from knowledge.links.suggestions import Suggester, bare_name, heading_for
from knowledge.metadata import Facts, is_stale
from knowledge.sources.git import renames


def run(audit: Audit) -> Result:
    index, settings, today = audit.index, audit.knowledge_base, audit.today
    required = [field_name(name) for name in settings.required_fields]
    flags = [
        Flag(code=code, subject=path, path=path, line=1, message=message, reach=index.links_in[path])
        for path, note in index.notes.items()
        for code, message in note_faults(note, index.facts[path], required, today, settings.stale_after_days)
    ]
    flags += [
        Flag(code="unreadable_note", subject=path, path=path, line=1, message=f"This {cause}.")
        for path, cause in index.listing.unreadable.items()
    ]
    flags += _link_flags(index)
    links = sum(link[2] != DEFINED for note in index.notes.values() for link in note.links)
    result = Result(flags=flags, counts={"notes": len(index.notes), "links": links})
    add_conflicts(audit, result)
    for flag in result.flags:
        flag.team_id = index.team_id(flag.path or "")
    return result


def note_faults(
    note: ParsedNote, facts: Facts, required: list[str], today: date, limit: int
) -> Iterator[tuple[str, str]]:
    if note.unreadable:
        yield "unreadable_note", f"The note {note.unreadable}."
        return
    if required and not note.has_front_matter:
        yield "front_matter_missing", f"It has no front matter. It needs {', '.join(required)}."
    faults = [*note.faults, *filter(None, [facts.date_fault])]
    if note.fields is not None:
        faults += [f"`{name}` is missing or empty" for name in required if field_value(note.fields, name) is None]
    if facts.updated and facts.updated > today:
        faults.append(f"`updated` ({facts.updated}) lies in the future")
    if faults:
        yield "front_matter_invalid", one_line(f"Front matter: {'; '.join(dict.fromkeys(faults))}.", 1000)
    if facts.updated and is_stale(facts, today=today, limit=limit):
        due = count(facts.review_every or limit, "day")
        yield "stale_note", f"Last updated on {facts.updated}, and due for review every {due}."


def _link_flags(index: Index) -> Iterator[Flag]:
    suggester = cache(lambda: Suggester(index.listing.files, renames(index.listing.root)))
    file_for = cache(lambda name: suggester().file_for(name))
    headings_of = cache(lambda path: _headings(index, path))
    for path, (_, broken_links) in index.links.items():
        for link in broken_links:
            name, fragment = split_target(link.target, is_wiki=link.is_wiki)
            if link.found:
                heading = heading_for(fragment, headings_of(link.found))
                fault = f"{link.found} has no {'block' if fragment.startswith('^') else 'heading'} '{fragment[:200]}'."
                subject = f"{link.found}#{anchor_key(fragment)}"
                yield _flag("broken_anchor", subject, path, link, fault, heading and f"{name}#{heading}")
            else:
                # A name like index.md says too little without its folder.
                subject = path_key(name) if bare_name(name) in ("index", "readme", "", "..") else bare_name(name)
                likely = file_for(name) if file_for(name) != path else None
                yield _flag("broken_link", subject, path, link, f"'{name[:200]}' doesn't exist.", likely)


def _flag(code: str, subject: str, path: str, link: Broken, fault: str, suggestion: str | None) -> Flag:
    message = one_line(f"Broken link: {fault}" + (f" Did you mean '{suggestion}'?" if suggestion else ""), 1000)
    return Flag(
        code=code,
        subject=subject,
        path=path,
        line=link.line,
        target=link.target[:1000],
        suggestion=suggestion,
        message=message,
    )


def _headings(index: Index, path: str) -> list[str]:
    try:
        text = decode(Path(index.listing.on_disk(path)).read_bytes())
    except (OSError, NotText):
        return []
    return Body(text[read_front_matter(text).end :], first_line=1).headings
