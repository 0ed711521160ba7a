from typing import Any

import orjson
from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.html import format_html
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from kebivo.core.console.fields import ListField, PairsField
from kebivo.core.console.filters import by_value
from kebivo.core.console.items import ItemPage
from kebivo.core.console.menu import MenuEntry
from kebivo.core.console.pages import OwnedAdmin, SetupAdmin, person
from kebivo.core.models import Project, Team
from kebivo.core.phrases import count
from knowledge.models import KnowledgeBase, Note, ProjectLink, path_list
from knowledge.parsing.note import ParsedNote

LINKS_SHOWN = 200
HEAVY = ("text", "parsed", "targets")


class KnowledgeBaseForm(forms.ModelForm):  # type: ignore[type-arg]
    owners = PairsField(label="Folder owners", required=False, help_text="One on each line, like policies/hr: hr")
    ignore = ListField(required=False, help_text="Patterns with commas between them, like templates/**")
    required_fields = ListField(required=False, help_text="The front matter that every note must have.")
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
        self.initial["required_fields"] = self.instance.required_fields
        self.initial["projects"] = list(Project.objects.filter(knowledge__knowledge_base=self.instance.pk or 0))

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
        ("Every night", {"fields": ["timezone", "audit_at", "digest_at", "digest_to", "reports", "tests"]}),
    ]
    list_display = ["name", "path", "team", "audit_at", "digest_at"]
    list_select_related = ["team"]
    autocomplete_fields = ["digest_to"]

    def save_model(self, request: HttpRequest, obj: KnowledgeBase, form: Any, change: bool) -> None:
        obj.indexed_at = None
        obj.save()
        obj.project_links.exclude(project__in=form.cleaned_data["projects"]).update(knowledge_base=None)
        for project in form.cleaned_data["projects"]:
            ProjectLink.objects.update_or_create(project=project, defaults={"knowledge_base": obj})


@admin.register(Note)
class NoteAdmin(ItemPage, OwnedAdmin):
    menu = MenuEntry("Knowledge", "Notes", "description", 10)
    empty_text = "Your teams' notes show here a few minutes after an administrator adds a knowledge base."
    list_display = ["note", "team", "status", "age", "knowledge_base"]
    list_filter = [by_value("knowledge base", "knowledge_base__name"), by_value("team", "team__name")]
    search_fields = ["path", "text"]
    search_help_text = "Search names and text"
    ordering = ["knowledge_base_id", "path"]
    item_template = "knowledge/note.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Note]:
        return super().get_queryset(request).defer(*HEAVY).prefetch_related("team", "knowledge_base")

    def item_context(self, request: HttpRequest, item: Note) -> dict[str, Any]:
        notes = item.knowledge_base.notes.defer(*HEAVY).order_by("path")
        links = {
            "Links to": list(notes.filter(path__in=item.targets.split("\n")[: LINKS_SHOWN + 1])),
            "Linked from": list(notes.filter(targets__contains=path_list(item.path))[:LINKS_SHOWN]),
        }
        linked = [note.pk for group in links.values() for note in group]
        return {
            "fields": ParsedNote._make(orjson.loads(item.parsed)).fields,
            "age": self.age(item),
            "links": links,
            "may_open": set(notes.visible_to(person(request)).filter(pk__in=linked).values_list("pk", flat=True)),
        }

    @admin.display(ordering="path")
    def note(self, note: Note) -> str:
        return format_html('<span class="k-wrap">{}<br><span class="k-quiet">{}</span></span>', note, note.path)

    @admin.display(description="updated", ordering="updated")
    def age(self, note: Note) -> str:
        if note.updated is None:
            return "Not stated"
        days = (timezone.now().date() - note.updated).days
        return f"{count(days, 'day')} ago" if days > 0 else "Today" if days == 0 else "In the future"
