from functools import cached_property
from typing import Any

from django.core.paginator import Paginator

COUNTED = 3_000


class CappedPaginator(Paginator):  # type: ignore[type-arg]
    """Counts only so far past the present page, so that a long list opens as quickly as a short one."""

    template_name = "console/list_footer.html"

    def __init__(self, rows: Any, per_page: int, *, page: str) -> None:
        super().__init__(rows, per_page)
        self.rows = rows
        # `page` is as typed in the address. The admin deals with a bad one, which counts as the first here.
        is_a_number = page.isascii() and page.isdigit() and len(page) < 9
        pages_before = int(page) - 1 if is_a_number else 0
        self.cap = COUNTED + per_page * pages_before

    @cached_property
    def count(self) -> int:
        # A top-N in the list's own order keeps PostgreSQL on the list's index, where a bare limit invites a scan.
        return int(self.rows.values("pk")[: self.cap].count())

    def page(self, number: Any) -> Any:
        """A bulk action may empty the last page, and the admin would answer that by dropping every filter."""
        return super().page(min(int(number), self.num_pages))

    @property
    def has_more(self) -> bool:
        return self.count == self.cap
