"""The routes that a pipeline calls."""

from uuid import UUID

from rest_framework.exceptions import ErrorDetail
from rest_framework.request import Request
from rest_framework.response import Response

from feedback.evals.evaluation import evaluate
from feedback.reviews.api import serializers as shapes
from feedback.reviews.api.base import ReviewsView, described
from feedback.reviews.models import PipelineRun
from feedback.reviews.rejections import record_rejection
from feedback.reviews.runs import find_pipeline, record_run
from kebivo.api.errors import invalid
from kebivo.core.models import Scope


class RunsView(ReviewsView):
    scopes = {"POST": Scope.RUNS_WRITE}

    @described("record_run", "Record a pipeline's run", shapes.RunSerializer, status=201, body=shapes.NewRunSerializer)
    def post(self, request: Request) -> Response:
        fields = self.body(shapes.NewRunSerializer)
        pipeline = find_pipeline(self.token.project, fields["pipeline"])
        content = {name: value for name, value in fields.items() if name != "pipeline"}
        return self.create_once(fields, lambda: shapes.RunSerializer(record_run(pipeline, **content)).data)


class RunView(ReviewsView):
    scopes = {"GET": Scope.RUNS_WRITE}

    @described("get_run", "Read a run", shapes.RunSerializer)
    def get(self, request: Request, run_id: UUID) -> Response:
        return Response(shapes.RunSerializer(PipelineRun.objects.get(project=self.token.project, run_id=run_id)).data)


class RejectView(ReviewsView):
    scopes = {"POST": Scope.RUNS_WRITE}

    @described("reject", "Report a rejection", shapes.RecordSerializer, status=201, body=shapes.NewRejectionSerializer)
    def post(self, request: Request, run_id: UUID) -> Response:
        run = PipelineRun.objects.get(project=self.token.project, run_id=run_id)
        fields = {"rejected_output": run.output, **self.body(shapes.NewRejectionSerializer)}
        if fields["rejected_output"] is None:
            raise invalid(
                {"rejected_output": [ErrorDetail("The run has no output, so this field is required.", "required")]}
            )
        return self.create_once(
            fields, lambda: shapes.RecordSerializer(record_rejection(run, by=self.caller, **fields)).data
        )


class EvaluateView(ReviewsView):
    scopes = {"POST": Scope.RUNS_WRITE}

    @described(
        "evaluate", "Run a pipeline's evals on an output", shapes.EvaluationSerializer, body=shapes.EvaluateSerializer
    )
    def post(self, request: Request, pipeline: str) -> Response:
        found, fields = find_pipeline(self.token.project, pipeline), self.body(shapes.EvaluateSerializer)
        results = evaluate(found, fields["output"], node_id=fields.get("node_id"))
        return Response({"passed": all(result["passed"] for result in results), "results": results})
