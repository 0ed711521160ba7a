from typing import Any

from django.http import HttpRequest
from django.template.response import TemplateResponse


def show_once(page: Any, request: HttpRequest, *, title: str, secrets: dict[str, str]) -> TemplateResponse:
    """The reply to the request that made a secret. A redirect would have to keep the secret somewhere."""
    context = {**page.admin_site.each_context(request), "opts": page.opts, "title": title, "secrets": secrets}
    return TemplateResponse(request, "console/shown_once.html", context)
