"""What people and tests do to a group's status. Each change locks the group, and commits with its history."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from feedback.gaps import transitions
from feedback.gaps.models import UNFINISHED, GapGroup, GroupChange
from feedback.gaps.notices import tell_of_fix
from kebivo.core.items.working import lock, start_snooze
from kebivo.core.models import User
from kebivo.core.models.work_items import NO_DATE
from kebivo.lib.errors import Conflict
from kebivo.lib.text import count

Status, Kind = GapGroup.Status, GroupChange.Kind


@transaction.atomic
def resolve_group(group: GapGroup, *, by: User, note: str) -> None:
    """Close the group. The next report of the same question reopens it. With no note, the earlier one stays."""
    resolved = _move(group, Status.RESOLVED, Kind.RESOLVED, allowed_from=UNFINISHED, by=by, note=note)
    opened = group.history.filter(kind__in=(Kind.OPENED, Kind.REOPENED)).last()
    resolved.waited = resolved.at - (opened.at if opened else group.first_seen_at)
    resolved.save(update_fields=["waited"])
    group.resolved_at, group.resolution = timezone.now(), note or group.resolution
    group.save(update_fields=["resolved_at", "resolution"])


@transaction.atomic
def amend_resolution(group: GapGroup, *, by: User, note: str = "") -> None:
    """For a resolved group whose fix is described afterwards. With no note, the earlier one stays."""
    _lock_if(group, (Status.RESOLVED,))
    group.resolution = note or group.resolution
    group.save(update_fields=["resolution"])
    group.log("Fix saved", by=by, text=note)


@transaction.atomic
def dismiss_group(group: GapGroup, *, by: User, note: str = "") -> None:
    """Close the group for good. Later reports are counted and reopen nothing."""
    _move(group, Status.DISMISSED, Kind.DISMISSED, allowed_from=UNFINISHED, by=by, note=note)


@transaction.atomic
def start_group(group: GapGroup, *, by: User, note: str = "") -> None:
    _move(group, Status.IN_PROGRESS, Kind.STARTED, allowed_from=(Status.OPEN,), by=by, note=note)


@transaction.atomic
def reopen_group(group: GapGroup, *, by: User, note: str = "") -> None:
    _lock_if(group, (Status.RESOLVED, Status.DISMISSED))
    _save(transitions.reopen(group, by=by, why=note))


@transaction.atomic
def snooze_group(group: GapGroup, *, until: datetime | None, times: int | None, by: User, note: str = "") -> None:
    """Until that day, or until it is asked so many more times, whichever comes first."""
    lock(group)
    ends, wakes_at_count = [], None
    if until:
        ends.append(f"{until:%d %b %Y}")
    if times:
        ends.append(f"it is asked {count(times, 'more time')}")
        wakes_at_count = group.occurrence_count + times
    what = f"Snoozed until {' or '.join(ends)}"
    start_snooze(group, until or NO_DATE, what, by=by, note=note, wakes_at_count=wakes_at_count)


@transaction.atomic
def reopen_failed_fix(group: GapGroup, *, evidence: str, tested_at: datetime) -> None:
    """A test that began before the group was resolved says nothing about this fix."""
    lock(group)
    if group.was_resolved_by(tested_at):
        reopened = _save(transitions.reopen(group, by=None, why=evidence))
        tell_of_fix(reopened, "gap_fix_failed")


@transaction.atomic
def doubt_fix(group: GapGroup, *, why: str) -> None:
    """The group stays resolved. An empty `why` lifts the flag."""
    GapGroup.objects.filter(pk=group.pk).update(is_doubted=bool(why))
    if why:
        tell_of_fix(group.history.create(kind=Kind.FLAGGED, text=why), "gap_fix_flagged")


def _move(group: GapGroup, to: str, kind: str, *, allowed_from: tuple[str, ...], by: User, note: str) -> GroupChange:
    _lock_if(group, allowed_from)
    return _save(transitions.move(group, to, kind, by=by, why=note))


def _lock_if(group: GapGroup, statuses: tuple[str, ...]) -> None:
    lock(group)
    if group.status not in statuses:
        raise Conflict(f"This gap is {group.get_status_display().lower()} now, so nothing was changed.")


def _save(change: GroupChange) -> GroupChange:
    change.group.save(update_fields=transitions.MOVED)
    change.save()
    return change
