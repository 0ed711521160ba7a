"""List filters that offer only what the person may see."""

from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

MAX_CHOICES = 60


class VisibleValueFilter(admin.SimpleListFilter):
    """Offers the values that `path` takes among the person's own items."""

    path: str

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        rows = model_admin.get_queryset(request).prefetch_related(None).filter(**{f"{self.path}__gt": ""})
        names = list(rows.order_by(self.path).values_list(self.path, flat=True).distinct()[:MAX_CHOICES])
        chosen = self.value()
        return [(name, name) for name in dict.fromkeys([*names, *([chosen] if chosen else [])])]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(**{self.path: str(self.value()).replace("\0", "")}) if self.value() else queryset


def by_value(title: str, path: str) -> type[VisibleValueFilter]:
    attributes = {"title": title, "parameter_name": title.replace(" ", "_"), "path": path}
    return type("ValueFilter", (VisibleValueFilter,), attributes)


class DefaultedFilter(admin.SimpleListFilter):
    """A filter whose first view applies when none is chosen, as an inbox shows open items first."""

    title = "status"
    parameter_name = "status"

    def views(self) -> dict[str, tuple[str, Any]]:
        """For each value of the parameter, its label and its condition."""
        raise NotImplementedError

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(value, label) for value, (label, _) in self.views().items()]

    def chosen(self) -> str:
        return str(self.value()) if self.value() in self.views() else next(iter(self.views()))

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(self.views()[self.chosen()][1])

    def choices(self, changelist: Any) -> Iterator[Any]:
        for value, label in self.lookup_choices:
            link = changelist.get_query_string({self.parameter_name: value})
            yield {"selected": value == self.chosen(), "query_string": link, "display": label}
