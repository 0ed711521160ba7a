"""The moves that a person makes on a group."""

from django.db import transaction
from django.utils import timezone

from feedback.gaps.models import GapGroup, GroupChange
from kebivo.core.errors import Conflict
from kebivo.core.models import User

Status, Kind = GapGroup.Status, GroupChange.Kind
UNFINISHED = (Status.OPEN, Status.IN_PROGRESS)


@transaction.atomic
def resolve_group(group: GapGroup, *, by: User, note: str) -> None:
    """Close the group. The next report of the same question reopens it."""
    _move(group, Status.RESOLVED, Kind.RESOLVED, allowed_from=UNFINISHED, by=by, note=note)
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


def _move(group: GapGroup, to: str, kind: str, *, allowed_from: tuple[str, ...], by: User, note: str) -> None:
    group.refresh_from_db(from_queryset=GapGroup.objects.select_for_update())
    if group.status not in allowed_from:
        raise Conflict(f"This gap is {group.get_status_display().lower()} now, so nothing was changed.")
    group.status = to
    group.save(update_fields=["status"])
    group.history.create(kind=kind, actor=by, text=note)
