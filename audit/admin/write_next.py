"""Write next: its first rows on Home, and the page with the rest."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.contrib import admin
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils import timezone

from audit.briefs.links import brief_path
from feedback.gaps.admin.work import NONE
from feedback.gaps.models import Cause, GapGroup
from feedback.topics.names import names_for
from feedback.write_next.priorities import GAPS_OF_A_ROW
from feedback.write_next.rows import Ranking, Row, ranking_for
from kebivo.console.access import person
from kebivo.console.panels import HOME, Panel, register_panel
from kebivo.core.blanking import REMOVED
from kebivo.core.links import console_path
from kebivo.core.models import Project, User
from kebivo.lib.text import count, one_line
from knowledge.models import Note

ON_HOME, ON_A_PAGE = 10, 30
QUESTIONS, QUESTIONS_READ = 2, 5
COUNTED = 100
REASONS = {
    Cause.UNCOVERED: "No note seems to answer this.",
    Cause.STALE: "The note is due for review.",
    Cause.CONFLICT: "Another note disagrees with it.",
    Cause.DISPUTED: "A user disputes what it says.",
    Cause.MISSED: "It seems to have the answer. Try the words that people use.",
    Cause.UNSURE: "Check that it answers this, and add what it lacks.",
    Cause.ANSWERED: "The agent answers this now, so it may be ready to resolve.",
    Cause.UNCHECKED: "Not checked against today's notes yet.",
    Cause.NO_NOTES: "Its project has no notes to check it against.",
}


class Shown(NamedTuple):
    row: Row
    title: str
    questions: list[str]
    note: Note | None
    may_open_note: bool
    heading: str
    reason: str
    people: str
    gaps: str
    gaps_path: str
    brief_path: str
    holders: list[str]
    project: str


def _people(row: Row, *, is_cut: bool, is_partial: bool) -> str:
    number = count(row.demand.people, "person", "people")
    if is_partial and row.demand.is_exact:
        return f"At least {number}"
    return number if row.demand.is_exact and not is_cut else f"About {number}"


def _gaps_path(row: Row, project: str) -> str:
    first = row.gaps[0]
    if len(row.gaps) == 1:
        return console_path(GapGroup(pk=first.id))
    notes = ",".join(sorted({str(gap.note_id or NONE) for gap in row.gaps}))
    query = {"project": project, "topic": first.topic_id or NONE, "note": notes}
    return f"{reverse('admin:feedback_gapgroup_changelist')}?{urlencode(query)}"


class _Reader:
    """What some rows name, as one person may see it. No list of ids is left empty, so the queries never vary."""

    def __init__(self, rows: Sequence[Row], user: User, *, is_cut: bool) -> None:
        self.user, self.is_cut, self.team_ids = user, is_cut, user.team_ids()
        firsts = [row.gaps[0] for row in rows]
        quoted = GapGroup.objects.filter(pk__in=[gap.id for row in rows for gap in row.gaps[:QUESTIONS_READ]])
        self.questions = dict(quoted.exclude(question=REMOVED).values_list("pk", "question"))
        self.topics = names_for((gap.topic_id for gap in firsts), user)
        notes = Note.objects.select_related("team").defer("parsed", "targets")
        self.notes = notes.in_bulk({0, *(row.note_id for row in rows if row.note_id)})
        self.people = User.objects.in_bulk({user.pk, *(pk for row in rows for pk in row.assignee_ids)})
        self.projects = dict(
            Project.objects.filter(pk__in={gap.project_id for gap in firsts}).values_list("pk", "name")
        )

    def show(self, row: Row) -> Shown:
        first, project = row.gaps[0], self.projects[row.gaps[0].project_id]
        note = self.notes.get(row.note_id)
        may_open = note is not None and (self.user.is_superuser or note.team_id in self.team_ids)
        questions = [one_line(self.questions[gap.id], 160) for gap in row.gaps if gap.id in self.questions] or [REMOVED]
        title = (first.topic_id and len(row.gaps) > 1 and self.topics.get(first.topic_id)) or questions[0]
        is_partial = self.is_cut and len(row.gaps) >= GAPS_OF_A_ROW
        return Shown(
            row=row,
            title=title,
            questions=[each for each in questions if each != title][:QUESTIONS],
            note=note,
            may_open_note=may_open,
            heading=row.heading if note and may_open and row.heading != note.title else "",
            reason=REASONS[row.cause] if note or row.cause != Cause.UNSURE else "No note is clearly about this.",
            people=_people(row, is_cut=self.is_cut, is_partial=is_partial),
            gaps=f"{len(row.gaps)} or more gaps" if is_partial else count(len(row.gaps), "gap"),
            gaps_path=_gaps_path(row, project),
            brief_path=brief_path([gap.id for gap in row.gaps]),
            holders=sorted("Yours" if pk == self.user.pk else f"With {self.people[pk]}" for pk in row.assignee_ids),
            project=project if len(self.projects) > 1 else "",
        )


def _other_lists(user: User) -> list[tuple[str, str]]:
    """The gaps that a reader looks for whatever their rank, and those that are left out."""
    visible = GapGroup.objects.visible_to(user)
    lists = [
        ("Came back", "status=back", visible.filter(has_come_back=True)),
        ("Yours", "who=me", visible.waiting().filter(assignee=user)),
        ("Snoozed, and not ranked", "status=snoozed", visible.unfinished().filter(snoozed_until__gt=timezone.now())),
    ]
    return [
        (f"{label} ({number if number <= COUNTED else f'over {COUNTED}'})", query)
        for label, query, gaps in lists
        if (number := gaps.values("pk")[: COUNTED + 1].count())
    ]


def _context(ranking: Ranking, rows: Sequence[Row], user: User) -> dict[str, Any]:
    reader = _Reader(rows, user, is_cut=ranking.is_cut)
    return {"ranking": ranking, "shown": [reader.show(row) for row in rows], "lists": _other_lists(user)}


@register_panel(HOME)
class WriteNextPanel(Panel):
    template = "audit/write_next.html"
    order = 8

    def context(self) -> dict[str, Any] | None:
        ranking = ranking_for(self.user)
        context = _context(ranking, ranking.rows[:ON_HOME], self.user)
        return context | {"is_home": True} if ranking.rows or context["lists"] else None


def write_next_page(request: HttpRequest) -> HttpResponse:
    ranking = ranking_for(user := person(request))
    page = Paginator(ranking.rows, ON_A_PAGE).get_page(request.GET.get("page"))
    context = {**admin.site.each_context(request), "title": "Write next", "page": page}
    return TemplateResponse(request, "audit/write_next_page.html", context | _context(ranking, list(page), user))
