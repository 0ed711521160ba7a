"""A knowledge base as it is now. Only files that changed since the stored index are read."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import orjson
from django.db import transaction
from django.utils import timezone

from kebivo.core.bulk import update_rows, upsert_rows
from kebivo.lib.errors import Refusal
from knowledge.dating import Dating
from knowledge.documents import EarlierVersion
from knowledge.earlier_texts import EarlierTexts
from knowledge.formats.conversion import Reading, read_notes, read_text, version_of
from knowledge.formats.converters import is_markdown_name
from knowledge.formats.markdown.note import ParsedNote
from knowledge.formats.names import ENDINGS, endings_of, usual_formats
from knowledge.links.following import Followed, follow_links
from knowledge.links.resolver import Resolver
from knowledge.metadata import Facts, facts_of
from knowledge.models import KnowledgeBase, Note, NoteText, path_list
from knowledge.originals import original_of
from knowledge.owners import Owners
from knowledge.sites.table import Sites
from knowledge.sites.tree import Tree
from knowledge.sources.base import Listing, Original, Source

BATCH = 4_000
TEXT_BATCH, TEXT_BATCH_CHARACTERS = 1_000, 20_000_000
PLACING = ("stamp", "team_id", "targets", "leads", "address", "edit_address")
"""The columns that can change while a note's text stays the same."""
COLUMNS = ("knowledge_base_id", "path", "content_id", "parsed", "title", "status", "owner", "updated", *PLACING)


class Stored(NamedTuple):
    pk: int
    content_id: str
    parsed: str
    stamp: str
    team_id: int | None
    targets: str
    leads: str
    address: str
    edit_address: str


