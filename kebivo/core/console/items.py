"""A readable page for one item, with buttons, in place of the admin's edit form."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from unfold.admin import ModelAdmin

from kebivo.core.console.pages import person
from kebivo.core.console.panels import panels_for
from kebivo.core.errors import Conflict, Refusal

MAX_NOTE = 5_000


@dataclass(frozen=True)
class Button:
    name: str
    label: str
    done: str
    """What the person is told afterwards. Empty for a button that changes nothing, and only shows the page anew."""
    press: Callable[[HttpRequest, Any], object]
    is_offered: Callable[[Any], bool] = lambda item: True
    bulk_label: str = ""
    """Also offers it for the rows ticked in the list."""


def typed(request: HttpRequest, name: str = "note", *, limit: int = MAX_NOTE) -> str:
    text = request.POST.get(name, "").replace("\0", "").replace("\r\n", "\n").strip()
    if len(text) > limit:
        raise Refusal(f"The {name} may have at most {limit:,} characters.")
    return text


def with_note(change: Callable[..., object]) -> Callable[[HttpRequest, Any], object]:
    """Adapts a function of the form `change(item, *, by, note)`."""
    return lambda request, item: change(item, by=person(request), note=typed(request))


class ItemPage(ModelAdmin):
    item_template: str
    buttons: Sequence[Button] = ()

    def item_context(self, request: HttpRequest, item: Any) -> dict[str, Any]:
        return {}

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
        context = {
            **self.admin_site.each_context(request),
            "opts": self.opts,
            "original": item,
            "title": str(item),
            "item": item,
            "buttons": [button for button in self.buttons if button.is_offered(item)],
            "panels": panels_for(self.model, request, item),
            **self.item_context(request, item),
        }
        return TemplateResponse(request, self.item_template, context, status=status)

    def history_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        """An item's history is on its page."""
        raise Http404

    def _press(self, request: HttpRequest, item: Any) -> HttpResponse | None:
        button = next((button for button in self.buttons if button.name == request.POST.get("do")), None)
        if button is None:
            raise Refusal("That is not something this page can do.")
        button.press(request, item)
        if not button.done:
            return None
        messages.success(request, button.done)
        return redirect(request.path if self.get_object(request, str(item.pk)) else "../../")

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        return {b.name: (_in_bulk(b), b.name, b.bulk_label) for b in self.buttons if b.bulk_label}


def _in_bulk(button: Button) -> Callable[[Any, HttpRequest, QuerySet[Any]], None]:
    def press_for_each(page: Any, request: HttpRequest, items: QuerySet[Any]) -> None:
        changed, refusals = 0, []
        for item in items:
            try:
                button.press(request, item)
                changed += 1
            except Refusal as refusal:
                refusals.append(str(refusal))
        if changed:
            messages.success(request, f"{button.bulk_label}: done for {changed:,}.")
        if refusals:
            messages.warning(request, f"{len(refusals):,} left unchanged. {refusals[0]}")

    return press_for_each
