"""A readable page for one item, with buttons, in place of the admin's edit form."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from unfold.admin import ModelAdmin

from kebivo.console.access import may_act
from kebivo.console.actions import Button, added_buttons, press_for_each
from kebivo.console.panels import panels_for
from kebivo.lib.errors import Conflict, Refusal

MOST_IN_BULK = 5_000


class ItemPage(ModelAdmin):
    item_template: str
    buttons: Sequence[Button] = ()

    def item_context(self, request: HttpRequest, item: Any) -> dict[str, Any]:
        return {}

    def inputs_context(self, request: HttpRequest, item: Any | None) -> dict[str, Any]:
        """For the buttons' `inputs`. In bulk there is no item."""
        return {}

    def next_page(self, request: HttpRequest, item: Any) -> str:
        return "../../"

    def all_buttons(self) -> list[Button]:
        return [*self.buttons, *added_buttons[self.model]]

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        item = self.get_object(request, object_id) if self.has_view_permission(request) else None
        if item is None:
            raise Http404
        status = 200
        if request.method == "POST":
            try:
                if response := self._press(request, item):
                    return response
            except Refusal as refusal:
                # Shown, not redirected, so that what the person typed is still there.
                messages.error(request, str(refusal))
                if (item := self.get_object(request, object_id)) is None:
                    return redirect("../../")
                status = 409 if isinstance(refusal, Conflict) else 422
        offered = [button for button in self.all_buttons() if may_act(request) and button.is_offered(item)]
        context = {
            **self.admin_site.each_context(request),
            "opts": self.opts,
            "original": item,
            "title": str(item),
            "item": item,
            "buttons": [button for button in offered if button.is_main],
            "offered": {button.name: button for button in offered},
            "panels": panels_for(self.model, request, item),
            **self.inputs_context(request, item),
            **self.item_context(request, item),
        }
        return TemplateResponse(request, self.item_template, context, status=status)

    def history_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        """An item's history is on its page."""
        raise Http404

    def _press(self, request: HttpRequest, item: Any) -> HttpResponse | None:
        button = next((button for button in self.all_buttons() if button.name == request.POST.get("do")), None)
        if button is None:
            raise Refusal("That is not something this page can do.")
        if refusals := press_for_each(request, button, [item], button.done):
            raise refusals[0]
        if not button.done:
            return None
        if button.opens_next:
            return redirect(self.next_page(request, item))
        return redirect(request.path if self.get_object(request, str(item.pk)) else "../../")

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        offered = [button for button in self.all_buttons() if button.bulk_label and may_act(request)]
        return {button.name: (partial(_in_bulk, button), button.name, button.bulk_label) for button in offered}


def _in_bulk(button: Button, page: ItemPage, request: HttpRequest, ticked: QuerySet[Any]) -> HttpResponse | None:
    if len(items := list(ticked[: MOST_IN_BULK + 1])) > MOST_IN_BULK:
        messages.error(request, f"At most {MOST_IN_BULK:,} can be changed at once. Narrow the list first.")
        return None
    if not button.inputs or "asked" in request.POST:
        refusals = press_for_each(request, button, items, f"{button.label}: done for {{}}.")
        if refusals:
            messages.warning(request, f"{len(refusals):,} left unchanged. {refusals[0]}")
        if not button.inputs or len(refusals) < len(items):
            return None
    context = {"opts": page.opts, "title": button.label, "button": button, "items": items}
    context |= {"ticked": request.POST.getlist("_selected_action"), **page.inputs_context(request, None)}
    return TemplateResponse(request, "console/bulk.html", {**page.admin_site.each_context(request), **context})
