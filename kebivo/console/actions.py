"""A button on an item's page, which may also be offered for the rows ticked in its list."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from django.contrib import messages
from django.http import HttpRequest
from django.template.loader import render_to_string

from kebivo.console.access import person
from kebivo.core.items.undo import Recorder
from kebivo.lib.errors import Refusal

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
    _: KW_ONLY
    can_undo: bool = False
    is_main: bool = True
    """It stands in the page's row of buttons. A template places any other."""
    inputs: str = ""
    """The template of what it needs to know, which is asked for on a page of its own when it is used in bulk."""
    opens_next: bool = False


def decision(
    name: str, label: str, done: str, press: Callable[[HttpRequest, Any], object], is_offered: Callable[[Any], bool]
) -> Button:
    """A button that is also offered in bulk, and can be undone."""
    return Button(name, label, done, press, is_offered, label, can_undo=True)


def and_open_the_next(button: Button) -> Button:
    return replace(button, name="next", label=f"{button.label} and open the next", bulk_label="", opens_next=True)


added_buttons: dict[object, list[Button]] = defaultdict(list)
"""By model: those of a higher app's panels."""


def typed(request: HttpRequest, name: str = "note", *, limit: int = MAX_NOTE) -> str:
    text = request.POST.get(name, "").replace("\0", "").replace("\r\n", "\n").strip()
    if len(text) > limit:
        raise Refusal(f"The {name.replace('_', ' ')} may have at most {limit:,} characters.")
    return text


def chosen(request: HttpRequest, name: str, among: Iterable[Any]) -> Any:
    """The row whose id the form gave, if it is one that the person was offered."""
    if row := next((each for each in among if str(each.pk) == request.POST.get(name)), None):
        return row
    raise Refusal(f"Choose the {name} from the list.")


def with_note(change: Callable[..., object]) -> Callable[[HttpRequest, Any], object]:
    """Adapts a function of the form `change(item, *, by, note)`."""
    return lambda request, item: change(item, by=person(request), note=typed(request))


def press_for_each(request: HttpRequest, button: Button, items: Iterable[Any], done: str) -> list[Refusal]:
    """Says `done`, with the number changed and a way to undo it. Returns the refusals."""
    recorder, changed, refusals = Recorder(), 0, []
    for item in items:
        try:
            with recorder.changing(item) if button.can_undo else nullcontext():
                button.press(request, item)
            changed += 1
        except Refusal as refusal:
            refusals.append(refusal)
    if changed and done:
        context = {"text": done.format(f"{changed:,}"), "undo": recorder.save(button.label, by=person(request))}
        messages.success(request, render_to_string("console/done.html", context, request))
    return refusals
