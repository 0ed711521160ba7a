"""The sidebar, made from the `menu` entry of each page that the person may open."""

from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse

SECTIONS = ("Inbox", "Knowledge", "Set-up", "People")
OWN_PAGES = (
    ("Home", "home", "admin:index"),
    ("Write next", "edit_note", "admin:write_next"),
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
    sections: dict[str, list[tuple[int, dict[str, str]]]] = {section: [] for section in SECTIONS}
    for model, page in admin.site._registry.items():
        entry = getattr(page, "menu", None)
        if entry and page.has_view_permission(request):
            link = _link(entry.title, entry.icon, f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
            sections[entry.section].append((entry.order, link))
    if request.user.is_superuser:
        sections["Set-up"].append((90, _link("The judge", "gavel", "admin:judge")))
    groups: list[dict[str, Any]] = [{"items": [_link(*page) for page in OWN_PAGES]}]
    for section, links in sections.items():
        if links:
            groups.append({"title": section, "items": [link for _, link in sorted(links, key=itemgetter(0))]})
    return groups


def _link(title: str, icon: str, url_name: str) -> dict[str, str]:
    return {"title": title, "icon": icon, "link": reverse(url_name)}
