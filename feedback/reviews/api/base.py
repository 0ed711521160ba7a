from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.response import Response

from feedback.reviews.models import Rejection
from kebivo.api.idempotency import once
from kebivo.api.schema import IDEMPOTENCY_KEY, replies
from kebivo.api.views import TokenView


def described(
    operation: str, summary: str, reply: Any, *, status: int = 200, body: Any = None, query: Any = None
) -> Any:
    parameters = []
    if query:
        parameters.append(query)
    if status == 201:
        parameters.append(IDEMPOTENCY_KEY)
    return extend_schema(
        operation_id=operation,
        summary=summary,
        tags=["reviews"],
        request=body,
        parameters=parameters,
        responses=replies(status, reply, 404, with_body=body is not None),
    )


class ReviewsView(TokenView):
    body_limit = 1024 * 1024

    @property
    def caller(self) -> str:
        return f"the token {self.token}"

    def rejection(self, record_id: Any) -> Rejection:
        return self.token.project.rejections.get(pk=record_id)

    def create_once(self, fields: dict[str, Any], create: Callable[[], Any], status: int = 201) -> Response:
        content = [self.request.path, fields]
        reply, replayed = once(self.token.project, self.idempotency_key, content=content, create=lambda: dict(create()))
        return self.created(reply, replayed=replayed, status=status)
