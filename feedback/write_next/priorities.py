"""For a backlog too long for a page to read, stores which gaps are in the best rows, and how many asked each."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Sum

from feedback.gaps.models import GapGroup, GapWork
from feedback.write_next.demand import Asked
from feedback.write_next.gaps import Askings, Gap, by_row, demand_for, read_askings, read_gaps, score_of, to_rank
from kebivo.core.bulk import update_rows

GAPS_READ, REPORTS_READ = 300, 2_000
"""The most that a page reads, so that Home opens as quickly however much is waiting."""
GAPS_OF_A_ROW = 30
"""So many of each team's get their row's priority, or one vast row would be all that a page reads."""
AT_ONCE = 500
STORED = ("priority", "people", "demand")


def is_backlog_long() -> bool:
    waiting = to_rank(GapGroup.objects.all())
    if waiting.values("pk")[GAPS_READ:].exists():
        return True
    return bool(waiting.aggregate(reports=Sum("occurrence_count", default=0))["reports"] > REPORTS_READ)


def store_priorities() -> None:
    waiting = to_rank(GapGroup.objects.all())
    GapWork.objects.filter(~Exists(waiting.filter(pk=OuterRef("pk"))), priority__isnull=False).update(priority=None)
    for rows in _batches(by_row(read_gaps(waiting))):
        _store(rows)


def _store(rows: list[list[Gap]]) -> None:
    ids = [gap.id for row in rows for gap in row]
    askings: dict[UUID, list[Asked]] = {}
    stored: dict[UUID, list[object]] = {}
    teams = defaultdict(list)
    for start in range(0, len(ids), AT_ONCE):  # one row may hold more gaps than a query takes
        some = ids[start : start + AT_ONCE]
        askings |= read_askings(some)
        stored |= {pk: rest for pk, *rest in GapWork.objects.filter(pk__in=some).values_list("pk", *STORED)}
        for gap_id, team_id in GapGroup.teams.through.objects.filter(gapgroup__in=some).values_list("gapgroup", "team"):
            teams[gap_id].append(team_id)
    changed = [
        GapWork(group_id=pk, **dict(zip(STORED, values, strict=True)))
        for row in rows
        for pk, values in _values_for(row, askings, teams)
        if stored.get(pk, values) != values
    ]
    with transaction.atomic():
        update_rows(changed, STORED)


def _batches(rows: list[list[Gap]]) -> Iterator[list[list[Gap]]]:
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        if (size := size + len(row)) >= AT_ONCE:
            yield batch
            batch, size = [], 0
    yield batch


def _values_for(
    row: list[Gap], askings: Askings, teams: Mapping[UUID, list[int]]
) -> Iterator[tuple[UUID, list[float]]]:
    own = {gap.id: demand_for([gap], askings) for gap in row}
    of_row, places = score_of(row, demand_for(row, askings)), Counter[frozenset[int]]()
    for pk, demand in sorted(own.items(), key=lambda pair: (-pair[1].score, pair[0])):
        places[owners := frozenset(teams[pk])] += 1
        priority = of_row if places[owners] <= GAPS_OF_A_ROW else demand.score
        yield pk, [round(priority, 6), demand.people, round(demand.score, 6)]
