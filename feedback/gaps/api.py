from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from feedback.gaps.intake import submit_report
from feedback.gaps.listing import (
    GroupPageSerializer,
    GroupQuerySerializer,
    GroupSerializer,
    cursor_salt,
    matching_groups,
)
from feedback.gaps.models import GapGroup, Report
from feedback.gaps.serializers import ReportSerializer
from kebivo.api.pagination import SignedCursorPagination
from kebivo.api.schema import IDEMPOTENCY_KEY, replies
from kebivo.api.views import TokenView
from kebivo.core.models import Scope


class ReceiptSerializer(serializers.Serializer[Any]):
    event_id = serializers.UUIDField()
    status = serializers.ChoiceField(["accepted"])
    processing_status = serializers.ChoiceField(["pending"])


class FeedbackView(TokenView):
    scopes = {"POST": None}

    @extend_schema(
        operation_id="submit_report",
        summary="Report a gap or submit a correction",
        tags=["gaps"],
        parameters=[IDEMPOTENCY_KEY],
        request=ReportSerializer,
        responses=replies(202, ReceiptSerializer, with_body=True),
    )
    def post(self, request: Request) -> Response:
        """Needs `feedback:gap` or `feedback:correction`. The reply comes once the report is stored."""
        receipt = submit_report(
            self.token,
            fields=self.body(ReportSerializer),
            source=Report.Source.REST,
            idempotency_key=self.idempotency_key,
        )
        reply = {"event_id": receipt.event_id, "status": "accepted", "processing_status": "pending"}
        return self.created(reply, replayed=receipt.replayed, status=202)


class GroupsView(TokenView):
    scopes = {"GET": Scope.GAPS_READ}
    query_serializer = GroupQuerySerializer
    serializer_class = GroupSerializer
    pagination_class = SignedCursorPagination

    @property
    def cursor_salt(self) -> str:
        return cursor_salt(self.token.project, self.query)

    def get_queryset(self) -> QuerySet[GapGroup]:
        return matching_groups(self.token.project, self.query)

    @extend_schema(
        operation_id="list_groups",
        summary="List gap groups",
        tags=["gaps"],
        parameters=[GroupQuerySerializer],
        responses=replies(200, GroupPageSerializer),
    )
    def get(self, request: Request) -> Response:
        """Needs `gaps:read`. Corrections are never listed."""
        return self.page()
