"""The base of every route under /api/v1. Its token, throttle, parser and errors are set in `kebivo.api.settings`.

A request is refused for the first of: its token, the rate limit, its method, its scope, and what the route finds.
The classes here have no docstring, which the OpenAPI schema would show on each route.
"""

from functools import cached_property
from typing import Any, cast

from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from kebivo.api.errors import ApiError
from kebivo.api.parsers import BODY_LIMIT, required_data
from kebivo.api.validation import validated, validated_query
from kebivo.core.models import Token


class TokenView(GenericAPIView[Any]):
    scopes: dict[str, str | None]
    """The scope that each method needs; None where it depends on the body."""
    query_serializer: type[Serializer[Any]]
    body_limit = BODY_LIMIT

    @property
    def token(self) -> Token:
        return cast(Token, self.request.auth)

    @property
    def allowed_methods(self) -> list[str]:
        return list(self.scopes)

    def check_permissions(self, request: Request) -> None:
        # DRF throttles last, but a request that is refused for its method or scope counts too.
        super().check_throttles(request)
        super().check_permissions(request)

    def check_throttles(self, request: Request) -> None:
        """`check_permissions` has done it."""

    def body(self, serializer: type[Serializer[Any]]) -> dict[str, Any]:
        data = required_data(self.request)
        # To a serializer, null is a missing value. As a body it is refused like anything else that is no object.
        return validated(serializer, [] if data is None else data)

    @cached_property
    def query(self) -> dict[str, Any]:
        return validated_query(self.query_serializer, self.request.query_params)

    def page(self) -> Response:
        rows = self.paginate_queryset(self.get_queryset())
        return self.get_paginated_response(self.get_serializer(rows, many=True).data)

    @property
    def idempotency_key(self) -> str | None:
        return self.request.META.get("HTTP_IDEMPOTENCY_KEY")

    def created(self, reply: dict[str, Any], *, replayed: bool, status: int = 201) -> Response:
        return Response(reply, status=status, headers={"Idempotent-Replayed": "true"} if replayed else None)


@csrf_exempt
def unknown_route(request: HttpRequest) -> HttpResponse:
    return ApiError(404, "not_found", "There is no such route. Routes have no trailing slash.").response(request)
