"""The web process's pool of threads, on which Django runs as WSGI. Each thread keeps its database connection."""

import asyncio
import io
from concurrent.futures import Executor
from typing import Any

from a2wsgi.wsgi import build_environ
from starlette.types import Scope, Send

THREADS = 16


async def answer_whole(application: Any, threads: Executor, scope: Scope, body: bytes, send: Send) -> None:
    """For a reply that is no stream. It takes one trip to a thread, which then never waits for the event loop.

    a2wsgi streams both ways, so its thread waits for the loop four times in the smallest request.
    """
    environ = build_environ(scope, io.BytesIO(body))  # type: ignore[arg-type]
    start, content = await asyncio.get_running_loop().run_in_executor(threads, _call, application, environ)
    await send(start)
    await send({"type": "http.response.body", "body": content})


def _call(application: Any, environ: Any) -> tuple[dict[str, Any], bytes]:
    start: dict[str, Any] = {"type": "http.response.start"}

    def start_response(status: str, headers: list[tuple[str, str]]) -> None:
        start["status"] = int(status[:3])
        start["headers"] = [(name.lower().encode("latin1"), value.strip().encode("latin1")) for name, value in headers]

    response = application(environ, start_response)
    try:
        return start, b"".join(response)
    finally:
        response.close()
