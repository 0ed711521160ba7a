"""Findings with one cause share a row of the list. Ticking the row ticks them all, and an export lists each."""

from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import Any

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.db.models import Q
from django.http import HttpRequest
from unfold.views import ChangeList

from audit.findings.causes import lacking_fields
from audit.models import Finding
from kebivo.console.access import person
from kebivo.console.bulk import SelectionForm
from kebivo.console.panels import Panel, register_panel

LIKE = "like"


class LikeFilter(admin.SimpleListFilter):
    """Opens a row out. It shows only when a link has set it, to the id of one of the row's findings."""

    title, parameter_name = "cause", LIKE

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(str(self.value()), "One cause, each finding")] if self.value() else []

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        if not (pk := self.value()):
            return queryset
        try:
            finding = Finding.objects.visible_to(person(request)).get(pk=int(pk))
        except (ValueError, Finding.DoesNotExist) as error:
            raise IncorrectLookupParameters from error
        return queryset.filter(
            Q(knowledge_base=finding.knowledge_base_id, cause=finding.cause) if finding.cause else Q(pk=pk)
        )


class FoldedList(ChangeList):
    queryset: Any
    result_list: Any

    def get_results(self, request: HttpRequest) -> None:
        whole = self.queryset
        if request.GET.get(LIKE):
            super().get_results(request)
            self.result_list = list(self.result_list)
        else:
            self.queryset = whole.folded()
            super().get_results(request)
            self.queryset = whole
            self.result_list = whole.with_repeats(list(self.result_list))
        Finding.tell_apart(self.result_list)


def for_whole_rows(action: Callable[..., Any]) -> Callable[..., Any]:
    def run(page: Any, request: HttpRequest, ticked: Any) -> Any:
        selection = SelectionForm(request.POST)
        if not (request.GET.get(LIKE) or (selection.is_valid() and selection.cleaned_data["select_across"])):
            rows = reduce(
                or_, (finding.same_row() for finding in ticked.exclude(cause="")), Q(pk__in=ticked.values("pk"))
            )
            ticked = page.get_changelist_instance(request).queryset.filter(rows)
        return action(page, request, ticked)

    return run


@register_panel(Finding)
class RepeatsPanel(Panel):
    item: Finding
    template = "audit/repeats.html"
    order = 10

    def context(self) -> dict[str, Any] | None:
        finding = self.item
        if not finding.cause or finding.status != Finding.Status.OPEN or finding.is_noise or finding.is_snoozed:
            return None
        number = Finding.objects.visible_to(self.user).filter(finding.same_row()).count()
        lacking = lacking_fields(finding.cause)
        if number < 2 and not lacking:
            return None
        return {"finding": finding, "number": number, "lacking": lacking, "may_act": not self.user.is_read_only}
