from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from unfold.widgets import (
    UnfoldAdminCheckboxSelectMultipleWidget,
    UnfoldAdminIntegerFieldWidget,
    UnfoldAdminTextareaWidget,
)

from kebivo.console.bases import SetupAdmin
from kebivo.console.fields import ListField, PairsField
from kebivo.console.menu import MenuEntry
from kebivo.core.models import Project, Team
from knowledge.editing import delete_knowledge_base, save_knowledge_base
from knowledge.models import USUAL_STALE_DAYS, KnowledgeBase
from knowledge.validators import validate_absolute


def _as_line(log: dict[str, str]) -> str:
    return f"{log['path']} = {log['agent']}" if log.get("agent") else log["path"]


class KnowledgeBaseForm(forms.ModelForm):  # type: ignore[type-arg]
    owners = PairsField(label="Folder owners", required=False, help_text="One on each line, like policies/hr: hr")
    ignore = ListField(required=False, help_text="Patterns with commas between them, like templates/**")
    required_fields = ListField(
        required=False, help_text="The front matter that every note must have. Empty it to require none."
    )
    stale_after_days = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=100_000,
        widget=UnfoldAdminIntegerFieldWidget,
        help_text="If it is empty: 90 days for a note with a date of its own, and a year for one that git dates.",
    )
    activity = forms.CharField(
        label="Transcripts",
        required=False,
        widget=UnfoldAdminTextareaWidget(attrs={"rows": 3}),
        help_text="A file or folder on the server on each line. To name its agent: /var/log/sales = sales-agent",
    )
    mounted_at = ListField(required=False, help_text="Where agents see the folder, if not at the path above.")
    read_tools = ListField(required=False, help_text="Names of other tools that read a file.")
    write_tools = ListField(required=False, help_text="Names of other tools that write a file.")
    metrics = PairsField(
        required=False, help_text="One on each line, like revenue: turnover, takings. With none, common ones apply."
    )
    projects = forms.ModelMultipleChoiceField(
        Project.objects.all(),
        required=False,
        help_text="The projects whose agents answer from it.",
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        names = dict(Team.objects.values_list("pk", "name"))
        self.initial["owners"] = {folder: names[pk] for folder, pk in self.instance.owners.items() if pk in names}
        self.initial["activity"] = "\n".join(_as_line(log) for log in self.instance.activity)
        self.initial["metrics"] = {name: ", ".join(words) or name for name, words in self.instance.metrics.items()}
        self.initial["required_fields"] = self.instance.required_fields
        self.initial["stale_after_days"] = self.instance.chosen_stale_days
        if self.instance.pk:
            self.initial["projects"] = list(Project.objects.filter(knowledge__knowledge_base=self.instance))

    def clean_stale_after_days(self) -> int:
        days: int | None = self.cleaned_data["stale_after_days"]
        self.instance.is_stale_after_set = days is not None
        return days or USUAL_STALE_DAYS

    def clean_activity(self) -> list[dict[str, str]]:
        logs = []
        for line in self.cleaned_data["activity"].splitlines():
            if not line.strip():
                continue
            path, _, agent = line.strip().partition(" = ")
            validate_absolute(path)
            logs.append({"path": path, "agent": agent} if agent else {"path": path})
        return logs

    def clean_metrics(self) -> dict[str, list[str]]:
        return {name: ListField().clean(words) for name, words in self.cleaned_data["metrics"].items()}

    def clean_owners(self) -> dict[str, int]:
        ids = dict(Team.objects.values_list("name", "pk"))
        if unknown := [name for name in self.cleaned_data["owners"].values() if name not in ids]:
            raise forms.ValidationError(f"There is no team called {unknown[0]}.")
        return {folder: ids[name] for folder, name in self.cleaned_data["owners"].items()}


@admin.register(KnowledgeBase)
class KnowledgeBaseAdmin(SetupAdmin):
    menu = MenuEntry("Set-up", "Knowledge bases", "library_books", 15)
    empty_text = "A knowledge base is a folder of Markdown notes on the server. Add one to have it audited."
    form = KnowledgeBaseForm
    fieldsets = [
        (None, {"fields": ["name", "path", "projects", "team", "owners"]}),
        ("Notes", {"fields": ["required_fields", "stale_after_days", "ignore"]}),
        ("Website", {"fields": ["site", "site_url"]}),
        ("Agents", {"fields": ["activity", "mounted_at", "metrics", "read_tools", "write_tools"]}),
        ("Every night", {"fields": ["timezone", "audit_at", "digest_at", "digest_to", "reports", "tests"]}),
    ]
    list_display = ["name", "path", "team", "audit_at", "digest_at"]
    list_select_related = ["team"]
    autocomplete_fields = ["digest_to"]

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Its index and findings go with it, though they can't be deleted one by one."""
        return [f"{each}, with its findings and history. Its files stay." for each in objs], {}, set(), []

    def delete_model(self, request: HttpRequest, obj: KnowledgeBase) -> None:
        delete_knowledge_base(obj)

    def save_model(self, request: HttpRequest, obj: KnowledgeBase, form: Any, change: bool) -> None:
        save_knowledge_base(obj, projects=form.cleaned_data["projects"])
