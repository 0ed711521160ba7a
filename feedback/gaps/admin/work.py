"""A gap's work and note in the list of gaps: columns, and the filters that a row of Write next leads to."""

import re
from functools import reduce
from operator import or_
from typing import Any

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.text import capfirst

from feedback.gaps.models import GapGroup, GapWork, Work, work_of
from kebivo.console.access import person
from kebivo.console.badges import badge
from kebivo.core.models import User
from kebivo.lib.text import one_line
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

    @admin.display(description="what to do")
    def work_column(self, group: GapGroup) -> str:
        return badge(str(work), work.kind) if (work := work_of(group)) else ""

    def note_line(self, group: GapGroup) -> str:
        """For under the question, as the list has no room for another column of text."""
        where = f"Note: {own.note}" if (own := _own_note(group)) else self.note_path(group)
        return format_html('<span class="k-wrap k-quiet k-small">{}</span>', one_line(where, 60)) if where else ""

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
    title, parameter_name = "what to do", "work"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(work.value, work.label) for work in Work]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        if self.value() and self.value() not in Work.values:
            raise IncorrectLookupParameters
        return queryset.with_work(self.value()) if self.value() else queryset


class NoteFilter(admin.SimpleListFilter):
    """Shows only when a link has set it: to a note's id, to `none`, or to both, like 12,none."""

    title = parameter_name = "note"

    def note_ids(self) -> list[int | None]:
        if not re.fullmatch(rf"[0-9]{{1,18}}(,{NONE})?|{NONE}", value := str(self.value())):
            raise IncorrectLookupParameters
        return [None if each == NONE else int(each) for each in value.split(",")]

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        if not self.value():
            return []
        notes = Note.objects.visible_to(person(request))
        names = [str(notes.filter(pk=pk).first() or NOT_YOURS) if pk else "no note" for pk in self.note_ids()]
        return [(str(self.value()), capfirst(", or ".join(names)))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not self.value():
            return queryset
        return queryset.filter(reduce(or_, (Q(work__note=pk) for pk in self.note_ids())))


class RowFilter(admin.SimpleListFilter):
    """Shows only when a link has set it to some gaps' ids, for a row that spans topics."""

    title, parameter_name = "row of Write next", "only"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(str(self.value()), "The row that you chose")] if self.value() else []

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not re.fullmatch(r"[0-9a-f]{32}(,[0-9a-f]{32}){0,199}", ids := str(self.value())):
            raise IncorrectLookupParameters
        return queryset.filter(pk__in=ids.split(","))


WORK_FILTERS = (WorkFilter, NoteFilter, RowFilter)
