"""The list of topics, a topic's page, and its card on a gap's page. Each shows only its reader's own gaps."""

from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import Count, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html

from feedback.gaps.admin.inbox import state_of
from feedback.gaps.models import MOST_ASKED, EventType, GapGroup
from feedback.topics.actions import Rename, UndoRenaming
from feedback.topics.models import Topic
from feedback.topics.names import topics_for
from kebivo.console.access import person
from kebivo.console.bases import OwnedAdmin
from kebivo.console.filters import by_value
from kebivo.console.item_page import ItemPage
from kebivo.console.menu import MenuEntry
from kebivo.console.panels import Panel, register_panel
from kebivo.console.projects import has_several_projects
from kebivo.core.links import console_path
from kebivo.core.models import Project, User

GAPS_ON_A_PAGE = 50
RELATED_SHOWN = 5
HISTORY_SHOWN = 20


def _gaps_in(topic: Any, user: User) -> QuerySet[GapGroup]:
    return (
        GapGroup.objects.visible_to(user).filter(topic=topic, merged_into=None).order_by("-is_unfinished", *MOST_ASKED)
    )


@admin.register(Topic)
class TopicAdmin(ItemPage, OwnedAdmin):
    menu = MenuEntry(
        "Inbox", "Topics", "category", 12, "Related gaps, gathered by subject.", in_use=lambda user: Topic.objects.all()
    )
    empty_text = "No topics yet. Kebivo gathers your team's related gaps into topics, once it has a sentence model."
    list_display = ["topic", "open_gaps", "times_asked", "project"]
    list_filter = [by_value("project", "project__name")]
    list_select_related = ["project"]
    search_fields = ["shown_name"]
    search_help_text = "Search the names"
    item_template = "feedback/topic.html"
    item_actions = [Rename, UndoRenaming]

    def get_list_display(self, request: HttpRequest) -> list[str]:
        return [name for name in self.list_display if name != "project" or has_several_projects()]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        user = person(request)
        waiting = _gaps_in(OuterRef("pk"), user).filter(is_unfinished=True).order_by().values("topic")
        totals = {"open_count": Count("pk"), "asked_count": Sum("occurrence_count")}
        columns = {name: Coalesce(Subquery(waiting.annotate(n=n).values("n")), 0) for name, n in totals.items()}
        counted: QuerySet[Any] = topics_for(user).annotate(**columns)
        return counted.order_by("-asked_count", "-pk")

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        """An old link leads to the topic that this one has become part of."""
        try:
            joined = Topic.objects.filter(pk=object_id).values_list("joined_into", flat=True).first()
        except ValidationError:
            joined = None
        if not (joined and (survivor := self.get_object(request, str(joined)))):
            return super().change_view(request, object_id, *args, **kwargs)
        messages.info(request, "That topic is now part of this one.")
        if name := request.POST.get("topic_name"):
            messages.info(request, f"Nothing was changed. You had written: {name[:200]}")
        return redirect(console_path(survivor))

    def item_context(self, request: HttpRequest, item: Topic) -> dict[str, Any]:
        user = person(request)
        page = Paginator(_gaps_in(item, user), GAPS_ON_A_PAGE).get_page(request.GET.get("page"))
        changes = item.history.visible_to(user).select_related("actor", "team")
        history: list[Any] = list(changes.reverse()[:HISTORY_SHOWN])[::-1]
        undoable = set(item.history.undoable_by(user))
        for change in history:
            change.undo = change in undoable
        return {"page": page, "rows": [(gap, state_of(gap)) for gap in page], "history": history}

    @admin.display(ordering="shown_name")
    def topic(self, topic: Any) -> str:
        return format_html('<span class="k-wrap">{}</span>', topic.shown_name)

    @admin.display(ordering="open_count")
    def open_gaps(self, topic: Any) -> int:
        return int(topic.open_count)

    @admin.display(description="times those were asked", ordering="asked_count")
    def times_asked(self, topic: Any) -> int:
        return int(topic.asked_count)


@register_panel(GapGroup)
class TopicPanel(Panel):
    template = "feedback/related_gaps.html"
    order = 90
    is_late = True

    def context(self) -> dict[str, Any] | None:
        gap = self.item
        if not gap.topic_id:
            is_awaited = gap.event_type == EventType.GAP and gap.project.grouping == Project.Grouping.SIMILAR
            return {} if is_awaited and gap.is_unfinished else None
        others = _gaps_in(gap.topic_id, self.user).exclude(pk=gap.pk)
        return {
            "topic": topics_for(self.user).filter(pk=gap.topic_id).first(),
            "rows": [(other, state_of(other)) for other in others[:RELATED_SHOWN]],
            "more": max(others.count() - RELATED_SHOWN, 0),
        }
