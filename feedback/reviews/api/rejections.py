"""The routes that a reviewer's tools call."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from rest_framework.request import Request
from rest_framework.response import Response

from feedback.evals.proposals import NotPublished, Proof, detect_gap, prove_proposal, publish_proposal, warning_about
from feedback.reviews.api import serializers as shapes
from feedback.reviews.api.base import ReviewsView, described
from feedback.reviews.models import Rejection
from feedback.reviews.rejections import prepare_move, record_review, set_status
from kebivo.api.errors import invalid
from kebivo.api.idempotency import is_known
from kebivo.core.models import Scope

FILTERS = {
    "status": "status",
    "pipeline_id": "pipeline_id",
    "type": "handler",
    "date_from": "created_at__gte",
    "date_to": "created_at__lte",
}
UNUSED = [
    f"{run}__{name}"
    for run in ("run", "correction_run")
    for name in ("input", "output", "held_output", "config", "metadata")
]
"""Large columns that no list shows."""


class _ListView(ReviewsView):
    scopes = {"GET": Scope.REVIEWS_READ}
    queryset = Rejection.objects.all()
    serializer_class = shapes.RecordSerializer

    def get_queryset(self) -> QuerySet[Rejection]:
        wanted = {lookup: self.query[name] for name, lookup in FILTERS.items() if name in self.query}
        rejections: QuerySet[Rejection] = super().get_queryset().filter(project=self.token.project, **wanted)
        with_runs = rejections.select_related("run", "correction_run").defer(*UNUSED)
        return with_runs.prefetch_related("pipeline").order_by("-created_at", "-id")


class RejectionsView(_ListView):
    query_serializer = shapes.ListQuerySerializer

    @described("list_records", "List rejections", shapes.RECORD_PAGE, query=query_serializer)
    def get(self, request: Request) -> Response:
        return self.page()


class InboxView(_ListView):
    query_serializer = shapes.InboxQuerySerializer

    @described("list_inbox", "List rejections, with more filters", shapes.RECORD_PAGE, query=query_serializer)
    def get(self, request: Request) -> Response:
        return self.page()


class ProposalsView(_ListView):
    queryset = Rejection.objects.proposals()
    query_serializer = shapes.PageQuerySerializer
    serializer_class = shapes.ProposalSerializer

    @described("list_proposals", "List eval gaps with their drafts", shapes.PROPOSAL_PAGE, query=query_serializer)
    def get(self, request: Request) -> Response:
        return self.page()


class RejectionView(ReviewsView):
    scopes = {"GET": Scope.REVIEWS_READ}

    @described("get_record", "Read a rejection", shapes.RecordSerializer)
    def get(self, request: Request, record_id: UUID) -> Response:
        return Response(shapes.RecordSerializer(self.rejection(record_id)).data)


class InboxRejectionView(RejectionView):
    @described("get_inbox_record", "Read a rejection in the inbox", shapes.RecordSerializer)
    def get(self, request: Request, record_id: UUID) -> Response:
        response: Response = super().get(request, record_id)
        return response


class StatusView(ReviewsView):
    scopes = {"PATCH": Scope.REVIEWS_WRITE}

    @described("set_status", "Move a rejection", shapes.RecordSerializer, body=shapes.StatusSerializer)
    def patch(self, request: Request, record_id: UUID) -> Response:
        rejection = self.rejection(record_id)
        set_status(rejection, self.body(shapes.StatusSerializer)["status"], by=self.caller)
        return Response(shapes.RecordSerializer(rejection).data)


class ReviewView(ReviewsView):
    scopes = {"POST": Scope.REVIEWS_WRITE}

    @described("review", "Decide on a rejection", shapes.RecordSerializer, body=shapes.ReviewSerializer)
    def post(self, request: Request, record_id: UUID) -> Response:
        rejection, fields = self.rejection(record_id), self.body(shapes.ReviewSerializer)
        status = shapes.ACTIONS[fields["action"]]
        prepare_move(rejection, status)  # it may call a model, so it comes before the key's transaction

        def decide() -> object:
            record_review(rejection, status, by=self.caller, annotation=fields.get("annotation", ""))
            return shapes.RecordSerializer(rejection).data

        return self.create_once(fields, decide, status=200)


class DetectGapView(ReviewsView):
    scopes = {"POST": Scope.REVIEWS_WRITE}

    @described("detect_gap", "Run the evals on the rejected output again", shapes.RecordSerializer)
    def post(self, request: Request, record_id: UUID) -> Response:
        rejection = self.rejection(record_id)
        detect_gap(rejection)
        return Response(shapes.RecordSerializer(rejection).data)


class PublishView(ReviewsView):
    scopes = {"POST": Scope.REVIEWS_WRITE}

    @described(
        "publish", "Publish a proposal's eval", shapes.PublishedSerializer, status=201, body=shapes.PublishSerializer
    )
    def post(self, request: Request, record_id: UUID) -> Response:
        rejection = self.rejection(record_id)
        changes = {} if request.stream is None else self.body(shapes.PublishSerializer)
        try:
            return self._publish(rejection, changes)
        except NotPublished as refusal:
            raise invalid({refusal.field: [str(refusal)]}) from refusal

    def _publish(self, rejection: Rejection, changes: dict[str, Any]) -> Response:
        # The proof may call a model, so it comes before the key's transaction. A replay needs none.
        is_replay = is_known(self.token.project, self.idempotency_key)

        def prove() -> tuple[Proof, str]:
            proof = prove_proposal(rejection, **changes)
            return proof, warning_about(proof)

        early = None if is_replay else prove()

        def publish() -> object:
            proof, warning = early or prove()  # the key may have expired just now
            new = publish_proposal(proof, by=self.caller, warning=warning)
            return {**shapes.PublishedSerializer(new).data, "warning": warning or None}

        return self.create_once(changes, publish)
