from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from feedback.evals.checks import run_check
from feedback.reviews.models import Eval, Pipeline, PipelineRun, Rejection

RECENT = 50


def live_evals(pipeline: Pipeline, *, node_id: str | None) -> QuerySet[Eval]:
    """With no node named, all of them apply."""
    evals = pipeline.evals.filter(is_active=True)
    return evals.filter(node_id__in=("", node_id)) if node_id else evals


def evaluate(pipeline: Pipeline, output: Any, *, node_id: str | None) -> list[dict[str, Any]]:
    results = []
    for each in live_evals(pipeline, node_id=node_id):
        passed, detail = run_check(each.eval_type, each.config, output)
        results.append(
            {"id": str(each.pk), "name": each.name, "eval_type": each.eval_type, "passed": passed, "detail": detail}
        )
    return results


def unrejected_runs(pipeline: Pipeline) -> list[PipelineRun]:
    """Its latest outputs that nobody rejected. A correction counts once it is accepted, unless another team has it."""
    rejected = Exists(Rejection.objects.filter(run=OuterRef("pk")))
    is_ours = Q(handed_to=None) | Q(handed_to=pipeline.team_id)
    accepted = Exists(
        Rejection.objects.filter(
            is_ours, pk=OuterRef("corrects"), correction_run=OuterRef("pk"), correction_accepted=True
        )
    )
    return list(
        pipeline.runs.filter(~rejected, Q(corrects=None) | accepted, output__isnull=False)
        .defer("input", "config")
        .order_by("-pk")[:RECENT]
    )
