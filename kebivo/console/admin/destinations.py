import json
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.options import IS_POPUP_VAR
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from kebivo.console.admin.destination_forms import WEBHOOK_SETTINGS, DestinationForm, MailboxForm
from kebivo.console.menu import MenuEntry
from kebivo.console.secret_forms import SecretsAdmin
from kebivo.console.shown_once import show_once
from kebivo.core.links import console_path
from kebivo.core.models import Destination, User
from kebivo.core.notifications.channels import types_by_field
from kebivo.core.notifications.destinations import send_test


def _types_by_form_field() -> dict[str, list[str]]:
    types = types_by_field()
    with_json = [name for name in types.pop("config") if name != Destination.Type.WEBHOOK]
    types["clear_secret"] = types["secret"]
    types |= {field: [Destination.Type.WEBHOOK.value] for field in WEBHOOK_SETTINGS}
    if with_json:
        types["config"] = with_json
    for name in ("text", "conversation_questions"):
        types[name] = types.pop(name)  # so that they come last
    return types


@admin.register(Destination)
class DestinationAdmin(SecretsAdmin):
    menu = MenuEntry(
        "Set-up",
        "Destinations",
        "send",
        40,
        "Email addresses, Slack channels and webhooks to notify.",
        in_use=lambda user: Destination.objects.all(),
    )
    empty_text = "A destination is where notices go: email addresses, a Slack channel or a webhook."
    form = DestinationForm
    fields = ["name", "type", *_types_by_form_field(), "is_active"]
    conditional_fields = {
        field: " || ".join(f"type == '{name}'" for name in types) for field, types in _types_by_form_field().items()
    }
    readonly_fields = ["members"]
    list_display = ["name", "type", "is_active"]
    search_fields = ["name"]
    change_form_outer_before_template = "console/destination_test.html"

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).filter(person=None)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["name", "members", "text", "is_active"] if obj and obj.team_id else super().get_fields(request, obj)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        if obj and obj.team_id:
            kwargs["form"] = MailboxForm
        return super().get_form(request, obj, change, **kwargs)

    @admin.display(description="Goes to")
    def members(self, destination: Destination) -> str:
        team = destination.team
        assert team is not None
        emails = ", ".join(team.members.filter(is_active=True).values_list("email", flat=True)) or "Nobody"
        link = format_html('<a class="k-link" href="{}">change the members of {}</a>', console_path(team), team)
        return format_html("{}. To add or remove someone, {}.", emails, link)

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if (destination := context.get("original")) and not destination.team_id:
            people = User.objects.filter(email__in=[address.lower() for address in destination.to])
            context["known_people"] = people.prefetch_related("teams")
        return super().render_change_form(request, context, *args, **kwargs)

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("<int:pk>/test/", guarded(require_POST(self.test_view)), name="core_destination_test"),
            path("<int:pk>/close/", guarded(self.close_popup_view), name="core_destination_close_popup"),
            *super().get_urls(),
        ]

    def _changeable(self, request: HttpRequest, pk: int) -> Destination:
        allowed = Destination.objects.all() if self.has_change_permission(request) else Destination.objects.none()
        return get_object_or_404(allowed, pk=pk)

    def test_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        destination = self._changeable(request, pk)
        outcome = send_test(destination)
        if outcome.succeeded:
            messages.success(request, f"The test was sent. {outcome.detail}")
        else:
            messages.error(request, f"The test failed. {outcome.detail}")
        return redirect(console_path(destination))

    def close_popup_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        """What the admin answers to a save in a pop-up, put off until the new secret has been copied."""
        saved = {"value": str(pk), "obj": str(self._changeable(request, pk))}
        if "changed" in request.GET:
            saved |= {"action": "change", "new_value": str(pk)}
        return render(request, "admin/popup_response.html", {"popup_response_data": json.dumps(saved)})

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> Any:
        return self._new_secret(request, obj) or super().response_add(request, obj, post_url_continue)

    def response_change(self, request: HttpRequest, obj: Any) -> Any:
        return self._new_secret(request, obj, query="?changed") or super().response_change(request, obj)

    def _new_secret(self, request: HttpRequest, destination: Destination, query: str = "") -> HttpResponse | None:
        if not (secret := getattr(destination, "made_secret", None)):
            return None
        page = show_once(self, request, title=f"Saved {destination}", secrets={"Signing secret": secret})
        if IS_POPUP_VAR in request.POST:
            done_url = reverse("admin:core_destination_close_popup", args=[destination.pk]) + query
            page.context_data = {**(page.context_data or {}), "is_popup": True, "done_url": done_url}
        return page

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Its deliveries go with it, though they can't be deleted one by one."""
        _, counts, _, protected = super().get_deleted_objects(objs, request)
        return [str(each) for each in objs], counts, set(), protected
