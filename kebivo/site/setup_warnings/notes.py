"""Knowledge bases and agents whose folders, patterns or times have no effect."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from django.db.models import Count, Exists, Min, OuterRef

from audit.models import Run
from kebivo.core.models import Agent
from kebivo.lib.text import count
from knowledge.models import KnowledgeBase, Note
from knowledge.owners import Owners
from knowledge.paths import is_under, keys_over, path_key
from knowledge.sources.base import Source

_WHOLE_PATH = re.compile(r"/|~|[A-Za-z]:[/\\]|\\\\|\w+://")
INSIDE = "Give it from the knowledge base's own folder, like policies/hr."
OWNERS_NAMED = 5


def of_knowledge_bases() -> Iterator[tuple[KnowledgeBase, str]]:
    rows = KnowledgeBase.objects.prefetch_related("digest_to").annotate(
        has_notes=Exists(Note.objects.filter(knowledge_base=OuterRef("pk"))),
        was_posted=Exists(Run.objects.filter(knowledge_base=OuterRef("pk"), is_posted=True)),
    )
    for row in rows:
        of_source = _of_remote_source if row.source_type else _of_folders
        for text in (*of_source(row, has_notes=row.has_notes), *_of_digest(row, was_posted=row.was_posted)):
            yield row, text
        yield from ((row, text) for text in _of_named_owners(row))
        for pattern in row.ignore:
            if cause := _pattern_fault(pattern, row):
                yield row, f"The Ignore pattern “{pattern}” {cause}"


def _of_remote_source(knowledge_base: KnowledgeBase, *, has_notes: bool) -> Iterator[str]:
    """By the stored notes, since the copy may be on another host. A failing sync has a notice of its own."""
    if has_notes:
        for path in _without_notes(knowledge_base, knowledge_base.owners):
            yield f"“{path}” has an owner, but no note is there. If it has moved, choose its owner again."
    elif knowledge_base.indexed_at:
        yield f"Its source, {knowledge_base.location}, has no notes."


def _without_notes(knowledge_base: KnowledgeBase, paths: Collection[str]) -> list[str]:
    """One reading of the notes' paths serves them all, and ends once each has a note."""
    if not paths:
        return []
    holds_pages = knowledge_base.holds_pages or knowledge_base.open_source().holds_pages
    empty = set(map(path_key, paths))
    for note in knowledge_base.notes.order_by().values_list("path", flat=True):
        empty.difference_update(keys_over(note, holds_pages=holds_pages))
        if not empty:
            break
    return [path for path in paths if path_key(path) in empty]


def _of_folders(knowledge_base: KnowledgeBase, *, has_notes: bool) -> Iterator[str]:
    source = knowledge_base.open_source()
    is_here = source.is_reachable()
    is_empty = bool(knowledge_base.indexed_at) and not has_notes
    if not is_here:
        yield f"Its folder, {knowledge_base.path}, can't be found on this server, so it can't be audited here."
    elif is_empty:
        yield f"Its folder, {knowledge_base.path}, has no notes."
    doubted = set(_without_notes(knowledge_base, knowledge_base.owners) if is_here and not is_empty else ())
    for folder in knowledge_base.owners:
        if _is_whole_path(folder, [knowledge_base]):
            yield f"“{folder}” in Folder owners is a whole path, so it matches no note. {INSIDE}"
        elif folder in doubted and not _has_folder(knowledge_base, source, folder):
            yield f"“{folder}” in Folder owners is not among its folders, so it matches no note."


def _has_folder(knowledge_base: KnowledgeBase, source: Source, folder: str) -> bool:
    """Owners match in any letter case, which the disk may not."""
    if source.exists(folder.removeprefix("./").strip("/")):
        return True
    if knowledge_base.indexed_at:
        return False
    try:
        listing = source.list_files(ignore=[])
    except OSError:  # which the audit reports, with its cause
        return True
    return any(is_under(path, folder) for path in (*listing.folders, *listing.files))


def _of_named_owners(knowledge_base: KnowledgeBase) -> Iterator[str]:
    """The `owner` fields of the notes, as they were last read."""
    named = knowledge_base.notes.exclude(owner="").values_list("owner").annotate(first=Min("path"), number=Count("pk"))
    if not named:
        return
    known = Owners(knowledge_base).by_name
    spellings = defaultdict(list)
    for owner, path, number in sorted(named, key=lambda row: row[1]):
        if owner.casefold() not in known:
            spellings[owner.casefold()].append((owner, path, number))
    entries = []
    for rows in list(spellings.values())[:OWNERS_NAMED]:
        (owner, path, _), more = rows[0], sum(number for _, _, number in rows) - 1
        entries.append(f"“{owner}” ({path} and {more:,} more)" if more else f"“{owner}” ({path})")
    if unnamed := len(spellings) - len(entries):
        entries.append(f"and {count(unnamed, 'other')}")
    if entries:
        yield (
            f"Notes name an owner that is no team and no team's member: {', '.join(entries)}. "
            "Such a note goes to the owner of its folder."
        )


def _of_digest(knowledge_base: KnowledgeBase, *, was_posted: bool) -> Iterator[str]:
    has_destination = bool(knowledge_base.digest_to.all())
    if knowledge_base.digest_at is not None and not has_destination:
        yield "Its digest has a time but no destination, so nobody gets it."
    if knowledge_base.digest_at is None and has_destination and not was_posted:
        yield "Its digest has a destination but no time, so it is posted only when ops run send_digest."


def _pattern_fault(pattern: str, knowledge_base: KnowledgeBase) -> str:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([pattern])
    except ValueError:
        return "is not valid, and stops the audit."
    if pattern.startswith("#"):
        return "starts with #, which makes it a comment."
    if pattern.startswith("!") and all(each.startswith("!") for each in knowledge_base.ignore):
        return "takes files back out of an earlier pattern, and there is none."
    if knowledge_base.path and pattern.startswith(f"{knowledge_base.path.rstrip('/')}/"):
        return f"is a whole path, so it matches nothing. {INSIDE}"
    return ""


def of_agents() -> Iterator[tuple[Agent, str]]:
    knowledge_bases = list(KnowledgeBase.objects.all())
    for agent in Agent.objects.only("name", "reads", "writes"):
        for label, folders in (("Reads", agent.reads), ("Writes", agent.writes)):
            for folder in folders:
                if _is_whole_path(folder, knowledge_bases):
                    yield agent, f"“{folder}” in {label} is a whole path, so it matches no note. {INSIDE}"


def _is_whole_path(folder: str, knowledge_bases: Sequence[KnowledgeBase]) -> bool:
    """`/policies` is none, as a slash before a knowledge base's own folder is allowed."""
    if not _WHOLE_PATH.match(folder):
        return False
    top = folder.strip("/").partition("/")[0]
    return not any(
        not _without_notes(each, [top]) if each.source_type else each.open_source().exists(top)
        for each in knowledge_bases
    )
