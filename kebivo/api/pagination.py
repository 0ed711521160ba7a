"""Lists, a page at a time. Both classes read the view's `query`, so a bad page is refused like any other field."""

from typing import Any

from django.core import signing
from django.db.models import Q, QuerySet
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response

from kebivo.api.errors import ApiError


class NumberedPagination(BasePagination):
    """By `page` and `page_size`. A page past the end is empty, where DRF's `PageNumberPagination` answers 404."""

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        self.page, self.page_size = view.query["page"], view.query["page_size"]
        self.total = queryset.count()
        start = (self.page - 1) * self.page_size
        return list(queryset[start : start + self.page_size])

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"items": data, "total": self.total, "page": self.page, "page_size": self.page_size})


class SignedCursorPagination(BasePagination):
    """By `cursor` and `limit`, signed with the view's `cursor_salt`.

    DRF's `CursorPagination` counts an offset through rows that tie, as most do in a list by count.
    """

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        rows, self.next_cursor = cursor_page(queryset, query=view.query, salt=view.cursor_salt)
        return rows

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"items": data, "next_cursor": self.next_cursor})


def cursor_page(rows: QuerySet[Any], *, query: dict[str, Any], salt: str) -> tuple[list[Any], str | None]:
    """The rows after the query's cursor, and the next cursor. They must be ordered by `-COLUMN` and then `-id`."""
    column, limit = str(rows.query.order_by[0]).removeprefix("-"), query["limit"]
    signer = signing.Signer(salt=salt)
    if "cursor" in query:
        try:
            value, last_id = signer.unsign_object(query["cursor"])
        except signing.BadSignature as error:
            raise ApiError(400, "bad_request", "This cursor doesn't belong to this query.") from error
        rows = rows.filter(Q(**{f"{column}__lt": value}) | Q(**{column: value}, id__lt=last_id))
    found = list(rows[: limit + 1])  # the extra one shows whether there is another page
    if len(found) <= limit:
        return found, None
    last = found[limit - 1]
    return found[:limit], signer.sign_object([str(getattr(last, column)), str(last.id)])
