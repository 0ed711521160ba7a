"""Keeps what a note said before each change, so that a reply can be held against the note of its own time."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from django.db import transaction
from django.utils import timezone

from knowledge.documents import EarlierVersion
from knowledge.models import EarlierText, KnowledgeBase, NoteText, text_digest
from knowledge.models.notes import notes_changed

if TYPE_CHECKING:
    from knowledge.index import Index

KEPT_FOR = timedelta(days=90)
MOST_COMPARED = 50
BATCH = 50


class EarlierTexts:
    """`before` and `after` have each note's digest: in the stored index, and now."""

    def __init__(self, index: "Index", before: dict[str, str], after: dict[str, str]) -> None:
        self.source, self.knowledge_base, self.before = index.source, index.knowledge_base, before
        self._unsaved = _changed(before, after, is_whole=not index.source.sync_problem)

    def of(self, path: str) -> list[EarlierVersion]:
        """The oldest first."""
        if not self.knowledge_base.pk:
            return []
        rows = EarlierText.objects.filter(knowledge_base=self.knowledge_base, path=path, until__gte=_oldest())
        found = list(reversed(rows.order_by("-until", "-pk")[:MOST_COMPARED]))
        if path in self._unsaved:
            found += self._rows([path])
        return [EarlierVersion(row.text, row.until.timestamp()) for row in found]

    def save(self) -> None:
        """Before the index drops the texts that were replaced."""
        paths = iter(sorted(self._unsaved))
        while some := list(islice(paths, BATCH)):
            texts = list(self._rows(some))
            with transaction.atomic():
                EarlierText.objects.bulk_create(texts)
                notes_changed.send(EarlierText, knowledge_base=self.knowledge_base, texts=texts)
        self._unsaved = set()
        drop_expired_texts()  # where cron runs the audit, there may be no worker to do it

    def _rows(self, paths: list[str]) -> Iterator[EarlierText]:
        digests = [self.before[path] for path in paths if path in self.before]
        texts = dict(NoteText.objects.filter(pk__in=digests).values_list("pk", "text"))
        for path in paths:
            text = texts.get(self.before[path]) if path in self.before else ""
            if text is not None:  # or another process has saved this change meanwhile
                yield EarlierText(knowledge_base=self.knowledge_base, path=path, text=text, until=self._time_of(path))

    def _time_of(self, path: str) -> datetime:
        """The source's own time for the change, where that lies between the last look and this one."""
        now, modified = timezone.now(), self.source.modified_at(path)
        if modified is None or not self._last_look <= modified <= now.timestamp():
            return now
        return datetime.fromtimestamp(modified, UTC)

    @cached_property
    def _last_look(self) -> float:
        """A look takes a while, and is dated by its end."""
        indexed_at = KnowledgeBase.objects.values_list("indexed_at", flat=True).get(pk=self.knowledge_base.pk)
        return ((indexed_at or self.knowledge_base.created_at) - timedelta(hours=1)).timestamp()


def _changed(before: dict[str, str], after: dict[str, str], *, is_whole: bool) -> set[str]:
    """A new note said nothing before, unless it was only moved, or all are new. A new parser changes no note."""
    known = set(map(text_digest, before.values()))
    changed = {path for path in before.keys() & after.keys() if text_digest(before[path]) != text_digest(after[path])}
    if before:
        changed.update(path for path in after.keys() - before.keys() if text_digest(after[path]) not in known)
    if is_whole:
        changed.update(before.keys() - after.keys())
    return changed


def _oldest() -> datetime:
    return timezone.now() - KEPT_FOR


def drop_expired_texts() -> None:
    EarlierText.objects.filter(until__lt=_oldest()).delete()
