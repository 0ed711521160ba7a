"""An action on the rows that are ticked in a list. Each row changes or is refused on its own."""

from collections import Counter
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.template.response import TemplateResponse

from kebivo.console.access import person
from kebivo.console.actions import Action, perform
from kebivo.core.items.undo import Recorder
from kebivo.lib.errors import Refusal

MOST_IN_BULK = 5_000
REASONS_SHOWN = 3


class SelectionForm(forms.Form):
    """Carries the list's selection, under the admin's own names, through the page that asks for the inputs."""

    action = forms.CharField(widget=forms.HiddenInput)
    select_across = forms.BooleanField(required=False, widget=forms.HiddenInput)
    _selected_action = forms.Field(required=False, widget=forms.MultipleHiddenInput)
    asked = forms.BooleanField(required=False)
    """Sent by that page's button."""


def say_done(request: HttpRequest, text: str, action: type[Action], recorder: Recorder) -> None:
    """With a button to undo it, if the recorder saw a change."""
    context = {"text": text, "undo": recorder.save(action.label, by=person(request))}
    messages.success(request, render_to_string("console/done.html", context, request))


def perform_in_bulk(
    action: type[Action], page: Any, request: HttpRequest, ticked: QuerySet[Any]
) -> HttpResponse | None:
    """An admin action, once `action` is given. None leads back to the list."""
    items = list(ticked[: MOST_IN_BULK + 1])
    if len(items) > MOST_IN_BULK:
        messages.error(request, f"At most {MOST_IN_BULK:,} can be changed at once. Narrow the list first.")
        return None
    if not action.asks_first:
        _perform_for_each(request, action, items)
        return None
    selection = SelectionForm(request.POST, auto_id=False)
    was_asked = selection.is_valid() and selection.cleaned_data["asked"]
    if was_asked and _perform_for_each(request, action, items):
        return None
    # If none changed, the inputs are probably at fault, so they are asked for again.
    context = {
        **page.admin_site.each_context(request),
        "opts": page.opts,
        "title": action.label,
        "items": items,
        "selection": selection,
        "form": action(request.POST if was_asked else None, None, person(request)),
    }
    return TemplateResponse(request, "console/bulk.html", context)


def _perform_for_each(request: HttpRequest, action: type[Action], items: list[Any]) -> int:
    """Tells the person how it went, and returns how many changed."""
    recorder = Recorder()
    refusals = []
    for item in items:
        try:
            perform(action, item, person(request), request.POST, recorder=recorder)
        except Refusal as refusal:
            refusals.append(refusal)
    changed = len(items) - len(refusals)
    if changed:
        say_done(request, f"{action.label}: done for {changed:,}.", action, recorder)
    reasons = Counter(map(str, refusals)).most_common()
    for reason, number in reasons[:REASONS_SHOWN]:
        messages.warning(request, f"{number:,} left unchanged. {reason}")
    if others := sum(number for _, number in reasons[REASONS_SHOWN:]):
        messages.warning(request, f"{others:,} more left unchanged, for other reasons.")
    return changed
