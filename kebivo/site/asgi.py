"""The web application: /mcp, and Django for everything else.

Django runs as WSGI on a pool of threads. The API's replies come back whole, and the console's may be streams.
"""

import os
from typing import Any

from a2wsgi import WSGIMiddleware
from django.core.wsgi import get_wsgi_application
from starlette.types import Receive, Scope, Send

from kebivo.site.threads import THREADS, answer_whole

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kebivo.settings")
_wsgi: Any = get_wsgi_application()
django_application: Any = WSGIMiddleware(_wsgi, workers=THREADS)

from kebivo.site.body_limit import limit_for, replaying, with_whole_body  # noqa: E402
from kebivo.site.mcp.endpoint import McpEndpoint  # noqa: E402
from kebivo.site.middleware import API_PREFIX  # noqa: E402

mcp_endpoint = McpEndpoint(django_application.executor)


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "lifespan":
        await receive()
        async with mcp_endpoint.sessions.run():
            await send({"type": "lifespan.startup.complete"})
            await receive()
        await send({"type": "lifespan.shutdown.complete"})
    elif scope["path"] in ("/mcp", "/mcp/"):
        await mcp_endpoint(scope, receive, send)
    elif request := await with_whole_body(scope, receive, limit=await limit_for(scope, django_application.executor)):
        scope, body = request
        if scope["path"].startswith(API_PREFIX):
            await answer_whole(_wsgi, django_application.executor, scope, body, send)
        else:
            await django_application(scope, replaying(body, receive), send)
