"""What the audit does about fixes: it tests them, reopens those that fail, and flags those whose note has lapsed."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from audit.context import Audit
from audit.fixes.recording import fixes_of
from audit.models import Fix
from audit.models.fixes import group_id_of_test
from feedback.gaps.models import GapGroup
from feedback.gaps.status import doubt_fix, reopen_failed_fix
from kebivo.lib.text import one_line


def nightly_fixes(audit: Audit) -> list[Fix]:
    fixes = _fixes(audit).filter(is_nightly=True).select_related("agent").prefetch_related("group__teams")
    return [fix for fix in fixes.order_by("pk") if fix.group.survivor.status != GapGroup.Status.DISMISSED]


def _fixes(audit: Audit) -> QuerySet[Fix]:
    return Fix.objects.filter(knowledge_base=audit.knowledge_base).select_related("group")


def reopen_failed(audit: Audit, rows: list[dict[str, Any]]) -> None:
    """A test that could not run, as when the agent is down, has not failed. Nor has one that never passed."""
    for row in rows:
        if row["outcome"] == "failed" and (group_id := group_id_of_test(row["path"])):
            group = GapGroup.objects.get(pk=group_id).survivor
            reopen_failed_fix(group, evidence=_evidence(row), tested_at=audit.now)


def _evidence(row: dict[str, Any]) -> str:
    """It names no wording, since a destination that may have the gap's question may not be allowed that one."""
    from audit.checks.behaviour.check import failing_runs  # the notes check needs none of its classifiers

    runs = failing_runs(row["runs"])
    failed = [run for run in runs if run["failures"]]
    replies = [f"- {one_line(run['reply'] or '', 600)} ({run['failures'][0].partition(': ')[2]})" for run in failed]
    return "\n".join([f"The nightly check failed in {len(failed)} of {len(runs)} replies:", *replies])


def flag_doubtful(audit: Audit) -> None:
    """A gap that others were merged into has several fixes, and is flagged while any of them is in doubt."""
    if audit.index.source.sync_problem:
        return
    for fix in _fixes(audit).exclude(note_path=""):
        group = fix.group.survivor
        doubt = _doubt(audit, fix.note_path) if group.status == GapGroup.Status.RESOLVED else ""
        if doubt == fix.doubt and bool(doubt) == group.is_doubted:
            continue
        with transaction.atomic():
            if not Fix.objects.filter(pk=fix.pk, note_path=fix.note_path).update(doubt=doubt):
                continue
            if doubt or not fixes_of(group).exclude(doubt="").exists():
                doubt_fix(group, why=doubt)


def _doubt(audit: Audit, path: str) -> str:
    if (facts := audit.index.facts.get(path)) is None:
        return f"Its note, {path}, has been deleted or moved."
    if not facts.is_live:
        return f"Its note, {path}, is now {facts.status.lower()}."
    age = audit.index.dating.ages.get(path)
    return f"Its note, {path}, has gone stale." if age and age.is_stale(audit.today) else ""
