"""A group's moves, made in memory, so that a person's change and a batch of reports share them.

The caller holds the group's lock, and saves its `MOVED` fields and the line of history that is returned.
"""

from feedback.gaps.models import GapGroup, GroupChange
from kebivo.core.models import User

MOVED = ("status", "is_doubted", "reopen_count", *GapGroup.WAKING)


def move(group: GapGroup, status: str, kind: str, *, by: User | None, why: str) -> GroupChange:
    """Any move ends a snooze, and a doubt about the fix."""
    if group.is_snoozed:
        group.wake()
    group.status = status
    group.is_doubted = False
    group.snoozed_until = None  # one that has run out, too
    return GroupChange(group=group, kind=kind, actor=by, text=why)


def reopen(group: GapGroup, *, by: User | None, why: str) -> GroupChange:
    """With no person it has come back, by a new report or a failed fix. A person's change of mind isn't counted."""
    reopened = move(group, GapGroup.Status.OPEN, GroupChange.Kind.REOPENED, by=by, why=why)
    group.wake()
    group.is_by_hand = False
    if by is None:
        group.reopen_count += 1
    return reopened


def wake_if_asked_enough(group: GapGroup) -> GroupChange | None:
    if not (group.is_snoozed and group.wakes_at_count and group.occurrence_count >= group.wakes_at_count):
        return None
    group.wake()
    return GroupChange(group=group, kind=GroupChange.Kind.WORKED, what="Asked often enough to end its snooze")
