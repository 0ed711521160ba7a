"""What the OpenAPI schema says about every route: the token, the errors and idempotency."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse
from rest_framework import serializers

from kebivo.api.idempotency import KEY_PATTERN

MEANINGS = {
    400: "`bad_request` or `invalid_idempotency_key`",
    401: "`unauthorized`",
    403: "`scope_required` or `corrections_disabled`",
    404: "`not_found`",
    409: "`idempotency_conflict` or `conflict`",
    413: "`payload_too_large`",
    415: "`unsupported_media_type`",
    422: "`validation_error`",
    429: "`rate_limited`; wait for `Retry-After` seconds",
    503: "`storage_busy`; wait for `Retry-After` seconds",
}
IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key",
    str,
    OpenApiParameter.HEADER,
    pattern=KEY_PATTERN,
    description="Sent again with the same content, it gets the first reply and `Idempotent-Replayed: true`.",
)


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "kebivo.api.authentication.BearerAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class FieldErrorSerializer(serializers.Serializer[Any]):
    field = serializers.CharField(allow_blank=True)
    code = serializers.CharField()
    message = serializers.CharField()


class ErrorDetailsSerializer(serializers.Serializer[Any]):
    fields = FieldErrorSerializer(many=True, required=False)  # type: ignore[assignment]
    required_scope = serializers.CharField(required=False)


class ErrorSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    message = serializers.CharField()
    request_id = serializers.UUIDField()
    details = ErrorDetailsSerializer()


class ErrorReplySerializer(serializers.Serializer[Any]):
    error = ErrorSerializer()


def replies(status: int, serializer: Any, *more_errors: int, with_body: bool = False) -> dict[int, Any]:
    errors = {400, 401, 403, 422, 429, 503, *more_errors}
    if with_body:
        errors |= {409, 413, 415}
    refusals = {code: OpenApiResponse(ErrorReplySerializer, MEANINGS[code]) for code in sorted(errors)}
    return {status: serializer, **refusals}
