"""The pages of items that people work on: gaps, rejections and findings."""

from copy import copy
from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.contrib.admin.exceptions import DisallowedModelAdminLookup
from django.contrib.admin.options import IncorrectLookupParameters
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from kebivo.console.access import person
from kebivo.console.actions import Action
from kebivo.console.bases import OwnedAdmin
from kebivo.console.drafts import keep_draft, restore_draft, unused_text
from kebivo.console.item_page import LIST_FILTERS, THE_LIST, ItemPage
from kebivo.console.work_actions import WORK_ACTIONS
from kebivo.core.items.undo import undo
from kebivo.core.links import console_path
from kebivo.core.models import Undo, WorkItem
from kebivo.lib.text import count


class WhoseFilter(admin.SimpleListFilter):
    title, parameter_name = "who has it", "who"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("me", "Me"), ("nobody", "Nobody yet")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not self.value():
            return queryset
        return queryset.filter(assignee=person(request) if self.value() == "me" else None)


class WorkAdmin(ItemPage, OwnedAdmin):
    def own_actions(self) -> list[type[Action]]:
        """A page's action replaces the common one of the same name."""
        own = super().own_actions()
        names = {action.name for action in own}
        return [*own, *(action for action in WORK_ACTIONS if action.name not in names)]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).prefetch_related("assignee")

    def item_view(self, request: HttpRequest, item: Any) -> HttpResponse:
        """A press that is only a step on the way to a decision leaves what was typed for that."""
        action = self.pressed(request)
        typed = unused_text(request, item, action) if action else {}
        response = super().item_view(request, item)
        if not isinstance(response, TemplateResponse):
            keep_draft(request, item, typed)
        elif request.method == "GET" and (context := response.context_data):
            restore_draft(request, item, [*context["offered"].values(), *context["subforms"]])
        return response

    def next_page(self, request: HttpRequest, item: Any) -> str:
        rest = self._as_listed(request).waiting().exclude(pk=item.pk)
        following = rest.filter(Q(assignee=None) | Q(assignee=person(request))).first()
        return console_path(following) if following else THE_LIST

    def _as_listed(self, request: HttpRequest) -> Any:
        """The rows of the list that the person came from, in its order."""
        listing = copy(request)
        listing.GET = QueryDict(request.GET.get(LIST_FILTERS, ""))
        try:
            return self.get_changelist_instance(listing).queryset
        except (IncorrectLookupParameters, DisallowedModelAdminLookup):
            return self.get_queryset(request).order_by(*self.ordering)

    @admin.display(description="who has it")
    def who(self, item: WorkItem) -> str:
        return str(item.assignee or "")

    @admin.display(description="with")
    def who_in_csv(self, item: WorkItem) -> str:
        """Under the heading that people's spreadsheets already read."""
        return self.who(item)


@require_POST
def undo_view(request: HttpRequest, pk: UUID) -> HttpResponse:
    record = Undo.objects.filter(pk=pk, user=person(request)).first()
    reasons: list[str] = []
    done, left = undo(record, on_refusal=reasons.append) if record else (0, 0)
    if done:
        messages.success(request, f"Undone for {count(done, 'item')}.")
    if left:
        them = "it" if left == 1 else "them"
        messages.warning(
            request, f"{count(left, 'item')} had changed since then, so nothing was undone for {them}. {reasons[0]}"
        )
    if not (done or left):
        messages.warning(request, "It is undone already.")
    back = request.headers.get("Referer", "")
    return redirect(back if url_has_allowed_host_and_scheme(back, request.get_host()) else "admin:index")