class Index:
    """Provides `Documents`."""

    def __init__(
        self,
        knowledge_base: KnowledgeBase,
        *,
        will_save: bool,
        progress: Callable[[str], None] = lambda text: None,
        source: Source | None = None,
    ) -> None:
        """To save the index of a remote source, give the `source` that a sync returned."""
        self.knowledge_base, self.will_save, self.progress = knowledge_base, will_save, progress
        self.source = source or knowledge_base.open_source()
        self.listing = _list(knowledge_base, self.source)
        self.paths, self.unread = _notes_and_unread(knowledge_base, self.source, self.listing)
        if not self.paths and knowledge_base.pk and knowledge_base.notes.exists():
            raise Refusal(f"{_named(knowledge_base)} had notes and has none now.")
        self._read: dict[str, Reading] = {}
        self.dating = Dating(self)

    @cached_property
    def _stored(self) -> dict[str, Stored]:
        rows = self.knowledge_base.notes.values_list("path", *Stored._fields) if self.knowledge_base.pk else []
        return {row[0]: Stored._make(row[1:]) for row in rows}

    @cached_property
    def notes(self) -> dict[str, ParsedNote]:
        self._read_changed()
        return {path: ParsedNote._make(orjson.loads(self._parsed(path))) for path in self.paths}

    def _parsed(self, path: str) -> bytes | str:
        return self._read[path].parsed if path in self._read else self._stored[path].parsed

    def _is_unchanged(self, path: str) -> bool:
        """An empty stamp proves nothing, and a row from another version of the parser is of no use."""
        row, stamp = self._stored.get(path), self.listing.watched[path]
        return bool(row and stamp and row.stamp == stamp and row.content_id.startswith(f"{version_of(path)}:"))

    def _read_changed(self) -> None:
        """Texts are stored as they come, so that they are never all in memory."""
        unsure = [path for path in self.paths if not self._is_unchanged(path)]
        files = [(path, self._stored[path].content_id if path in self._stored else "") for path in unsure]
        readings = read_notes(self.source, files, keep_text=self.will_save)
        texts: list[tuple[str, str]] = []
        characters = 0
        for done, (path, reading) in enumerate(zip(unsure, readings, strict=True)):
            if reading.parsed:
                self._read[path] = reading._replace(text="")
                if self.will_save:
                    texts.append((reading.digest, reading.text))
                    characters += len(reading.text)
            is_full = len(texts) == TEXT_BATCH or characters > TEXT_BATCH_CHARACTERS
            if is_full or (texts and done == len(unsure) - 1):
                with transaction.atomic():
                    upsert_rows(NoteText, ("digest", "text"), sorted(texts), unique=1)
                texts, characters = [], 0
            if done % 500 == 0 or not is_markdown_name(path):
                self.progress(f"reading notes, {done:,} of {len(unsure):,}")

    @cached_property
    def facts(self) -> dict[str, Facts]:
        zone = self.knowledge_base.zone
        return {path: facts_of(note, zone) for path, note in self.notes.items()}

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.listing.files, self.listing.folders, self.notes, self.source.exists)

    @cached_property
    def sites(self) -> Sites:
        tree, base = Tree(self.source, self.notes, self.resolver), self.knowledge_base
        return Sites(tree, self.listing.files, generator=base.site, url=base.site_url)

    @cached_property
    def links(self) -> dict[str, Followed]:
        return follow_links(self.sites)

    @cached_property
    def links_in(self) -> Counter[str]:
        return Counter(target for links in self.links.values() for target in links.targets)

    @cached_property
    def owners(self) -> Owners:
        return Owners(self.knowledge_base, holds_pages=self.source.holds_pages)

    def team_id(self, path: str) -> int | None:
        return self.owners.team_id(path, self.facts[path].owner if path in self.facts else "")

    def original_of(self, path: str) -> Original:
        return original_of(path, source=self.source, sites=self.sites, edit_url=self.knowledge_base.edit_url)

    def text_of(self, path: str) -> str | None:
        """A note that had to be converted is taken from the index, where that has it."""
        if self.knowledge_base.pk and not is_markdown_name(path) and path in self.notes:
            if self.notes[path].unreadable:
                return None
            if text := NoteText.objects.filter(pk=self.digest_of(path)).values_list("text", flat=True).first():
                return text
        return read_text(self.source, path)

    def earlier_of(self, path: str) -> list[EarlierVersion]:
        return self._earlier.of(path)

    @cached_property
    def _earlier(self) -> EarlierTexts:
        before = {path: row.content_id for path, row in self._stored.items()}
        return EarlierTexts(self, before, {path: self.digest_of(path) for path in self.notes})

    def digest_of(self, path: str) -> str:
        return self._read[path].digest if path in self._read else self._stored[path].content_id

    def digests_read(self) -> dict[str, str]:
        return {path: reading.digest.partition(":")[2] for path, reading in self._read.items() if reading.digest}

    def save(self) -> None:
        """In short transactions, so that intake never waits long. Each row is true by itself."""
        fresh, touched = [], []
        for path, links in self.links.items():
            stamp, targets = self.listing.watched[path], path_list(*sorted(links.targets))
            leads = orjson.dumps(links.leads).decode() if links.leads else ""
            placing = (stamp, self.team_id(path), targets, leads, *self.original_of(path))
            if reading := self._read.get(path):
                title, status, owner, updated, *_ = self.facts[path]
                content = (reading.digest, reading.parsed.decode(), title, status, owner)
                fresh.append((self.knowledge_base.pk, path, *content, updated and updated.isoformat(), *placing))
            elif (row := self._stored[path])[-len(PLACING) :] != placing:
                touched.append(Note(pk=row.pk, **dict(zip(PLACING, placing, strict=True))))
        missing = [row.pk for path, row in self._stored.items() if path not in self.notes]
        gone = [] if self.source.sync_problem else missing
        self._earlier.save()
        for start in range(0, max(len(fresh), len(touched), len(gone)), BATCH):
            with transaction.atomic():
                upsert_rows(Note, COLUMNS, fresh[start : start + BATCH], unique=2)
                update_rows(touched[start : start + BATCH], [name.removesuffix("_id") for name in PLACING])
                Note.objects.filter(pk__in=gone[start : start + BATCH]).delete()
        replaced = [
            row.content_id for path, row in self._stored.items() if path in self._read or path not in self.notes
        ]
        for start in range(0, len(replaced), BATCH):
            NoteText.objects.filter(digest__in=replaced[start : start + BATCH], notes=None).delete()
        self.dating.save()
        self.knowledge_base.holds_pages = holds_pages = self.source.holds_pages
        KnowledgeBase.objects.filter(pk=self.knowledge_base.pk).update(
            indexed_at=timezone.now(), holds_pages=holds_pages
        )


def _notes_and_unread(knowledge_base: KnowledgeBase, source: Source, listing: Listing) -> tuple[list[str], list[str]]:
    own = tuple(f"{Path(folder).as_posix().lower()}/" for folder in (knowledge_base.tests, knowledge_base.reports))
    known = endings_of(ENDINGS)
    found = [path for path in listing.watched if (name := path.lower()).endswith(known) and not name.startswith(own)]
    chosen = endings_of(knowledge_base.formats or usual_formats(found, holds_pages=source.holds_pages))
    notes = {path for path in found if path.lower().endswith(chosen)}
    return sorted(notes), sorted(path for path in found if path not in notes)


def _named(knowledge_base: KnowledgeBase) -> str:
    return f"The {'source' if knowledge_base.source_type else 'folder'} of {knowledge_base}, {knowledge_base.location},"


def _list(knowledge_base: KnowledgeBase, source: Source) -> Listing:
    try:
        return source.list_files(ignore=knowledge_base.ignore)
    except OSError as error:
        raise Refusal(f"{_named(knowledge_base)} can't be read: {error.strerror}.") from error
    except ValueError as error:
        raise Refusal(f"An ignore pattern of {knowledge_base} is not valid: {error}") from error
