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
    whose = 0 if item.assignee_id is None else MINE if item.assignee_id == user.pk else SOMEONE_ELSES
    return Need(score + whose, item, item._meta.verbose_name, why)


def ranked(items: Iterable[Any], user: User, most: int) -> list[Need]:
    return sorted((_need_of(item, user) for item in dict.fromkeys(items)), key=lambda need: -need.score)[:most]


def needs_of(user: User) -> list[Need]:
    items = []
    for queue in work_queues():
        waiting = queue.visible_to(user).waiting()
        items += [*waiting.most_pressing(SHOWN), *waiting.filter(assignee=user).order_by()[:SHOWN]]
    needs = ranked(items, user, SHOWN)
    people = {each.pk: each for each in User.objects.filter(pk__in=[user.pk, *{n.item.assignee_id for n in needs}])}
    for need in needs:
        need.item.assignee = people.get(need.item.assignee_id)
    return needs
