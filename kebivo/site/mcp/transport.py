"""What clients send, and the SDK's transport refuses: batches, and an `Accept` that doesn't name JSON.

Each message goes to the SDK on its own, as a well-behaved client would send it, and the replies are put together again.
"""

import json
from typing import Any

from mcp import types
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kebivo.site.body_limit import replaying

LARGEST_BATCH = 100
VERSIONS_WITH_BATCHES = ("2024-11-05", "2025-03-26")
EVENT_STREAM = "text/event-stream"
ONLY_POST = "Kebivo speaks Streamable HTTP, by POST. Set the client's transport to 'http', and not 'sse'."


async def respond(sdk: ASGIApp, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
    headers = Headers(scope=scope)
    accepted = headers.get("accept", "").lower()
    takes_json = "application/json" in accepted or "*/*" in accepted
    reply: Response
    if scope["method"] != "POST":
        reply = JSONResponse(_error(ONLY_POST), 405, {"Allow": "POST"})
    elif batch := _batch(body, headers):
        reply = await _answer_batch(sdk, scope, batch, receive)
    elif takes_json:
        await sdk(scope, replaying(body, receive), send)
        return
    else:
        reply = await _exchange(sdk, scope, body, receive)
    if EVENT_STREAM in accepted and not takes_json and reply.status_code == 200:
        reply = Response(b"event: message\ndata: " + bytes(reply.body) + b"\n\n", media_type=EVENT_STREAM)
    await reply(scope, receive, send)


def _error(message: str) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": None, "error": {"code": types.INVALID_REQUEST, "message": message}}


def _batch(body: bytes, headers: Headers) -> list[Any]:
    """Empty for whatever else, which the SDK takes or refuses. A request that names no version is of 2025-03-26."""
    has_batches = headers.get("mcp-protocol-version", "2025-03-26") in VERSIONS_WITH_BATCHES
    try:
        return list(json.loads(body)) if has_batches and body.lstrip().startswith(b"[") else []
    except (ValueError, RecursionError):
        return []


async def _answer_batch(sdk: ASGIApp, scope: Scope, batch: list[Any], receive: Receive) -> Response:
    if len(batch) > LARGEST_BATCH:
        return JSONResponse(_error(f"A batch may have at most {LARGEST_BATCH} messages."), 400)
    answers = []
    for message in batch:
        reply = await _exchange(sdk, scope, json.dumps(message).encode(), receive)
        if reply.media_type == "application/json":
            answers.append(json.loads(bytes(reply.body)))
        elif reply.status_code >= 400:  # about the headers, and so about every message
            return reply
    return JSONResponse(answers) if answers else Response(status_code=202)


async def _exchange(sdk: ASGIApp, scope: Scope, body: bytes, receive: Receive) -> Response:
    """The SDK's reply to one message."""
    headers = [pair for pair in scope["headers"] if pair[0] not in (b"accept", b"content-length")]
    headers += [(b"accept", b"application/json"), (b"content-length", str(len(body)).encode())]
    sent: list[Message] = []

    async def keep(message: Message) -> None:
        sent.append(message)

    await sdk({**scope, "headers": headers}, replaying(body, receive), keep)
    if not sent:  # the client has left
        return Response(status_code=400)
    start, content = sent[0], b"".join(message.get("body", b"") for message in sent[1:])
    media_type = Headers(raw=start["headers"]).get("content-type") if content else None
    return Response(content, start["status"], media_type=media_type)
