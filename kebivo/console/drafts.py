"""Carries what was typed on an item's page past a press that had no use for it, to the page that follows."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.http import HttpRequest

from kebivo.console.access import person
from kebivo.console.actions import Action, subforms_of
from kebivo.console.panels import panels_of

KEY = "draft"


def unused_text(request: HttpRequest, item: Any, action: type[Action]) -> dict[str, str]:
    """Asked before the press, which may change what the untouched fields should show."""
    typed: dict[str, str] = {}
    if "note" not in action.base_fields and request.POST.get("note"):
        typed["note"] = request.POST["note"]
    panels = panels_of(type(item), person(request), item, request.POST)
    used = {subform for _, subform in subforms_of(action, panels)}
    for panel in panels:
        for subform in set(panel.subforms.values()) - used:
            if subform.is_in(request.POST):
                typed |= {name: request.POST.get(name, "") for name in subform(panel).changed_data}
    return typed


def keep_draft(request: HttpRequest, item: Any, typed: dict[str, str]) -> None:
    if typed:
        request.session[KEY] = {"item": str(item.pk), "typed": typed}


def restore_draft(request: HttpRequest, item: Any, shown: Iterable[forms.BaseForm]) -> None:
    """Once, and only on that item's page."""
    draft = request.session.pop(KEY, None)
    if draft and draft["item"] == str(item.pk):
        for form in shown:
            form.initial = {**form.initial, **draft["typed"]}
