"""Sees each correction run through, from wherever a crash left it."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from feedback.evals.evaluation import evaluate
from feedback.reviews import rejections, transitions
from feedback.reviews.models import PipelineRun, Rejection
from feedback.reviews.notices import tell
from feedback.reviews.runners import RUNNERS
from feedback.reviews.runners.base import Ending, failure
from kebivo.core.jobs import leases, pool

LEASE_PREFIX = "correction:"
AT_ONCE = 16


def _live() -> QuerySet[PipelineRun]:
    return PipelineRun.objects.filter(due_at__isnull=False)


def unattended() -> list[int]:
    live = list(_live().order_by("due_at").values_list("pk", flat=True)[: 2 * AT_ONCE])
    busy = leases.held_names(LEASE_PREFIX) if live else set()
    return [pk for pk in live if f"{LEASE_PREFIX}{pk}" not in busy][: max(0, AT_ONCE - len(busy))]


def attend_corrections() -> list[pool.Started]:
    return pool.start_each(LEASE_PREFIX, unattended(), _attend)


def _attend(pk: int) -> None:
    if (run := _live().select_related("pipeline", "corrects").filter(pk=pk).first()) is None:
        return
    was_started = run.status == PipelineRun.Status.RUNNING
    if not was_started:
        # Its time starts now, however long it waited for a worker.
        run.due_at = timezone.now() + timedelta(seconds=run.pipeline.timeout)
        _live().filter(pk=pk).update(status=PipelineRun.Status.RUNNING, due_at=run.due_at)
    runner = RUNNERS.get(run.pipeline.runner_type)

    def is_wanted() -> bool:
        return _live().filter(pk=pk).exists()

    ending = (
        runner.follow(run, was_started=was_started, is_wanted=is_wanted)
        if runner
        else failure("The pipeline has no runner.")
    )
    if ending:
        finish_correction(run, ending)


def finish_correction(run: PipelineRun, ending: Ending) -> None:
    assert run.corrects is not None
    # Evals may call a model, so they run before the transaction.
    rejection, fault = run.corrects, ending.error
    if not fault and ending.output:
        fault = _fault_in(rejection, ending.output, run)
    with transaction.atomic():
        rejections.lock(rejection)
        still_live = _live().filter(pk=run.pk)
        if not still_live.update(status=ending.status, output=ending.output, error=ending.error, due_at=None):
            return  # the rejection has moved on
        rejection.corrected_output = ending.output
        if fault and rejection.status == Rejection.Status.CORRECTING:
            rejections.escalate(rejection, fault)
        elif fault:  # publishing its eval has resolved it meanwhile
            rejections.note_change(rejection, "Correction failed", why=fault)
        elif rejection.handler == transitions.AI and ending.output:
            rejections.accept_correction(rejection)
        else:
            rejection.needs_human_review = True
            rejections.note_change(rejection, "Correction ready for review")
            tell(rejection, "correction_review")


def _fault_in(rejection: Rejection, output: dict[str, Any], run: PipelineRun) -> str:
    for rejected in (rejection.rejected_output, run.input[rejections.CONTEXT_KEY]["rejected_output"]):
        # A finished run's output is its whole state, which holds more than the reviewer was shown.
        if rejected and all(output.get(key) == value for key, value in rejected.items()):
            return "The correction repeats the rejected output."
    causes = []
    for result in evaluate(run.pipeline, output, node_id=rejection.producing_node_id):
        if not result["passed"]:
            verdict = "fails" if result["passed"] is False else "could not be checked by"
            causes.append(f"The correction {verdict} the eval {result['name']}: {result['detail']}")
    return " ".join(causes)
