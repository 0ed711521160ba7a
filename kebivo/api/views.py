"""What every route under /api/v1 shares: the token, the rate limit, the JSON body and the errors."""

import json
from functools import cache
from typing import Any, cast

from django.core.exceptions import ObjectDoesNotExist
from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework import exceptions
from rest_framework.authentication import BaseAuthentication
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from kebivo.api import errors
from kebivo.api.authentication import authenticate, require_scope
from kebivo.api.errors import ApiError
from kebivo.api.throttling import spend_request
from kebivo.core.models import Token
from kebivo.lib.errors import Conflict

BODY_LIMIT = 131_072


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Token]:
        return None, authenticate(request.META.get("HTTP_AUTHORIZATION", ""))


class AlwaysJson(DefaultContentNegotiation):
    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


def validated(serializer: type[Serializer[Any]], data: Any) -> dict[str, Any]:
    try:
        return dict(_instance(serializer).run_validation(data))
    except exceptions.ValidationError as error:
        raise errors.invalid(error.detail) from error


@cache
def _instance(serializer: type[Serializer[Any]]) -> Serializer[Any]:
    """Copying a serializer's fields costs more than checking a request, and checking keeps no state."""
    return serializer()


class TokenView(APIView):
    authentication_classes = [BearerAuthentication]
    content_negotiation_class = AlwaysJson
    scopes: dict[str, str | None]
    """The scope that each method needs; None where it depends on the body."""
    body_limit = BODY_LIMIT

    @property
    def token(self) -> Token:
        return cast(Token, self.request.auth)

    def check_permissions(self, request: Request) -> None:
        spend_request(self.token)
        if request.method not in self.scopes:
            raise exceptions.MethodNotAllowed(request.method or "")
        if scope := self.scopes[request.method]:
            require_scope(self.token, scope)

    @property
    def allowed_methods(self) -> list[str]:
        return list(self.scopes)

    def body(self, serializer: type[Serializer[Any]]) -> dict[str, Any]:
        request = self.request._request
        if int(request.META.get("CONTENT_LENGTH") or 0) > self.body_limit:
            raise errors.too_large(self.body_limit)
        if request.content_type != "application/json":
            raise ApiError(415, "unsupported_media_type", "Send the body as 'Content-Type: application/json'.")
        try:
            data = json.loads(request.read(self.body_limit).decode("utf-8-sig"), parse_constant=_refuse_constant)
        except (ValueError, RecursionError) as error:
            raise ApiError(400, "bad_request", "The body is not JSON in UTF-8, or is nested too deeply.") from error
        return validated(serializer, [] if data is None else data)

    def query(self, serializer: type[Serializer[Any]], *, repeatable: tuple[str, ...] = ()) -> dict[str, Any]:
        """Parameters that the route doesn't have are ignored, since proxies and caches add their own."""
        given, known = self.request.query_params, _instance(serializer).fields
        return validated(
            serializer, {k: given.getlist(k) if k in repeatable else given[k] for k in given if k in known}
        )

    @property
    def idempotency_key(self) -> str | None:
        return self.request.headers.get("Idempotency-Key")

    def created(self, reply: dict[str, Any], *, replayed: bool, status: int = 201) -> Response:
        return Response(reply, status=status, headers={"Idempotent-Replayed": "true"} if replayed else None)

    def handle_exception(self, exc: Exception) -> Response:
        request_id = self.request.META.get("REQUEST_ID", "")
        error = _as_api_error(exc, request_id)
        return Response(error.body(request_id), status=error.status, headers=error.headers)


def _refuse_constant(name: str) -> None:
    raise ValueError("NaN and Infinity are not JSON.")


def _as_api_error(exception: Exception, request_id: str) -> ApiError:
    try:
        with errors.storage_errors():
            raise exception
    except ApiError as error:
        return error
    except (Http404, ObjectDoesNotExist):
        return errors.not_found()
    except Conflict as error:
        return ApiError(409, "conflict", str(error))
    except exceptions.ValidationError as error:
        return errors.invalid(error.detail)
    except exceptions.MethodNotAllowed:
        return ApiError(405, "method_not_allowed", "This route doesn't take that method.")
    except Exception as error:
        return errors.unexpected(error, request_id)


@csrf_exempt
def unknown_route(request: HttpRequest) -> HttpResponse:
    return ApiError(404, "not_found", "There is no such route. Routes have no trailing slash.").response(request)
