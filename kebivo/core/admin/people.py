from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import password_validation, update_session_auth_hash
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget, UnfoldAdminPasswordWidget

from kebivo.core.console.menu import MenuEntry
from kebivo.core.console.pages import SetupAdmin
from kebivo.core.models import Team, User


class PersonForm(forms.ModelForm):  # type: ignore[type-arg]
    new_password = forms.CharField(
        required=False,
        strip=False,
        help_text="Leave it empty to change nothing. Nobody can sign in until they have one.",
        widget=UnfoldAdminPasswordWidget(attrs={"autocomplete": "new-password"}),
    )
    in_teams = forms.ModelMultipleChoiceField(
        Team.objects.all(), required=False, label="Teams", widget=UnfoldAdminCheckboxSelectMultipleWidget
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["in_teams"] = list(self.instance.teams.all()) if self.instance.pk else []

    def clean_email(self) -> str:
        return str(self.cleaned_data["email"]).lower()

    def clean_new_password(self) -> str:
        password: str = self.cleaned_data["new_password"]
        if password:
            password_validation.validate_password(password, self.instance)
        return password


@admin.register(User)
class PersonAdmin(SetupAdmin):
    menu = MenuEntry("People", "People", "person", 10)
    form = PersonForm
    fields = ["email", "name", "new_password", "in_teams", "is_superuser", "is_active"]
    list_display = ["email", "name", "team_names", "is_superuser", "can_sign_in"]
    search_fields = ["email", "name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        people: QuerySet[User] = super().get_queryset(request)
        return people.prefetch_related("teams")

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        """Nobody locks themselves out, so an administrator always remains."""
        return ["is_superuser", "is_active"] if obj == request.user else []

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """History names people, so a leaver is only kept from signing in."""
        return False

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        if form.cleaned_data["new_password"] or not change:
            obj.set_password(form.cleaned_data["new_password"] or None)
        obj.save()
        obj.teams.set(form.cleaned_data["in_teams"])
        if obj == request.user:
            update_session_auth_hash(request, obj)

    @admin.display(description="teams")
    def team_names(self, user: User) -> str:
        return ", ".join(team.name for team in user.teams.all())

    @admin.display(boolean=True)
    def can_sign_in(self, user: User) -> bool:
        return user.is_active and user.has_usable_password()


@admin.register(Team)
class TeamAdmin(SetupAdmin):
    menu = MenuEntry("People", "Teams", "group", 20)
    empty_text = "A team owns a subject, such as HR or IT. Its members see what is routed to it."
    list_display = ["name", "member_names"]
    search_fields = ["name"]
    autocomplete_fields = ["members"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Team]:
        teams: QuerySet[Team] = super().get_queryset(request)
        return teams.prefetch_related("members")

    @admin.display(description="members")
    def member_names(self, team: Team) -> str:
        return ", ".join(map(str, team.members.all()))
