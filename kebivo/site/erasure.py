"""Retention and erasure, across the three apps."""

from typing import NamedTuple

from django.db import connection, transaction
from django.db.models import Q

from audit.erasure import drop_old_findings, erase_conversations, forget_groups
from feedback.gaps.erasure import drop_old_reports, erase_reports
from feedback.gaps.models import Report
from feedback.reviews.erasure import drop_old_rejections, erase_runs
from feedback.reviews.models import PipelineRun
from kebivo.core.retention import blank_notices_about, cutoff, drop_old_notices


def drop_old_text() -> None:
    if before := cutoff("reports"):
        forget_groups(drop_old_reports(before, still_used=Q(fix__is_nightly=True)))
    if before := cutoff("rejections"):
        drop_old_rejections(before)
    if before := cutoff("findings"):
        drop_old_findings(before)
    drop_old_notices()


class Erased(NamedTuple):
    reports: int
    runs: int
    events: int


def erase(*, user: str = "", conversation: str = "", is_dry: bool = False) -> Erased:
    """All that one user or conversation said, in every project. A user's conversations go with them."""
    own_reports = Report.objects.filter(user_reference=user) if user else Report.objects.none()
    conversations = {conversation, *own_reports.values_list("conversation_id", flat=True)} - {""}
    # Another user's report in a shared conversation is theirs, unless the conversation itself was named.
    in_them = Q(conversation_id__in=conversations) & (Q(user_reference="") if user else Q())
    reports = Report.objects.filter(Q(pk__in=own_reports) | in_them)
    named = Q(thread_id__in=conversations) | Q(metadata__conversation_id__in=conversations)
    runs = PipelineRun.objects.filter(named | Q(metadata__user_reference__in=[user] if user else []))
    erased = Erased(reports.count(), runs.count(), erase_conversations(conversations, is_dry=is_dry))
    if is_dry:
        return erased
    with transaction.atomic():  # the reports say what else is theirs, so they must not go alone
        rejections, groups = erase_runs(runs), erase_reports(reports)
        forget_groups(groups)
        blank_notices_about([*rejections, *groups])
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # the log still holds the old pages
    return erased
