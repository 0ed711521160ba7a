"""What becomes of people's decisions about gaps when those are merged or split, and when that is undone.

These change the group in memory. The caller holds its lock, and saves it.
"""

import json
from datetime import datetime
from typing import Any

from django.utils import timezone

from feedback.gaps.models import UNFINISHED, GapGroup
from kebivo.core.models.work_items import ExactEncoder

Status = GapGroup.Status
Decisions = dict[str, Any]

PRECEDENCE = (Status.IN_PROGRESS, Status.OPEN, Status.RESOLVED, Status.DISMISSED)
"""Merged gaps take the first of their statuses, so that a merge closes no question and ends no nightly check."""
SNOOZE = ("snoozed_until", "wakes_at_count", "waiting_since")
OTHERS = ("status", "resolved_at", "resolution", "reopen_count", "is_doubted", "handed_to_id", "assignee_id")


def decisions_of(group: GapGroup) -> Decisions:
    """As they read once they have been stored in a line of history."""
    values = {name: getattr(group, name) for name in (*SNOOZE, *OTHERS)}
    stored: Decisions = json.loads(json.dumps(values, cls=ExactEncoder))
    return stored


def standing(decisions: Decisions) -> tuple[Any, ...]:
    """The part that an undo must not overrule: whose it is, and whether and when it was closed."""
    closed_as = None if decisions["status"] in UNFINISHED else decisions["status"]
    return closed_as, decisions["resolved_at"], decisions["handed_to_id"]


def news_since(group: GapGroup) -> datetime | None:
    """For a gap that takes over its wordings. A snoozed gap's own time is the end of its snooze."""
    return min(group.waiting_since, timezone.now()) if group.waiting_since else None


def take_on(group: GapGroup, other: GapGroup) -> None:
    """`group` takes on the decisions of the gap that is merged into it."""
    if other.status in UNFINISHED:
        group.reopen_count = max(group.reopen_count, other.reopen_count)
        if group.status not in UNFINISHED:
            group.wake()
    group.status = min(group.status, other.status, key=PRECEDENCE.index)
    group.is_doubted = group.status == Status.RESOLVED and (group.is_doubted or other.is_doubted)
    if other.resolved_at and (group.resolved_at is None or other.resolved_at > group.resolved_at):
        group.resolved_at = other.resolved_at
        group.resolution = other.resolution or group.resolution
    group.handed_to_id = group.handed_to_id or other.handed_to_id
    group.assignee_id = group.assignee_id or other.assignee_id
    group.waiting_since = group.waiting_since or news_since(other)


def give_back(group: GapGroup, *, before: Decisions, after: Decisions, reports_lost: int) -> None:
    """Reverses what a merge or split changed. A claim or a snooze that was made since stays."""
    now = decisions_of(group)
    untouched = [name for name in OTHERS if now[name] == after[name]]
    if all(now[name] == after[name] for name in SNOOZE):
        untouched += SNOOZE
    else:
        keep_snooze_length(group, reports_lost)
    for name in untouched:
        field: Any = group._meta.get_field(name)
        setattr(group, name, field.to_python(before[name]))


def keep_snooze_length(group: GapGroup, reports_lost: int) -> None:
    """A gap that sleeps until it is asked so many more times still does, though its count falls."""
    if group.is_snoozed and group.wakes_at_count:
        group.wakes_at_count = max(group.wakes_at_count - reports_lost, 1)
