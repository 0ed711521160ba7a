"""A gap's work and note in the list of gaps: columns, and the filters that a row of Write next leads to."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.db.models import Exists, OuterRef, Prefetch, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from feedback.gaps.models import GapGroup, GapWork, Work, work_of
from kebivo.console.access import person
from kebivo.console.badges import badge
from kebivo.core.models import User
from knowledge.models import Note

NONE = "none"
NOT_YOURS = "Another team's note"


def work_as_seen_by(user: User) -> "Prefetch[Any]":
    may_open = Exists(Note.objects.visible_to(user).filter(pk=OuterRef("note")))
    works = GapWork.objects.select_related("note").defer("note__parsed", "note__targets")
    return Prefetch("work", works.annotate(may_open_note=may_open))


def _own_note(group: GapGroup) -> GapWork | None:
    """Its work, if the reader may open that note."""
    work = work_of(group)
    return work if getattr(work, "may_open_note", False) else None


class WorkColumns:
    """For gaps that were read with `work_as_seen_by`."""

    @admin.display(description="work")
    def work_column(self, group: GapGroup) -> str:
        if (work := work_of(group)) is None:
            return ""
        where = own.note if (own := _own_note(group)) else self.note_path(group)
        return format_html('{} <span class="k-quiet">{}</span>', badge(str(work), work.kind), where)

    @admin.display(description="work")
    def work_name(self, group: GapGroup) -> str:
        return str(work_of(group) or "")

    @admin.display(description="note")
    def note_path(self, group: GapGroup) -> str:
        if (work := work_of(group)) is None or work.note is None:
            return ""
        return work.note.path if _own_note(group) else NOT_YOURS

    @admin.display(description="heading")
    def note_heading(self, group: GapGroup) -> str:
        return work.heading if (work := _own_note(group)) else ""


class WorkFilter(admin.SimpleListFilter):
    title = parameter_name = "work"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(work.value, work.label) for work in Work]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        if self.value() and self.value() not in Work.values:
            raise IncorrectLookupParameters
        return queryset.with_work(self.value()) if self.value() else queryset


class NoteFilter(admin.SimpleListFilter):
    """Shows only when a link has set it, to a note's id or to `none`."""

    title = parameter_name = "note"

    def note_id(self) -> int | None:
        if (value := str(self.value())) == NONE:
            return None
        if not (value.isascii() and value.isdigit() and len(value) < 19):
            raise IncorrectLookupParameters
        return int(value)

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        if not self.value():
            return []
        if (pk := self.note_id()) is None:
            return [(NONE, "No note")]
        return [(str(self.value()), str(Note.objects.visible_to(person(request)).filter(pk=pk).first() or NOT_YOURS))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(work__note=self.note_id()) if self.value() else queryset


WORK_FILTERS = (WorkFilter, NoteFilter)
