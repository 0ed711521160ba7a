"""Every change to a rejection. Each locks the rejection, and commits with its history and notices."""

from typing import Any

from django.db import transaction

from feedback.reviews import acceptance, chains, transitions
from feedback.reviews.acceptance import in_owners_words
from feedback.reviews.models import Gate, PipelineRun, Rejection
from feedback.reviews.notices import tell
from kebivo.core.blanking import REMOVED
from kebivo.core.items import working
from kebivo.lib.errors import Conflict

Status = Rejection.Status
CONTEXT_KEY = chains.CONTEXT_KEY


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
        fields["handed_to_id"] = earlier.handed_to_id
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
        if earlier.status != Status.RESOLVED:
            earlier.status = Status.DISMISSED
        note_change(earlier, "Its correction was rejected", by=by, why=why)


@transaction.atomic
def reject_correction(rejection: Rejection, *, by: str, why: str, version: int | None = None) -> Rejection:
    lock(rejection, version)
    if not (rejection.needs_human_review and rejection.correction_run):
        raise Conflict("No correction is waiting for review.")
    place = {name: getattr(rejection, name) for name in ("gate_id", "producing_node_id", "producing_agent_id")}
    output = rejection.corrected_output or rejection.correction_run.held_output or rejection.rejected_output
    said = {"rejected_by": by[:255], "rejection_reason": why, "rejected_output": output}
    return record_rejection(
        rejection.correction_run, by=by, feedback_handler_type=transitions.AI_WITH_REVIEW, **place, **said
    )


def set_status(rejection: Rejection, status: str, *, by: str, why: str = "") -> None:
    """Setting the present status changes nothing."""
    prepare_move(rejection, status)
    with transaction.atomic():
        lock(rejection)
        if status != rejection.status:
            _move(rejection, status, by=by, why=why)


def review(rejection: Rejection, status: str, *, by: str, annotation: str = "", version: int | None = None) -> None:
    """A person's decision. Of two at once the second is refused, even if they agree."""
    prepare_move(rejection, status)
    record_review(rejection, status, by=by, annotation=annotation, version=version)


def prepare_move(rejection: Rejection, status: str) -> None:
    """The part that may call a model, and so belongs outside any transaction."""
    if status == Status.RESOLVED:
        current = Rejection.objects.get(pk=rejection.pk)
        if current.needs_human_review and current.correction_run:
            acceptance.ask_judges(current, current.correction_run)


@transaction.atomic
def record_review(
    rejection: Rejection, status: str, *, by: str, annotation: str = "", version: int | None = None
) -> None:
    """`review` for a caller that is in a transaction. To accept a correction, it must `prepare_move` before that."""
    lock(rejection, version)
    rejection.annotation = annotation or rejection.annotation
    _move(rejection, status, by=by, why=annotation)


def _move(rejection: Rejection, status: str, *, by: str, why: str) -> None:
    if not transitions.may_move(rejection.status, status, has_correction_to_review=rejection.needs_human_review):
        raise Conflict(f"This record is {rejection.status}, so it can't become {status}.")
    if status == Status.CORRECTING:
        _start_correction(rejection, by=by, why=why, is_by_hand=True)
    elif status == Status.RESOLVED and rejection.needs_human_review:
        accept_correction(rejection, by=by, why=why)
    elif status == Status.ESCALATED:
        escalate(rejection, why or f"{by} asked for a person to look at it.", by=by)
    else:
        _give_up_correction(rejection)
        rejection.status, rejection.cause = status, ""
        rejection.needs_human_review = status == Status.PENDING and _has_undecided_correction(rejection)
        note_change(rejection, "Reopened" if status == Status.PENDING else Status(status).label, by=by, why=why)
        if status == Status.ROUTING:
            _apply_handler(rejection, by=by)


def _has_undecided_correction(rejection: Rejection) -> bool:
    run = rejection.correction_run
    if run is None or rejection.rejection_reason == REMOVED:
        return False
    return run.awaits_review and not run.rejections.exists()


def _apply_handler(rejection: Rejection, *, by: str) -> None:
    if rejection.handler != transitions.HUMAN:
        _start_correction(rejection, by=by, why="", is_by_hand=False)
        return
    if rejection.status != Status.PENDING:
        rejection.status, rejection.needs_human_review = Status.PENDING, _has_undecided_correction(rejection)
        note_change(rejection, "Sent to a person", by=by)
    tell(rejection, "rejection")


