"""List filters that offer only what the person may see."""

from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.db.models import QuerySet
from django.http import HttpRequest

from kebivo.console.access import person
from kebivo.core.models import Team
from kebivo.lib.text import count

MAX_CHOICES = 60
SAMPLE = 500


class VisibleValueFilter(admin.SimpleListFilter):
    """Offers the values that `path` takes among the person's own latest items, and a field for any other."""

    path: str
    template = "console/value_filter.html"
    is_cut = False

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        visible = model_admin.get_queryset(request).prefetch_related(None)
        names = self.names(request, visible)
        has_older = visible.order_by("-pk")[SAMPLE:].exists()
        self.is_cut = has_older or len(names) > MAX_CHOICES
        self.other_parameters = [pair for pair in request.GET.items() if pair[0] not in (self.parameter_name, "p")]
        names = names[:MAX_CHOICES]
        # The admin ignores a filter that offers nothing, which would show every row.
        if (chosen := self.value()) and chosen not in names:
            names.append(chosen)
        return [(name, name) for name in names]

    def has_output(self) -> bool:
        return self.is_cut or super().has_output()

    def names(self, request: HttpRequest, visible: QuerySet[Any]) -> list[str]:
        latest = visible.order_by("-pk").values("pk")[:SAMPLE]
        rows = visible.model._base_manager.filter(pk__in=latest, **{f"{self.path}__gt": ""})
        return list(rows.order_by(self.path).values_list(self.path, flat=True).distinct()[: MAX_CHOICES + 1])

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(**{self.path: str(self.value()).replace("\0", "")}) if self.value() else queryset


def by_value(title: str, path: str) -> type[VisibleValueFilter]:
    attributes = {"title": title, "parameter_name": title.replace(" ", "_"), "path": path}
    return type("ValueFilter", (VisibleValueFilter,), attributes)


class TeamFilter(admin.SimpleListFilter):
    title = parameter_name = "team"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(team.name, team.name) for team in Team.objects.visible_to(person(request))]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        teams = Team.objects.filter(name=str(self.value()).replace("\0", "")).values_list("pk", flat=True)
        return queryset.of_teams(list(teams)) if self.value() else queryset


class PeriodFilter(admin.SimpleListFilter):
    """Shows only when a chart's link has set it, to a first day and a number of days, like 2026-03-02,7."""

    condition: Callable[[datetime, datetime], Any]

    def period(self) -> tuple[datetime, datetime]:
        try:
            day, _, days = str(self.value()).partition(",")
            start = datetime.combine(date.fromisoformat(day), time(), UTC)
            return start, start + timedelta(days=int(days or 1))
        except (ValueError, OverflowError) as error:
            raise IncorrectLookupParameters from error

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        if not self.value():
            return []
        start, end = self.period()
        return [(str(self.value()), f"{count((end - start).days, 'day')} from {start:%d %b %Y}")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(self.condition(*self.period()))


def by_period(name: str, condition: Callable[[datetime, datetime], Any]) -> type[PeriodFilter]:
    attributes = {"title": name.replace("_", " "), "parameter_name": name, "condition": staticmethod(condition)}
    return type("Period", (PeriodFilter,), attributes)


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
        _, condition = self.views()[self.chosen()]
        return queryset.filter(condition)

    def choices(self, changelist: Any) -> Iterator[Any]:
        for value, label in self.lookup_choices:
            link = changelist.get_query_string({self.parameter_name: value})
            yield {"selected": value == self.chosen(), "query_string": link, "display": label}


def link_to_other_statuses(changelist: Any, request: HttpRequest) -> str:
    """For an empty list: the same search among closed items too, if that finds any."""
    for each in changelist.filter_specs:
        if isinstance(each, DefaultedFilter) and "all" in each.views():
            _, any_status = each.views()["all"]
            rows = changelist.get_queryset(request, exclude_parameters=each.expected_parameters())
            if rows.filter(any_status).exists():
                return str(changelist.get_query_string({each.parameter_name: "all"}))
    return ""
