from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.templatetags.admin_urls import add_preserved_filters
from django.contrib.humanize.templatetags.humanize import naturaltime
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.html import format_html

from feedback.gaps.admin.actions import GAP_ACTIONS, MergeTicked
from feedback.gaps.admin.charts import PERIOD_FILTERS
from feedback.gaps.admin.work import WORK_FILTERS, WorkColumns, work_as_seen_by
from feedback.gaps.closest_notes import name_notes
from feedback.gaps.grouping.question_model import grouping_notice
from feedback.gaps.merging import similar_groups
from feedback.gaps.models import MERGED, MOST_ASKED, EventType, GapGroup, GroupChange
from feedback.gaps.resembling import resolved_like
from feedback.topics.actions import TopicFilter
from kebivo.console.access import may_act, person, posted
from kebivo.console.actions import perform
from kebivo.console.badges import badge
from kebivo.console.filters import DefaultedFilter, TeamFilter, by_value
from kebivo.console.menu import MenuEntry
from kebivo.console.panels import HOME, Panel, register_panel
from kebivo.console.projects import has_several_projects
from kebivo.console.steps import Step
from kebivo.console.work_actions import Comment
from kebivo.console.work_items import WhoseFilter, WorkAdmin
from kebivo.core.links import console_path
from kebivo.core.models import Project
from kebivo.core.models.work_items import is_awake
from kebivo.lib.errors import Refusal
from kebivo.lib.text import one_line

REPORTS_ON_A_PAGE = 25
WORDINGS_SHOWN = 100


class StatusFilter(DefaultedFilter):
    def views(self) -> dict[str, tuple[str, Any]]:
        # Progress counts a gap that was resolved and then merged, so the list behind that number has it too.
        is_from_progress = "resolved" in self.request.GET or "fix_failed" in self.request.GET
        return {
            "unfinished": ("Open or in progress", Q(is_awake(), is_unfinished=True)),
            "snoozed": ("Snoozed", Q(is_unfinished=True, snoozed_until__gt=timezone.now())),
            "back": ("Came back", Q(has_come_back=True)),
            "doubted": ("Fix in doubt", Q(is_doubted=True)),
            **{status.value: (status.label, Q(status=status)) for status in GapGroup.Status},
            "all": ("All", Q() if is_from_progress else ~Q(status=MERGED)),
        }


def state_of(group: GapGroup) -> str:
    if group.status == MERGED:
        return badge("Merged into another")
    if group.is_snoozed:
        return badge("Snoozed")
    if group.is_doubted:
        return badge("Resolved, but check the fix", "amber")
    if group.reopen_count and group.status == GapGroup.Status.OPEN:
        return badge("Came back", "red")
    return badge(group.get_status_display(), group.status)


def _history_of(group: GapGroup) -> list[GroupChange]:
    """With that of the gaps merged into it. Those lines name their gap, and can't be undone from here."""
    lines = list(GroupChange.objects.filter(group__in=group.shown_family_ids).select_related("actor", "group"))
    for line in lines:
        if line.group_id != group.pk:
            line.what, line.undo = f"{line} (on “{line.group}”)", None
    return lines


def _merge_ticked(page: Any, request: HttpRequest, ticked: QuerySet[GapGroup]) -> HttpResponse | None:
    try:
        survivor = perform(MergeTicked, ticked, person(request), request.POST)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return None
    messages.success(request, MergeTicked.done)
    filters = {"opts": page.opts, "preserved_filters": page.get_preserved_filters(request)}
    return redirect(add_preserved_filters(filters, console_path(survivor)))


