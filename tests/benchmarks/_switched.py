"""Kebivo's web application, with a route that turns one shortcut off and tells the CPU time used so far."""

import time
from contextlib import ExitStack

from starlette.responses import JSONResponse

from kebivo.site import asgi

switched = ExitStack()


async def application(scope, receive, send):
    from tests.benchmarks._plain import without

    if scope.get("path", "").startswith("/without/"):
        switched.close()
        switched.enter_context(without(scope["path"].removeprefix("/without/")))
        await JSONResponse(time.process_time())(scope, receive, send)
    else:
        await asgi.application(scope, receive, send)
