"""Every change to a rejection. Each locks the rejection, and commits with its history and notices."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from feedback.reviews import transitions
from feedback.reviews.models import Gate, PipelineRun, Rejection
from feedback.reviews.notices import tell
from kebivo.core.blanking import REMOVED
from kebivo.core.ids import new_id
from kebivo.core.items import working
from kebivo.lib.errors import Conflict

Status = Rejection.Status
CONTEXT_KEY = "_feedback_correction"
OWN_THREAD = ("thread_id", "checkpoint_id", "checkpoint_ns", "checkpoint_map", "run_id")


def lock(rejection: Rejection, version: int | None = None) -> None:
    working.lock(rejection)
    if version not in (None, rejection.version):
        raise Conflict("This has changed since you opened it, so nothing was done. Have another look.")


def note_change(rejection: Rejection, what: str, *, by: str = "", why: str = "") -> None:
    rejection.version += 1
    rejection.save()
    rejection.history.create(status=rejection.status, what=what, actor=by, text=why)


@transaction.atomic
def record_rejection(run: PipelineRun, *, by: str, feedback_handler_type: str = "", **fields: Any) -> Rejection:
    gate = run.pipeline.gates.filter(gate_id=fields["gate_id"]).first() or Gate()
    handler, target = transitions.handling(
        requested=feedback_handler_type,
        gates_handler=gate.feedback_handler,
        gates_target=gate.reject_target,
        default=run.pipeline.default_feedback_handler,
    )
    if earlier := run.corrects:
        _give_way(earlier, run, by=by, why=fields["rejection_reason"])
    rejection = Rejection(
        project=run.project, pipeline=run.pipeline, run=run, handler=handler, reject_target=target, **fields
    )
    note_change(rejection, "Rejected", by=rejection.rejected_by or by)
    _apply_handler(rejection, by="")
    return rejection


def _give_way(earlier: Rejection, run: PipelineRun, *, by: str, why: str) -> None:
    """A rejected correction carries on as a rejection of its own."""
    lock(earlier)
    if run.is_live:
        raise Conflict("This correction is still running.")
    if earlier.correction_run == run and (earlier.needs_human_review or earlier.correction_accepted):
        earlier.needs_human_review = earlier.correction_accepted = False
        if earlier.status == Status.CORRECTING:
            earlier.status = Status.DISMISSED
        note_change(earlier, "Its correction was rejected", by=by, why=why)


@transaction.atomic
def reject_correction(rejection: Rejection, *, by: str, why: str, version: int | None = None) -> Rejection:
    lock(rejection, version)
    if not (rejection.needs_human_review and rejection.correction_run):
        raise Conflict("No correction is waiting for review.")
    place = {name: getattr(rejection, name) for name in ("gate_id", "producing_node_id", "producing_agent_id")}
    said = {
        "rejected_by": by[:255],
        "rejection_reason": why,
        "rejected_output": rejection.corrected_output or rejection.rejected_output,
    }
    return record_rejection(
        rejection.correction_run, by=by, feedback_handler_type=transitions.AI_WITH_REVIEW, **place, **said
    )


@transaction.atomic
def set_status(rejection: Rejection, status: str, *, by: str, why: str = "") -> None:
    """Setting the present status changes nothing."""
    lock(rejection)
    if status != rejection.status:
        _move(rejection, status, by=by, why=why)


@transaction.atomic
def review(rejection: Rejection, status: str, *, by: str, annotation: str = "", version: int | None = None) -> None:
    """A person's decision. Of two at once the second is refused, even if they agree."""
    lock(rejection, version)
    rejection.annotation = annotation or rejection.annotation
    _move(rejection, status, by=by, why=annotation)


