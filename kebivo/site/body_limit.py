"""Reads a request's body before a thread is spent on it, and never more of it than the limit."""

from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope

LARGEST_BODY = 8 * 1024 * 1024


async def with_whole_body(scope: Scope, receive: Receive, *, limit: int = LARGEST_BODY) -> tuple[Scope, Receive] | None:
    """The request with a true Content-Length, as WSGI needs, or None if the client left.

    A body over the limit is dropped, and its length is left for the route to refuse in its own words.
    """
    chunks: list[bytes] = []
    size = int(Headers(scope=scope).get("content-length", 0))
    if size <= limit:
        size, more = 0, True
        while more and size <= limit:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            chunks.append(message.get("body", b""))
            size, more = size + len(chunks[-1]), message.get("more_body", False)
    pending: list[Message] = [{"type": "http.request", "body": b"".join(chunks) if size <= limit else b""}]
    headers = [pair for pair in scope["headers"] if pair[0] not in (b"content-length", b"transfer-encoding")]

    async def replay() -> Message:
        return pending.pop() if pending else await receive()

    return {**scope, "headers": [*headers, (b"content-length", str(size).encode())]}, replay
