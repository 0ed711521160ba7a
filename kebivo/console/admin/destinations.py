from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from kebivo.console.bases import SetupAdmin
from kebivo.console.fields import KEPT, ListField, SecretInput
from kebivo.console.menu import MenuEntry
from kebivo.console.shown_once import show_once
from kebivo.core.links import console_path
from kebivo.core.models import Destination
from kebivo.core.notifications.channels import types_by_field
from kebivo.core.notifications.destinations import complete_destination, send_test
from kebivo.lib.errors import Refusal


class DestinationForm(forms.ModelForm):  # type: ignore[type-arg]
    to = ListField(label="Email addresses", required=False, help_text="Put commas between them.")
    url = forms.CharField(label="Address", required=False, widget=SecretInput, help_text=f"https://… {KEPT}")
    secret = forms.CharField(
        label="Signing secret", required=False, widget=SecretInput, help_text=f"Kebivo makes one if you don't. {KEPT}"
    )

    def clean_config(self) -> Any:
        return self.cleaned_data["config"] or {}

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if self.errors:
            return data
        kept = {name: data[name] or getattr(self.instance, name) for name in ("url", "secret")}
        draft = Destination(**{**data, **kept}, disabled_reason=self.instance.disabled_reason)
        try:
            self.instance.made_secret = complete_destination(draft)
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from refusal
        self.instance.disabled_reason = draft.disabled_reason
        return {**data, "url": draft.url, "secret": draft.secret}


@admin.register(Destination)
class DestinationAdmin(SetupAdmin):
    menu = MenuEntry("Set-up", "Destinations", "send", 40)
    empty_text = "A destination is where notices go: email addresses, a Slack channel or a webhook."
    form = DestinationForm
    fields = ["name", "type", *types_by_field(), "is_active"]
    conditional_fields = {
        field: " || ".join(f"type == '{name}'" for name in types) for field, types in types_by_field().items()
    }
    list_display = ["name", "type", "is_active"]
    search_fields = ["name"]
    change_form_outer_before_template = "console/destination_test.html"

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).filter(person=None)

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.test_view))
        return [path("<int:pk>/test/", view, name="core_destination_test"), *super().get_urls()]

    def test_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        allowed = Destination.objects.all() if self.has_change_permission(request) else Destination.objects.none()
        destination = get_object_or_404(allowed, pk=pk)
        outcome = send_test(destination)
        if outcome.succeeded:
            messages.success(request, f"The test was sent. {outcome.detail}")
        else:
            messages.error(request, f"The test failed. {outcome.detail}")
        return redirect(console_path(destination))

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> Any:
        return self._new_secret(request, obj) or super().response_add(request, obj, post_url_continue)

    def response_change(self, request: HttpRequest, obj: Any) -> Any:
        return self._new_secret(request, obj) or super().response_change(request, obj)

    def _new_secret(self, request: HttpRequest, destination: Any) -> HttpResponse | None:
        if not destination.made_secret:
            return None
        return show_once(
            self, request, title=f"Saved {destination}", secrets={"Signing secret": destination.made_secret}
        )

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Its deliveries go with it, though they can't be deleted one by one."""
        _, counts, _, protected = super().get_deleted_objects(objs, request)
        return [str(each) for each in objs], counts, set(), protected
