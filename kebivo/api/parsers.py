"""Reads a request's body. It is refused for its size first, then for its type, and then for its content."""

import io
from collections.abc import Mapping
from typing import IO, Any

from django.utils.http import parse_header_parameters
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.request import Request
from rest_framework.utils import json

from kebivo.api import errors
from kebivo.api.errors import ApiError

BODY_LIMIT = 131_072


class LimitedJsonParser(BaseParser):
    """JSON in UTF-8 whatever the charset says, with or without a BOM, with no NaN, and within the view's `body_limit`.

    It is no `JSONParser`, for which DRF first reads the whole body under Django's one limit for the site.
    """

    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        assert parser_context is not None
        limit = parser_context["view"].body_limit
        if int(parser_context["request"].META.get("CONTENT_LENGTH") or 0) > limit:
            raise errors.too_large(limit)
        if parse_header_parameters(media_type or "")[0] != self.media_type:
            raise ApiError(415, "unsupported_media_type", "Send the body as 'Content-Type: application/json'.")
        try:
            return json.loads(stream.read(limit).decode("utf-8-sig"))
        except (ValueError, RecursionError) as error:
            raise ApiError(400, "bad_request", "The body is not JSON in UTF-8, or is nested too deeply.") from error


def required_data(request: Request) -> Any:
    """`request.data`, but an empty body goes to the parser too, where DRF would take it for `{}`."""
    if request.stream is None:
        return LimitedJsonParser().parse(io.BytesIO(), request.content_type, request.parser_context)
    return request.data


class AlwaysJson(BaseContentNegotiation):
    """Replies are JSON whatever `Accept` says, and the parser itself refuses other types of body."""

    def select_parser(self, request: Request, parsers: Any) -> Any:
        return parsers[0]

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type
