from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db import transaction
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from kebivo.console.access import person, posted
from kebivo.console.action_fields import RowField, row_field
from kebivo.console.bases import SetupAdmin
from kebivo.console.deleting import counted, deletion_page
from kebivo.console.menu import MenuEntry
from kebivo.core.models import Team
from kebivo.core.teams import delete_team, holdings
from kebivo.lib.errors import Refusal

PARTS = {
    "knowledge.knowledgebase": "What it owns or is mailed in {}",
    "core.project": "The questions that match no rule in {}",
    "feedback.routing": "News of the gaps that were sent to it",
    "feedback.listener": "News of the gaps that were sent to it",
}
"""For rows that the team has only a part in, and for Kebivo's own records, whose names and numbers tell nobody much."""


def _in_words(held: dict[type[Model], int]) -> list[str]:
    lines = [
        PARTS.get(model._meta.label_lower, "{}").format(text) for model, text in zip(held, counted(held), strict=True)
    ]
    return list(dict.fromkeys(lines))


class SuccessorForm(forms.Form):
    successor = RowField(
        Team,
        label="Who takes over?",
        required=False,
        empty_label="Choose a team",
        refusal="Choose a team from the list.",
    )


@admin.register(Team)
class TeamAdmin(SetupAdmin):
    menu = MenuEntry("People", "Teams", "group", 20, "Who owns which subject, such as HR or IT.")
    empty_text = "A team owns a subject, such as HR or IT. Its members see what is routed to it."
    list_display = ["name", "member_names"]
    search_fields = ["name"]
    autocomplete_fields = ["members"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Team]:
        teams: QuerySet[Team] = super().get_queryset(request)
        return teams.prefetch_related("members")

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> Any:
        team = self.get_object(request, object_id) if self.has_delete_permission(request) else None
        if team is None:
            return super().delete_view(request, object_id, extra_context)  # which says why not
        others = Team.objects.exclude(pk=team.pk)
        form = SuccessorForm(posted(request))
        row_field(form, "successor").queryset = others
        if form.is_valid():
            try:
                return self._delete(request, team, form.cleaned_data["successor"])
            except Refusal as refusal:
                form.add_error("successor", str(refusal))
        context = {"form": form, "holdings": _in_words(holdings(team)), "has_others": others.exists()}
        return deletion_page(self, request, team, "console/delete_team.html", context)

    def _delete(self, request: HttpRequest, team: Team, successor: Team | None) -> HttpResponse:
        with transaction.atomic():
            self.log_deletions(request, [team])
            delete_team(team, successor=successor, by=person(request))
        messages.success(
            request, f"{team} is deleted. {successor} has taken over." if successor else f"{team} is deleted."
        )
        return redirect("admin:core_team_changelist")

    @admin.display(description="members")
    def member_names(self, team: Team) -> str:
        return ", ".join(map(str, team.members.all()))
