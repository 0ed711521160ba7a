"""The form of a knowledge base."""

from typing import Any

from django import forms
from unfold.widgets import (
    UnfoldAdminCheckboxSelectMultipleWidget,
    UnfoldAdminIntegerFieldWidget,
    UnfoldAdminTextareaWidget,
)

from kebivo.console.fields import ListField, PairsField
from kebivo.core.models import Project, Team
from knowledge.admin.source_fields import WITH_FRONT_MATTER
from knowledge.admin.source_form import SourceForm
from knowledge.formats.names import TITLES as FORMATS
from knowledge.models import USUAL_STALE_DAYS
from knowledge.validators import validate_absolute


def _as_line(log: dict[str, str]) -> str:
    return f"{log['path']} = {log['agent']}" if log.get("agent") else log["path"]


class KnowledgeBaseForm(SourceForm):
    owners = PairsField(
        label="Folder owners",
        required=False,
        help_text="One on each line, like policies/hr: hr. Once it is saved, you choose from a tree instead.",
    )
    formats = forms.MultipleChoiceField(
        choices=FORMATS,
        required=False,
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
        help_text="With none ticked: Markdown alone where a folder or repository has any, and otherwise all.",
    )
    ignore = ListField(required=False, help_text="Patterns with commas between them, like templates/**")
    required_fields = ListField(
        required=False,
        help_text="Front matter that each Markdown note must have, like status, updated. Exports need none.",
    )
    stale_after_days = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=100_000,
        widget=UnfoldAdminIntegerFieldWidget,
        help_text="If it is empty: 90 days for a note with a date of its own, and a year for any other.",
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
        help_text="The projects whose agents answer from it. A project has one knowledge base, so it leaves any other.",
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
    )

    class Meta:
        help_texts = {
            "name": "What people call it, like Handbook.",
            "team": "Owns the notes that no other team is chosen for.",
            "audit_at": "Like 05:00. If it is empty, it is audited only on “Audit now”, or when ops run the audit.",
            "timezone": "Like Europe/London.",
            "edit_url": "Where a note is edited, like https://git.example.com/acme/handbook/edit/main/{path}",
        }
        labels = {"audit_at": "Audit each day at"}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        names = dict(Team.objects.values_list("pk", "name"))
        self.initial["owners"] = {folder: names[pk] for folder, pk in self.instance.owners.items() if pk in names}
        self.initial["activity"] = "\n".join(_as_line(log) for log in self.instance.activity)
        self.initial["metrics"] = {name: ", ".join(words) or name for name, words in self.instance.metrics.items()}
        if not self.instance.pk:  # a rule that nobody chose would flag every note
            self.instance.required_fields = []
        self.initial["required_fields"] = self.instance.required_fields
        self.initial["stale_after_days"] = self.instance.chosen_stale_days
        self.fields["required_fields"].widget.attrs["data-kinds"] = " ".join(WITH_FRONT_MATTER)
        if self.instance.pk:
            self.initial["projects"] = list(Project.objects.filter(knowledge__knowledge_base=self.instance))

    def clean_formats(self) -> list[str]:
        """A form from before there were formats says nothing about them. The stored order stays with the same set."""
        stored: list[str] = self.instance.formats
        chosen: list[str] = self.cleaned_data["formats"]
        is_silent = "kind" not in self.data and not chosen
        return stored if is_silent or set(chosen) == set(stored) else chosen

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
