"""Deletes imported reports, with the wordings and gaps that they alone made.

The risk is to delete someone's work with them. So a gap that was worked on keeps each of its wordings.
"""

from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet

from feedback.gaps import moving
from feedback.gaps.erasure import erase_reports
from feedback.gaps.locking import lock_project
from feedback.gaps.models import Denial, Fingerprint, GapGroup, GroupChange, Report
from feedback.gaps.models.reports import conversations_reported
from feedback.topics.upkeep import mark_changed
from kebivo.core.blanking import blank_deliveries_about

Kind = GroupChange.Kind


@transaction.atomic
def remove_reports(project_id: UUID, reports: QuerySet[Report], *, since: datetime) -> set[UUID]:
    """`since` is when they came. Returns the gaps that lost a wording, of which higher apps may have copies."""
    lock_project(project_id)
    reports = reports.exclude(is_also_reported=True)  # the agent's own report counts through such a one
    conversations = set(reports.values_list("conversation_id", flat=True)) - {""}
    gaps = list(GapGroup.objects.select_for_update().filter(pk__in=reports.values("group")).order_by("pk"))
    lost: list[int] = []
    for gap in gaps:
        moving.record_present_teams(gap)
        own = reports.filter(group=gap)
        others = gap.reports.exclude(pk__in=own.values("pk"))
        alone = set(gap.fingerprints.exclude(pk__in=others.values("fingerprint")).values_list("pk", flat=True))
        if alone and not _is_worked_on(gap, since=since if others.exists() else None):
            lost += alone
        repeats = own.exclude(fingerprint__in=alone)
        blank_deliveries_about(Report, repeats.values_list("pk", flat=True))
        repeats.delete()
    # With no report left to lead to them, a later erasure would miss the copies of these words.
    touched = erase_reports(Report.objects.filter(fingerprint__in=lost))
    Report.objects.filter(fingerprint__in=lost).delete()
    Fingerprint.objects.filter(pk__in=lost).delete()
    for gap in gaps:
        _settle_or_delete(gap)
    conversations_reported.send(Report, conversation_ids=conversations)
    return touched


def _is_worked_on(gap: GapGroup, *, since: datetime | None) -> bool:
    """A program that closes a gap over the API leaves no actor."""
    by_people = Q(actor__isnull=False) | Q(kind__in=(Kind.STARTED, Kind.RESOLVED, Kind.DISMISSED))
    lines = GroupChange.objects.filter(by_people, group__in=gap.family_ids()).exclude(kind=Kind.ROUTED)
    if since:
        return lines.filter(at__gte=since).exists()
    return lines.exists() or gap.is_topic_by_hand or Denial.objects.filter(wording__group=gap).exists()


def _settle_or_delete(gap: GapGroup) -> None:
    if gap.reports.exists():
        gap.refresh_from_db()
        moving.settle_smaller(gap)
        return
    family = GapGroup.objects.filter(pk__in=gap.family_ids())
    family.update(merged_into=None)
    family.delete()
    mark_changed(gap.topic_id)
