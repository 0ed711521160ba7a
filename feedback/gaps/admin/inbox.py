from typing import Any

from django.contrib import admin, messages
from django.contrib.humanize.templatetags.humanize import naturaltime
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.html import format_html

from feedback.gaps.admin.actions import BUTTONS, RESOLVING
from feedback.gaps.admin.charts import PERIOD_FILTERS
from feedback.gaps.merging import merge_groups, similar_groups
from feedback.gaps.models import MERGED, MOST_ASKED, EventType, GapGroup
from kebivo.console.access import may_act, person
from kebivo.console.filters import DefaultedFilter, TeamFilter, by_value
from kebivo.console.menu import MenuEntry
from kebivo.console.panels import HOME, Panel, panels_for, register_panel
from kebivo.console.templatetags.console import badge
from kebivo.console.work_items import WhoseFilter, WorkAdmin
from kebivo.core.links import console_path
from kebivo.core.llm.embeddings import model_problem
from kebivo.core.models import Project
from kebivo.core.models.work_items import is_awake
from kebivo.lib.errors import Refusal
from kebivo.lib.text import one_line

REPORTS_ON_A_PAGE = 25
WORDINGS_SHOWN = 100
MOST_MERGED = 50


class StatusFilter(DefaultedFilter):
    def views(self) -> dict[str, tuple[str, Any]]:
        return {
            "unfinished": ("Open or in progress", Q(is_awake(), is_unfinished=True)),
            "snoozed": ("Snoozed", Q(is_unfinished=True, snoozed_until__gt=timezone.now())),
            "back": ("Came back", Q(has_come_back=True)),
            "doubted": ("Fix in doubt", Q(is_doubted=True)),
            **{status.value: (status.label, Q(status=status)) for status in GapGroup.Status},
            "all": ("All", ~Q(status=MERGED)),
        }


def state_of(group: GapGroup) -> str:
    if group.is_snoozed or group.is_doubted:
        return badge("Snoozed") if group.is_snoozed else badge("Resolved, but check the fix", "amber")
    came_back = group.reopen_count and group.status == GapGroup.Status.OPEN
    return badge("Came back", "red") if came_back else badge(group.get_status_display(), group.status)


def _merge_ticked(page: Any, request: HttpRequest, ticked: QuerySet[GapGroup]) -> HttpResponse | None:
    first, *others = list(ticked.order_by(*MOST_ASKED)[: MOST_MERGED + 1]) or [GapGroup()]
    try:
        if not 0 < len(others) < MOST_MERGED:
            raise Refusal(f"Tick between 2 and {MOST_MERGED} gaps to merge.")
        with transaction.atomic():
            for other in others:
                merge_groups(other, into=first, by=person(request))
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return None
    messages.success(request, "Merged. The history has buttons to undo it.")
    return redirect(console_path(first))


@admin.register(GapGroup)
class GapAdmin(WorkAdmin):
    menu = MenuEntry("Inbox", "Gaps", "help", 10)
    empty_text = "No open gaps. When an agent can't answer a question that your team owns, it shows here."
    list_display = ["asked", "occurrence_count", "state", "last_asked", "who", "project", "team_names"]
    export_columns = [
        *("question", "event_type", "occurrence_count", "state", "first_seen_at", "last_seen_at"),
        *("who", "project", "team_names", "resolution"),
    ]
    list_filter = [
        StatusFilter,
        WhoseFilter,
        by_value("project", "project__name"),
        TeamFilter,
        by_value("tag", "tags__name"),
        "event_type",
        *PERIOD_FILTERS,
    ]
    list_select_related: list[str] = []  # a join would keep the list off its index
    list_before_template = "feedback/model_problem.html"
    search_fields = ["question", "fingerprints__question"]
    search_help_text = "Search the questions"
    ordering = MOST_ASKED
    item_template = "feedback/group.html"
    buttons = BUTTONS

    def get_queryset(self, request: HttpRequest) -> QuerySet[GapGroup]:
        return super().get_queryset(request).prefetch_related("project", "teams")

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        merge = {"merge": (_merge_ticked, "merge", "Merge into one")}
        return super().get_actions(request) | (merge if may_act(request) else {})

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        is_wanted = Project.objects.filter(grouping=Project.Grouping.SIMILAR).exists()
        return super().changelist_view(request, {"model_problem": is_wanted and model_problem()})

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        """A link in an old mail leads to the group that this one has become part of."""
        group = self.get_object(request, object_id)
        if group and group.merged_into_id:
            messages.info(request, f"That gap is now part of this one.{' Nothing was changed.' * bool(request.POST)}")
            if note := request.POST.get("note"):
                messages.info(request, f"You had written: {note[:1000]}")
            return redirect(console_path(group.survivor))
        return super().change_view(request, object_id, *args, **kwargs)

    def item_context(self, request: HttpRequest, item: GapGroup) -> dict[str, Any]:
        reports = Paginator(item.reports.order_by("-created_at", "-id"), REPORTS_ON_A_PAGE)
        return {
            "state": state_of(item),
            "page": reports.get_page(request.GET.get("page")),
            "history": item.history.select_related("actor"),
            "wordings": list(item.wordings()[:WORDINGS_SHOWN]),
            "similar": similar_groups(item, person(request)),
            "resolving": panels_for(RESOLVING, request, item),
            "cause": item.history.filter(kind__in=("reopened", "flagged")).last(),
            "model_problem": item.project.grouping == Project.Grouping.SIMILAR and model_problem(),
        }

    @admin.display(description="question", ordering="question")
    def asked(self, group: GapGroup) -> str:
        kind = badge(group.get_event_type_display(), "amber") if group.event_type == EventType.CORRECTION else ""
        return format_html('<span class="k-wrap">{} {}</span>', one_line(group.question, 200), kind)

    @admin.display(description="status", ordering="status")
    def state(self, group: GapGroup) -> str:
        return state_of(group)

    @admin.display(ordering="last_seen_at")
    def last_asked(self, group: GapGroup) -> str:
        return str(naturaltime(group.last_seen_at))

    @admin.display(description="teams")
    def team_names(self, group: GapGroup) -> str:
        return ", ".join(team.name for team in group.teams.all())


def _doubted(request: HttpRequest, item: None) -> dict[str, Any] | None:
    groups = list(GapGroup.objects.visible_to(person(request)).filter(is_doubted=True).order_by("-id")[:5])
    return {"groups": groups} if groups else None


register_panel(HOME, Panel("feedback/doubted.html", _doubted, order=30))