def why_no_correction(rejection: Rejection) -> str:
    """Empty if one can be started."""
    if not rejection.pipeline.runner_type:
        return "The pipeline has nowhere to run a correction. An administrator can give it a runner."
    if chains.corrections_so_far(rejection) >= transitions.LONGEST_CHAIN:
        return f"It has had {transitions.LONGEST_CHAIN} corrections, which is the limit."
    return ""


def _start_correction(rejection: Rejection, *, by: str, why: str, is_by_hand: bool) -> None:
    if rejection.rejection_reason == REMOVED:
        raise Conflict("Its text has been removed, so there is nothing to correct.")
    if cause := why_no_correction(rejection):
        escalate(rejection, cause, by=by)
        return
    _give_up_correction(rejection)
    rejection.correction_run = chains.new_correction_run(rejection, note=why, is_by_hand=is_by_hand)
    rejection.status, rejection.cause, rejection.corrected_output = Status.CORRECTING, "", None
    note_change(rejection, "Correction started", by=by, why=why)


def _give_up_correction(rejection: Rejection) -> None:
    rejection.needs_human_review = rejection.correction_accepted = False
    live = rejection.corrections.exclude(due_at=None)
    live.update(status=PipelineRun.Status.FAILED, error="The record moved on before it finished.", due_at=None)


def escalate(rejection: Rejection, cause: str, *, by: str = "") -> None:
    """The caller holds the lock."""
    _give_up_correction(rejection)
    rejection.status, rejection.cause = Status.ESCALATED, cause
    note_change(rejection, "Escalated", by=by, why=cause)
    tell(rejection, "rejection_escalated")


def settle_correction(rejection: Rejection) -> None:
    """What follows when its correction has ended. The caller holds the lock."""
    run = rejection.correction_run
    assert run is not None
    rejection.corrected_output = run.output
    assessment = acceptance.assess(rejection, run)
    if assessment.fault and rejection.status == Status.CORRECTING:
        escalate(rejection, assessment.fault)
    elif assessment.fault:  # publishing its eval has resolved it meanwhile
        note_change(rejection, "Correction failed", why=assessment.fault)
    elif assessment.needs_person:
        rejection.needs_human_review = run.awaits_review = True
        run.save(update_fields=["awaits_review"])
        note_change(rejection, "Correction ready for review", why=assessment.doubt)
        tell(rejection, "correction_review")
    else:
        accept_correction(rejection)


def accept_correction(rejection: Rejection, *, by: str = "", why: str = "") -> None:
    """Raises Conflict if it may not be accepted. The caller holds the lock."""
    run = _acceptable_run(rejection, is_reviewed=bool(by) or rejection.needs_human_review)
    run.awaits_review = False
    run.save(update_fields=["awaits_review"])
    rejection.status, rejection.cause = Status.RESOLVED, ""
    rejection.needs_human_review, rejection.correction_accepted = False, True
    note_change(rejection, "Correction accepted", by=by, why=why)
    tell(rejection, "correction_ready")


def _acceptable_run(rejection: Rejection, *, is_reviewed: bool) -> PipelineRun:
    if (run := rejection.correction_run) is None:
        raise Conflict("It has no correction to accept.")
    assessment = acceptance.assess(rejection, run)
    if assessment.fault:
        refusal = f"The correction can't be accepted. {assessment.fault}"
        raise Conflict(refusal, in_console=in_owners_words(refusal))
    if assessment.needs_person and not is_reviewed:
        raise Conflict("A person must review this correction.")
    return run


def check_undo(rejection: Rejection, earlier: dict[str, Any]) -> None:
    """Raises Conflict if the earlier state can't be had again. The caller holds the lock."""
    run = rejection.correction_run
    if rejection.rejection_reason == REMOVED:
        raise Conflict("Its text has been removed since.")
    # A step that 0.8.0 stored doesn't have `is_running`.
    was_correcting = earlier["status"] == Status.CORRECTING and not earlier["needs_human_review"]
    was_running = earlier.get("is_running", was_correcting)
    if was_running and not (run and run.is_live):
        raise Conflict("Its correction has been stopped.")
    if earlier["needs_human_review"] and not rejection.needs_human_review and not _has_undecided_correction(rejection):
        raise Conflict("Its correction has been decided on since.")
    if earlier["correction_accepted"] and not rejection.correction_accepted:
        _acceptable_run(rejection, is_reviewed=True)
