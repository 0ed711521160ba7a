from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.http import HttpRequest
from django.utils import timezone
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget, UnfoldAdminIntegerFieldWidget

from kebivo.api.mcp_config import mcp_client_config
from kebivo.console.access import posted
from kebivo.console.actions import Action
from kebivo.console.badges import badge
from kebivo.console.bases import SetupAdmin
from kebivo.console.filters import by_value
from kebivo.console.item_page import ItemPage
from kebivo.console.menu import MenuEntry
from kebivo.console.shown_once import show_once
from kebivo.core.models import Project, Scope, Token
from kebivo.core.tokens import create_token, revoke_token


class TokenForm(forms.ModelForm):  # type: ignore[type-arg]
    scopes = forms.MultipleChoiceField(
        label="It may", choices=Scope.choices, initial=[Scope.GAP], widget=UnfoldAdminCheckboxSelectMultipleWidget
    )
    days = forms.IntegerField(
        label="Days until it expires",
        required=False,
        min_value=1,
        max_value=3650,
        help_text="Leave it empty for a token that lasts until it is revoked.",
        widget=UnfoldAdminIntegerFieldWidget,
    )

    def clean_project(self) -> Project:
        project: Project = self.cleaned_data["project"]
        if not project.is_active:
            raise forms.ValidationError(f"{project} is disabled, so its token would be refused. Enable it first.")
        return project

    def create(self) -> tuple[Token, str]:
        data = self.cleaned_data
        expires_at = timezone.now() + timedelta(days=data["days"]) if data["days"] else None
        return create_token(data["project"], scopes=data["scopes"], name=data["name"], expires_at=expires_at)


class Revoke(Action):
    name = "revoke"
    label = "Revoke"
    done = "Revoked. It no longer works."
    in_bulk = True

    @staticmethod
    def is_offered(item: Token) -> bool:
        return not item.revoked_at

    def run(self) -> None:
        revoke_token(self.item)


@admin.register(Token)
class TokenAdmin(ItemPage, SetupAdmin):
    menu = MenuEntry(
        "Set-up",
        "Tokens",
        "key",
        20,
        "The keys with which agents and programs reach Kebivo.",
        in_use=lambda user: Token.objects.all(),
    )
    empty_text = "An agent needs a token to report what it could not answer."
    form = TokenForm
    fields = ["project", "name", "scopes", "days"]
    list_display = ["label", "project", "allows", "state", "last_used_at"]
    list_filter = [by_value("project", "project__name")]
    list_select_related = ["project"]
    ordering = ["-created_at"]
    item_template = "console/token.html"
    item_actions = [Revoke]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def item_context(self, request: HttpRequest, item: Token) -> dict[str, Any]:
        return {"state": self.state(item), "allows": self.allows(item)}

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        """The admin shows the form and its errors. A valid one is saved here, as its secret must reach the reply."""
        form = self.get_form(request)(posted(request))
        if not (self.has_add_permission(request) and form.is_valid()):
            return super().add_view(request, *args, **kwargs)
        with transaction.atomic():
            token, secret = form.create()
            self.log_addition(request, token, [{"added": {}}])
        secrets = {"Token": secret, "MCP client config": mcp_client_config(secret)}
        return show_once(self, request, title=f"New token for {token.project}", secrets=secrets)

    @admin.display(description="token")
    def label(self, token: Token) -> str:
        return str(token)

    @admin.display(description="may")
    def allows(self, token: Token) -> str:
        return ", ".join(Scope(scope).label for scope in token.scopes)

    def state(self, token: Token) -> str:
        if token.revoked_at:
            return badge("Revoked")
        if token.expires_at and token.expires_at <= timezone.now():
            return badge("Expired")
        if not token.project.is_active:
            return badge("Refused: its project is disabled", "amber")
        return badge("Works", "green")
