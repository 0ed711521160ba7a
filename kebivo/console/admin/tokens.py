from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget, UnfoldAdminIntegerFieldWidget

from kebivo.api.mcp_config import mcp_client_config
from kebivo.console.actions import Button
from kebivo.console.bases import SetupAdmin
from kebivo.console.filters import by_value
from kebivo.console.item_page import ItemPage
from kebivo.console.menu import MenuEntry
from kebivo.console.shown_once import show_once
from kebivo.console.templatetags.console import badge
from kebivo.core.models import Scope, Token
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


@admin.register(Token)
class TokenAdmin(ItemPage, SetupAdmin):
    menu = MenuEntry("Set-up", "Tokens", "key", 20)
    empty_text = "An agent needs a token to report what it could not answer."
    form = TokenForm
    fields = ["project", "name", "scopes", "days"]
    list_display = ["label", "project", "allows", "state", "last_used_at"]
    list_filter = [by_value("project", "project__name")]
    list_select_related = ["project"]
    ordering = ["-created_at"]
    item_template = "console/token.html"
    buttons = [
        Button(
            "revoke",
            "Revoke",
            "Revoked. It no longer works.",
            lambda request, token: revoke_token(token),
            is_offered=lambda token: not token.revoked_at,
            bulk_label="Revoke",
        )
    ]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def item_context(self, request: HttpRequest, item: Token) -> dict[str, Any]:
        return {"state": self.state(item), "allows": self.allows(item)}

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        days = form.cleaned_data["days"]
        expires_at = timezone.now() + timedelta(days=days) if days else None
        token, obj.secret = create_token(obj.project, scopes=obj.scopes, name=obj.name, expires_at=expires_at)
        obj.pk, obj.hint = token.pk, token.hint

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> HttpResponse:
        secrets = {"Token": obj.secret, "MCP client config": mcp_client_config(obj.secret)}
        return show_once(self, request, title=f"New token for {obj.project}", secrets=secrets)

    @admin.display(description="token")
    def label(self, token: Token) -> str:
        return str(token)

    @admin.display(description="may")
    def allows(self, token: Token) -> str:
        return ", ".join(Scope(scope).label for scope in token.scopes)

    def state(self, token: Token) -> str:
        if token.revoked_at:
            return badge("Revoked")
        return badge("Expired") if token.expires_at and token.expires_at <= timezone.now() else badge("Works", "green")
