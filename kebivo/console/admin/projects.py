from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from kebivo.console.access import person
from kebivo.console.bases import SetupAdmin
from kebivo.console.deleting import counted, deletion_page, protectors
from kebivo.console.fields import TagsField
from kebivo.console.menu import MenuEntry
from kebivo.console.panels import panels_of, render_panels
from kebivo.core.models import Project

NOW_BY_NOTE = (
    'Only new gaps are routed by note. For the open ones: <a class="k-link" href="{}">Route the backlog again</a>'
)


class ProjectForm(forms.ModelForm):  # type: ignore[type-arg]
    default_tags = TagsField(required=False, help_text="Added to every report. Put commas between them.")


@admin.register(Project)
class ProjectAdmin(SetupAdmin):
    menu = MenuEntry(
        "Set-up",
        "Projects",
        "folder",
        10,
        "One for each product or group of agents, with the team that gets what nobody else does.",
    )
    empty_text = "A project stands for one product or group of agents, with its own tokens and routing."
    form = ProjectForm
    change_form_outer_before_template = "console/panels.html"
    fields = [
        "name",
        "is_active",
        "default_tags",
        "find_gaps",
        "accept_corrections",
        "grouping",
        "route_by_note",
        "ask_after_edits",
        "spot_checks",
        "fallback_team",
        "fallback_to",
    ]
    list_display = ["name", "is_active", "accept_corrections", "fallback_team"]
    list_select_related = ["fallback_team"]
    search_fields = ["name"]
    autocomplete_fields = ["fallback_to"]

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if project := context["original"]:
            context["panels"] = render_panels(panels_of(Project, person(request), project), request)
        return super().render_change_form(request, context, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Project, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if change and obj.route_by_note and "route_by_note" in form.changed_data:
            address = reverse("admin:feedback_rerouting_start", args=[obj.pk])
            messages.info(request, format_html(NOW_BY_NOTE, address))

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> Any:
        project = self.get_object(request, object_id) if self.has_delete_permission(request) else None
        if project and (kept := protectors(project)):
            return deletion_page(self, request, project, "console/project_in_use.html", {"kept": counted(kept)})
        return super().delete_view(request, object_id, extra_context)
