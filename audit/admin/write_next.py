"""Write next: its first rows on Home, and the page with the rest."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.contrib import admin
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.text import get_text_list

from audit.briefs.links import brief_path
from feedback.gaps.admin.work import NONE
from feedback.gaps.deleted_notes import WRITTEN_SINCE, advice_on, deleted_notes
from feedback.gaps.models import Cause, GapGroup, Work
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
IDS_IN_A_LINK = 100
AT_A_NOTE = {
    Cause.UNCOVERED: ("Add the answer to", ". No note seems to have it, but read what is there first."),
    Cause.DENIED: ("Write the answer in a new note, or in", ". An owner says that it isn't there."),
    Cause.STALE: ("Check", ", and bring it up to date. The note is due for review."),
    Cause.CONFLICT: ("Another note seems to disagree with", ". Decide which is right, and change the other."),
    Cause.DISPUTED: ("Check", ", and correct what is wrong. A user disputes it."),
    Cause.MISSED: (
        "The answer seems to be in",
        ". If it is, add the words that people asked in, so the agent finds it.",
    ),
    Cause.EDITED: ("Read", ". It has changed since this was last asked, so this may be resolved."),
    Cause.ANSWERED: ("Check the agent's new answer against", ", and resolve this if it is right."),
}
"""What to do, as the words before and after the note and heading."""
READ_IT = ("Read", ", and add what people asked if it isn't there.")
WITH_NO_NOTE = {
    Cause.UNCOVERED: "Write the answer, probably in a new note. No note seems to have it.",
    Cause.DENIED: "Write the answer, probably in a new note. An owner says that no note has it.",
    Cause.EDITED: "A note has changed since this was last asked, so this may be resolved.",
    Cause.ANSWERED: "Check the agent's new answer, and resolve this if it is right.",
    Cause.NO_NOTES: "Write the answer where the agent can read it. Its project has no notes to check it against.",
}
SEARCH = "Search your notes for the answer, and write it if it isn't there."
OTHER_WORK = {
    Work.WRITE: "{} may need a new answer",
    Work.CORRECT: "{} may need a correction",
    Work.MISSED: "{} may be answered already",
    Work.LOOK: "{} could go either way",
}


class Shown(NamedTuple):
    row: Row
    title: str
    questions: list[str]
    note: Note | None
    may_open_note: bool
    heading: str
    instruction: tuple[str, str]
    """The words before and after its note. All are in the first, where the reader is shown no note."""
    deleted_note: str
    """Advice, where its first gap's note has gone."""
    others: str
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


def _instruction(row: Row, note: Note | None, *, may_open: bool) -> tuple[str, str]:
    if note is None:
        return WITH_NO_NOTE.get(row.cause, SEARCH), ""
    before, after = AT_A_NOTE.get(row.cause, READ_IT)
    if may_open:
        return before, after
    who = (
        f"the team “{note.team}”, who own the closest note,"
        if note.team
        else "an administrator, as the closest note has no team,"
    )
    task = "check that it is right" if row.work == Work.CORRECT else "add the answer if it isn't there"
    return WITH_NO_NOTE[row.cause] if row.cause in WRITTEN_SINCE else f"Ask {who} to {task}.", ""


def _others(row: Row) -> str:
    parts = [OTHER_WORK[work].format(number) for work, number in row.other_works]
    return f"Of these {len(row.gaps)} gaps, {get_text_list(parts, 'and')}. The brief says which." if parts else ""


def _told_apart(shown: list[Shown]) -> list[Shown]:
    """Rows with one name get their heading or note after it, or failing that a question."""

    def place(each: Shown) -> str:
        return each.heading or (str(each.note) if each.may_open_note else "")

    names, places = Counter(each.title for each in shown), Counter((each.title, place(each)) for each in shown)
    result = []
    for each in shown:
        detail = (places[each.title, place(each)] == 1 and place(each)) or next(iter(each.questions), "")
        is_shared = names[each.title] > 1 and detail
        result.append(each._replace(title=f"{each.title}: {one_line(detail, 80)}") if is_shared else each)
    return result


def _gaps_path(row: Row, project: str) -> str:
    first = row.gaps[0]
    if len(row.gaps) == 1:
        return console_path(GapGroup(pk=first.id))
    notes = ",".join(sorted({str(gap.note_id or NONE) for gap in row.gaps}))
    query = {"project": project, "topic": first.topic_id or NONE, "note": notes}
    if len({gap.topic_id for gap in row.gaps}) > 1:
        ids = ",".join(gap.id.hex for gap in row.gaps)
        query = {"only": ids} if len(row.gaps) <= IDS_IN_A_LINK else {"project": project, "note": str(row.note_id)}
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
        self.deleted = deleted_notes([gap.id for gap in firsts], user)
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
        deleted = "" if row.cause in WRITTEN_SINCE else self.deleted.get(first.id, "")
        is_partial = self.is_cut and len(row.gaps) >= GAPS_OF_A_ROW
        return Shown(
            row=row,
            title=title,
            questions=[each for each in questions if each != title][:QUESTIONS],
            note=note,
            may_open_note=may_open,
            heading=row.heading if note and may_open and row.heading != note.title else "",
            instruction=_instruction(row, note, may_open=may_open),
            deleted_note=deleted and advice_on(deleted),
            others=_others(row),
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
        ("Erased, and not ranked", urlencode({"q": f'"{REMOVED}"'}), visible.waiting().filter(question=REMOVED)),
        ("Snoozed, and not ranked", "status=snoozed", visible.unfinished().filter(snoozed_until__gt=timezone.now())),
    ]
    return [
        (f"{label} ({number if number <= COUNTED else f'over {COUNTED}'})", query)
        for label, query, gaps in lists
        if (number := gaps.values("pk")[: COUNTED + 1].count())
    ]


def _context(ranking: Ranking, rows: Sequence[Row], user: User) -> dict[str, Any]:
    reader = _Reader(rows, user, is_cut=ranking.is_cut)
    shown = _told_apart([reader.show(row) for row in rows])
    return {
        "ranking": ranking,
        "shown": shown,
        "lists": _other_lists(user),
        "has_look": any(row.work == Work.LOOK for row in rows),
    }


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
