"""Answers every exception of a route in the API's envelope."""

from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.http import Http404
from rest_framework import exceptions
from rest_framework.response import Response

from kebivo.api import errors
from kebivo.api.errors import ApiError
from kebivo.lib.errors import Conflict


def handle_exception(exception: Exception, context: dict[str, Any]) -> Response:
    request_id = context["request"].META.get("REQUEST_ID", "")
    error = _as_api_error(exception, request_id)
    return Response(error.body(request_id), status=error.status, headers=error.headers)


def _as_api_error(exception: Exception, request_id: str) -> ApiError:
    if isinstance(exception, ApiError):
        return exception
    if isinstance(exception, errors.STORAGE_FAULTS):
        return errors.storage_busy(exception)
    if isinstance(exception, Http404 | ObjectDoesNotExist):
        return errors.not_found()
    if isinstance(exception, Conflict):
        return ApiError(409, "conflict", str(exception))
    if isinstance(exception, exceptions.ValidationError):
        return errors.invalid(exception.detail)
    if isinstance(exception, exceptions.MethodNotAllowed):
        return ApiError(405, "method_not_allowed", "This route doesn't take that method.")
    if isinstance(exception, exceptions.Throttled):
        return errors.rate_limited(exception.wait)  # type: ignore[attr-defined]
    return errors.unexpected(exception, request_id)
