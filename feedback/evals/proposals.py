"""Finds the rejections that no eval caught, and turns them into evals."""

import logging
import time
from datetime import timedelta
from typing import Any, NamedTuple

from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from feedback.evals.checks import JUDGE, check_config, run_check
from feedback.evals.drafts import draft_eval
from feedback.evals.evaluation import evaluate, live_evals, unrejected_runs
from feedback.reviews import rejections
from feedback.reviews.models import Eval, Pipeline, PipelineRun, Rejection
from kebivo.core.blanking import REMOVED
from kebivo.lib.errors import Conflict, Refusal

TURN_SECONDS = 30
TRIAL_SECONDS = 20
JUDGED_IN_A_TRIAL = 5
MOST_DOUBLINGS = 10
"""Of the minute before detection is tried again, which makes about 17 hours."""
logger = logging.getLogger(__name__)


class NotPublished(Refusal):
    def __init__(self, field: str, cause: str, *, in_console: str = "") -> None:
        super().__init__(cause, in_console=in_console)
        self.field = field


def undetected() -> QuerySet[Rejection]:
    is_due = Q(detect_after=None) | Q(detect_after__lte=timezone.now())
    return Rejection.objects.filter(is_due, needs_detection=True).order_by("id")


def detect_pending() -> None:
    deadline = time.monotonic() + TURN_SECONDS
    while time.monotonic() < deadline and (rejection := undetected().first()):
        try:
            detect_gap(rejection)
        except Exception as error:  # it is put off, so that it blocks no other
            logger.error("Gap detection for rejection %s failed with %s.", rejection.pk, type(error).__name__)
            Rejection.objects.filter(pk=rejection.pk, needs_detection=True).update(**_put_off(rejection))


def _put_off(rejection: Rejection) -> dict[str, Any]:
    wait = timedelta(minutes=2 ** min(rejection.failed_detections, MOST_DOUBLINGS))
    return {"detect_after": timezone.now() + wait, "failed_detections": rejection.failed_detections + 1}


def detect_gap(rejection: Rejection) -> None:
    """While an eval can't run and so leaves it open, it is tried again later."""
    pipeline, output, node_id = rejection.pipeline, rejection.rejected_output, rejection.producing_node_id
    evals = live_evals(pipeline, node_id=node_id).values()
    evals_before = list(evals.all())
    results = evaluate(pipeline, output, node_id=node_id)
    is_gap = _is_gap(results)
    draft = None
    if is_gap:
        accepted = [run.output for run in unrejected_runs(pipeline)]
        draft = draft_eval(rejection.rejection_reason, output, node_id=node_id, accepted=accepted)
        if pipeline.evals.filter(name=draft["name"]).exists():
            draft["name"] += f"-{rejection.pk.hex[-4:]}"
    retry = _put_off(rejection) if is_gap is None else {"detect_after": None, "failed_detections": 0}
    same = Rejection.objects.filter(pk=rejection.pk).exclude(rejection_reason=REMOVED)
    # If its eval was published meanwhile, these results are out of date.
    same.filter(published=rejection.published_id).update(
        needs_detection=is_gap is None, eval_gap=is_gap, eval_results=results, draft=draft, **retry
    )
    if list(evals.all()) != evals_before:
        same.update(needs_detection=True, detect_after=None)
    rejection.refresh_from_db()


def _is_gap(results: list[dict[str, Any]]) -> bool | None:
    """Whether every eval let the rejected output through. None if only one that could not run might have caught it."""
    verdicts = {result["passed"] for result in results}
    if False in verdicts:
        return False
    if None in verdicts:
        return None
    return True


class Proof(NamedTuple):
    rejection: Rejection
    eval: Eval
    detail: str


def prove_proposal(rejection: Rejection, **changes: Any) -> Proof:
    """See the draft, with these parts replaced, catch the rejected output. Only then can it be published."""
    _refuse_if_closed(rejection)
    if rejection.needs_detection or rejection.eval_gap is None:
        detect_gap(rejection)
    if not rejection.eval_gap:
        _refuse_if_closed(rejection)
        raise NotPublished(
            "record",
            "This is no eval gap: an eval catches it already, or one could not run.",
            in_console="No check is needed: one catches it already, or one could not run.",
        )
    new = Eval(pipeline=rejection.pipeline, **{**rejection.draft, **changes})
    return Proof(rejection, new, _caught(new, rejection))


