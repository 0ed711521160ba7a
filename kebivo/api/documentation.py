"""The schema and its page. They need no token, and are not only JSON, so they keep DRF's stock behaviour."""

from typing import Any

from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.views import exception_handler

_OPEN_TO_ALL: dict[str, Any] = {
    "authentication_classes": (),
    "throttle_classes": (),
    "content_negotiation_class": DefaultContentNegotiation,
    "get_exception_handler": lambda: exception_handler,
}

schema_view = SpectacularAPIView.as_view(**_OPEN_TO_ALL)
# Its template can't render a reply to OPTIONS.
docs_view = SpectacularSwaggerSplitView.as_view(url_name="schema", metadata_class=None, **_OPEN_TO_ALL)
