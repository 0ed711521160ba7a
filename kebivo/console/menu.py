"""The sidebar, which has the pages that are in use, and "All pages", which has every one that the person may open.

A model's page has its entry as `menu`. Any other page gives its own to `add_page`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.contrib import admin
from django.db.models import Exists, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from kebivo.console.access import person
from kebivo.core.models import User

TOP, FOOT = "", "More"
SECTIONS = (TOP, "Inbox", "Knowledge", "Set-up", "People", FOOT)


@dataclass(frozen=True)
class MenuEntry:
    section: str
    title: str
    icon: str
    """A Material Symbols name; the font ships with the theme."""
    order: int
    about: str = ""
    """What the page is for, in a sentence."""
    in_use: Callable[[User], QuerySet[Any]] | None = None
    """The sidebar has the page only while these rows exist. Every page asks, so they must be quick to find."""


@dataclass(frozen=True)
class Link:
    entry: MenuEntry
    address: str
    is_in_use: bool


_other_pages: dict[str, tuple[MenuEntry, bool]] = {}


def add_page(url_name: str, entry: MenuEntry, *, for_administrators: bool = False) -> None:
    """For a page that is no model's. The page itself must still turn away whoever may not open it."""
    _other_pages[url_name] = (entry, for_administrators)


add_page("admin:index", MenuEntry(TOP, "Home", "home", 10, "What needs you most, and how the checks stand."))
add_page("admin:write_next", MenuEntry(TOP, "Write next", "edit_note", 20, "What to write, most wanted first."))
add_page("admin:progress", MenuEntry(TOP, "Progress", "bar_chart", 30, "Whether the answers are getting better."))
add_page("admin:me", MenuEntry(FOOT, "My settings", "settings", 10, "How often you get mail, and your password."))
add_page("admin:pages", MenuEntry(FOOT, "All pages", "apps", 20))


def sidebar(request: HttpRequest) -> list[dict[str, Any]]:
    """A page that isn't in use is there too while it is open, so that the person sees where they are."""
    groups = []
    for section, links in _sections(request).items():
        shown = [link for link in links if link.is_in_use or request.path.startswith(link.address)]
        items = [{"title": link.entry.title, "icon": link.entry.icon, "link": link.address} for link in shown]
        if items:
            groups.append({"title": "" if section == FOOT else section, "separator": section == FOOT, "items": items})
    return groups


def all_pages(request: HttpRequest) -> HttpResponse:
    sections = {name: [link for link in links if link.entry.about] for name, links in _sections(request).items()}
    context = {**admin.site.each_context(request), "title": "All pages", "sections": sections}
    return render(request, "console/all_pages.html", context)


def _sections(request: HttpRequest) -> dict[str, list[Link]]:
    entries = _entries(request) if request.user.is_active else {}
    unused = _unused(entries, person(request))
    sections: dict[str, list[Link]] = {section: [] for section in SECTIONS}
    for url_name, entry in sorted(entries.items(), key=lambda each: each[1].order):
        sections[entry.section].append(Link(entry, reverse(url_name), url_name not in unused))
    return sections


def _entries(request: HttpRequest) -> dict[str, MenuEntry]:
    is_administrator = request.user.is_superuser
    entries = {name: entry for name, (entry, is_set_up) in _other_pages.items() if is_administrator or not is_set_up}
    for model, page in admin.site._registry.items():
        if (entry := getattr(page, "menu", None)) and page.has_view_permission(request):
            entries[f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist"] = entry
    return entries


def _unused(entries: dict[str, MenuEntry], user: User) -> set[str]:
    """One query asks for them all."""
    tests = {name: Exists(entry.in_use(user)) for name, entry in entries.items() if entry.in_use}
    answers = User.objects.filter(pk=user.pk).values_list(*tests.values()).first() if tests else None
    return {name for name, is_in_use in zip(tests, answers or (), strict=False) if not is_in_use}