@transaction.atomic
def publish_proposal(proof: Proof, *, by: str, warning: str = "") -> Eval:
    """It resolves the rejection, unless that has given way to another. The warning is kept in its history."""
    rejection, new, detail = proof
    Pipeline.objects.select_for_update(no_key=True).get(pk=new.pipeline_id)  # one at a time, as each touches the others
    rejections.lock(rejection)
    _refuse_if_closed(rejection)
    try:
        new.save()
    except IntegrityError as error:
        raise NotPublished(
            "name", "The pipeline has an eval of this name.", in_console="The pipeline has a check of this name."
        ) from error
    caught = {"id": str(new.pk), "name": new.name, "eval_type": new.eval_type, "passed": False, "detail": detail}
    rejection.published, rejection.eval_gap, rejection.eval_results = new, False, [*rejection.eval_results, caught]
    rejection.needs_detection = False
    if rejection.status != Rejection.Status.DISMISSED:
        rejection.status, rejection.cause = Rejection.Status.RESOLVED, ""
    rejections.note_change(rejection, "Eval published", by=by, why=f"{new.name}\n{warning}".strip())
    return new


@transaction.atomic
def decline_proposal(rejection: Rejection, *, by: str) -> None:
    """The rejection itself stays as it is."""
    rejections.lock(rejection)
    _refuse_if_closed(rejection)
    rejection.is_declined = True
    rejections.note_change(rejection, "Proposed eval declined", by=by)


@transaction.atomic
def propose_again(rejection: Rejection, *, by: str) -> None:
    rejections.lock(rejection)
    if not rejection.is_declined:
        raise Conflict("Its proposal isn't declined.")
    rejection.is_declined = False
    rejections.note_change(rejection, "Eval proposed again", by=by)


def _refuse_if_closed(rejection: Rejection) -> None:
    if rejection.published_id:
        raise Conflict("Its eval has been published.", in_console="Its check has been published.")
    if rejection.is_declined:
        raise Conflict("Its proposal has been declined. It can be brought back on the rejection's page.")
    gave_way = rejection.correction_run and rejection.correction_run.rejections.exists()
    if rejection.status == Rejection.Status.DISMISSED and not gave_way:
        raise Conflict("This record is dismissed. Reopen it first.")


def _caught(new: Eval, rejection: Rejection) -> str:
    try:
        check_config(new.eval_type, new.config)
    except Refusal as refusal:
        raise NotPublished("config", str(refusal)) from refusal
    if new.node_id not in ("", rejection.producing_node_id):
        raise NotPublished(
            "node_id",
            "The rejected output came from another node, so this eval would not see it.",
            in_console="The rejected output came from another node, so this check would not see it.",
        )
    passed, detail = run_check(new.eval_type, new.config, rejection.rejected_output)
    if passed is None:
        raise NotPublished("config", detail)
    if passed:
        raise NotPublished(
            "config",
            "This eval passes the rejected output, so it would not have caught it.",
            in_console="This check passes the rejected output, so it would not have caught it.",
        )
    return detail


class Trial(NamedTuple):
    passed: bool | None
    detail: str
    tried: int
    unchecked: int
    failing: list[PipelineRun]


def try_eval(rejection: Rejection, eval_type: str, config: dict[str, Any]) -> Trial:
    """On the rejected output, and on the pipeline's recent outputs that nobody rejected."""
    runs, deadline = unrejected_runs(rejection.pipeline), time.monotonic() + TRIAL_SECONDS
    passed, detail = run_check(eval_type, config, rejection.rejected_output)
    if eval_type == JUDGE:
        runs = runs[:JUDGED_IN_A_TRIAL]
    tried, failing = 0, []
    for run in runs:
        if time.monotonic() >= deadline:
            break
        verdict, _ = run_check(eval_type, config, run.output)
        if verdict is not None:
            tried += 1
        if verdict is False:
            failing.append(run)
    return Trial(passed, detail, tried=tried, unchecked=len(runs) - tried, failing=failing)


def warning_about(proof: Proof, *, noun: str = "eval") -> str:
    """Empty unless the eval would also stop outputs that nobody objected to. It may call a model."""
    trial = try_eval(proof.rejection, proof.eval.eval_type, proof.eval.config)
    if not trial.failing:
        return ""
    return (
        f"This {noun} fails {len(trial.failing)} of {trial.tried} recent outputs that nobody rejected, "
        "so it may stop good work."
    )
