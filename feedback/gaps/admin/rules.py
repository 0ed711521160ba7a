from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Count, QuerySet
from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget, UnfoldAdminSelectWidget

from feedback.gaps.closest_notes import notes_to_route_by
from feedback.gaps.models import EventType, Rule
from feedback.gaps.rules import router_of
from kebivo.console.bases import SetupAdmin
from kebivo.console.fields import TagsField
from kebivo.console.filters import by_value
from kebivo.console.menu import MenuEntry
from kebivo.core.llm.embeddings import model_problem
from kebivo.core.models import Destination, Project, Team
from knowledge.search.readiness import is_searchable


class RuleForm(forms.ModelForm):  # type: ignore[type-arg]
    tags = TagsField(required=False, help_text="Put commas between them. With none, the rule matches everything.")
    event_types = forms.MultipleChoiceField(
        label="Only for",
        choices=EventType.choices,
        required=False,
        help_text="With neither ticked, both match.",
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
    )

    def clean(self) -> None:
        super().clean()
        if self.cleaned_data.get("by_note") and not self.cleaned_data.get("team"):
            self.add_error("by_note", "Choose the team whose gaps these destinations should hear of.")


class RoutingPreviewForm(forms.Form):
    project = forms.ModelChoiceField(Project.objects.all(), empty_label=None, widget=UnfoldAdminSelectWidget)
    tags = TagsField(required=False, help_text="Put commas between them. The project's default tags are added.")
    event_type = forms.ChoiceField(label="Type", choices=EventType.choices, widget=UnfoldAdminSelectWidget)


@admin.register(Rule)
class RuleAdmin(SetupAdmin):
    menu = MenuEntry(
        "Set-up",
        "Routing rules",
        "alt_route",
        30,
        "Send gaps with certain tags to a team or a destination.",
        in_use=lambda user: Rule.objects.all(),
    )
    empty_text = (
        "A rule gives reports with certain tags to a team. "
        "Until then, each goes to the owner of its closest note, or to the project's fallback team."
    )
    form = RuleForm
    fields = [
        *("project", "name", "tags", "match", "event_types", "team"),
        *("to", "notify", "by_note", "position", "continues"),
    ]
    list_display = ["name", "project", "position", "matches", "team", "destinations", "notify"]
    list_filter = [by_value("project", "project__name")]
    ordering = ["project__name", "position", "id"]
    autocomplete_fields = ["to"]
    list_before_template = "feedback/routing_preview_link.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Rule]:
        rules: QuerySet[Rule] = super().get_queryset(request)
        return rules.select_related("project", "team").prefetch_related("to")

    def get_urls(self) -> list[URLPattern]:
        return [
            path("try/", self.admin_site.admin_view(self.preview_view), name="feedback_rule_try"),
            *super().get_urls(),
        ]

    def preview_view(self, request: HttpRequest) -> TemplateResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        form = RoutingPreviewForm(request.GET or None)
        context = {"opts": self.opts, "title": "Who would get these tags?", "form": form}
        if form.is_valid():
            context |= _routing_preview(**form.cleaned_data)
        return TemplateResponse(
            request, "feedback/routing_preview.html", {**self.admin_site.each_context(request), **context}
        )

    def matches(self, rule: Rule) -> str:
        joiner = " and " if rule.match == Rule.Match.ALL else " or "
        return joiner.join(rule.tags) if rule.tags else "everything"

    def destinations(self, rule: Rule) -> str:
        return ", ".join(destination.name for destination in rule.to.all())


def _routing_preview(project: Project, tags: list[str], event_type: str) -> dict[str, Any]:
    router = router_of(project)
    route = router.route([*tags, *project.default_tags], event_type)
    teams, destinations = Team.objects.in_bulk(), Destination.objects.in_bulk()
    steps = [
        {
            "name": rule.name,
            "team": teams.get(rule.team_id),
            "only_tells": rule.only_tells,
            "to": [destinations[pk] for pk in sorted(rule.destination_ids)],
            "when": Rule.Notify(rule.notify).label,
        }
        for rule in route.rules
    ]
    by_note = _by_note_preview(project) if route.is_fallback else None
    for owner in by_note["owners"] if by_note else ():
        told = router.with_listeners(router.by_note([owner["team"]], {}), event_type).rules[1:]
        owner["also_told"] = sorted({destinations[pk].name for rule in told for pk in rule.destination_ids})
    return {"steps": steps, "is_fallback": route.is_fallback, "by_note": by_note, "project": project}


def _by_note_preview(project: Project) -> dict[str, Any] | None:
    """Which team it will be depends on the question, and only a worker has the model that reads one."""
    if (knowledge_base := notes_to_route_by(project)) is None:
        return None
    problem = model_problem()
    owners = knowledge_base.notes.values("team", "team__name").annotate(notes=Count("pk")).order_by("team__name")
    return {
        "knowledge_base": knowledge_base,
        "is_searchable": is_searchable(knowledge_base, "" if problem else settings.EMBEDDING_MODEL),
        "model_problem": problem,
        "owners": [each for each in owners if each["team"]],
        "unowned": sum(each["notes"] for each in owners if not each["team"]),
        "can_mail": bool(settings.EMAIL_HOST),
    }
