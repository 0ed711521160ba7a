"""What a person may see of spot checks: those that wait, and each one's gap and passages."""

from collections.abc import Sequence
from datetime import date
from math import ceil
from typing import NamedTuple

from django.db.models import Count

from audit.models import SpotCheck
from audit.quality.spot_checks.marking import is_reported_by_agent, reports_of
from feedback.gaps.models import GapGroup, Report
from kebivo.core.models import User
from knowledge.models import Note, text_digest
from knowledge.note_pages import place_name, place_path

MARKS_IN_A_MINUTE = 2


class Waiting(NamedTuple):
    week: date
    number: int
    earlier: int
    """Those of the weeks before."""

    @property
    def minutes(self) -> int:
        return ceil(self.number / MARKS_IN_A_MINUTE)


class Shown(NamedTuple):
    """All but `check` would give Kebivo's verdict away, so a page shows it only beside a mark."""

    check: SpotCheck
    gap: GapGroup | None
    """None too where it is another team's."""
    is_on_its_way: bool
    is_filed: bool

    @property
    def may_become_gap(self) -> bool:
        return self.check.mark in SpotCheck.FAILED and self.check.has_text and not self.is_filed


class ShownPassage(NamedTuple):
    name: str
    address: str
    text: str
    is_edited: bool


def latest_waiting(user: User) -> Waiting | None:
    weeks = SpotCheck.objects.visible_to(user).waiting().values_list("sample__week").annotate(Count("pk"))
    if not (numbers := dict(weeks)):
        return None
    latest = max(numbers)
    return Waiting(latest, numbers[latest], sum(numbers.values()) - numbers[latest])


def with_gaps(checks: Sequence[SpotCheck], user: User) -> list[Shown]:
    reports = reports_of(checks)
    gaps = GapGroup.objects.visible_to(user).filter(pk__in=[each.group_id for each in reports.values()]).in_bulk()
    shown = []
    for check in checks:
        if report := reports.get(check.pk):
            shown.append(Shown(check, gaps.get(report.group_id), report.state == Report.State.PENDING, is_filed=True))
        else:
            shown.append(Shown(check, gap=None, is_on_its_way=False, is_filed=is_reported_by_agent(check)))
    return shown


def passages_of(check: SpotCheck, user: User) -> list[ShownPassage]:
    """Those whose notes this person may open today."""
    found = check.passages or []
    notes = Note.objects.visible_to(user).filter(
        knowledge_base__project_links__project=check.question.project_id, path__in=[each["path"] for each in found]
    )
    by_path = {note.path: note for note in notes.only("path", "title", "content")}
    shown = []
    for passage in found:
        if note := by_path.get(passage["path"]):
            name = place_name(str(note), passage["heading"])
            is_edited = text_digest(note.content_id) != passage["digest"]
            shown.append(ShownPassage(name, place_path(note, passage["line"]), passage["text"], is_edited))
    return shown
