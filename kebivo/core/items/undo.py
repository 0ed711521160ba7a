"""Takes back one press of a button, on one item or many. Each item gets its earlier state whole, or stays as it is."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.apps import apps
from django.db import transaction
from django.utils import timezone

from kebivo.core.items.working import lock, people_for
from kebivo.core.models import Team, Undo, User, WorkItem
from kebivo.core.models.work_items import ExactEncoder
from kebivo.lib.errors import Conflict
from kebivo.lib.text import count

KEPT_FOR = timedelta(days=1)
CHANGES_NAMED = 3
NOT_YOURS = "It is no longer yours to change."


class Part(NamedTuple):
    """What a higher app keeps beside an item, and changes in the same press. `put_back` may raise a Conflict."""

    read: Callable[[Any], Any]
    put_back: Callable[[Any, Any], None]


_parts: dict[type[WorkItem], dict[str, Part]] = defaultdict(dict)


def register_part(model: type[WorkItem], name: str, part: Part) -> None:
    _parts[model][name] = part


def _state(item: WorkItem) -> Any:
    """As it will read once it has been stored, so that the two can be compared."""
    state = item.state() | {name: part.read(item) for name, part in _parts[type(item)].items()}
    return json.loads(json.dumps(state, cls=ExactEncoder))


class Recorder:
    def __init__(self) -> None:
        self.steps: list[Any] = []

    @contextmanager
    def changing(self, item: WorkItem) -> Iterator[None]:
        with transaction.atomic():
            lock(item)
            before, since = _state(item), item.waiting_since
            yield
            item.refresh_from_db()
            after = _state(item)
        if after != before:
            self.steps.append([item._meta.label, str(item.pk), before, after, since])

    def save(self, label: str, *, by: User) -> Undo | None:
        Undo.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
        return Undo.objects.create(user=by, label=label, steps=self.steps) if self.steps else None


def undo(record: Undo, *, on_refusal: Callable[[str], None] | None = None) -> tuple[int, int]:
    """How many items were put back, and how many were left. `on_refusal` gets the reason for each of those."""
    user, done = User.objects.get(pk=record.user_id), 0
    for step in record.steps:
        try:
            _undo_step(record, user, step)
        except Conflict as refusal:
            if on_refusal:
                on_refusal(str(refusal))
        else:
            done += 1
    record.delete()
    return done, len(record.steps) - done


@transaction.atomic
def _undo_step(record: Undo, user: User, step: list[Any]) -> None:
    label, pk, before, after, since = step
    item = apps.get_model(label).objects.select_for_update(no_key=True).filter(pk=pk).first()
    if item is None:
        raise Conflict("It has been deleted.")
    # Only the keys that the step holds, since an earlier release recorded fewer.
    is_unchanged = after.items() <= _state(item).items()
    if not _may_change(item, user):
        is_hand_over = before["handed_to_id"] != after["handed_to_id"]
        if not is_hand_over:
            raise Conflict(NOT_YOURS)
        if not is_unchanged or _changes_since(item, record.created_at):
            raise Conflict("The team that you handed it to has it now. Ask them to hand it back.")
    elif not is_unchanged:
        raise Conflict(what_happened(_changes_since(item, record.created_at)))
    item.waiting_since = since
    _put_back(item, before)
    # The press may have been made in a team that the person has left since.
    if before["handed_to_id"] != after["handed_to_id"] and not _may_change(item, user):
        raise Conflict(NOT_YOURS)
    item.log("Undone", by=user, text=record.label)


def _put_back(item: WorkItem, state: dict[str, Any]) -> None:
    if Team.objects.filter(pk__in=state["teams"]).count() != len(state["teams"]):
        raise Conflict("The team that had it has been deleted.")
    holder = state["assignee_id"]
    if holder and not people_for(state["teams"]).filter(pk=holder).exists():
        raise Conflict("The person who had it can no longer work on it.")
    item.put_back(state)
    for name, part in _parts[type(item)].items():
        if name in state:
            part.put_back(item, state[name])


def _may_change(item: Any, user: User) -> bool:
    if not user.is_active or user.is_read_only:
        return False
    return bool(type(item).objects.visible_to(user).filter(pk=item.pk).exists())


def _changes_since(item: Any, moment: datetime) -> list[str]:
    return [str(change) for change in item.history.filter(at__gt=moment)]


def what_happened(changes: list[str]) -> str:
    """Takes the lines of history that stand in an undo's way, the oldest first."""
    if not changes:
        return "A new report or an audit has changed it since."
    named = "; ".join(changes[-CHANGES_NAMED:])
    if earlier := len(changes[:-CHANGES_NAMED]):
        named += f" (and {count(earlier, 'earlier change')})"
    return f"Since then: {named}."
