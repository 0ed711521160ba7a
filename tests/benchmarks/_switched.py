"""Kebivo's web application, with a route that turns one shortcut off."""

from contextlib import ExitStack

from starlette.responses import Response

from kebivo.site import asgi

switched = ExitStack()


async def application(scope, receive, send):
    if scope.get("path", "").startswith("/without/"):
        from tests.benchmarks._plain import without

        switched.close()
        switched.enter_context(without(scope["path"].removeprefix("/without/")))
        await Response()(scope, receive, send)
    else:
        await asgi.application(scope, receive, send)
