"""The web process of `kebivo serve`, for any application, with a route that tells its CPU time: SOCKET APPLICATION"""

import sys
import time
from pkgutil import resolve_name

from starlette.responses import JSONResponse

from kebivo.site.server.child import serve_web

measured = resolve_name(sys.argv[2])


async def application(scope, receive, send):
    answer = JSONResponse(time.process_time()) if scope.get("path") == "/cpu" else measured
    await answer(scope, receive, send)


serve_web(int(sys.argv[1]), application)
