"""A readable page for one item, with its actions, in place of the admin's edit form."""

from collections.abc import Sequence
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, urlencode

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from unfold.admin import ModelAdmin

from kebivo.console.access import may_act, person, posted
from kebivo.console.actions import Action, SubForm, data_for, perform
from kebivo.console.bulk import perform_in_bulk, say_done
from kebivo.console.panels import Panel, panels_of, registered_panels, render_panels
from kebivo.console.steps import Step
from kebivo.core.items.undo import Recorder
from kebivo.lib.errors import Conflict, Refusal

THE_LIST = "../../"
LIST_FILTERS = "_changelist_filters"
"""The admin's links from a list to its items carry the list's search and filters in this parameter."""


def with_filters(path: str, request: HttpRequest) -> str:
    """The address of the list or of an item, with the filters of the list that the person came from."""
    filters = QueryDict(request.GET.get(LIST_FILTERS, "")).urlencode()
    if not filters:
        return path
    return f"{path}?{filters if path == THE_LIST else urlencode({LIST_FILTERS: filters})}"


class PressForm(forms.Form):
    """Which button was pressed."""

    do = forms.CharField()


def pressed_data(request: HttpRequest) -> QueryDict | None:
    """What was posted, with the fields that the button carries after its action's name, as in `merge?gap=7`.

    So a button in any row belongs to the page's one form, and what was typed there is sent with it.
    """
    if (sent := posted(request)) is None:
        return None
    data = sent.copy()
    data["do"], _, carried = sent.get("do", "").partition("?")
    for name, value in parse_qsl(carried):
        data[name] = value
    return data


def _step_of(panels: list[Panel]) -> Step | None:
    return next(filter(None, (panel.next_step() for panel in panels)), None)


def _buttons(offered: dict[str, Action], step: Step | None, subforms: list[SubForm], pressed: str) -> dict[str, Any]:
    """Which buttons stand with the step, and whether the fold that has the others is open."""
    main = [form for form in offered.values() if form.is_main]
    chosen = offered.get(step.action) if step else None
    own = [form for form in main if chosen and isinstance(form, type(chosen))]  # with "and open the next"
    takes_note = bool(own and step and step.is_needed)

    def is_unfolded() -> bool:
        """Asked by the template, as a draft is put back only after this."""
        if pressed in offered and pressed not in [form.name for form in own]:
            return True
        is_typed = "comment" in offered and offered["comment"]["note"].value()
        return not takes_note and bool(is_typed or any(form.is_open for form in subforms))

    buttons = [form for form in main if form not in own]
    return {"step_buttons": own, "buttons": buttons, "takes_note": takes_note, "is_unfolded": is_unfolded}


class ItemPage(ModelAdmin):
    item_template: str
    item_actions: Sequence[type[Action]] = ()
    """Django's `actions` are those of the list, which `get_actions` makes from these."""

    def item_context(self, request: HttpRequest, item: Any) -> dict[str, Any]:
        return {}

    def title_of(self, item: Any) -> str:
        return str(item)

    def next_step(self, item: Any, context: dict[str, Any]) -> Step | None:
        """`context` is what `item_context` gave. A panel's step comes before this one."""
        return None

    def next_page(self, request: HttpRequest, item: Any) -> str:
        return THE_LIST

    def own_actions(self) -> list[type[Action]]:
        return list(self.item_actions)

    def all_actions(self) -> dict[str, type[Action]]:
        added = [action for panel in registered_panels(self.model) for action in panel.actions]
        return {action.name: action for action in [*self.own_actions(), *added]}

    def pressed(self, request: HttpRequest) -> type[Action] | None:
        form = PressForm(pressed_data(request))
        return self.all_actions().get(form.cleaned_data["do"]) if form.is_valid() else None

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        if not may_act(request):
            return {}
        return {
            name: (partial(perform_in_bulk, action), name, action.label)
            for name, action in self.all_actions().items()
            if action.in_bulk
        }

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        item = self.get_object(request, object_id) if self.has_view_permission(request) else None
        if item is not None:
            return self.item_view(request, item)
        # It may have been handed to another team while the person was typing.
        if note := request.POST.get("note", "").strip():
            context = {**self.admin_site.each_context(request), "opts": self.opts, "note": note}
            return TemplateResponse(request, "console/out_of_reach.html", context, status=404)
        raise Http404

    def history_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        """An item's history is on its page."""
        raise Http404

    def item_view(self, request: HttpRequest, item: Any) -> HttpResponse:
        if request.method != "POST":
            return self._show(request, item)
        try:
            return self._press(request, item)
        except Refusal as refusal:
            messages.error(request, refusal.in_console)
            # Read again, since the change that was rolled back may still be on the instance.
            if (item := self.get_object(request, str(item.pk))) is None:
                return redirect(with_filters(THE_LIST, request))
            # Shown, not redirected, so that what the person typed is still there.
            return self._show(request, item, status=409 if isinstance(refusal, Conflict) else 422)

    def _press(self, request: HttpRequest, item: Any) -> HttpResponse:
        if (action := self.pressed(request)) is None:
            raise Refusal("That is not something this page can do.")
        if not action.done:
            return self._show(request, item)
        recorder = Recorder()
        perform(action, item, person(request), pressed_data(request) or {}, recorder=recorder)
        say_done(request, action.done, action, recorder)
        if action.opens_next:
            return redirect(with_filters(self.next_page(request, item), request))
        is_still_visible = self.get_object(request, str(item.pk)) is not None
        return redirect(with_filters(request.path if is_still_visible else THE_LIST, request))

    def _show(self, request: HttpRequest, item: Any, *, status: int = 200) -> HttpResponse:
        user, data = person(request), pressed_data(request)
        actions = [action for action in self.own_actions() if may_act(request) and action.is_offered(item)]
        offered = {action.name: action(data_for(action, data), item, user) for action in actions}
        panels = panels_of(self.model, user, item, data)
        pressed = action.name if (action := self.pressed(request)) else ""
        subforms = [form(panel) for panel in panels for action, form in panel.subforms.items() if action in actions]
        own = self.item_context(request, item)
        step = (_step_of(panels) or self.next_step(item, own)) if offered else None
        context = {
            **self.admin_site.each_context(request),
            "opts": self.opts,
            "original": item,
            "title": self.title_of(item),
            "item": item,
            "offered": offered,
            "pressed": pressed,
            "step": step,
            **_buttons(offered, step, subforms, pressed),
            "panels": render_panels([panel for panel in panels if not panel.is_late], request),
            "late_panels": render_panels([panel for panel in panels if panel.is_late], request),
            "subforms": subforms,
            **own,
        }
        return TemplateResponse(request, self.item_template, context, status=status)
