"""Reads a request's body before a thread is spent on it, and never more of it than the limit."""

import asyncio
from concurrent.futures import Executor

from django.db import close_old_connections
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope

from audit.conversations.otlp.compression import LARGEST_EXPORT
from kebivo.api.authentication import authenticate
from kebivo.api.errors import ApiError, storage_errors
from kebivo.core import models

LARGEST_BODY = 8 * 1024 * 1024
OTLP_PATHS = ("/v1/traces", "/v1/logs", "/v1/metrics")


async def limit_for(scope: Scope, threads: Executor) -> int:
    """An OTLP export may be larger than any other body, but only once its token is known to be good."""
    if scope["path"] not in OTLP_PATHS:
        return LARGEST_BODY
    headers = Headers(scope=scope)
    if "content-length" in headers and int(headers["content-length"]) <= LARGEST_BODY:
        return LARGEST_BODY
    loop = asyncio.get_running_loop()
    return LARGEST_EXPORT if await loop.run_in_executor(threads, _may_export, headers.get("authorization", "")) else 0


def _may_export(authorization: str) -> bool:
    try:
        with storage_errors():
            close_old_connections()
            return models.Scope.ACTIVITY_WRITE in authenticate(authorization).scopes
    except ApiError:
        return False


async def with_whole_body(scope: Scope, receive: Receive, *, limit: int = LARGEST_BODY) -> tuple[Scope, bytes] | None:
    """The request with a true Content-Length, as WSGI needs, and its body; or None if the client left.

    A body over the limit is dropped, and its length is left for the route to refuse in its own words.
    """
    chunks: list[bytes] = []
    size = int(dict(scope["headers"]).get(b"content-length", 0))
    if size <= limit:
        size, more = 0, True
        while more and size <= limit:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            chunks.append(message.get("body", b""))
            size, more = size + len(chunks[-1]), message.get("more_body", False)
    headers = [pair for pair in scope["headers"] if pair[0] not in (b"content-length", b"transfer-encoding")]
    headers.append((b"content-length", str(size).encode()))
    return {**scope, "headers": headers}, b"".join(chunks) if size <= limit else b""


def replaying(body: bytes, receive: Receive) -> Receive:
    """Gives a body that was read already to an application that reads it for itself."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
