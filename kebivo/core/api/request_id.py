"""Gives every request an id, which its reply and its errors carry."""

import uuid
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

View = Callable[[HttpRequest], HttpResponse]


def request_id_middleware(get_response: View) -> View:
    def add_request_id(request: HttpRequest) -> HttpResponse:
        request.META["REQUEST_ID"] = request_id = str(uuid.uuid4())
        response = get_response(request)
        response["X-Request-ID"] = request_id
        return response

    return add_request_id
