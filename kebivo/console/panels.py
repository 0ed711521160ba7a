"""The one registry of what a higher app adds to a lower app's page, to Home or to Progress."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from django.contrib import admin
from django.db.models import Model
from django.http import HttpRequest
from django.template.loader import render_to_string

if TYPE_CHECKING:
    from kebivo.console.actions import Action, Data, SubForm
    from kebivo.console.steps import Step
    from kebivo.core.models import User

HOME, PROGRESS = "home", "progress"
Page = type[Model] | str
"""A model, for the page of each of its items, or else HOME or PROGRESS."""


class Panel:
    """One is made for each showing of a page, so a `cached_property` serves its template and its sub-forms alike."""

    template: ClassVar[str]
    order: ClassVar[int] = 50
    is_first = False
    """`context` sets it to put the panel above the others, this time."""
    is_late: ClassVar[bool] = False
    """On an item's page, it comes after the page's own cards."""
    actions: ClassVar[Sequence[type[Action]]] = ()
    """The page accepts these too. The panel's template shows their buttons."""
    subforms: ClassVar[Mapping[type[Action], type[SubForm]]] = {}
    """The fields that it adds to the page's own actions."""

    def __init__(self, user: User, item: Any = None, data: Data | None = None) -> None:
        self.user = user
        self.item = item
        self.data = data

    def context(self) -> dict[str, Any] | None:
        """None leaves the panel out."""
        raise NotImplementedError

    def next_step(self) -> Step | None:
        """On an item's page, for a panel that knows better than the page."""
        return None


P = TypeVar("P", bound=type[Panel])
_registry: dict[Page, list[type[Panel]]] = defaultdict(list)


def register_panel(page: Page) -> Callable[[P], P]:
    def register(panel: P) -> P:
        _registry[page].append(panel)
        return panel

    return register


@cache
def _load_panels() -> None:
    """They register as the admin modules load, and an action may be performed before any page has been asked for."""
    admin.autodiscover()


def registered_panels(page: Page) -> list[type[Panel]]:
    _load_panels()
    return sorted(_registry.get(page, ()), key=lambda panel: panel.order)


def panels_of(page: Page, user: User, item: Any = None, data: Data | None = None) -> list[Panel]:
    return [panel(user, item, data) for panel in registered_panels(page)]


def render_panels(panels: list[Panel], request: HttpRequest) -> list[str]:
    rendered: list[str] = []
    for panel in panels:
        if (context := panel.context()) is not None:
            rendered.insert(0 if panel.is_first else len(rendered), render_to_string(panel.template, context, request))
    return rendered
