"""The few things that ranking needs of a gap and its reports, as plain values, since it reads many."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db.models import QuerySet, Value
from django.db.models.functions import Coalesce

from feedback.gaps.found import OF_A_CORRECTION
from feedback.gaps.models import Cause, GapGroup, Report, Work
from feedback.gaps.models.groups import GapGroupQuerySet
from feedback.write_next.demand import Asked, Demand, demand_of, score_at
from kebivo.core.blanking import REMOVED

Askings = Mapping[UUID, Sequence[Asked]]
CAME_BACK = 1
"""Added to a row's score, so a fix that hasn't held counts double."""


class Gap(NamedTuple):
    id: UUID
    project_id: UUID
    topic_id: UUID | None
    note_id: int | None
    work: str
    cause: str
    heading: str | None
    times: int
    last_asked: datetime
    reopen_count: int
    assignee_id: int | None
    people: int | None
    demand: float | None

    @property
    def counted(self) -> Demand:
        """Without reading its reports: as the worker last counted, or else as if each were another person's."""
        if self.people and self.demand:
            return Demand(self.people, self.demand, is_exact=False)
        times = self.times or 1
        return Demand(times, score_at(self.last_asked) + math.log2(times), is_exact=False)


def to_rank(groups: GapGroupQuerySet) -> GapGroupQuerySet:
    """Nobody can write for a question that has been erased."""
    return groups.waiting().exclude(question=REMOVED)


def read_gaps(groups: QuerySet[GapGroup]) -> list[Gap]:
    work = (Coalesce("work__kind", Value(Work.LOOK.value)), Coalesce("work__cause", Value(Cause.UNCHECKED.value)))
    rows = groups.order_by().values_list(
        *("pk", "project", "topic", "work__note", *work, "work__heading"),
        *("occurrence_count", "last_seen_at", "reopen_count", "assignee", "work__people", "work__demand"),
    )
    return [Gap(*row) for row in rows]


def read_askings(gap_ids: Collection[UUID]) -> dict[UUID, list[Asked]]:
    askings = defaultdict(list)
    reports = Report.objects.filter(group__in=gap_ids)
    for gap_id, at, user, conversation, key in reports.values_list(
        "group", "created_at", "user_reference", "conversation_id", "miss_key"
    ):
        askings[gap_id].append(Asked(at, user, conversation, key.removesuffix(OF_A_CORRECTION)))
    return dict(askings)


def by_row(gaps: Iterable[Gap]) -> list[list[Gap]]:
    """A gap with no note joins its topic's largest row, as that note is a likelier home for it than a new one."""
    rows: list[list[Gap]] = []
    topics: dict[tuple[UUID, UUID | None], dict[int | None, list[Gap]]] = defaultdict(lambda: defaultdict(list))
    for gap in gaps:
        if gap.topic_id or gap.note_id:
            topics[gap.project_id, gap.topic_id][gap.note_id].append(gap)
        else:
            rows.append([gap])
    for notes in topics.values():
        if len(notes) > 1 and (unplaced := notes.pop(None, None)):
            notes[max(notes, key=lambda pk: (len(notes[pk]), pk))] += unplaced
        rows += notes.values()
    return rows


def demand_for(gaps: Sequence[Gap], askings: Askings) -> Demand:
    read = [asked for gap in gaps for asked in askings.get(gap.id, ())]
    return demand_of(read, [gap.counted for gap in gaps if gap.id not in askings])


def score_of(gaps: Sequence[Gap], demand: Demand) -> float:
    return demand.score + (CAME_BACK if any(gap.reopen_count for gap in gaps) else 0)
