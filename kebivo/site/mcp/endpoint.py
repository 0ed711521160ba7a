"""/mcp: checks the caller, then hands the request to the official SDK."""

import asyncio
import json
import logging
import time
from collections.abc import Callable
from concurrent.futures import Executor
from contextvars import copy_context
from importlib.metadata import version
from typing import Any, TypeVar

from django.conf import settings
from django.db import close_old_connections
from django.http.request import split_domain_port, validate_host
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import Message, Receive, Scope, Send
from uuid_utils import uuid4

from kebivo import logs
from kebivo.api import errors
from kebivo.api.authentication import authenticate
from kebivo.api.errors import ApiError
from kebivo.api.parsers import BODY_LIMIT, MOST_BYTES, check_body
from kebivo.site.body_limit import with_whole_body
from kebivo.site.mcp.tools import TOOLS, call_tool, tools_for
from kebivo.site.mcp.transport import respond

T = TypeVar("T")
# The SDK's warnings about a malformed request quote it, and it may hold a report's text.
logging.getLogger("mcp").setLevel(logging.CRITICAL)


class McpEndpoint:
    def __init__(self, threads: Executor) -> None:
        self.threads = threads
        server: Server[Any] = Server(
            "kebivo",
            version=version("kebivo"),
            get_tool_input_schema=lambda name: TOOLS[name].listing.input_schema if name in TOOLS else None,
            on_list_tools=self.list_tools,
            on_call_tool=self.call_tool,
        )
        server.middleware.clear()  # its one entry makes OpenTelemetry spans, which nothing here collects
        self.sessions = StreamableHTTPSessionManager(server, json_response=True, stateless=True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request_id, headers, started = str(uuid4()), Headers(scope=scope), time.perf_counter()
        logs.request_id.set(request_id)

        async def send_with_id(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", []), (b"x-request-id", request_id.encode())]
                logs.log_request(scope["method"], "/mcp", message["status"], time.perf_counter() - started)
            await send(message)

        try:
            check_host_and_origin(headers)
            token = await self.in_thread(lambda: authenticate(headers.get("authorization", "")))
            body = await _checked_body(scope, receive)
        except ApiError as error:
            await JSONResponse(error.body(request_id), error.status, error.headers)(scope, receive, send_with_id)
        else:
            if body is not None:
                known = {**scope, "token": token, "id": request_id}
                await respond(self.sessions.handle_request, known, body, receive, send_with_id)

    async def in_thread(self, work: Callable[[], T]) -> T:
        def with_database() -> T:
            with errors.storage_errors():
                close_old_connections()
                return work()

        return await asyncio.get_running_loop().run_in_executor(self.threads, copy_context().run, with_database)

    async def list_tools(self, context: ServerRequestContext[Any], params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool.listing for tool in tools_for(_scope(context)["token"]).values()])

    async def call_tool(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        token = _scope(context)["token"]
        if params.name not in tools_for(token):
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {params.name}")
        try:
            return _result(await self.in_thread(lambda: call_tool(params.name, token, params.arguments or {})))
        except ApiError as error:
            return _refusal(error)
        except Exception as error:
            return _refusal(errors.unexpected(error, _scope(context)["id"]))


async def _checked_body(scope: Scope, receive: Receive) -> bytes | None:
    """None if the client has left."""
    if (request := await with_whole_body(scope, receive, limit=MOST_BYTES)) is None:
        return None
    headers, body = Headers(scope=request[0]), request[1]
    if int(headers["content-length"]) > MOST_BYTES:
        raise errors.too_large(BODY_LIMIT)
    check_body(body, limit=BODY_LIMIT, encoding=headers.get("content-encoding", ""))
    return body


def check_host_and_origin(headers: Headers) -> None:
    """Keeps a web page from reaching /mcp through its visitor's browser."""
    host = headers.get("host", "").lower()
    if not validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS):
        raise ApiError(421, "unknown_host", "This host name is not the one in KEBIVO_BASE_URL.")
    if headers.get("origin", settings.BASE_URL).lower() not in (settings.BASE_URL, f"http://{host}", f"https://{host}"):
        raise ApiError(403, "foreign_origin", "Pages of other sites may not call this server.")


def _scope(context: ServerRequestContext[Any]) -> Scope:
    assert context.request is not None
    scope: Scope = context.request.scope
    return scope


def _result(content: dict[str, Any], *, is_error: bool = False) -> types.CallToolResult:
    text = types.TextContent(type="text", text=json.dumps(content, ensure_ascii=False))
    return types.CallToolResult(content=[text], structured_content=content, is_error=is_error)


def _refusal(error: ApiError) -> types.CallToolResult:
    content = {"code": error.code, "message": error.message, "fields": error.details.get("fields", [])}
    if error.retry_after:
        content["retry_after_seconds"] = error.retry_after
    return _result({"error": content}, is_error=True)
