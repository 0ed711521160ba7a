"""Queues notices as rows, inside the transaction of the change that they tell of."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings

from kebivo.core.models import Delivery, Destination, Team


@dataclass(frozen=True, kw_only=True)
class Notice:
    """Every field is plain text; each channel escapes it in its own way."""

    key: str
    """Names the occasion. A destination gets one notice per key, however often it is queued."""
    subject: str
    text: str
    url: str
    """The console page to act on."""
    payload: dict[str, Any]
    """The webhook's body, to which `schema_version` and `delivery_id` are added."""
    team_ids: list[int] = field(default_factory=list)
    is_news: bool = False


def queue_notice(notice: Notice, *, to: Iterable[Destination]) -> None:
    queue_notices((notice, destination.pk) for destination in to)


def queue_notices(notices: Iterable[tuple[Notice, int]]) -> None:
    """Queue many at once, each with its destination's id."""
    rows = [Delivery(destination_id=destination_id, **vars(notice)) for notice, destination_id in notices]
    Delivery.objects.bulk_create(rows, ignore_conflicts=True)


def team_mailbox(team: Team) -> Destination | None:
    """The destination that reaches the team's present members, if mail can reach any."""
    members = list(team.members.filter(is_active=True).values_list("email", flat=True))
    if not (members and settings.EMAIL_HOST):
        return None
    new = {"name": f"Members of {team.name[:70]} (team {team.pk})", "type": Destination.Type.EMAIL, "to": members}
    return Destination.objects.update_or_create(team=team, defaults={"to": members}, create_defaults=new)[0]
