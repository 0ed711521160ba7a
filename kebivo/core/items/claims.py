"""A claim lasts only while its holder can work on the item. Otherwise the item would wait for nobody."""

from typing import Any

from django.db import transaction
from django.db.models.signals import m2m_changed, post_delete, post_save
from django.utils import timezone

from kebivo.core.items.working import lock, people_for
from kebivo.core.models import Team, User, WorkItem
from kebivo.core.models.work_items import work_queues

RIGHTS = frozenset({"is_active", "is_read_only", "is_superuser"})


def release_if_lost(item: WorkItem, *, is_news: bool = True) -> None:
    """The caller holds the lock. An item that is waiting becomes news to its team."""
    holder = item.assignee
    if holder is None or people_for(item.team_ids()).filter(pk=holder.pk).exists():
        return
    item.assignee = None
    if item.is_waiting and is_news:
        item.waiting_since, item.is_by_hand = timezone.now(), True
    item.save(update_fields=["assignee", "waiting_since", "is_by_hand"])
    item.log("Unassigned", by=None, text=f"{holder} can no longer work on it.")


@transaction.atomic
def release_claims(user: User) -> None:
    """Those of their claims that they can no longer act on."""
    for queue in work_queues():
        held = queue.filter(assignee=user)
        if user.is_active and not user.is_read_only:
            held = held.exclude(pk__in=held.visible_to(user).values("pk"))
        for item in held.order_by("pk"):
            lock(item)
            release_if_lost(item)


def release_lost_claims() -> None:
    """Everyone's, for when it isn't known whose teams or items have changed."""
    holders = {pk for queue in work_queues() for pk in queue.exclude(assignee=None).values_list("assignee", flat=True)}
    for user in User.objects.filter(pk__in=holders):
        release_claims(user)


def _person_saved(instance: User, created: bool, raw: bool, update_fields: frozenset[str] | None, **_: Any) -> None:
    if not (created or raw) and (update_fields is None or update_fields & RIGHTS):
        release_claims(instance)


def _members_changed(action: str, **_: Any) -> None:
    if action in ("post_remove", "post_clear"):
        release_lost_claims()


def _team_deleted(**_: Any) -> None:
    release_lost_claims()


def watch_membership() -> None:
    """Through signals, since the console, the set-up file and single sign-on all change people and teams."""
    post_save.connect(_person_saved, sender=User)
    m2m_changed.connect(_members_changed, sender=Team.members.through)
    post_delete.connect(_team_deleted, sender=Team)
