"""Keeps the lowest lots of each team's week, and lets the other copies go.

The sample is then the same in whatever order and pieces the questions came. Nothing here looks at an outcome, at a
mark, or at whether the text is still there.
"""

import time
from collections import defaultdict
from datetime import date

from django.db import transaction
from django.db.models import Q

from audit.models import SpotCheck, SpotSample
from audit.models.spot_checks import SpotCheckQuerySet
from audit.quality.outcomes import week_of
from audit.quality.sums import lock_counts

BATCH = 500
TURN_SECONDS = 10


def _undrawn() -> SpotCheckQuerySet:
    """Those whose team is known, or known to be none."""
    return SpotCheck.objects.filter(Q(question__team__isnull=False) | Q(question__note_path__isnull=False), sample=None)


def _unwanted() -> SpotCheckQuerySet:
    return SpotCheck.objects.with_text().exclude(question__project__spot_checks=True)


def is_draw_due() -> bool:
    return _undrawn().exists() or _unwanted().exists()


def draw_samples(*, seconds: float = TURN_SECONDS) -> None:
    _unwanted().remove_text()
    deadline = time.monotonic() + seconds
    while _draw_batch() == BATCH and time.monotonic() < deadline:
        pass


@transaction.atomic
def _draw_batch() -> int:
    lock_counts()
    rows = list(_undrawn().values_list("pk", "lot", "question__asked_at", "question__team")[:BATCH])
    lots: dict[tuple[date, int], dict[int, int]] = defaultdict(dict)
    for pk, lot, asked_at, team_id in rows:
        lots[week_of(asked_at), team_id or 0][pk] = lot
    for (week, team_id), some in lots.items():
        _draw(SpotSample.objects.get_or_create(week=week, drawn_for=team_id)[0], some)
    return len(rows)


def _draw(sample: SpotSample, new: dict[int, int]) -> None:
    """`new` has the lots by their checks' ids."""
    lots = new | dict(sample.checks.filter(is_drawn=True).select_for_update().values_list("pk", "lot"))
    # Where a picked question turned out to be none, the next to come must not simply take the free place.
    ranked = sorted((lot, pk) for pk, lot in lots.items() if sample.cutoff is None or lot < sample.cutoff)
    if len(ranked) > SpotSample.SIZE:
        sample.cutoff = ranked[SpotSample.SIZE][0]
    sample.questions += len(new)
    sample.save()
    picked = {pk for _, pk in ranked[: SpotSample.SIZE]}
    SpotCheck.objects.filter(pk__in=picked & new.keys()).update(sample=sample, is_drawn=True)
    left_out = SpotCheck.objects.filter(pk__in=lots.keys() - picked)
    left_out.filter(mark="").delete()
    left_out.update(is_drawn=False)
