"""A knowledge base as it is now. Only files that changed since the stored index are read."""

import os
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
from knowledge.formats.conversion import Reading, read_notes
from knowledge.formats.markdown.note import VERSION, ParsedNote
from knowledge.links.resolver import Broken, Resolver
from knowledge.metadata import Facts, facts_of
from knowledge.models import KnowledgeBase, Note, NoteText, path_list
from knowledge.owners import Owners
from knowledge.sources.folder import Listing, is_note_name, list_files

BATCH = 4_000
TEXT_BATCH = 1_000
COLUMNS = ("knowledge_base_id", "path", "stamp", "content_id", "title", "status", "owner", "team_id", "updated")


class Stored(NamedTuple):
    pk: int
    stamp: str
    content_id: str
    team_id: int | None
    targets: str
    parsed: str


class Index:
    def __init__(
        self, knowledge_base: KnowledgeBase, *, will_save: bool, progress: Callable[[str], None] = lambda text: None
    ) -> None:
        self.knowledge_base, self.will_save, self.progress = knowledge_base, will_save, progress
        self.listing = _list(knowledge_base)
        own = tuple(f"{Path(folder).as_posix().lower()}/" for folder in (knowledge_base.tests, knowledge_base.reports))
        self.paths = sorted(p for p in self.listing.watched if is_note_name(p) and not p.lower().startswith(own))
        if not self.paths and knowledge_base.pk and knowledge_base.notes.exists():
            raise Refusal(f"The folder of {knowledge_base}, {knowledge_base.path}, had notes and has none now.")
        self._read: dict[str, Reading] = {}

    @cached_property
    def _stored(self) -> dict[str, Stored]:
        rows = self.knowledge_base.notes.values_list("path", *Stored._fields) if self.knowledge_base.pk else []
        return {row[0]: Stored._make(row[1:]) for row in rows}

    @cached_property
    def notes(self) -> dict[str, ParsedNote]:
        stored, current = self._stored, f"{VERSION}:"
        unsure = [
            path
            for path in self.paths
            if not (
                (row := stored.get(path))
                and row.stamp == self.listing.watched[path] != ""
                and row.content_id.startswith(current)
            )
        ]
        files = [(self.listing.on_disk(path), stored[path].content_id if path in stored else "") for path in unsure]
        texts: list[tuple[str, str]] = []
        for done, (path, reading) in enumerate(zip(unsure, read_notes(files, keep_text=self.will_save), strict=True)):
            if reading.parsed:
                self._read[path] = reading._replace(text="")
                texts += [(reading.digest, reading.text)] * self.will_save
            if len(texts) == TEXT_BATCH or (texts and done == len(unsure) - 1):
                with transaction.atomic():
                    upsert_rows(NoteText, ("digest", "text"), sorted(texts), unique=1)
                texts.clear()
            if done % 500 == 0:
                self.progress(f"reading notes, {done:,} of {len(unsure):,}")
        return {
            path: ParsedNote._make(orjson.loads(self._read[path].parsed if path in self._read else stored[path].parsed))
            for path in self.paths
        }

    @cached_property
    def facts(self) -> dict[str, Facts]:
        zone = self.knowledge_base.zone
        return {path: facts_of(note, zone) for path, note in self.notes.items()}

    @cached_property
    def resolver(self) -> Resolver:
        listing = self.listing
        return Resolver(listing.files, listing.folders, self.notes, lambda path: os.path.exists(listing.on_disk(path)))  # noqa: PTH110

    @cached_property
    def links(self) -> dict[str, tuple[set[str], list[Broken]]]:
        return {path: self.resolver.follow_all(path) for path in self.notes}

    @cached_property
    def links_in(self) -> Counter[str]:
        return Counter(target for targets, _ in self.links.values() for target in targets)

    @cached_property
    def owners(self) -> Owners:
        return Owners(self.knowledge_base)

    def team_id(self, path: str) -> int | None:
        return self.owners.team_id(path, self.facts[path].owner if path in self.facts else "")

    def digest_of(self, path: str) -> str:
        return self._read[path].digest if path in self._read else self._stored[path].content_id

    def digests_read(self) -> dict[str, str]:
        """The content digests of the notes that this run has opened so far."""
        return {path: reading.digest.partition(":")[2] for path, reading in self._read.items() if reading.digest}

    def save(self) -> None:
        """In short transactions, so that intake never waits long. Each row is true by itself."""
        fresh, touched = [], []
        for path, (targets, _) in self.links.items():
            stamp, team_id, listed = self.listing.watched[path], self.team_id(path), path_list(*sorted(targets))
            if reading := self._read.get(path):
                title, status, owner, updated, *_ = self.facts[path]
                facts = (title, status, owner, team_id, updated and updated.isoformat())
                content = (listed, reading.parsed.decode())
                fresh.append((self.knowledge_base.pk, path, stamp, reading.digest, *facts, *content))
            elif (row := self._stored[path]).stamp != stamp or row.team_id != team_id or row.targets != listed:
                touched.append(Note(pk=row.pk, stamp=stamp, team_id=team_id, targets=listed))
        gone = [row.pk for path, row in self._stored.items() if path not in self.notes]
        for start in range(0, max(len(fresh), len(touched), len(gone)), BATCH):
            with transaction.atomic():
                upsert_rows(Note, (*COLUMNS, "targets", "parsed"), fresh[start : start + BATCH], unique=2)
                update_rows(touched[start : start + BATCH], ["stamp", "team", "targets"])
                Note.objects.filter(pk__in=gone[start : start + BATCH]).delete()
        replaced = [
            row.content_id for path, row in self._stored.items() if path in self._read or path not in self.notes
        ]
        for start in range(0, len(replaced), BATCH):
            NoteText.objects.filter(digest__in=replaced[start : start + BATCH], notes=None).delete()
        KnowledgeBase.objects.filter(pk=self.knowledge_base.pk).update(indexed_at=timezone.now())


def _list(knowledge_base: KnowledgeBase) -> Listing:
    try:
        return list_files(Path(knowledge_base.path), ignore=knowledge_base.ignore)
    except OSError as error:
        raise Refusal(
            f"The folder of {knowledge_base}, {knowledge_base.path}, can't be read: {error.strerror}."
        ) from error
    except ValueError as error:
        raise Refusal(f"An ignore pattern of {knowledge_base} is not valid: {error}") from error
