"""A rejection's place in its chain: a run, its corrections, and the rejections of those."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from feedback.reviews.models import PipelineRun, Rejection
from kebivo.core.ids import new_id

CONTEXT_KEY = "_feedback_correction"
OWN_THREAD = ("thread_id", "checkpoint_id", "checkpoint_ns", "checkpoint_map", "run_id")


def corrections_so_far(rejection: Rejection) -> int:
    """A try that never reached its graph is none."""
    return rejection.run.depth + rejection.corrections.filter(has_run=True).count()


def rejected_outputs(rejection: Rejection) -> list[dict[str, Any]]:
    """All that was turned down since the pipeline's own run: by a rejection, or by a note on a correction."""
    first = rejection.run
    while first.parent:
        first = first.parent
    ids, outputs = {first.pk}, []
    while later := list(PipelineRun.objects.filter(parent__in=ids).exclude(pk__in=ids).only("input")):
        ids.update(run.pk for run in later)
        outputs += [run.input[CONTEXT_KEY]["rejected_output"] for run in later if CONTEXT_KEY in run.input]
    return [*outputs, *Rejection.objects.filter(run__in=ids).values_list("rejected_output", flat=True)]


def _context(rejection: Rejection, note: str) -> dict[str, Any]:
    """What the graph is told: every reason so far. A note on a correction makes that the output to improve."""
    previous = rejection.correction_run or rejection.run
    told = previous.input.get(CONTEXT_KEY, {}) if previous.corrects_id else {}
    reasons = told.get("rejection_reason", "")
    for reason in (rejection.rejection_reason, note):
        if reason and f"\n\n{reason}\n\n" not in f"\n\n{reasons}\n\n":
            reasons = f"{reasons}\n\n{reason}" if reasons else reason
    output = rejection.rejected_output
    if note and rejection.corrected_output:
        output = rejection.corrected_output
    return {
        "rejection_reason": reasons,
        "rejected_output": output,
        "producing_node_id": rejection.producing_node_id,
        "is_correction_run": True,
    }


def new_correction_run(rejection: Rejection, *, note: str, is_by_hand: bool) -> PipelineRun:
    """The original run again, on a thread of its own."""
    original, run_id, context = rejection.run, new_id(), _context(rejection, note)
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
        depth=corrections_so_far(rejection) + 1,
        is_by_hand=is_by_hand,
        input={**original.input, CONTEXT_KEY: context},
        config={**config, "configurable": {**configurable, "feedback_correction": context}},
        due_at=timezone.now() + timedelta(seconds=rejection.pipeline.timeout),
    )
