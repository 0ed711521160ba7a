"""Erases the text of pipelines' runs and of their rejections, and keeps their counts."""

from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet

from feedback.reviews.models import PipelineRun, Rejection, RejectionChange
from feedback.reviews.rejections import set_status
from kebivo.core.blanking import REMOVED, blank_deliveries_about, in_batches
from kebivo.core.models import IdempotencyKey

CLOSED = (Rejection.Status.RESOLVED, Rejection.Status.DISMISSED)
BLANK_RUN: dict[str, object] = {
    "input": {},
    "output": None,
    "config": {},
    "metadata": {},
    "thread_id": "",
    "error": REMOVED,
    "held_output": None,
    "verdicts": {},
    "doubt": "",
}


def blank_rejections(rejections: QuerySet[Rejection]) -> None:
    outputs: dict[str, object] = {"rejected_output": {}, "corrected_output": None, "eval_results": [], "draft": None}
    detection = {"eval_gap": None, "needs_detection": False}
    for batch in in_batches(rejections.exclude(rejection_reason=REMOVED)):
        with transaction.atomic():
            RejectionChange.objects.filter(rejection__in=batch).update(text="")
            blank_deliveries_about(Rejection, batch.values_list("pk", flat=True))
            batch.update(rejection_reason=REMOVED, rejected_by="", annotation="", cause="", **outputs, **detection)


@transaction.atomic
def erase_runs(runs: QuerySet[PipelineRun]) -> list[UUID]:
    """With their corrections. A rejection that was still open is dismissed. Returns the rejections."""
    ids = set(runs.values_list("pk", flat=True))
    while more := set(PipelineRun.objects.filter(parent__in=ids).values_list("pk", flat=True)) - ids:
        ids |= more
    rejections = Rejection.objects.filter(run__in=ids)
    for rejection in rejections.exclude(status__in=CLOSED):
        set_status(rejection, Rejection.Status.DISMISSED, by="")
    rejections.update(needs_human_review=False, needs_person=False)
    blank_rejections(rejections)
    runs = PipelineRun.objects.filter(pk__in=ids)
    names = [str(each) for each in runs.values_list("run_id", flat=True)]
    IdempotencyKey.objects.filter(Q(reply__id__in=names) | Q(reply__run_id__in=names)).delete()
    runs.exclude(due_at=None).update(status=PipelineRun.Status.FAILED, due_at=None)  # or its end would write text again
    runs.update(**BLANK_RUN)
    return list(rejections.values_list("pk", flat=True))
