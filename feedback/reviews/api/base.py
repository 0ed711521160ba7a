from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.response import Response

from feedback.reviews.api.serializers import RecordSerializer
from feedback.reviews.models import Rejection
from kebivo.api.idempotency import once
from kebivo.api.schema import IDEMPOTENCY_KEY, replies
from kebivo.api.views import TokenView

FILTERS = {"type": "handler", "date_from": "created_at__gte", "date_to": "created_at__lte"}
UNUSED = [f"{run}__{name}" for run in ("run", "correction_run") for name in ("input", "output", "config", "metadata")]


def described(
    operation: str, summary: str, reply: Any, *, status: int = 200, body: Any = None, query: Any = None
) -> Any:
    return extend_schema(
        operation_id=operation,
        summary=summary,
        tags=["reviews"],
        request=body,
        parameters=[query] if query else [IDEMPOTENCY_KEY] * (status == 201),
        responses=replies(status, reply, 404, with_body=body is not None),
    )


class ReviewsView(TokenView):
    body_limit = 1024 * 1024

    @property
    def caller(self) -> str:
        return f"the token {self.token}"

    def record(self, record_id: Any) -> Rejection:
        return self.token.project.rejections.get(pk=record_id)

    def page(self, records: Any, query_serializer: Any, serializer: Any = RecordSerializer) -> Response:
        query = self.query(query_serializer)
        page, size = query.pop("page"), query.pop("page_size")
        records = records.filter(
            project=self.token.project, **{FILTERS.get(key, key): value for key, value in query.items()}
        )
        newest = (
            records.select_related("run", "correction_run")
            .prefetch_related("pipeline")
            .defer(*UNUSED)
            .order_by("-created_at", "-id")
        )
        items = serializer(newest[(page - 1) * size : page * size], many=True).data
        return Response({"items": items, "total": records.count(), "page": page, "page_size": size})

    def create_once(self, fields: dict[str, Any], create: Callable[[], Any], status: int = 201) -> Response:
        content = [self.request.path, fields]
        reply, replayed = once(self.token.project, self.idempotency_key, content=content, create=lambda: dict(create()))
        return self.created(reply, replayed=replayed, status=status)
