from typing import Any

from django.db.models import Exists, OuterRef

from feedback.evals.checks import run_check
from feedback.reviews.models import Pipeline, PipelineRun, Rejection

RECENT = 50


def evaluate(pipeline: Pipeline, output: Any, *, node_id: str | None) -> list[dict[str, Any]]:
    """The results of the pipeline's live evals. With no node named, all of them apply."""
    evals = pipeline.evals.filter(is_active=True)
    if node_id:
        evals = evals.filter(node_id__in=("", node_id))
    results = []
    for each in evals:
        passed, detail = run_check(each.eval_type, each.config, output)
        results.append(
            {"id": str(each.pk), "name": each.name, "eval_type": each.eval_type, "passed": passed, "detail": detail}
        )
    return results


def unrejected_runs(pipeline: Pipeline) -> list[PipelineRun]:
    """Its latest outputs that nobody rejected. A correction counts once it is accepted."""
    rejected = Exists(Rejection.objects.filter(run=OuterRef("pk")))
    unaccepted = Exists(
        Rejection.objects.filter(pk=OuterRef("corrects")).exclude(
            correction_run=OuterRef("pk"), correction_accepted=True
        )
    )
    return list(
        pipeline.runs.filter(~rejected, ~unaccepted, output__isnull=False)
        .defer("input", "config")
        .order_by("-pk")[:RECENT]
    )
