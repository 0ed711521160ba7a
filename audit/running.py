"""One audit of one knowledge base: checks, then findings, then reports."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from django.db import Error, transaction

from audit.checks import run_check
from audit.checks.behaviour.history import record_tests
from audit.checks.checkpoints import save_bookmark
from audit.checks.notes.demand import mark_demand
from audit.context import Audit
from audit.findings.kinds import CHECK_TITLES
from audit.findings.tracking import Comparison, most_pressing_first
from audit.fixes.watching import flag_doubtful, reopen_failed
from audit.models import Run
from audit.reporting import digest_period
from audit.reporting.digest import Line, line_for
from audit.reporting.markdown import write_reports
from audit.results import Flag, Result
from kebivo.core.jobs.leases import lease
from kebivo.lib.errors import Conflict, Refusal

LEASE_PREFIX = "audit:"
LEFT_OUT = Result(skipped="left out of this run")
logger = logging.getLogger(__name__)


@dataclass
class Outcome:
    results: dict[str, Result]
    flags: list[Flag]
    lines: list[Line]
    remarks: list[str] = field(default_factory=list)


def run_audit(audit: Audit, checks: Collection[str] = CHECK_TITLES) -> Outcome:
    """Raises Refusal when it can't run at all, and leaves the findings as they were."""
    if audit.is_dry:
        return _check(audit, checks)[0]
    with lease(f"{LEASE_PREFIX}{audit.knowledge_base.pk}") as won:
        if not won:
            raise Conflict(f"An audit of {audit.knowledge_base} is already running.")
        try:
            outcome, comparison = _check(audit, checks)
        except Refusal as refusal:
            audit.knowledge_base.runs.create(started_at=audit.now, problem=str(refusal))
            raise
        return _store(audit, outcome, comparison)


def _check(audit: Audit, checks: Collection[str]) -> tuple[Outcome, Comparison]:
    audit.index  # noqa: B018  A missing folder stops the run here, and is no check's crash.
    audit.checks = checks
    results = {check: _contained(check, audit) for check in CHECK_TITLES if check in checks}
    if results.get("notes", LEFT_OUT).has_run and not audit.is_dry:
        audit.progress("saving the index")
        audit.index.save()
    mark_demand(audit, results.get("notes", LEFT_OUT).flags)
    ran = [check for check, result in results.items() if result.has_run or result.closes_findings]
    comparison = Comparison(audit.knowledge_base, ran, [flag for check in ran for flag in results[check].flags])
    for result in results.values():
        comparison.leave_alone(result)
    flags = most_pressing_first(comparison.unmuted_flags())
    shown = {id(flag) for flag in flags}
    for result in results.values():
        result.flags = [flag for flag in result.flags if id(flag) in shown]
    lines = [line_for(check, results.get(check, LEFT_OUT), show_new=False) for check in CHECK_TITLES]
    return Outcome(results, flags, lines, [text for each in results.values() for text in each.remarks]), comparison


def _contained(check: str, audit: Audit) -> Result:
    audit.progress(f"checking {check}")
    try:
        return run_check(check, audit)
    except Error:
        raise
    except Exception as error:
        logger.exception("The %s check crashed.", check)
        return Result(crash=type(error).__name__)


def _store(audit: Audit, outcome: Outcome, comparison: Comparison) -> Outcome:
    knowledge_base = audit.knowledge_base
    kept = ("counts", "skipped", "crash", "caution", "rows")
    summary = {check: {name: getattr(result, name) for name in kept} for check, result in outcome.results.items()}
    if "behaviour" in summary:  # the replies are kept with each test
        summary["behaviour"]["rows"] = [
            {key: row[key] for key in ("path", "outcome")} for row in summary["behaviour"]["rows"]
        ]
    with transaction.atomic():
        run = Run.objects.create(knowledge_base=knowledge_base, started_at=audit.now, results=summary)
        comparison.save(run)
        for check, result in outcome.results.items():
            if result.bookmark:
                save_bookmark(knowledge_base, check, result.bookmark)
            if check == "behaviour" and not result.crash:
                record_tests(audit, run, result.rows)
                reopen_failed(audit, result.rows)
    if outcome.results.get("notes", LEFT_OUT).has_run:
        flag_doubtful(audit)
    runs = digest_period.runs_in_period(knowledge_base, audit.now)
    whole = {
        check: each if check in summary else LEFT_OUT
        for check, each in digest_period.results_of(knowledge_base, runs).items()
    }
    run.digest = digest_period.lines_of(knowledge_base, runs, whole)
    run.remarks = outcome.remarks + write_reports(audit, whole, run.digest)
    run.save(update_fields=["digest", "remarks"])
    return replace(outcome, lines=run.digest, remarks=run.remarks)
