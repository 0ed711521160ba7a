"""What people do with any gap, rejection or finding. Each change locks the item and touches only its own fields."""

from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from kebivo.core.models import Team, User, WorkItem
from kebivo.lib.errors import Conflict, Refusal


def lock(item: WorkItem) -> None:
    item.refresh_from_db(from_queryset=type(item)._base_manager.select_for_update(no_key=True))


def change(item: WorkItem, what: str, *, by: User, note: str, **values: Any) -> None:
    """The caller holds the lock."""
    if "waiting_since" in values:
        values["is_by_hand"] = True  # no notice tells of this, so people's own mail must
    for name, value in values.items():
        setattr(item, name, value)
    item.save(update_fields=list(values))
    item.log(what, by=by, text=note)


def people_for(team_ids: list[int]) -> QuerySet[User]:
    """Those to whom an item of these teams can be assigned."""
    return User.objects.filter(
        Q(teams__in=team_ids) | Q(is_superuser=True), is_active=True, is_read_only=False
    ).distinct()


@transaction.atomic
def claim_item(item: WorkItem, *, by: User, note: str = "") -> None:
    lock(item)
    if item.assignee == by:
        raise Conflict("You have it already.")
    if item.assignee:
        raise Conflict(f"{item.assignee} has it already.")
    change(item, "Claimed", by=by, note=note, assignee=by)


@transaction.atomic
def assign_item(item: WorkItem, to: User | None, *, by: User, note: str = "") -> None:
    lock(item)
    if to and not people_for(item.team_ids()).filter(pk=to.pk).exists():
        raise Refusal(f"{to} can't work on it. Hand it to their team first.")
    values: dict[str, Any] = {"assignee": to}
    if to not in (None, by) and not item.is_snoozed:  # it is news to them
        values["waiting_since"] = timezone.now()
    change(item, f"Assigned to {to}" if to else "Unassigned", by=by, note=note, **values)


@transaction.atomic
def hand_over(item: WorkItem, team: Team, *, by: User, note: str = "") -> None:
    """It becomes that team's alone, and news to them."""
    lock(item)
    item.wake()
    item.save(update_fields=item.WAKING)
    change(item, f"Handed to {team}", by=by, note=note, handed_to=team, assignee=None)
    item.set_teams([team.pk])


def comment_on(item: WorkItem, *, by: User, note: str) -> None:
    if not note:
        raise Refusal("Write the comment first.")
    item.log("Comment", by=by, text=note)


def check_snooze(item: WorkItem, until: datetime) -> None:
    if until <= timezone.now():
        raise Refusal("Choose a day in the future.")
    if not (item.is_waiting or item.is_snoozed):
        raise Conflict("It needs nobody now, so there is nothing to snooze.")


def start_snooze(item: WorkItem, until: datetime, what: str, *, by: User, note: str, **values: Any) -> None:
    """The caller holds the lock. The item is news from the snooze's end, so no job has to wake it."""
    check_snooze(item, until)
    change(item, what, by=by, note=note, snoozed_until=until, waiting_since=until, **values)


@transaction.atomic
def snooze_item(item: WorkItem, until: datetime, *, by: User, note: str = "") -> None:
    lock(item)
    start_snooze(item, until, f"Snoozed until {until:%d %b %Y}", by=by, note=note)


@transaction.atomic
def wake_item(item: WorkItem, *, by: User, note: str = "") -> None:
    lock(item)
    if not item.is_snoozed:
        raise Conflict("It isn't snoozed.")
    item.wake()
    item.save(update_fields=item.WAKING)
    item.log("Brought back", by=by, text=note)
