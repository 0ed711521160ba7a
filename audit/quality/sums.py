"""The one way to change counted questions, which changes their weekly sums in the same transaction."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from typing import Any, NamedTuple
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Q

from audit.models import CountedQuestion, WeeklySum
from audit.quality.outcomes import OUTCOMES, outcome_of, week_of
from kebivo.core.bulk import update_rows

COUNTS_LOCK = 0x6B656272
FIELDS = {field.attname: field.name for field in CountedQuestion._meta.concrete_fields}


class Cell(NamedTuple):
    is_by_topic: bool
    week: date
    project_id: UUID | None
    team_id: int | None
    agent: str
    topic_id: UUID | None


def lock_counts() -> None:
    """Until the transaction ends. Take it after any other lock, and before reading. SQLite has one writer anyway."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [COUNTS_LOCK])


class Recount:
    def __init__(self) -> None:
        self._rows: dict[int, CountedQuestion] = {}
        self._before: dict[int, dict[str, Any]] = {}
        self._added: list[CountedQuestion] = []
        self._removed: set[int] = set()
        self._changes: dict[Cell, Counter[str]] = defaultdict(Counter)

    def edit(self, rows: Iterable[CountedQuestion]) -> list[CountedQuestion]:
        """Takes rows that were read inside `recounting`. What is set on those that it returns is saved."""
        editable = []
        for row in rows:
            if row.pk not in self._rows:
                self._rows[row.pk], self._before[row.pk] = row, {name: getattr(row, name) for name in FIELDS}
                self._count(row, -1)
            editable.append(self._rows[row.pk])
        return editable

    def add(self, row: CountedQuestion) -> None:
        self._added.append(row)

    def remove(self, row: CountedQuestion) -> None:
        self._removed.add(self.edit([row])[0].pk)

    def _count(self, row: CountedQuestion, change: int) -> None:
        place = (week_of(row.asked_at), row.project_id, row.team_id)
        self._changes[Cell(False, *place, row.agent, None)][row.outcome] += change
        self._changes[Cell(True, *place, "", row.topic_id)][row.outcome] += change

    def save(self) -> None:
        kept = [row for pk, row in self._rows.items() if pk not in self._removed]
        for row in (*kept, *self._added):
            row.outcome = outcome_of(
                row.ending, is_rated_down=row.is_rated_down, is_reported=row.is_reported, is_wrong=row.is_wrong
            )
            self._count(row, 1)
        by_fields = defaultdict(list)  # only what has changed, so that no erasure in between is undone
        for row in kept:
            if names := tuple(FIELDS[name] for name, was in self._before[row.pk].items() if getattr(row, name) != was):
                by_fields[names].append(row)
        CountedQuestion.objects.filter(pk__in=self._removed).delete()
        for names, rows in by_fields.items():
            update_rows(rows, names)
        CountedQuestion.objects.bulk_create(self._added)
        _add_to_sums({cell: change for cell, change in self._changes.items() if any(change.values())})


@contextmanager
def recounting() -> Iterator[Recount]:
    with transaction.atomic():
        lock_counts()
        recount = Recount()
        yield recount
        recount.save()


def _add_to_sums(changes: dict[Cell, Counter[str]]) -> None:
    weeks, topics = {cell.week for cell in changes}, {cell.topic_id for cell in changes} - {None}
    by_topic = Q(Q(topic=None) | Q(topic__in=topics), is_by_topic=True, week__in=weeks)
    stored = defaultdict(list)
    for row in WeeklySum.objects.filter(by_topic | Q(is_by_topic=False, week__in=weeks)):
        stored[Cell(*(getattr(row, name) for name in Cell._fields))].append(row)
    new, changed, spare = list[WeeklySum](), list[WeeklySum](), list[WeeklySum]()
    for cell, change in changes.items():
        rows = stored[cell] or [WeeklySum(**cell._asdict())]
        totals = {name: change[name] + sum(getattr(row, name) for row in rows) for name in OUTCOMES}
        if any(totals.values()):
            kept = rows.pop()
            vars(kept).update(totals)
            (changed if kept.pk else new).append(kept)
        spare += rows
    WeeklySum.objects.filter(pk__in=[row.pk for row in spare]).delete()
    update_rows(changed, OUTCOMES)
    WeeklySum.objects.bulk_create(new)
