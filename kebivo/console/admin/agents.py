import copy
import json
from typing import Any

from django import forms
from django.contrib import admin
from unfold.widgets import UnfoldAdminTextareaWidget

from kebivo.console.fields import KEPT, ListField, PairsField, SecretInput
from kebivo.console.menu import MenuEntry
from kebivo.console.secret_forms import KEPT_FOR_ITS_ADDRESS, SecretsAdmin, SecretsForm, clearing_field
from kebivo.core.agents.asking import check_endpoint
from kebivo.core.models import Agent
from kebivo.lib.errors import Refusal


class AgentForm(SecretsForm):
    reads = ListField(
        label="Folders it may read", required=False, help_text="With commas between them. With none, all."
    )
    writes = ListField(label="Folders it may change", required=False, help_text="A change elsewhere is a finding.")
    url = forms.CharField(label="Address", required=False, widget=SecretInput, help_text=KEPT)
    api_key = forms.CharField(label="API key", required=False, widget=SecretInput, help_text=KEPT_FOR_ITS_ADDRESS)
    clear_api_key = clearing_field("Remove the saved API key")
    headers = PairsField(required=False, help_text=f"One on each line, like X-Key: abc. {KEPT_FOR_ITS_ADDRESS}")
    clear_headers = clearing_field("Remove the saved headers")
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
            draft = copy.copy(self.instance)
            for name, value in data.items():
                setattr(draft, name, value)
            try:
                check_endpoint(draft)
            except Refusal as refusal:
                raise forms.ValidationError(str(refusal)) from refusal
        return data


@admin.register(Agent)
class AgentAdmin(SecretsAdmin):
    menu = MenuEntry(
        "Set-up", "Agents", "smart_toy", 17, "Which team runs each agent, and how Kebivo can ask it a question."
    )
    empty_text = "Add an agent to give it a team, say which folders are its own, and test it every night."
    form = AgentForm
    fields = [
        "name",
        "team",
        "project",
        "reads",
        "writes",
        "endpoint_type",
        "url",
        "api_key",
        "clear_api_key",
        "model",
        "assistant",
        "headers",
        "clear_headers",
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
