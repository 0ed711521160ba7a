"""Reports and the digest cover everything since the previous digest, however many runs there were."""

from collections import Counter
from dataclasses import replace
from datetime import datetime, time, timedelta
from typing import Any

from django.db.models import Count, Q

from audit.checks.table import CHECKS
from audit.findings.kinds import KINDS
from audit.findings.matching import flags_of
from audit.models import Finding, Run, is_listed
from audit.reporting.digest import LEFT_OUT, Line, PeriodResult, line_for
from audit.results import LEFT_WAITING, UNSYNCED_WRITES, Result
from knowledge.models import KnowledgeBase


def _midnight(knowledge_base: KnowledgeBase, now: datetime) -> datetime:
    return datetime.combine(now.astimezone(knowledge_base.zone).date(), time(), knowledge_base.zone)


def runs_in_period(knowledge_base: KnowledgeBase, now: datetime) -> list[Run]:
    """Where no digest is posted, the period is the local day."""
    runs = knowledge_base.runs.filter(is_posted=False, problem="").order_by("pk")
    is_ever_posted = knowledge_base.digest_at or knowledge_base.runs.filter(is_posted=True).exists()
    if not (is_ever_posted and knowledge_base.digest_to.exists()):
        runs = runs.filter(started_at__gte=_midnight(knowledge_base, now))
    return list(runs)


def runs_of_day(knowledge_base: KnowledgeBase, now: datetime) -> list[Run]:
    midnight = _midnight(knowledge_base, now)
    that_day = (midnight, midnight + timedelta(days=1, microseconds=-1))
    return list(knowledge_base.runs.filter(problem="", started_at__range=that_day).order_by("pk"))


def runs_to_report(knowledge_base: KnowledgeBase, now: datetime) -> list[Run]:
    """A second run replaces the day's reports, so they cover the day's posted runs too."""
    return sorted({*runs_in_period(knowledge_base, now), *runs_of_day(knowledge_base, now)}, key=lambda run: run.pk)


def results_of(knowledge_base: KnowledgeBase, runs: list[Run]) -> dict[str, Result]:
    results = {check: merged(check, runs) for check in CHECKS}
    run_ids = {run.pk for run in runs}
    is_acknowledged = Q(status=Finding.Status.ACKNOWLEDGED, is_noise=False, run__gte=min(run_ids))
    findings = knowledge_base.findings.filter(is_listed() | is_acknowledged)
    for finding in findings.defer("details").order_by("-weight", "pk"):
        result, flags = results[finding.check_name], flags_of(finding)
        last_run = max([finding.run_id, *finding.added_in.values()])
        for flag in flags:
            flag.is_new = not finding.is_in_backlog and finding.added_in.get(flag.path, finding.run_id) in run_ids
        if finding.status == Finding.Status.ACKNOWLEDGED:
            result.acknowledged += flags
        elif finding.is_in_backlog:
            result.flags += flags
        elif not result.has_run or (KINDS[finding.code].is_event and last_run < min(run_ids)):
            result.earlier += flags
        else:
            result.flags += flags
    dropped = knowledge_base.findings.filter(
        status=Finding.Status.UNCHECKED, is_noise=False, closed_at__gte=runs[0].started_at
    )
    for check, number in dropped.order_by().values_list("check_name").annotate(Count("pk")):
        results[check].no_longer_checked = number
    return dict(results)


def merged(check: str, runs: list[Run]) -> PeriodResult:
    tried = [PeriodResult(**run.results[check]) for run in runs if check in run.results]
    if not tried:
        return PeriodResult(skipped=LEFT_OUT.skipped)
    latest = tried[-1]
    if not CHECKS[check].is_cumulative or not latest.has_run:
        return latest
    counts: Counter[str] = Counter()
    for result in tried:
        del counts[LEFT_WAITING]
        counts.update(result.counts)
    was_only_quiet = counts["messages"] and not latest.counts.get("messages")
    earlier_limits = [limit for each in tried[:-1] for limit in each.limits if limit != UNSYNCED_WRITES]
    return replace(
        latest,
        counts=dict(counts),
        caution="" if was_only_quiet else latest.caution,
        limits=list(dict.fromkeys(earlier_limits + latest.limits)),
        rows=[row for each in tried for row in each.rows],
    )


def lines_of(
    knowledge_base: KnowledgeBase, runs: list[Run], results: dict[str, Result], *, is_plain: bool = False
) -> list[Line]:
    """Until there is an earlier run to compare with, calling everything new says nothing."""
    has_earlier = knowledge_base.runs.filter(pk__lt=runs[0].pk, problem="").exists()
    return [
        line_for(check, result, show_new=has_earlier and not CHECKS[check].is_cumulative, is_plain=is_plain)
        for check, result in results.items()
    ]


def with_plain_words(
    lines: list[Line], knowledge_base: KnowledgeBase, runs: list[Run], results: dict[str, Result]
) -> list[dict[str, Any]]:
    """What `lines_of` gave for these, as a run stores it."""
    plain_lines = lines_of(knowledge_base, runs, results, is_plain=True)
    return [{**line, "plain": plain["text"]} for line, plain in zip(lines, plain_lines, strict=True)]
