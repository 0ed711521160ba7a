"""Reads a request's body. It is refused for its size first, then for its type, and then for its content."""

import io
import re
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
MOST_CHARACTERS = 65_536
"""More than a report's fields hold together. A body with no more fits in any script, however it is escaped."""
MOST_BYTES = 12 * MOST_CHARACTERS
"""What they take as escaped surrogate pairs."""
ESCAPE = re.compile(r"\\ud[89ab]..\\u....|\\u....|\\.", re.IGNORECASE)
GZIP = b"\x1f\x8b"


def check_body(body: bytes, *, limit: int, encoding: str) -> None:
    """Its size, and that it isn't compressed. `encoding` is the request's Content-Encoding."""
    if len(body) > limit and len(ESCAPE.sub("?", body.decode(errors="replace"))) > MOST_CHARACTERS:
        raise errors.too_large(limit)
    is_said_to_be_packed = encoding.strip().lower() in ("gzip", "deflate", "br", "zstd")
    if body.startswith(GZIP) or (is_said_to_be_packed and not body.lstrip().startswith((b"{", b"["))):
        raise ApiError(415, "unsupported_media_type", "The body is compressed. Send it without Content-Encoding.")


class LimitedJsonParser(BaseParser):
    """JSON in UTF-8 whatever the charset says, with or without a BOM, with no NaN, and within the view's `body_limit`.

    It is no `JSONParser`, for which DRF first reads the whole body under Django's one limit for the site.
    """

    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        assert parser_context is not None
        limit, meta = parser_context["view"].body_limit, parser_context["request"].META
        most_bytes = max(limit, MOST_BYTES)
        if int(meta.get("CONTENT_LENGTH") or 0) > most_bytes:
            raise errors.too_large(limit)
        body = stream.read(most_bytes)
        check_body(body, limit=limit, encoding=meta.get("HTTP_CONTENT_ENCODING", ""))
        if parse_header_parameters(media_type or "")[0] != self.media_type:
            raise ApiError(415, "unsupported_media_type", "Send the body as 'Content-Type: application/json'.")
        try:
            return json.loads(body.decode("utf-8-sig"))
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