@admin.register(GapGroup)
class GapAdmin(WorkColumns, WorkAdmin):
    menu = MenuEntry("Inbox", "Gaps", "help", 10, "Questions that an agent could not answer.")
    empty_text = "No open gaps. When an agent can't answer a question that your team owns, it shows here."
    list_display = ["asked", "work_column", "occurrence_count", "state", "last_asked", "who", "project", "team_names"]
    export_columns = [
        *("question", "event_type", "occurrence_count", "state", "first_seen_at", "last_seen_at"),
        *("who_in_csv", "project", "team_names", "resolution", "work_name", "note_path", "note_heading"),
    ]
    list_filter = [
        StatusFilter,
        WhoseFilter,
        *WORK_FILTERS,
        by_value("project", "project__name"),
        TeamFilter,
        TopicFilter,
        by_value("tag", "tags__name"),
        "event_type",
        *PERIOD_FILTERS,
    ]
    list_select_related: list[str] = []  # a join would keep the list off its index
    list_before_template = "feedback/gaps_key.html"
    search_fields = ["question", "fingerprints__question"]
    search_help_text = "Search the questions"
    ordering = MOST_ASKED
    item_template = "feedback/group.html"
    item_actions = GAP_ACTIONS

    def get_queryset(self, request: HttpRequest) -> QuerySet[GapGroup]:
        return super().get_queryset(request).prefetch_related("project", "teams", work_as_seen_by(person(request)))

    def get_list_display(self, request: HttpRequest) -> list[str]:
        """The list is short of room, and someone in one team knows whose the gaps are."""
        is_of_one_team = not request.user.is_superuser and len(person(request).team_ids()) == 1
        is_needless = {"team_names": is_of_one_team, "project": not has_several_projects()}
        return [name for name in self.list_display if not is_needless.get(name)]

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        actions = super().get_actions(request)
        if may_act(request):
            actions[MergeTicked.name] = (_merge_ticked, MergeTicked.name, MergeTicked.label)
        return actions

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        is_wanted = Project.objects.filter(grouping=Project.Grouping.SIMILAR).exists()
        return super().changelist_view(request, {"model_problem": grouping_notice() if is_wanted else ""})

    def item_view(self, request: HttpRequest, item: GapGroup) -> HttpResponse:
        """A link in an old mail leads to the group that this one has become part of."""
        if not item.merged_into_id:
            return super().item_view(request, item)
        if data := posted(request):
            messages.info(request, "That gap is now part of this one. Nothing was changed.")
            if note := Comment(data, item, person(request))["note"].value():
                messages.info(request, f"You had written: {note[:1000]}")
        else:
            messages.info(request, "That gap is now part of this one.")
        return redirect(console_path(item.survivor))

    def item_context(self, request: HttpRequest, item: GapGroup) -> dict[str, Any]:
        history, wordings = _history_of(item), list(item.wordings()[: WORDINGS_SHOWN + 1])
        causes = [line for line in history if line.kind in (GroupChange.Kind.REOPENED, GroupChange.Kind.FLAGGED)]
        reports = Paginator(item.reports.order_by("-created_at", "-id"), REPORTS_ON_A_PAGE)
        return {
            "state": state_of(item),
            "page": reports.get_page(request.GET.get("page")),
            "history": name_notes(history, item, person(request)),
            "wordings": wordings[:WORDINGS_SHOWN],
            "has_more_wordings": len(wordings) > WORDINGS_SHOWN,
            "similar": similar_groups(item, person(request)),
            "resembles": resolved_like(item, GapGroup.objects.visible_to(person(request))),
            "cause": causes[-1] if causes else None,
            "model_problem": grouping_notice() if item.project.grouping == Project.Grouping.SIMILAR else "",
        }

    def next_step(self, item: GapGroup, context: dict[str, Any]) -> Step:
        """The audit's panel knows the step of an open gap."""
        if item.is_doubted:
            return Step(text="Its fix may no longer hold. Reopen it, unless you have mended the note.", action="reopen")
        if item.status == GapGroup.Status.RESOLVED:
            return Step(text="It reopens by itself if it is asked again.", action="reopen", is_needed=False)
        return Step(text="It stays closed, and repeats are still counted.", action="reopen", is_needed=False)

    @admin.display(description="question", ordering="question")
    def asked(self, group: GapGroup) -> str:
        kind = badge(group.get_event_type_display(), "amber") if group.event_type == EventType.CORRECTION else ""
        question = format_html('<span class="k-wrap">{} {}</span>', one_line(group.question, 200), kind)
        return format_html("<span>{}{}</span>", question, self.note_line(group))

    @admin.display(description="status", ordering="status")
    def state(self, group: GapGroup) -> str:
        return state_of(group)

    @admin.display(ordering="last_seen_at")
    def last_asked(self, group: GapGroup) -> str:
        return str(naturaltime(group.last_seen_at))

    @admin.display(description="teams")
    def team_names(self, group: GapGroup) -> str:
        return ", ".join(team.name for team in group.teams.all())


@register_panel(HOME)
class DoubtedFixesPanel(Panel):
    template = "feedback/doubted.html"
    order = 30

    def context(self) -> dict[str, Any] | None:
        groups = list(GapGroup.objects.visible_to(self.user).filter(is_doubted=True).order_by("-id")[:5])
        return {"groups": groups} if groups else None
