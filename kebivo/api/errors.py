"""The errors that REST and MCP callers get. None repeats what the caller sent."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection
from django.http import HttpRequest, JsonResponse

MAX_FIELD_ERRORS = 50
STORAGE_FAULTS = (OperationalError, InterfaceError)
logger = logging.getLogger(__name__)


class ApiError(Exception):
    def __init__(
        self,
        status: int,
        code: str,
        message: str,
        details: dict[str, Any] | None = None,
        retry_after: int | None = None,
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.message = status, code, message
        self.details, self.retry_after = details or {}, retry_after

    def body(self, request_id: str) -> dict[str, Any]:
        error = {"code": self.code, "message": self.message, "request_id": request_id, "details": self.details}
        return {"error": error}

    @property
    def headers(self) -> dict[str, str]:
        if self.status == 401:
            return {"WWW-Authenticate": "Bearer"}
        return {"Retry-After": str(self.retry_after)} if self.retry_after else {}

    def response(self, request: HttpRequest) -> JsonResponse:
        return JsonResponse(self.body(request.META.get("REQUEST_ID", "")), status=self.status, headers=self.headers)


def unauthorized() -> ApiError:
    return ApiError(401, "unauthorized", "Send a live token of an enabled project as 'Authorization: Bearer TOKEN'.")


def not_found() -> ApiError:
    return ApiError(404, "not_found", "There is nothing at this address for this project.")


def too_large(limit: int) -> ApiError:
    return ApiError(413, "payload_too_large", f"The body may have at most {limit:,} bytes.")


def rate_limited(seconds: int) -> ApiError:
    message = f"This token may make {settings.RATE_LIMIT} requests a minute."
    return ApiError(429, "rate_limited", message, retry_after=seconds)


def invalid(errors: Any) -> ApiError:
    """From a serializer's errors."""
    return ApiError(422, "validation_error", "Some fields are not valid.", {"fields": field_errors(errors)})


def field_errors(errors: Any) -> list[dict[str, str]]:
    return list(_flatten(errors, ""))[:MAX_FIELD_ERRORS]


def _flatten(errors: Any, field: str) -> Iterator[dict[str, str]]:
    if isinstance(errors, dict):
        for name, inner in errors.items():
            yield from _flatten(inner, field if name == "non_field_errors" else f"{field}.{name}".lstrip("."))
    elif isinstance(errors, list):
        for place, inner in enumerate(errors):
            yield from _flatten(inner, f"{field}.{place}" if isinstance(inner, dict) else field)
    else:
        yield {"field": field, "code": getattr(errors, "code", None) or "invalid", "message": str(errors)}


def storage_busy(fault: Exception) -> ApiError:
    """A database that is locked, full or away is worth a retry. Logs the fault, and drops the connection."""
    # Only the first line, since the others may quote a row.
    logger.warning("The database didn't take a request: %s", str(fault).partition("\n")[0])
    if not connection.in_atomic_block:
        connection.close()
    return ApiError(503, "storage_busy", "The database is busy or away. Try again.", retry_after=2)


@contextmanager
def storage_errors() -> Iterator[None]:
    try:
        yield
    except STORAGE_FAULTS as fault:
        raise storage_busy(fault) from fault


def unexpected(error: BaseException, request_id: str) -> ApiError:
    """Logs where it happened but not the exception's message, which may quote a report."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    logger.error("Request %s failed with %s:\n%s", request_id, type(error).__name__, frames)
    return ApiError(500, "internal_error", "Kebivo failed. Its log has the details under this request id.")
