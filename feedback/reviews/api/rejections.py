"""The routes that a reviewer's tools call."""

from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response

from feedback.evals.proposals import NotPublished, detect_gap, prove_proposal, publish_proposal
from feedback.reviews.api import serializers as shapes
from feedback.reviews.api.base import ReviewsView, described
from feedback.reviews.models import Rejection
from feedback.reviews.rejections import review, set_status
from kebivo.api.errors import invalid
from kebivo.api.idempotency import is_known
from kebivo.core.models import Scope


class RecordsView(ReviewsView):
    scopes = {"GET": Scope.REVIEWS_READ}

    @described("list_records", "List rejections", shapes.RECORD_PAGE, query=shapes.ListQuerySerializer)
    def get(self, request: Request) -> Response:
        return self.page(Rejection.objects.all(), shapes.ListQuerySerializer)


class InboxView(ReviewsView):
    scopes = {"GET": Scope.REVIEWS_READ}

    @described(
        "list_inbox", "List rejections, with more filters", shapes.RECORD_PAGE, query=shapes.InboxQuerySerializer
    )
    def get(self, request: Request) -> Response:
        return self.page(Rejection.objects.all(), shapes.InboxQuerySerializer)


class RecordView(ReviewsView):
    scopes = {"GET": Scope.REVIEWS_READ}

    @described("get_record", "Read a rejection", shapes.RecordSerializer)
    def get(self, request: Request, record_id: UUID) -> Response:
        return Response(shapes.RecordSerializer(self.record(record_id)).data)


class InboxRecordView(RecordView):
    @described("get_inbox_record", "Read a rejection in the inbox", shapes.RecordSerializer)
    def get(self, request: Request, record_id: UUID) -> Response:
        response: Response = super().get(request, record_id)
        return response


class StatusView(ReviewsView):
    scopes = {"PATCH": Scope.REVIEWS_WRITE}

    @described("set_status", "Move a rejection", shapes.RecordSerializer, body=shapes.StatusSerializer)
    def patch(self, request: Request, record_id: UUID) -> Response:
        set_status(record := self.record(record_id), self.body(shapes.StatusSerializer)["status"], by=self.caller)
        return Response(shapes.RecordSerializer(record).data)


class ReviewView(ReviewsView):
    scopes = {"POST": Scope.REVIEWS_WRITE}

    @described("review", "Decide on a rejection", shapes.RecordSerializer, body=shapes.ReviewSerializer)
    def post(self, request: Request, record_id: UUID) -> Response:
        record, fields = self.record(record_id), self.body(shapes.ReviewSerializer)

        def decide() -> object:
            review(record, shapes.ACTIONS[fields["action"]], by=self.caller, annotation=fields.get("annotation", ""))
            return shapes.RecordSerializer(record).data

        return self.create_once(fields, decide, status=200)


class DetectGapView(ReviewsView):
    scopes = {"POST": Scope.REVIEWS_WRITE}

    @described("detect_gap", "Run the evals on the rejected output again", shapes.RecordSerializer)
    def post(self, request: Request, record_id: UUID) -> Response:
        detect_gap(record := self.record(record_id))
        return Response(shapes.RecordSerializer(record).data)


class ProposalsView(ReviewsView):
    scopes = {"GET": Scope.REVIEWS_READ}

    @described(
        "list_proposals", "List eval gaps with their drafts", shapes.PROPOSAL_PAGE, query=shapes.PageQuerySerializer
    )
    def get(self, request: Request) -> Response:
        return self.page(Rejection.objects.proposals(), shapes.PageQuerySerializer, shapes.ProposalSerializer)


class PublishView(ReviewsView):
    scopes = {"POST": Scope.REVIEWS_WRITE}

    @described(
        "publish", "Publish a proposal's eval", shapes.PublishedSerializer, status=201, body=shapes.PublishSerializer
    )
    def post(self, request: Request, record_id: UUID) -> Response:
        record = self.record(record_id)
        fields = self.body(shapes.PublishSerializer) if int(request.META.get("CONTENT_LENGTH") or 0) else {}
        try:
            # The proof may call a model, so it comes before the key's transaction. A replay needs none.
            proof = None if is_known(self.token.project, self.idempotency_key) else prove_proposal(record, **fields)
            return self.create_once(
                fields,
                lambda: (
                    shapes.PublishedSerializer(
                        publish_proposal(proof or prove_proposal(record, **fields), by=self.caller)
                    ).data
                ),
            )
        except NotPublished as refusal:
            raise invalid({refusal.field: [str(refusal)]}) from refusal
