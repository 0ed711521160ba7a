import time
from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.template.response import SimpleTemplateResponse
from django.urls import resolve
from uuid_utils import uuid4

from kebivo import logs
from kebivo.api.errors import STORAGE_FAULTS, storage_busy

API_PREFIX = "/api/v1/"
ASKED_BY_ADDRESS = ("/health/live", "/health/ready", "/metrics")
"""Load balancers and Prometheus ask each host by its own address, in plain HTTP. No reply of these holds a link."""


class EveryRequest:
    """Gives a request its id, its log line and the content security policy, and a 503 while storage is away."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        request.META["REQUEST_ID"] = request_id = str(uuid4())
        if settings.SECURE_SSL_REDIRECT:  # a proxy that doesn't say would otherwise be redirected for ever
            request.META.setdefault("HTTP_X_FORWARDED_PROTO", "https")
        if request.path in ASKED_BY_ADDRESS:
            request.META.update(HTTP_HOST="localhost", HTTP_X_FORWARDED_PROTO="https")
        started, outer = time.perf_counter(), logs.request_id.set(request_id)
        try:
            response = self.get_response(request)
            response["X-Request-ID"] = request_id
            response["Content-Security-Policy"] = settings.CONTENT_SECURITY_POLICY
            if not request.path.startswith(("/static/", "/health/")):
                route = f"/{request.resolver_match.route}" if request.resolver_match else "no route"
                logs.log_request(request.method or "", route, response.status_code, time.perf_counter() - started)
            return response
        finally:
            logs.request_id.reset(outer)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, STORAGE_FAULTS):
            return None
        busy = storage_busy(error)
        return HttpResponse(render_to_string("503.html"), status=busy.status, headers=busy.headers)


class StraightToApi:
    """Calls the API's views past the middleware after this one, which is for people's sessions, forms and messages."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith(API_PREFIX):
            return self.get_response(request)
        request.resolver_match = route = resolve(request.path_info)
        response: HttpResponse = route.func(request, *route.args, **route.kwargs)
        return response.render() if isinstance(response, SimpleTemplateResponse) else response
