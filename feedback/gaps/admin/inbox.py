from typing import Any

from django.contrib import admin
from django.contrib.humanize.templatetags.humanize import naturaltime
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from feedback.gaps.models import EventType, GapGroup
from feedback.gaps.status import UNFINISHED, dismiss_group, reopen_group, resolve_group, start_group
from kebivo.core.console.filters import DefaultedFilter, by_value
from kebivo.core.console.items import Button, ItemPage, with_note
from kebivo.core.console.menu import MenuEntry
from kebivo.core.console.pages import OwnedAdmin, person
from kebivo.core.console.panels import HOME, Panel, register_panel
from kebivo.core.phrases import one_line
from kebivo.core.templatetags.console import badge

MOST_ASKED = ["-occurrence_count", "-last_seen_at", "-id"]
REPORTS_ON_A_PAGE = 25


class StatusFilter(DefaultedFilter):
    def views(self) -> dict[str, tuple[str, Any]]:
        single = {status.value: (status.label, Q(status=status)) for status in GapGroup.Status}
        return {"unfinished": ("Open or in progress", Q(status__in=UNFINISHED)), **single, "all": ("All", Q())}


def _is_unfinished(group: GapGroup) -> bool:
    return group.status in UNFINISHED


@admin.register(GapGroup)
class GapAdmin(ItemPage, OwnedAdmin):
    menu = MenuEntry("Inbox", "Gaps", "help", 10)
    empty_text = "No open gaps. When an agent can't answer a question that your team owns, it shows here."
    list_display = ["asked", "occurrence_count", "state", "last_asked", "project", "team_names"]
    list_filter = [
        StatusFilter,
        by_value("project", "project__name"),
        by_value("team", "teams__name"),
        by_value("tag", "tags__name"),
        "event_type",
    ]
    search_fields = ["question"]
    search_help_text = "Search the questions"
    ordering = MOST_ASKED
    item_template = "feedback/group.html"
    buttons = [
        Button(
            "resolve",
            "Resolve",
            "Resolved. If it is asked again, it reopens.",
            with_note(resolve_group),
            _is_unfinished,
            "Resolve",
        ),
        Button(
            "start", "Mark in progress", "Marked in progress.", with_note(start_group), lambda g: g.status == "open"
        ),
        Button(
            "dismiss",
            "Dismiss",
            "Dismissed. Repeats are still counted.",
            with_note(dismiss_group),
            _is_unfinished,
            "Dismiss",
        ),
        Button("reopen", "Reopen", "Reopened.", with_note(reopen_group), lambda g: not _is_unfinished(g), "Reopen"),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[GapGroup]:
        return super().get_queryset(request).prefetch_related("project", "teams")

    def item_context(self, request: HttpRequest, item: GapGroup) -> dict[str, Any]:
        reports = Paginator(item.reports.order_by("-created_at", "-id"), REPORTS_ON_A_PAGE)
        return {"page": reports.get_page(request.GET.get("page")), "history": item.history.select_related("actor")}

    @admin.display(description="question", ordering="question")
    def asked(self, group: GapGroup) -> str:
        kind = badge(group.get_event_type_display(), "amber") if group.event_type == EventType.CORRECTION else ""
        return format_html('<span class="k-wrap">{} {}</span>', one_line(group.question, 200), kind)

    @admin.display(description="status", ordering="status")
    def state(self, group: GapGroup) -> str:
        came_back = group.reopen_count and group.status == GapGroup.Status.OPEN
        return badge("Came back", "red") if came_back else badge(group.get_status_display(), group.status)

    @admin.display(ordering="last_seen_at")
    def last_asked(self, group: GapGroup) -> str:
        return str(naturaltime(group.last_seen_at))

    @admin.display(description="teams")
    def team_names(self, group: GapGroup) -> str:
        return ", ".join(team.name for team in group.teams.all())


def _most_asked(request: HttpRequest, item: None) -> dict[str, Any]:
    return {
        "groups": GapGroup.objects.visible_to(person(request)).filter(status__in=UNFINISHED).order_by(*MOST_ASKED)[:10]
    }


register_panel(HOME, Panel("feedback/most_asked.html", _most_asked, order=20))
