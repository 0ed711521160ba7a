"""A group's moves, but for the reopening by a new report, which is part of grouping."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from feedback.gaps.models import UNFINISHED, GapGroup, GroupChange
from feedback.gaps.notices import tell_of_fix
from kebivo.core.items.working import change, check_snooze, lock
from kebivo.core.models import User
from kebivo.core.models.work_items import NO_DATE
from kebivo.lib.errors import Conflict
from kebivo.lib.text import count

Status, Kind = GapGroup.Status, GroupChange.Kind


@transaction.atomic
def resolve_group(group: GapGroup, *, by: User, note: str) -> None:
    """Close the group. The next report of the same question reopens it."""
    resolved = _move(group, Status.RESOLVED, Kind.RESOLVED, allowed_from=UNFINISHED, by=by, note=note)
    opened = group.history.filter(kind__in=(Kind.OPENED, Kind.REOPENED)).last()
    resolved.waited = resolved.at - (opened.at if opened else group.first_seen_at)
    resolved.save(update_fields=["waited"])
    group.resolved_at, group.resolution = timezone.now(), note
    group.save(update_fields=["resolved_at", "resolution"])


@transaction.atomic
def dismiss_group(group: GapGroup, *, by: User, note: str = "") -> None:
    """Close the group for good. Later reports are counted and reopen nothing."""
    _move(group, Status.DISMISSED, Kind.DISMISSED, allowed_from=UNFINISHED, by=by, note=note)


@transaction.atomic
def start_group(group: GapGroup, *, by: User, note: str = "") -> None:
    _move(group, Status.IN_PROGRESS, Kind.STARTED, allowed_from=(Status.OPEN,), by=by, note=note)


@transaction.atomic
def reopen_group(group: GapGroup, *, by: User, note: str = "") -> None:
    _move(group, Status.OPEN, Kind.REOPENED, allowed_from=(Status.RESOLVED, Status.DISMISSED), by=by, note=note)


@transaction.atomic
def snooze_group(group: GapGroup, *, until: datetime | None, times: int | None, by: User, note: str = "") -> None:
    """Until that day, or until it is asked so many more times, whichever comes first."""
    lock(group)
    check_snooze(group, end := until or NO_DATE)
    ends = [until and f"{until:%d %b %Y}", times and f"it is asked {count(times, 'more time')}"]
    values = {"snoozed_until": end, "waiting_since": end, "wakes_at_count": times and group.occurrence_count + times}
    change(group, f"Snoozed until {' or '.join(filter(None, ends))}", by=by, note=note, **values)  # type: ignore[arg-type]


@transaction.atomic
def reopen_failed_fix(group: GapGroup, *, evidence: str, tested_at: datetime) -> None:
    """A test that began before the group was resolved says nothing about this fix."""
    lock(group)
    if group.status == Status.RESOLVED and not (group.resolved_at and group.resolved_at > tested_at):
        reopened = _move(group, Status.OPEN, Kind.REOPENED, allowed_from=(Status.RESOLVED,), by=None, note=evidence)
        group.reopen_count += 1
        group.save(update_fields=["reopen_count"])
        tell_of_fix(reopened, "gap_fix_failed")


@transaction.atomic
def doubt_fix(group: GapGroup, *, why: str) -> None:
    """The group stays resolved. An empty `why` lifts the flag."""
    GapGroup.objects.filter(pk=group.pk).update(is_doubted=bool(why))
    if why:
        tell_of_fix(group.history.create(kind=Kind.FLAGGED, text=why), "gap_fix_flagged")


def _move(
    group: GapGroup, to: str, kind: str, *, allowed_from: tuple[str, ...], by: User | None, note: str
) -> GroupChange:
    lock(group)
    if group.status not in allowed_from:
        raise Conflict(f"This gap is {group.get_status_display().lower()} now, so nothing was changed.")
    if group.is_snoozed:
        group.waiting_since = timezone.now()
    group.status, group.snoozed_until, group.is_doubted = to, None, False
    if kind == Kind.REOPENED:
        group.waiting_since, group.is_by_hand = timezone.now(), False
    group.save(update_fields=["status", "snoozed_until", "is_doubted", "waiting_since", "is_by_hand"])
    return group.history.create(kind=kind, actor=by, text=note)
