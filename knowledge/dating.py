"""Gathers what the ages of an index's notes are worked out from, and stores the source's dates for the console."""

from datetime import date, datetime
from functools import cached_property
from typing import TYPE_CHECKING

from django.db import transaction

from kebivo.core.bulk import update_rows
from knowledge.ages import Age, age_of, is_undated
from knowledge.models import HistoryMemo, Note, text_digest
from knowledge.sources.base import Dates

if TYPE_CHECKING:
    from knowledge.index import Index


class Dating:
    def __init__(self, index: "Index") -> None:
        self.index, self.knowledge_base = index, index.knowledge_base

    @cached_property
    def _undated(self) -> list[str]:
        return [path for path, note in self.index.notes.items() if is_undated(note, self.index.facts[path])]

    @cached_property
    def _memo(self) -> object:
        if not self.knowledge_base.pk:
            return None
        return HistoryMemo.objects.filter(pk=self.knowledge_base.pk).values_list("memo", flat=True).first()

    @cached_property
    def dates(self) -> Dates:
        """The source isn't asked where every note has a date of its own."""
        return self.index.source.history.last_changes(self.index.paths, self._memo) if self._undated else Dates({})

    @cached_property
    def _changed_on(self) -> dict[str, date]:
        times, zone = self.dates.times, self.knowledge_base.zone
        return {path: datetime.fromtimestamp(times[path], zone).date() for path in self._undated if path in times}

    def _confirmed_on(self) -> dict[str, date]:
        if not self.knowledge_base.pk:
            return {}
        rows = self.knowledge_base.confirmations.order_by("at").values_list("path", "digest", "at")
        return {
            path: at.astimezone(self.knowledge_base.zone).date()
            for path, digest, at in rows
            if path in self.index.notes and digest == text_digest(self.index.digest_of(path))
        }

    @cached_property
    def ages(self) -> dict[str, Age]:
        limits, history = self.knowledge_base.stale_limits, self.index.source.history.name
        changed, confirmed = self._changed_on, self._confirmed_on()
        return {
            path: age
            for path, facts in self.index.facts.items()
            if (
                age := age_of(
                    facts, limits, changed_on=changed.get(path), history=history, confirmed_on=confirmed.get(path)
                )
            )
        }

    def save(self) -> None:
        """After the notes' rows. While the history can't be read, they keep the dates that they have."""
        if self.dates.problem:
            return
        notes = (
            self.knowledge_base.notes.all() if self._changed_on else self.knowledge_base.notes.exclude(changed_on=None)
        )
        outdated = [
            Note(pk=pk, changed_on=self._changed_on.get(path))
            for pk, path, day in notes.values_list("pk", "path", "changed_on")
            if day != self._changed_on.get(path)
        ]
        if outdated:
            with transaction.atomic():
                update_rows(outdated, ["changed_on"])
        if self.dates.memo and self.dates.memo != self._memo:
            HistoryMemo.objects.update_or_create(knowledge_base=self.knowledge_base, defaults={"memo": self.dates.memo})
