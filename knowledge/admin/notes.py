from typing import Any

import orjson
from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.db.models.functions import Coalesce
from django.http import HttpRequest
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import mark_safe

from kebivo.console.access import person
from kebivo.console.bases import OwnedAdmin
from kebivo.console.filters import by_value
from kebivo.console.item_page import ItemPage
from kebivo.console.menu import MenuEntry
from kebivo.core.models import User
from kebivo.lib.text import count
from knowledge.formats.markdown.note import ParsedNote
from knowledge.metadata import is_written_as_markdown
from knowledge.models import Note, NoteQuerySet, NoteText, path_list
from knowledge.note_pages import MOST_LINKS, links_for

LINKS_SHOWN = 200
HEAVY = ("parsed", "targets", "leads")


class WhereForm(forms.Form):
    """What isn't valid is left out, and the note is shown from its start."""

    line = forms.IntegerField(required=False, min_value=1)
    part = forms.IntegerField(required=False, min_value=1)


def _shown_text(request: HttpRequest, note: Note, *, is_markdown: bool, is_readable: bool) -> dict[str, Any]:
    """A note that was too much for the parser is shown as it is written."""
    from knowledge.rendering.html import TooComplex, render
    from knowledge.rendering.parts import markdown_of, part_of

    where = WhereForm(request.GET)
    where.is_valid()
    line, number = where.cleaned_data.get("line") or 0, where.cleaned_data.get("part") or 1
    text = NoteText.objects.filter(pk=note.content_id).values_list("text", flat=True).first() or ""
    part = part_of(text, number=number, line=line)
    if not is_readable:
        return {"part": part}
    links = links_for(note, person(request))
    try:
        html = render(markdown_of(part, line=line), address_of=links, has_templates=is_markdown)
    except TooComplex:
        return {"part": part, "is_too_complex": True}
    return {"part": part, "html": mark_safe(html)}


def _own_and_others(notes: NoteQuerySet, user: User) -> tuple[list[Note], bool]:
    """Those that this person may open, and whether there are any besides."""
    own = notes.visible_to(user)
    return list(own[: LINKS_SHOWN + 1]), not user.is_superuser and notes.exclude(pk__in=own.values("pk")).exists()


@admin.register(Note)
class NoteAdmin(ItemPage, OwnedAdmin):
    menu = MenuEntry(
        "Knowledge",
        "Notes",
        "description",
        10,
        "Search and read the pages that the agents answer from.",
        in_use=lambda user: Note.objects.visible_to(user),
    )
    empty_text = "Your teams' notes show here a few minutes after an administrator adds a knowledge base."
    list_display = ["note", "team", "status", "last_change", "knowledge_base"]
    list_filter = [by_value("knowledge base", "knowledge_base__name"), by_value("team", "team__name")]
    search_fields = ["path", "content__text"]
    search_help_text = "Search names and text"
    ordering = ["knowledge_base_id", "path"]
    item_template = "knowledge/note.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Note]:
        return super().get_queryset(request).defer(*HEAVY).prefetch_related("team", "knowledge_base")

    def item_context(self, request: HttpRequest, item: Note) -> dict[str, Any]:
        notes = Note.objects.filter(knowledge_base=item.knowledge_base_id).defer(*HEAVY).order_by("path")
        linked = {
            "Links to": notes.filter(path__in=item.targets.split("\n")[1:MOST_LINKS]),
            "Linked from": notes.filter(targets__contains=path_list(item.path)),
        }
        parsed = ParsedNote._make(orjson.loads(item.parsed))
        is_markdown = is_written_as_markdown(item.path, holds_pages=item.knowledge_base.holds_pages)
        return {
            "fields": parsed.fields,
            "has_front_matter": is_markdown or parsed.fields,
            "unreadable": parsed.unreadable,
            **_shown_text(request, item, is_markdown=is_markdown, is_readable=not parsed.unreadable),
            "age": self.last_change(item),
            "links": [(heading, *_own_and_others(each, person(request))) for heading, each in linked.items()],
            "links_shown": LINKS_SHOWN,
        }

    @admin.display(ordering="path")
    def note(self, note: Note) -> str:
        return format_html('<span class="k-wrap">{}<br><span class="k-quiet">{}</span></span>', note, note.path)

    @admin.display(description="updated", ordering=Coalesce("updated", "changed_on"))
    def last_change(self, note: Note) -> str:
        if (day := note.updated or note.changed_on) is None:
            return "Not stated"
        days = (timezone.now().date() - day).days
        if days < 0:
            return "In the future"
        if days == 0:
            return "Today"
        return f"{count(days, 'day')} ago"
