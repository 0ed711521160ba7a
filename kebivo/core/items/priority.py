"""What needs a person, across gaps, rejections and findings."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from kebivo.core.models import User
from kebivo.core.models.work_items import work_queues

SHOWN = 20
MINE, SOMEONE_ELSES = 40, -40


class Need(NamedTuple):
    score: float
    item: Any
    kind: str
    why: str


def _need_of(item: Any, user: User) -> Need:
    score, why = item.pressure
    if item.assignee_id == user.pk:
        score += MINE
    elif item.assignee_id is not None:
        score += SOMEONE_ELSES
    return Need(score, item, item._meta.verbose_name, why)


def ranked(items: Iterable[Any], user: User, most: int) -> list[Need]:
    """The most pressing first. An item that is given twice counts once."""
    needs = [_need_of(item, user) for item in dict.fromkeys(items)]
    return sorted(needs, key=lambda need: -need.score)[:most]


def needs_of(user: User) -> list[Need]:
    items = []
    for queue in work_queues():
        waiting = queue.visible_to(user).waiting()
        items += [*waiting.most_pressing(SHOWN), *waiting.filter(assignee=user).order_by()[:SHOWN]]
    needs = ranked(items, user, SHOWN)
    # Their own id keeps the list from being empty, so Home takes the same number of queries whatever it shows.
    people = User.objects.in_bulk({user.pk, *(need.item.assignee_id for need in needs)})
    for need in needs:
        need.item.assignee = people.get(need.item.assignee_id)
    return needs
