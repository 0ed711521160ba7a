"""One audit of one knowledge base: checks, then findings, then reports."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import Any

from django.db import transaction

from audit.checks.checkpoints import save_bookmark
from audit.checks.runner import run_checks
from audit.checks.table import CHECK_TITLES, CHECKS
from audit.context import Audit
from audit.findings.content import most_pressing_first
from audit.findings.demand import mark_demand
from audit.findings.reply_conflicts import settle_conflicts
from audit.findings.siblings import leave_to_siblings
from audit.findings.tracking import Comparison
from audit.models import Run
from audit.quality.owners import follow_owners
from audit.reporting import digest_period
from audit.reporting.digest import LEFT_OUT, Line, line_for
from audit.reporting.markdown import write_reports
from audit.results import Flag, Result
from kebivo.core.jobs.leases import lease
from kebivo.lib.errors import Conflict, Refusal
from knowledge.syncing import current_source, trial_source

LEASE_PREFIX = "audit:"
logger = logging.getLogger(__name__)


@dataclass
class Outcome:
    results: dict[str, Result]
    flags: list[Flag]
    lines: list[Line]
    remarks: list[str] = field(default_factory=list)
    required_fields: Sequence[str] = ()
    is_set_up: bool = True
    """With the one before, it lets a text say how to stop requiring a field."""
    is_dry: bool = False


def run_audit(audit: Audit, checks: Collection[str] = CHECK_TITLES) -> Outcome:
    """Raises Refusal when it can't run at all, and leaves the findings as they were."""
    if audit.is_dry:
        with trial_source(audit.knowledge_base, progress=audit.progress) as audit.source:
            outcome, _ = _check(audit, checks)
        return outcome
    with lease(f"{LEASE_PREFIX}{audit.knowledge_base.pk}") as won:
        if not won:
            raise Conflict(f"An audit of {audit.knowledge_base} is already running.")
        try:
            with current_source(audit.knowledge_base, progress=audit.progress) as audit.source:
                outcome, comparison = _check(audit, checks)
                _count(audit, outcome)
                run = _store(audit, outcome, comparison)
                follow_owners()  # a note may name another owner now
                return _report(audit, run, outcome)
        except Refusal as refusal:
            audit.knowledge_base.runs.create(started_at=audit.now, problem=str(refusal))
            raise
        except Exception as error:
            logger.exception("The audit of %s failed.", audit.knowledge_base)
            problem = f"The audit of {audit.knowledge_base} stopped with {type(error).__name__}. The log says where."
            audit.knowledge_base.runs.create(started_at=audit.now, problem=problem)
            raise Refusal(problem) from error


def _check(audit: Audit, checks: Collection[str]) -> tuple[Outcome, Comparison]:
    audit.index  # noqa: B018  A missing folder stops the run here, and is no check's crash.
    audit.checks = checks
    results = run_checks(audit, checks)
    audit.cited.update(*(result.cited for result in results.values()))
    looked = {check: result for check, result in results.items() if result.has_run or result.closes_findings}
    settle_conflicts(audit, looked)
    mark_demand(audit, [flag for result in looked.values() for flag in result.flags])
    leave_to_siblings(audit, looked.values())

    comparison = Comparison(audit.knowledge_base, looked)
    flags = most_pressing_first(comparison.unmuted_flags())
    shown = {id(flag) for flag in flags}
    for result in results.values():
        result.flags = [flag for flag in result.flags if id(flag) in shown]

    lines = [line_for(check, results.get(check, LEFT_OUT), show_new=False) for check in CHECKS]
    remarks = list(dict.fromkeys(remark for result in results.values() for remark in result.remarks))
    base = audit.knowledge_base
    outcome = Outcome(
        results, flags, lines, remarks, base.required_fields, is_set_up=bool(base.pk), is_dry=audit.is_dry
    )
    return outcome, comparison


def _count(audit: Audit, outcome: Outcome) -> None:
    for result in outcome.results.values():
        if result.tally:
            from audit.checks.drift.unanswered import count  # a run that reads no logs loads none of this

            count(audit, result.tally)


@transaction.atomic
def _store(audit: Audit, outcome: Outcome, comparison: Comparison) -> Run:
    summary = {check: _summary(check, result) for check, result in outcome.results.items()}
    run = Run.objects.create(knowledge_base=audit.knowledge_base, started_at=audit.now, results=summary)
    comparison.save(run)
    for check, result in outcome.results.items():
        if result.bookmark:
            save_bookmark(audit.knowledge_base, check, result.bookmark)
        if CHECKS[check].store and not result.crash:
            resolve_name(CHECKS[check].store)(audit, run, result)
    return run


def _summary(check: str, result: Result) -> dict[str, Any]:
    """What a later digest needs of a result, beside the findings."""
    rows = result.rows
    if columns := CHECKS[check].stored_columns:
        rows = [{column: row[column] for column in columns} for row in rows]
    names = ("counts", "skipped", "crash", "caution", "limits", "pending")
    return {name: getattr(result, name) for name in names} | {"rows": rows}


def _report(audit: Audit, run: Run, outcome: Outcome) -> Outcome:
    """The lines and reports of this run's checks cover the whole day, and all since the last digest."""
    runs = digest_period.runs_to_report(audit.knowledge_base, audit.now)
    results = digest_period.results_of(audit.knowledge_base, runs)
    results |= {check: LEFT_OUT for check in results if check not in outcome.results}
    lines = digest_period.lines_of(audit.knowledge_base, runs, results)
    run.digest = digest_period.with_plain_words(lines, audit.knowledge_base, runs, results)
    run.remarks = outcome.remarks + write_reports(audit, results, lines)
    run.save(update_fields=["digest", "remarks"])
    return replace(outcome, lines=lines, remarks=run.remarks)
