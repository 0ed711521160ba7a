"""The true answer rate from the marks that a person may see, beside Kebivo's own rate for the same teams and weeks."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from math import ceil, floor
from typing import NamedTuple
from uuid import UUID

from django.db.models import Count, Q, Sum

from audit.models import SpotCheck, SpotSample, WeeklySum
from audit.quality.outcomes import ANSWERED, OUTCOMES
from audit.quality.spot_checks.estimates import Estimate, Stratum, estimate, marks_needed
from kebivo.core.models import User

Mark = SpotCheck.Mark


class Percent(NamedTuple):
    share: int
    low: int
    high: int

    @property
    def is_exact(self) -> bool:
        return self.low == self.high


@dataclass(frozen=True, kw_only=True)
class Results:
    since: date
    picked: int
    judged: int
    set_aside: int
    """Those of `judged` whose week has too few marks as yet."""
    unsure: int
    waiting: int
    lost: int
    """Their text went before they were marked."""
    needed: int
    right: Percent | None
    agreed: Percent | None
    got_past: int
    """Marked as failed, and counted as answered."""
    kebivos: int | None
    """Its answer rate, in percent."""
    questions: int
    """Those that the marks speak for."""
    asked: int


class _Picked(NamedTuple):
    sample_id: int
    week: date
    team_id: int | None
    project_id: UUID | None
    outcome: str
    mark: str
    is_removed: bool

    @property
    def is_judged(self) -> bool:
        return self.mark == Mark.RIGHT or self.mark in SpotCheck.FAILED


def results_for(user: User) -> Results | None:
    """None where nothing was picked for them lately."""
    checks = SpotCheck.objects.visible_to(user).recent().annotate(is_removed=Q(turns__isnull=True))
    about = ("question__team", "question__project", "question__outcome")
    picked = list(map(_Picked._make, checks.values_list("sample", "sample__week", *about, "mark", "is_removed")))
    judged = [each for each in picked if each.is_judged]
    unmarked = Counter(each.is_removed for each in picked if not each.mark)
    if unmarked[True] == len(picked):
        return None
    sizes, since = _sizes(picked), min(each.week for each in picked)
    pooled = _to_pool(judged, sizes)
    right = _strata(pooled, sizes, lambda each: each.mark == Mark.RIGHT)
    agreed = _strata(pooled, sizes, lambda each: (each.mark == Mark.RIGHT) == (each.outcome == ANSWERED))
    kebivos, asked = _own_rate(user, picked, pooled, since)
    return Results(
        since=since,
        picked=len(picked),
        judged=len(judged),
        set_aside=len(judged) - len(pooled),
        unsure=sum(each.mark == Mark.UNSURE for each in picked),
        waiting=unmarked[False],
        lost=unmarked[True],
        needed=marks_needed(right),
        right=_in_percent(estimate(right)),
        agreed=_in_percent(estimate(agreed)),
        got_past=sum(each.mark != Mark.RIGHT and each.outcome == ANSWERED for each in pooled),
        kebivos=kebivos,
        questions=min(asked, sum(each.questions for each in right)),
        asked=asked,
    )


def _sizes(picked: list[_Picked]) -> dict[int, int]:
    """By sample, how many questions these stand for. Where notes have changed hands, they are only part of one."""
    seen = Counter(each.sample_id for each in picked)
    samples = SpotSample.objects.filter(pk__in=seen).annotate(drawn=Count("checks", filter=Q(checks__is_drawn=True)))
    return {
        pk: seen[pk] if cutoff is None else round(questions * seen[pk] / max(drawn, seen[pk]))
        for pk, questions, cutoff, drawn in samples.values_list("pk", "questions", "cutoff", "drawn")
    }


def _to_pool(judged: list[_Picked], sizes: dict[int, int]) -> list[_Picked]:
    """A new week's first mark stands for all of that week. It mustn't take away the figure that the others give."""
    marks = Counter(each.sample_id for each in judged)
    well_marked = [each for each in judged if 2 * marks[each.sample_id] >= min(SpotSample.SIZE, sizes[each.sample_id])]
    for some in (judged, well_marked):
        if not marks_needed(_strata(some, sizes, bool)):
            return some
    return judged


def _strata(judged: list[_Picked], sizes: dict[int, int], is_hit: Callable[[_Picked], bool]) -> list[Stratum]:
    hits = defaultdict(list)
    for each in judged:
        hits[each.sample_id].append(is_hit(each))
    return [Stratum(sizes[pk], len(some), sum(some)) for pk, some in hits.items()]


def _own_rate(user: User, picked: list[_Picked], pooled: list[_Picked], since: date) -> tuple[int | None, int]:
    """For the teams' weeks that have marks, in the projects that were drawn from. And all that was asked since."""
    marked = {(each.week, each.team_id) for each in pooled}
    projects, until = {each.project_id for each in picked}, SpotSample.this_week()
    sums = WeeklySum.objects.visible_to(user).filter(is_by_topic=False, week__gte=since, week__lt=until)
    cells = sums.values_list("week", "team", "project", "project__spot_checks").annotate(*map(Sum, OUTCOMES))
    answered = covered = asked = 0
    for week, team_id, project_id, is_on, *counts in cells:
        asked += sum(counts)
        if (week, team_id) in marked and (is_on or project_id in projects):
            answered += counts[OUTCOMES.index(ANSWERED)]
            covered += sum(counts)
    return round(100 * answered / covered) if covered else None, asked


def _in_percent(found: Estimate | None) -> Percent | None:
    """Rounding never narrows the range."""
    if found is None:
        return None
    share = round(100 * found.share)
    if found.low == found.high:
        return Percent(share, share, share)
    return Percent(share, floor(100 * found.low), ceil(100 * found.high))
