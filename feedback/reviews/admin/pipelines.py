from typing import Any

from django import forms
from django.contrib import admin
from unfold.admin import StackedInline

from feedback.reviews.models import Gate, Pipeline
from feedback.reviews.runners import RUNNERS
from kebivo.console.fields import KEPT, SecretInput
from kebivo.console.menu import MenuEntry
from kebivo.console.secret_forms import KEPT_FOR_ITS_ADDRESS, SecretsAdmin, SecretsForm, clearing_field
from kebivo.lib.errors import Refusal


class PipelineForm(SecretsForm):
    url = forms.CharField(label="Address", required=False, widget=SecretInput, help_text=KEPT)
    api_key = forms.CharField(label="API key", required=False, widget=SecretInput, help_text=KEPT_FOR_ITS_ADDRESS)
    clear_api_key = clearing_field("Remove the saved API key")

    def clean(self) -> dict[str, Any]:
        data = super().clean() or {}
        self._check_name(data)
        if not self.errors:
            try:
                if runner := RUNNERS.get(data["runner_type"]):
                    runner.check(Pipeline(url=data["url"], assistant=data["assistant"], graph=data["graph"]))
            except Refusal as refusal:
                raise forms.ValidationError(str(refusal)) from refusal
        return data

    def _check_name(self, data: dict[str, Any]) -> None:
        """Django skips the constraint once the project is read-only, and otherwise shows the constraint's name."""
        project = data.get("project", self.instance.project_id)
        if Pipeline.objects.filter(project=project, name=data.get("name")).exclude(pk=self.instance.pk).exists():
            self.add_error("name", "The project has another pipeline of this name.")


class GateInline(StackedInline):
    model = Gate
    extra = 0


@admin.register(Pipeline)
class PipelineAdmin(SecretsAdmin):
    menu = MenuEntry(
        "Set-up",
        "Pipelines",
        "account_tree",
        18,
        "Automated jobs whose output people review. Add one to collect its rejections.",
        in_use=lambda user: Pipeline.objects.all(),
    )
    empty_text = "Add a pipeline whose output people review, to say what follows a rejection."
    form = PipelineForm
    fields = [
        "name",
        "project",
        "team",
        "to",
        "default_feedback_handler",
        "runner_type",
        "url",
        "api_key",
        "clear_api_key",
        "assistant",
        "graph",
        "timeout",
    ]
    conditional_fields = {
        **dict.fromkeys(["url", "api_key", "assistant"], "runner_type == 'langgraph'"),
        "graph": "runner_type == 'local'",
        "timeout": "runner_type",
    }
    inlines = [GateInline]
    list_display = ["name", "project", "team", "default_feedback_handler"]
    list_select_related = ["project", "team"]
    autocomplete_fields = ["to"]

    def get_readonly_fields(self, request: Any, obj: Pipeline | None = None) -> list[str]:
        """Its runs and rejections belong to the project."""
        return ["project"] if obj and obj.runs.exists() else []
