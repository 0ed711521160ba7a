"""What an owner does with a spot check: marks it, or makes it a gap."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.utils import timezone

from audit.models import SpotCheck
from audit.quality.outcomes import Ending
from feedback.gaps.found import Found, file_found
from feedback.gaps.intake import new_report
from feedback.gaps.locking import lock_project
from feedback.gaps.models import Report
from kebivo.core.models import User
from kebivo.lib.errors import Conflict, Refusal

NOT_THEIRS = "That conversation isn't among your spot checks."
NO_TEXT = "Its text has been removed, so there is nothing to go by."


def _locked(pk: int, by: User) -> SpotCheck:
    """As it is now, if this person may change it now."""
    theirs = SpotCheck.objects.visible_to(by).filter(pk=pk).values("pk")
    check = SpotCheck.objects.select_for_update().filter(pk__in=theirs).first()
    if check is None or by.is_read_only or not by.is_active:
        raise Refusal(NOT_THEIRS)
    return check


@transaction.atomic
def set_mark(pk: int, mark: str, *, was: str, by: User) -> SpotCheck:
    """An empty mark takes it off. `was` is the one that the person saw, so that nobody overwrites a colleague's."""
    check = _locked(pk, by)
    if check.mark == mark:
        return check
    if check.mark != was:
        now = f"marked “{check.get_mark_display()}”" if check.mark else "unmarked"
        raise Conflict(f"That one was {now} while your page was open, so nothing was changed.")
    if not check.has_text:
        raise Refusal(NO_TEXT)
    check.mark, check.marked_by, check.marked_at = (mark, by, timezone.now()) if mark else ("", None, None)
    check.save(update_fields=["mark", "marked_by", "marked_at"])
    return check


@transaction.atomic
def make_gap(pk: int, *, by: User) -> None:
    """It has the key that Kebivo gives a miss, so the two count once whichever comes first."""
    if project_id := SpotCheck.objects.visible_to(by).filter(pk=pk).values_list("question__project", flat=True).first():
        lock_project(project_id)  # before the check's own, in the order that grouping and drawing take theirs
    check = _locked(pk, by)
    if check.mark not in SpotCheck.FAILED:
        raise Conflict("Only one that is marked wrong or unanswered can be made a gap.")
    if not check.has_text:
        raise Refusal(NO_TEXT)
    question = check.question
    if question.project is None or not question.project.is_active:
        raise Refusal("Its project is disabled, so it takes no new gaps.")
    if not (reports_of([check]) or is_reported_by_agent(check)):
        report = new_report(question.project, fields=_fields(check), source=Report.Source.FOUND)
        file_found(question.project, [Found(report, correction=None, earlier_keys=(), may_open=True)])


def _fields(check: SpotCheck) -> dict[str, Any]:
    return {
        "question": check.asked,
        "previous_answer": check.reply,
        "agent_id": check.question.agent[:128],
        "conversation_id": check.question.session,
        "user_reference": check.user_reference,
        "origin": Report.Origin.SPOT_CHECK,
        "turns": [turn for turn in check.turns or () if turn["text"]],
        "miss_key": check.miss_keys[0],
        "for_team_id": check.question.team_id,
        "created_at": check.question.asked_at,  # so that a question from before a fix doesn't reopen its gap
    }


def reports_of(checks: Sequence[SpotCheck]) -> dict[int, Report]:
    """By check, whether Kebivo filed it or a person did."""
    projects = {check.question.project_id for check in checks}
    keys = {key for check in checks for key in check.miss_keys}
    rows = Report.objects.exclude(miss_key="").filter(project__in=projects, miss_key__in=keys)
    filed = {(each.project_id, each.miss_key): each for each in rows.only("project", "miss_key", "group", "state")}
    return {
        check.pk: filed[project_id, key]
        for check in checks
        for key in check.miss_keys
        if (project_id := check.question.project_id) and (project_id, key) in filed
    }


def is_reported_by_agent(check: SpotCheck) -> bool:
    return check.question.is_reported or check.question.ending == Ending.REPORTED
