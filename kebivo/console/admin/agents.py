import copy
import json
from typing import Any

from django import forms
from django.contrib import admin
from unfold.widgets import UnfoldAdminTextareaWidget

from kebivo.console.bases import SetupAdmin
from kebivo.console.fields import KEPT, ListField, PairsField, SecretInput
from kebivo.console.menu import MenuEntry
from kebivo.core.agents.asking import check_endpoint
from kebivo.core.models import Agent
from kebivo.lib.errors import Refusal


class AgentForm(forms.ModelForm):  # type: ignore[type-arg]
    reads = ListField(
        required=False, help_text="The folders that it can see, with commas between them. With none, all."
    )
    writes = ListField(required=False, help_text="Its own area: the folders that it may write to.")
    url = forms.CharField(label="Address", required=False, widget=SecretInput, help_text=KEPT)
    api_key = forms.CharField(label="API key", required=False, widget=SecretInput, help_text=KEPT)
    headers = PairsField(required=False, help_text=f"One on each line, like X-Key: abc. {KEPT}")
    body = forms.JSONField(
        required=False,
        widget=UnfoldAdminTextareaWidget(attrs={"rows": 3}),
        help_text='The JSON to send, like {"message": "{question}"}',
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["headers"] = ""  # they often hold a key, so they are never shown

    def clean_headers(self) -> str:
        return json.dumps(self.cleaned_data["headers"]) if self.cleaned_data["headers"] else ""

    def clean_body(self) -> Any:
        if not isinstance(body := self.cleaned_data["body"] or {}, dict):
            raise forms.ValidationError("It must be a JSON object.")
        return body

    def clean(self) -> dict[str, Any]:
        data = super().clean() or {}
        if not self.errors:
            data |= {name: data[name] or getattr(self.instance, name) for name in ("url", "api_key", "headers")}
            draft = copy.copy(self.instance)
            for name, value in data.items():
                setattr(draft, name, value)
            try:
                check_endpoint(draft)
            except Refusal as refusal:
                raise forms.ValidationError(str(refusal)) from refusal
        return data


@admin.register(Agent)
class AgentAdmin(SetupAdmin):
    menu = MenuEntry("Set-up", "Agents", "smart_toy", 17)
    empty_text = "Add an agent to give it a team, say which folders are its own, and test it every night."
    form = AgentForm
    fields = [
        "name",
        "team",
        "reads",
        "writes",
        "endpoint_type",
        "url",
        "api_key",
        "model",
        "assistant",
        "headers",
        "body",
        "reply",
    ]
    conditional_fields = {
        **dict.fromkeys(["url", "api_key", "headers"], "endpoint_type && endpoint_type != 'command'"),
        "model": "endpoint_type == 'openai'",
        "assistant": "endpoint_type == 'langgraph'",
        "body": "endpoint_type == 'http'",
        "reply": "endpoint_type == 'http' || endpoint_type == 'langgraph'",
    }
    list_display = ["name", "team", "endpoint_type"]
    list_select_related = ["team"]
