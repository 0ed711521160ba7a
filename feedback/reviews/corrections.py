"""Sees each correction run through, from wherever a crash left it."""

from datetime import timedelta
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from feedback.reviews import acceptance, comparing, rejections
from feedback.reviews.gates import Pause, Wanted, find_gate
from feedback.reviews.models import PipelineRun, Rejection
from feedback.reviews.runners import RUNNERS
from feedback.reviews.runners.base import Ending, failure, is_too_large
from kebivo.core.jobs import leases, pool

LEASE_PREFIX = "correction:"
AT_ONCE = 16
ENDED = ("status", "output", "error", "has_run", "held_output", "pause_id", "doubt")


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
        else failure("The pipeline has no runner.", has_run=was_started)
    )
    if ending:
        finish_correction(run, ending)


def finish_correction(run: PipelineRun, ending: Ending) -> None:
    assert run.corrects is not None
    rejection = run.corrects
    _take_in(run, ending, rejection)
    acceptance.ask_judges(rejection, run)
    with transaction.atomic():
        rejections.lock(rejection)
        still_live = _live().filter(pk=run.pk)
        if still_live.update(**{name: getattr(run, name) for name in ENDED}, due_at=None):
            rejections.settle_correction(rejection)


def _take_in(run: PipelineRun, ending: Ending, rejection: Rejection) -> None:
    """Sets the `ENDED` fields. A paused run's output is what its rejection's gate shows, and no other gate's."""
    run.status, run.output, run.error, run.has_run = ending.status, ending.output, ending.error, ending.has_run
    if ending.status == PipelineRun.Status.INTERRUPTED:
        state = ending.state or {}
        held = {name: state[name] for name in rejection.rejected_output if name in state}
        pauses = ending.pauses or [Pause("", "", ending.output)]
        place = find_gate(pauses, _wanted(rejection, held), nodes=ending.nodes)
        run.output, run.error, run.doubt = None, place.fault, place.doubt
        if place.pause:
            run.output, run.pause_id = place.pause.output, place.pause.id[:255]
            # With nothing shown and no field in common, the whole state is all that there is to check.
            run.held_output = held if held or run.output else state
    if is_too_large(run.output) or is_too_large(run.held_output):
        run.status, run.output, run.held_output = PipelineRun.Status.FAILED, None, None
        run.error = "The correction's output is over 1 MiB."


def _wanted(rejection: Rejection, held: dict[str, Any]) -> Wanted:
    pipeline, gate = rejection.pipeline, rejection.gate_id
    nodes = dict(pipeline.gates.values_list("gate_id", "node"))
    # A gate needs no set-up, so its rejections may be all that tells of it.
    heard_of = pipeline.rejections.order_by().values_list("gate_id", flat=True).distinct()
    others = {*nodes, *heard_of} - {gate}
    return Wanted(
        gate=gate,
        node=nodes.get(gate, ""),
        producer=rejection.producing_node_id,
        other_gates={nodes.get(other) or other for other in others},
        looks_right=partial(
            comparing.shows_the_same_fields, held=held, rejected=rejection.rejected_output, given=rejection.run.input
        ),
    )
