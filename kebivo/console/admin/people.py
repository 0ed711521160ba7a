from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.contrib.admin.options import IS_POPUP_VAR
from django.contrib.auth import password_validation, update_session_auth_hash
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget, UnfoldAdminPasswordWidget, UnfoldAdminSelectWidget

from kebivo.console.access import person
from kebivo.console.actions import Action, Data, perform
from kebivo.console.bases import SetupAdmin
from kebivo.console.menu import MenuEntry
from kebivo.console.shown_once import show_once
from kebivo.core.models import Team, User
from kebivo.core.notifications.channels.base import Outcome
from kebivo.core.notifications.invitations import DAYS, mail_password_link, password_link
from kebivo.core.password_links import void_earlier_links

ROLES = {
    "owner": "Owner: works on their teams' items",
    "read-only": "Read-only: sees their teams' items, and changes nothing",
    "administrator": "Administrator: sees everything, and changes the set-up",
}


class PersonForm(forms.ModelForm):  # type: ignore[type-arg]
    new_password = forms.CharField(
        required=False,
        strip=False,
        help_text="Usually left empty: an invitation lets them choose their own.",
        widget=UnfoldAdminPasswordWidget(attrs={"autocomplete": "new-password"}),
    )
    given_role = forms.ChoiceField(
        label="Role", choices=ROLES, required=False, initial="owner", widget=UnfoldAdminSelectWidget
    )
    in_teams = forms.ModelMultipleChoiceField(
        Team.objects.all(), required=False, label="Teams", widget=UnfoldAdminCheckboxSelectMultipleWidget
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["in_teams"] = list(self.instance.teams.all()) if self.instance.pk else []
        self.initial["given_role"] = self.instance.role

    def clean_email(self) -> str:
        email = str(self.cleaned_data["email"]).lower()
        if other := User.objects.filter(email__iexact=email).exclude(pk=self.instance.pk).first():
            hint = "" if other.is_active else " To let them back in, turn on “May sign in” on their page."
            raise forms.ValidationError(f"Someone with this email address is already listed.{hint}")
        return email

    def clean_new_password(self) -> str:
        password: str = self.cleaned_data["new_password"]
        if password:
            password_validation.validate_password(password, self.instance)
        return password


class Invite(Action):
    """Its page shows the link to pass on, whether or not it is mailed too."""

    name = "invite"
    label = "Invite"

    mail = forms.BooleanField(required=False)

    def run(self) -> Outcome | None:
        return mail_password_link(self.item, invited_by=self.user) if self.cleaned_data["mail"] else None


@admin.register(User)
class PersonAdmin(SetupAdmin):
    menu = MenuEntry("People", "People", "person", 10, "Who may sign in, and what they may do.")
    form = PersonForm
    fields = ["email", "name", "in_teams", "given_role", "is_active", "new_password"]
    list_display = ["email", "name", "team_names", "role", "last_login", "is_active"]
    change_form_outer_before_template = "console/invite.html"
    search_fields = ["email", "name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        people: QuerySet[User] = super().get_queryset(request)
        return people.prefetch_related("teams")

    def get_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        """Nobody locks themselves out, so an administrator always remains."""
        if obj == request.user:
            return [name for name in self.fields if name not in ("given_role", "is_active")]
        return list(self.fields)

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.invite_view))
        return [path("<int:pk>/invite/", view, name="core_user_invite"), *super().get_urls()]

    def invite_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        allowed = User.objects.filter(is_active=True) if self.has_change_permission(request) else User.objects.none()
        return self._invite(request, get_object_or_404(allowed, pk=pk), request.POST)

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> Any:
        needs_a_password = obj.is_active and not obj.has_usable_password() and not settings.OIDC_URL
        if needs_a_password and IS_POPUP_VAR not in request.POST:
            return self._invite(request, obj, {"mail": bool(settings.EMAIL_HOST)})
        if needs_a_password:
            # A pop-up must answer the page that opened it, so it can't show the link.
            advice = "Open their page under People, and press “Get a link to copy”."
            self._invite_on_commit(request, obj, {"mail": True}, advice=advice)
        return super().response_add(request, obj, post_url_continue)

    def _invite_on_commit(self, request: HttpRequest, user: User, data: Data, *, advice: str) -> None:
        def invite() -> None:
            if (outcome := perform(Invite, user, person(request), data)) is None:
                return
            if outcome.succeeded:
                messages.success(request, f"The invitation has been mailed to {user.email}.")
            else:
                messages.error(request, f"The invitation was not mailed to {user.email}. {advice} {outcome.detail}")

        # The admin adds a person inside a transaction, and no mail is sent from within one.
        transaction.on_commit(invite)

    def _invite(self, request: HttpRequest, user: User, data: Data) -> HttpResponse:
        void_earlier_links(user)
        self._invite_on_commit(request, user, data, advice="Pass on the link yourself.")
        label = f"A link to choose a password. It replaces earlier links, and works once, within {DAYS} days"
        link = {label: password_link(user)}
        return show_once(self, request, title=f"Invitation for {user}", secrets=link)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """History names people, so a leaver is only kept from signing in."""
        return False

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        if form.cleaned_data["new_password"] or not change:
            obj.set_password(form.cleaned_data["new_password"] or None)
        if obj != request.user and (role := form.cleaned_data["given_role"]):
            obj.is_superuser = role == "administrator"
            obj.is_read_only = role == "read-only"
        obj.save()
        obj.teams.set(form.cleaned_data["in_teams"])
        if obj == request.user:
            update_session_auth_hash(request, obj)

    @admin.display(description="teams")
    def team_names(self, user: User) -> str:
        return ", ".join(team.name for team in user.teams.all())
