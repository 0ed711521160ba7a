"""Reports and the digest cover everything since the previous digest, however many runs there were."""

from collections import Counter
from dataclasses import replace
from datetime import datetime, time

from django.db.models import Q

from audit.checks.table import CHECKS
from audit.findings.kinds import KINDS
from audit.findings.tracking import flags_of
from audit.models import Finding, Run
from audit.reporting.digest import Line, line_for
from audit.results import Result
from knowledge.models import KnowledgeBase


def runs_in_period(knowledge_base: KnowledgeBase, now: datetime) -> list[Run]:
    """Where no digest is posted, the period is the local day."""
    runs = knowledge_base.runs.filter(is_posted=False, problem="").order_by("pk")
    is_ever_posted = knowledge_base.digest_at or knowledge_base.runs.filter(is_posted=True).exists()
    if not (is_ever_posted and knowledge_base.digest_to.exists()):
        midnight = datetime.combine(now.astimezone(knowledge_base.zone).date(), time(), knowledge_base.zone)
        runs = runs.filter(started_at__gte=midnight)
    return list(runs)


def results_of(knowledge_base: KnowledgeBase, runs: list[Run]) -> dict[str, Result]:
    results = {check: _merged(check, runs) for check in CHECKS}
    events = [code for code, kind in KINDS.items() if kind.is_event]
    run_ids = {run.pk for run in runs}
    current = Q(code__in=events, run__gte=min(run_ids)) | (~Q(code__in=events) & Q(status=Finding.Status.OPEN))
    for finding in knowledge_base.findings.filter(current, is_noise=False).defer("details").order_by("-weight", "pk"):
        if not finding.is_snoozed and results[finding.check_name].has_run:
            flags = flags_of(finding)
            for flag in flags:
                flag.is_new = finding.run_id in run_ids
            results[finding.check_name].flags += flags
    return results


def _merged(check: str, runs: list[Run]) -> Result:
    tried = [Result(**run.results[check]) for run in runs if check in run.results]
    if not tried:
        return Result(skipped="left out of this run")
    if not CHECKS[check].is_cumulative or not tried[-1].has_run:
        return tried[-1]
    counts: Counter[str] = Counter()
    for result in tried:
        counts.update(result.counts)
    caution = tried[-1].caution if all(result.caution or not result.has_run for result in tried) else ""
    return replace(tried[-1], counts=dict(counts), caution=caution, rows=[row for each in tried for row in each.rows])


def lines_of(knowledge_base: KnowledgeBase, runs: list[Run], results: dict[str, Result]) -> list[Line]:
    """Until there is an earlier run to compare with, calling everything new says nothing."""
    has_earlier = knowledge_base.runs.filter(pk__lt=runs[0].pk, problem="").exists()
    return [
        line_for(check, result, show_new=has_earlier and not CHECKS[check].is_cumulative)
        for check, result in results.items()
    ]
