"""The pages of Route the backlog again, and the cards that lead to them."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from feedback.gaps.backlog import steps
from feedback.gaps.backlog.hints import projects_with_a_backlog
from feedback.gaps.backlog.summary import sections_of
from feedback.gaps.models import ReroutedGap, Rerouting
from kebivo.console.access import may_act, person
from kebivo.console.bases import SetupAdmin
from kebivo.console.panels import HOME, Panel, register_panel
from kebivo.core.links import console_path
from kebivo.core.models import Project
from kebivo.lib.errors import Refusal
from knowledge.models import knowledge_base_for

ON_A_PAGE = 50
EARLIER_SHOWN = 10
STEPS: dict[str, Callable[..., None]] = {
    "move": steps.start_moves,
    "undo": steps.start_undo,
    "discard": steps.discard_preview,
}


@admin.register(Rerouting)
class ReroutingAdmin(SetupAdmin):
    empty_text = "To route a project's backlog again, open that project."
    list_display = ["project", "state", "created_at"]
    list_select_related = ["project"]
    ordering = ["-created_at"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_urls(self) -> list[URLPattern]:
        page = self.admin_site.admin_view
        own = [
            path(f"<uuid:pk>/{name}/", page(require_POST(self._step_view(name))), name=f"feedback_rerouting_{name}")
            for name in STEPS
        ]
        return [
            path("project/<uuid:pk>/", page(self.start_view), name="feedback_rerouting_start"),
            *own,
            *super().get_urls(),
        ]

    def start_view(self, request: HttpRequest, pk: Any) -> HttpResponse:
        self._check(request)
        project = get_object_or_404(Project, pk=pk)
        if request.method == "POST":
            try:
                return redirect(console_path(steps.start_preview(project, by=person(request))))
            except Refusal as refusal:
                messages.error(request, str(refusal))
                return redirect(request.path)
        earlier = project.reroutings.order_by("-created_at")[:EARLIER_SHOWN]
        return self._page(request, "feedback/backlog_start.html", project, {"earlier": earlier})

    def _step_view(self, name: str) -> Callable[..., HttpResponse]:
        def view(request: HttpRequest, pk: Any) -> HttpResponse:
            self._check(request)
            if (rerouting := Rerouting.objects.filter(pk=pk).first()) is None:
                return self._gone(request)
            try:
                STEPS[name](rerouting, by=person(request))
            except Refusal as refusal:
                messages.error(request, str(refusal))
            if rerouting.pk is None:
                messages.success(request, "The preview is discarded. No gap was moved.")
                return redirect("admin:feedback_rerouting_start", rerouting.project_id)
            return redirect(console_path(rerouting))

        return view

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        self._check(request)
        if (rerouting := self.get_object(request, object_id)) is None:
            return self._gone(request)
        sections = [] if rerouting.is_busy else sections_of(rerouting)
        numbers = {section.outcome: section.number for section in sections}
        context = {"rerouting": rerouting, "sections": sections, "can_mail": bool(settings.EMAIL_HOST)}
        context |= {
            "to_move": numbers.get(ReroutedGap.Outcome.PLANNED),
            "moved": numbers.get(ReroutedGap.Outcome.MOVED),
        }
        asked_for = urlencode({"lot": request.GET.get("lot", "")})
        if lot := next((each for section in sections for each in section.lots if each.query == asked_for), None):
            context |= {"lot": lot, "page": Paginator(lot.rows, ON_A_PAGE).get_page(request.GET.get("page"))}
        return self._page(request, "feedback/backlog.html", rerouting.project, context)

    def _check(self, request: HttpRequest) -> None:
        if not self.has_view_permission(request):
            raise PermissionDenied

    def _gone(self, request: HttpRequest) -> HttpResponse:
        messages.error(request, "That preview has been discarded. To make a new one, open the project.")
        return redirect("admin:core_project_changelist")

    def _page(self, request: HttpRequest, template: str, project: Project, context: dict[str, Any]) -> HttpResponse:
        shared = {**self.admin_site.each_context(request), "opts": self.opts, "title": "Route the backlog again"}
        shared |= {"project": project, "notes": knowledge_base_for(project.pk), "may_act": may_act(request)}
        return render(request, template, shared | context)


@register_panel(Project)
class BacklogLinkPanel(Panel):
    template = "feedback/backlog_link.html"

    def context(self) -> dict[str, Any] | None:
        return {"project": self.item} if knowledge_base_for(self.item.pk) else None


@register_panel(HOME)
class BacklogHintPanel(Panel):
    template = "feedback/backlog_hint.html"
    order = 6

    def context(self) -> dict[str, Any] | None:
        projects = projects_with_a_backlog() if self.user.is_superuser else []
        return {"projects": projects} if projects else None
