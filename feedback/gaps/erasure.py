"""Erases the text of reports, and each copy of it, and keeps their counts."""

from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet

from feedback.gaps.grouping.fingerprints import NO_MODEL
from feedback.gaps.locking import lock_project
from feedback.gaps.models import MERGED, Fingerprint, GapGroup, GroupChange, Report
from feedback.topics.upkeep import forget_questions
from kebivo.core.blanking import REMOVED, blank_deliveries_about, in_batches
from kebivo.core.ids import new_id
from kebivo.core.models import Probe
from kebivo.nlp.normalisation import normalise, normalise_typography

TEXTS = ("correction", "source_reference", "previous_answer", "context", "conversation_id", "user_reference")
BLANK_REPORT = {"question": REMOVED, "metadata": {}, "turns": [], **dict.fromkeys(TEXTS, "")}
BLANK_WORDING = {"question": REMOVED, "model": NO_MODEL, "vector": b"", "search_model": "", "search_vector": b""}


def blank_quotes(group_ids: list[UUID]) -> None:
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
    rows = list(reports.only("fingerprint", "group", "question"))
    reports.filter(state=Report.State.PENDING).update(state=Report.State.TEST)  # nothing is left to group it by
    reports.update(**BLANK_REPORT, source_event_id="")
    blank_deliveries_about(Report, [row.pk for row in rows])
    asked = {form(row.question) for row in rows for form in (normalise, normalise_typography)}
    Probe.objects.filter(question__in=asked).delete()
    for wording in Fingerprint.objects.filter(pk__in={row.fingerprint_id for row in rows}):
        _erase_wording(wording)
    group_ids = {row.group_id for row in rows if row.group_id}
    for group in GapGroup.objects.filter(pk__in=group_ids):
        _choose_lead(group)
    relatives = _relatives(group_ids)
    GapGroup.objects.filter(pk__in=relatives, status=MERGED).update(question=REMOVED)
    blank_quotes(list(relatives))
    forget_questions(relatives)
    blank_deliveries_about(GapGroup, relatives)
    return relatives


def _erase_wording(wording: Fingerprint) -> None:
    row = Fingerprint.objects.filter(pk=wording.pk)
    if someone_elses := wording.reports.exclude(question=REMOVED).values_list("question", flat=True).first():
        row.update(question=someone_elses)
    else:  # the digest goes too, as it would confirm a guess at the question
        row.update(**BLANK_WORDING, digest=new_id().hex, is_lead=False)


def _choose_lead(group: GapGroup) -> None:
    """The group is named after a wording that is left, if any is."""
    ranked = group.fingerprints.alias(is_gone=Q(question=REMOVED)).order_by("is_gone", "-is_lead", "pk")
    lead = ranked.only("question")[0]
    group.fingerprints.update(is_lead=Q(pk=lead.pk))
    GapGroup.objects.filter(pk=group.pk).update(question=lead.question)


def _relatives(group_ids: set[UUID]) -> set[UUID]:
    """With all that merges and splits tie them to, whose histories may quote them."""
    ties = list(GapGroup.objects.filter(status=MERGED).values_list("pk", "merged_into"))
    regrouped = GroupChange.objects.filter(kind__in=(GroupChange.Kind.MERGED, GroupChange.Kind.SPLIT))
    ties += regrouped.values_list("group", "other")
    found = set(group_ids)
    while more := {pk for tie in ties if not found.isdisjoint(tie) for pk in tie if pk} - found:
        found |= more
    return found
