"""Erases what the audit keeps of agents' replies, and keeps its counts."""

from collections.abc import Collection
from uuid import UUID

from audit.checks.drift.ledger import Said
from audit.models import Asking, BehaviourTest, CheckState, Finding, Fix, PostedEvent, TestResult
from audit.models.fixes import TEST_PREFIX
from feedback.gaps.models import GapGroup
from kebivo.core.blanking import REMOVED, blank

BLANK_FINDING = {"message": REMOVED, "details": {}, "muted_faults": [], "cause": ""}


def forget_groups(group_ids: Collection[UUID]) -> None:
    """The copies of these groups' questions and answers."""
    # There may be more groups than a query can name, and few have a copy, so each set is narrowed in Python first.
    wanted = set(group_ids)
    Asking.objects.filter(group__in=wanted.intersection(Asking.objects.values_list("group", flat=True))).delete()
    tested = wanted.intersection(Fix.objects.values_list("group", flat=True))
    emptied = GapGroup.objects.filter(pk__in=tested, question=REMOVED)
    Fix.objects.filter(group__in=emptied).update(is_nightly=False)
    stored = BehaviourTest.objects.filter(path__startswith=TEST_PREFIX).values_list("path", flat=True)
    paths = list({f"{TEST_PREFIX}{pk}" for pk in wanted}.intersection(stored))
    BehaviourTest.objects.filter(path__in=paths).update(name=REMOVED, question=REMOVED)
    TestResult.objects.filter(test__path__in=paths).update(replies=[])
    Finding.objects.filter(details__test__in=paths).update(**BLANK_FINDING)


def erase_conversations(sessions: Collection[str], *, is_dry: bool = False) -> int:
    """From posted activity, findings and the values kept for comparing. Returns the number of events and findings."""
    posted = PostedEvent.objects.filter(body__isnull=False).values_list("pk", "body")
    events = [pk for pk, body in posted.iterator() if body and body.get("session") in sessions]
    quoting = Finding.objects.filter(check_name__in=("rules", "drift")).values_list("pk", "details")
    findings = [pk for pk, details in quoting.iterator() if set(details.get("sessions", ())).intersection(sessions)]
    if not is_dry:
        blank(PostedEvent.objects.filter(pk__in=events), body=None)
        blank(Finding.objects.filter(pk__in=findings), **BLANK_FINDING)
        for ledger in CheckState.objects.filter(check_name="drift"):
            ledger.state = [row for row in ledger.state if Said(*row).session not in sessions]
            ledger.save()
    return len(events) + len(findings)
