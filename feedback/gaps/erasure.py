"""Removes the text of reports, and each copy of it, and keeps their counts."""

from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet

from feedback.gaps.grouping.fingerprints import NO_MODEL
from feedback.gaps.grouping.reports import lock_project
from feedback.gaps.models import MERGED, Fingerprint, GapGroup, GroupChange, Report
from kebivo.core.ids import new_id
from kebivo.core.models import Delivery, Probe
from kebivo.core.retention import REMOVED, blank, blank_deliveries, in_batches
from kebivo.nlp.normalisation import normalise

TEXTS = ("correction", "source_reference", "previous_answer", "context", "conversation_id", "user_reference")
BLANK_REPORT = {"question": REMOVED, "metadata": {}, **dict.fromkeys(TEXTS, "")}
BLANK_WORDING = {"question": REMOVED, "model": NO_MODEL, "vector": b""}


def drop_old_reports(before: datetime, *, still_used: Q) -> list[UUID]:
    """An unfinished group keeps its question, as someone has yet to answer it. Returns the groups that lost theirs.

    A wording's digest stays, so a repeat still finds its group, and brings the question back.
    """
    old = Report.objects.filter(created_at__lt=before).exclude(state=Report.State.PENDING)
    blank(old.exclude(question=REMOVED), **BLANK_REPORT)
    closed = GapGroup.objects.filter(~still_used, is_unfinished=False, last_seen_at__lt=before).exclude(
        question=REMOVED
    )
    dropped: list[UUID] = []
    for batch in in_batches(closed):
        with transaction.atomic():
            ids = list(batch.select_for_update().filter(last_seen_at__lt=before).values_list("pk", flat=True))
            GapGroup.objects.filter(pk__in=ids).update(question=REMOVED)
            Fingerprint.objects.filter(group__in=ids).update(**BLANK_WORDING)
            _blank_quotes(ids)
        dropped += ids
    return dropped


def _blank_quotes(group_ids: list[UUID]) -> None:
    """The history lines in which Kebivo quotes a question or a reply. What people wrote stays."""
    Kind = GroupChange.Kind
    quoting = Q(kind__in=(Kind.MERGED, Kind.SPLIT, Kind.UNDONE, Kind.OPENED)) | Q(kind=Kind.REOPENED, actor=None)
    GroupChange.objects.filter(quoting, group__in=group_ids).update(text="")


def erase_reports(reports: QuerySet[Report]) -> set[UUID]:
    """A wording goes unless someone else used it too. Returns the groups that they were ever part of."""
    touched: set[UUID] = set()
    for project_id in set(reports.values_list("project", flat=True)):
        for batch in in_batches(reports.filter(project=project_id)):
            with transaction.atomic():
                lock_project(project_id)
                touched |= _erase(batch)
    return touched


def _erase(reports: QuerySet[Report]) -> set[UUID]:
    rows = list(reports.values_list("pk", "fingerprint", "group", "question"))
    reports.filter(state=Report.State.PENDING).update(state=Report.State.TEST)  # nothing is left to group it by
    reports.update(**BLANK_REPORT, source_event_id="")
    blank_deliveries(Delivery.objects.filter(key__in=[f"report:{row[0]}" for row in rows]))
    Probe.objects.filter(question__in=[normalise(row[3]) for row in rows]).delete()
    for wording in Fingerprint.objects.filter(pk__in={row[1] for row in rows}):
        others = wording.reports.exclude(question=REMOVED).values_list("question", flat=True).first()
        values = {"question": others} if others else {**BLANK_WORDING, "digest": new_id().hex, "is_lead": False}
        Fingerprint.objects.filter(pk=wording.pk).update(**values)
    group_ids = {row[2] for row in rows if row[2]}
    for group in GapGroup.objects.filter(pk__in=group_ids):
        ranked = group.fingerprints.alias(is_gone=Q(question=REMOVED)).order_by("is_gone", "-is_lead", "pk")
        lead = ranked.only("question")[0]
        group.fingerprints.update(is_lead=Q(pk=lead.pk))
        GapGroup.objects.filter(pk=group.pk).update(question=lead.question)
    relatives = _relatives(group_ids)
    GapGroup.objects.filter(pk__in=relatives, status=MERGED).update(question=REMOVED)
    _blank_quotes(list(relatives))
    return relatives


def _relatives(group_ids: set[UUID]) -> set[UUID]:
    """With all that merges and splits tie them to, whose histories may quote them."""
    ties = list(GapGroup.objects.filter(status=MERGED).values_list("pk", "merged_into"))
    regrouped = GroupChange.objects.filter(kind__in=(GroupChange.Kind.MERGED, GroupChange.Kind.SPLIT))
    ties += regrouped.values_list("group", "other")
    found = set(group_ids)
    while more := {pk for tie in ties if not found.isdisjoint(tie) for pk in tie if pk} - found:
        found |= more
    return found