def _move(rejection: Rejection, status: str, *, by: str, why: str) -> None:
    if not transitions.may_move(rejection.status, status, has_correction_to_review=rejection.needs_human_review):
        raise Conflict(f"This record is {rejection.status}, so it can't become {status}.")
    if status == Status.CORRECTING:
        _start_correction(rejection, by=by, why=why)
    elif status == Status.RESOLVED and rejection.needs_human_review:
        accept_correction(rejection, by=by, why=why)
    elif status == Status.ESCALATED:
        escalate(rejection, why or f"{by} asked for a person to look at it.", by=by)
    else:
        _give_up_correction(rejection)
        rejection.status, rejection.cause = status, ""
        note_change(rejection, "Reopened" if status == Status.PENDING else Status(status).label, by=by, why=why)
        if status == Status.ROUTING:
            _apply_handler(rejection, by=by)


def _apply_handler(rejection: Rejection, *, by: str) -> None:
    if rejection.handler != transitions.HUMAN:
        _start_correction(rejection, by=by, why="")
        return
    if rejection.status != Status.PENDING:
        rejection.status = Status.PENDING
        note_change(rejection, "Sent to a person", by=by)
    tell(rejection, "rejection")


def _start_correction(rejection: Rejection, *, by: str, why: str) -> None:
    latest = rejection.correction_run or rejection.run
    if rejection.rejection_reason == REMOVED:
        raise Conflict("Its text has been removed, so there is nothing to correct.")
    if not rejection.pipeline.runner_type:
        cause = "The pipeline has nowhere to run a correction. An administrator can give it a runner."
        escalate(rejection, cause, by=by)
        return
    if latest.depth >= transitions.LONGEST_CHAIN:
        escalate(rejection, f"It has had {transitions.LONGEST_CHAIN} corrections, which is the limit.", by=by)
        return
    _give_up_correction(rejection)
    rejection.correction_run = _new_correction_run(rejection, _context(rejection, why), depth=latest.depth + 1)
    rejection.status, rejection.cause = Status.CORRECTING, ""
    rejection.corrected_output, rejection.correction_accepted = None, False
    note_change(rejection, "Correction started", by=by, why=why)


def _context(rejection: Rejection, why: str) -> dict[str, Any]:
    """What the graph is told. A note on an earlier correction makes that correction the output to improve."""
    reasons, output = [rejection.rejection_reason], rejection.rejected_output
    if why and rejection.corrected_output:
        reasons.append(why)
        output = rejection.corrected_output
    return {
        "rejection_reason": "\n\n".join(reason for reason in reasons if reason),
        "rejected_output": output,
        "producing_node_id": rejection.producing_node_id,
        "is_correction_run": True,
    }


def _new_correction_run(rejection: Rejection, context: dict[str, Any], *, depth: int) -> PipelineRun:
    """The original run again, on a thread of its own."""
    original, run_id = rejection.run, new_id()
    configurable = {
        key: value for key, value in (original.config.get("configurable") or {}).items() if key not in OWN_THREAD
    }
    config = {key: value for key, value in original.config.items() if key != "run_id"}
    return rejection.corrections.create(
        run_id=run_id,
        thread_id=str(run_id),
        project=rejection.project,
        pipeline=rejection.pipeline,
        parent=original,
        depth=depth,
        input={**original.input, CONTEXT_KEY: context},
        config={**config, "configurable": {**configurable, "feedback_correction": context}},
        due_at=timezone.now() + timedelta(seconds=rejection.pipeline.timeout),
    )


def _give_up_correction(rejection: Rejection) -> None:
    rejection.needs_human_review = False
    live = rejection.corrections.exclude(due_at=None)
    live.update(status=PipelineRun.Status.FAILED, error="The record moved on before it finished.", due_at=None)


def escalate(rejection: Rejection, cause: str, *, by: str = "") -> None:
    """The caller holds the lock."""
    _give_up_correction(rejection)
    rejection.status, rejection.cause = Status.ESCALATED, cause
    note_change(rejection, "Escalated", by=by, why=cause)
    tell(rejection, "rejection_escalated")


def accept_correction(rejection: Rejection, *, by: str = "", why: str = "") -> None:
    """The caller holds the lock."""
    rejection.status, rejection.needs_human_review, rejection.correction_accepted = Status.RESOLVED, False, True
    note_change(rejection, "Correction accepted", by=by, why=why)
    tell(rejection, "correction_ready")
