"""What needs a person, across gaps, rejections and findings."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from kebivo.core.models import User
from kebivo.core.models.work_items import WorkItem, work_queues

SHOWN = 20
CONSIDERED = 200
"""Of each kind. It is well over SHOWN, as an index orders them only roughly."""
COUNTED = 1_000
"""Counting stops past this many of a kind, so that Home opens as quickly however much is waiting."""
MINE, SOMEONE_ELSES = 40, -40


class Need(NamedTuple):
    score: float
    item: Any
    kind: str
    why: str


class Backlog(NamedTuple):
    """How many items of one kind its list opens with."""

    model: Any
    number: int
    is_more: bool
    """There are more than that number."""


def _need_of(item: Any, user: User) -> Need:
    score, why = item.pressure
    if item.assignee_id == user.pk:
        score += MINE
    elif item.assignee_id is not None:
        score += SOMEONE_ELSES
    return Need(score, item, item._meta.verbose_name, why)


def _in_order(items: Iterable[Any], user: User) -> list[Need]:
    needs = [_need_of(item, user) for item in dict.fromkeys(items)]
    return sorted(needs, key=lambda need: (need.item.assignee_id not in (None, user.pk), -need.score))


def ranked(items: Iterable[Any], user: User, most: int) -> list[Need]:
    """The most pressing first, and what a colleague has last. An item that is given twice counts once."""
    return _in_order(items, user)[:most]


def needs_of(user: User, *, without: type[WorkItem] | None = None) -> list[Need]:
    items = []
    for queue in work_queues():
        if queue.model is without:
            continue
        waiting = queue.visible_to(user).waiting()
        # Apart, so that one person's claims can't crowd the others out before they are ranked.
        items += waiting.filter(assignee=None).most_pressing(CONSIDERED)
        items += waiting.filter(assignee=user).most_pressing(SHOWN)
        items += waiting.most_pressing(SHOWN)
    needs = ranked(items, user, SHOWN)
    # Their own id keeps the list from being empty, so Home takes the same number of queries whatever it shows.
    people = User.objects.in_bulk({user.pk, *(need.item.assignee_id for need in needs)})
    for need in needs:
        need.item.assignee = people.get(need.item.assignee_id)
    return needs


def backlogs_of(user: User, *, without: type[WorkItem] | None = None) -> list[Backlog]:
    backlogs = []
    for queue in work_queues():
        if queue.model is without:
            continue
        number = queue.visible_to(user).listed().folded().order_by().values("pk")[: COUNTED + 1].count()
        backlogs.append(Backlog(queue.model, min(number, COUNTED), is_more=number > COUNTED))
    return backlogs
