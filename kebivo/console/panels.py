"""Lets a higher app add a panel to a lower app's page, to Home or to Progress."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.template.loader import render_to_string

HOME, PROGRESS = "home", "progress"


@dataclass(frozen=True)
class Panel:
    template: str
    context: Callable[[HttpRequest, Any], dict[str, Any] | None]
    """Gets the request and the page's item. None leaves the panel out."""
    order: int = 50


_panels: dict[object, list[Panel]] = defaultdict(list)


def register_panel(page: object, panel: Panel) -> None:
    """`page` is a model, or a page's name."""
    _panels[page].append(panel)
    _panels[page].sort(key=lambda each: each.order)


def panels_for(page: object, request: HttpRequest, item: Any = None) -> list[str]:
    filled = ((panel, panel.context(request, item)) for panel in _panels[page])
    return [render_to_string(panel.template, context, request) for panel, context in filled if context is not None]
