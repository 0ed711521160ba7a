"""The sidebar, made from the `menu` entry of each page that the person may open."""

from dataclasses import dataclass
from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse

SECTIONS = ("Inbox", "Knowledge", "Set-up", "People")
OWN_PAGES = (
    ("Home", "home", "admin:index"),
    ("Progress", "bar_chart", "admin:progress"),
    ("My settings", "settings", "admin:me"),
)


@dataclass(frozen=True)
class MenuEntry:
    section: str
    title: str
    icon: str
    """A Material Symbols name; the font ships with the theme."""
    order: int


def sidebar(request: HttpRequest) -> list[dict[str, Any]]:
    entries = [
        (entry, reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist"))
        for model, page in admin.site._registry.items()
        if (entry := getattr(page, "menu", None)) and page.has_view_permission(request)
    ]
    entries.sort(key=lambda pair: pair[0].order)
    groups: list[dict[str, Any]] = [
        {"items": [{"title": t, "icon": icon, "link": reverse(name)} for t, icon, name in OWN_PAGES]}
    ]
    for section in SECTIONS:
        items = [{"title": e.title, "icon": e.icon, "link": link} for e, link in entries if e.section == section]
        if items:
            groups.append({"title": section, "items": items})
    return groups
