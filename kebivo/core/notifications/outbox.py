"""Queues notices as rows, inside the transaction of the change that they tell of."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from django.conf import settings
from django.db import transaction

from kebivo.core.models import Delivery, Destination, Reference, Team
from kebivo.core.notifications.directory import read_directory
from kebivo.core.notifications.notices import BaseNotice, Notice, StoredNotice
from kebivo.core.notifications.recipients import Audience, Directory, Target, recipients

__all__ = [
    "Notice",
    "announce",
    "new_delivery",
    "queue_notice",
    "queue_notices",
    "reaches_anyone",
    "save_deliveries",
    "team_mailbox",
]


@transaction.atomic(savepoint=False)
def announce(*notices: BaseNotice) -> list[Delivery]:
    """Queue each notice for all who should hear of it. Many take the same number of queries as one."""
    audiences = [notice.audience() for notice in notices]
    destination_ids = _destination_ids(set(audiences))
    return save_deliveries(
        [
            (notice, new_delivery(notice, audience, destination_id))
            for notice, audience in zip(notices, audiences, strict=True)
            for destination_id in destination_ids[audience]
        ]
    )


def queue_notice(notice: Notice, *, to: Iterable[Destination]) -> None:
    """Queue a ready-worded notice."""
    queue_notices((notice, destination.pk) for destination in to)


def queue_notices(notices: Iterable[tuple[Notice, int]]) -> None:
    """Queue many at once, each with its destination's id."""
    announce(*(StoredNotice(notice, destination_id) for notice, destination_id in notices))


def team_mailbox(team: Team) -> Destination | None:
    """The destination that stands for the team's members, if mail can reach any."""
    audience = Audience(team_ids=frozenset([team.pk]), falls_to_teams=True)
    return Destination.objects.filter(pk__in=_destination_ids({audience})[audience]).first()


def reaches_anyone(audience: Audience) -> bool:
    return bool(_destination_ids({audience})[audience])


def mailbox_of(team: Team) -> Destination:
    """The destination that stands for the team's members, whether or not mail can reach any today."""
    directory = read_directory([Audience(team_ids=frozenset([team.pk]), falls_to_teams=True)], [])
    return Destination.objects.get(pk=_destination_id(Target("team", team.pk), directory))


def _destination_ids(audiences: set[Audience]) -> dict[Audience, list[int]]:
    named = {pk for audience in audiences for pk in audience.destination_ids}
    directory = read_directory(audiences, Destination.objects.filter(pk__in=named).defer("url", "secret"))
    hearing = {audience: recipients(_within_reach(audience), directory) for audience in audiences}
    targets = {target for each in hearing.values() for target in each}
    ids = {target: _destination_id(target, directory) for target in sorted(targets)}
    return {audience: sorted(ids[target] for target in hearing[audience]) for audience in audiences}


def _within_reach(audience: Audience) -> Audience:
    """Nobody asked for a team's mail, so without a mail server it isn't queued only to fail."""
    return audience if settings.EMAIL_HOST else replace(audience, falls_to_teams=False)


def _destination_id(target: Target, directory: Directory) -> int:
    """A team's or a person's destination is made when it is first needed. Its `to` is only for show."""
    if target.kind == "destination":
        return target.id
    owner, addresses = {f"{target.kind}_id": target.id}, directory.addresses_of(target)
    mailbox = Destination.objects.filter(**owner).first()
    if mailbox is None:
        new = {"name": _mailbox_name(target, addresses), "type": Destination.Type.EMAIL, "to": addresses}
        mailbox, _ = Destination.objects.get_or_create(**owner, defaults=new)
    elif mailbox.to != addresses:
        Destination.objects.filter(pk=mailbox.pk).update(to=addresses)
    return mailbox.pk


def _mailbox_name(target: Target, addresses: list[str]) -> str:
    if target.kind == "team":
        return f"Members of {Team.objects.get(pk=target.id).name[:70]} (team {target.id})"
    return f"Mail for {addresses[0][:70]} (person {target.id})"


def new_delivery(notice: BaseNotice, audience: Audience, destination_id: int) -> Delivery:
    """It is worded here too, as the console and programs read rows that are still waiting."""
    subject, text, url = notice.wording()
    return Delivery(
        destination_id=destination_id,
        kind=notice.kind,
        key=notice.key(),
        facts=notice.facts(),
        subject=subject,
        text=text,
        url=url,
        payload=notice.payload(),
        team_ids=sorted(audience.team_ids),
        is_news=notice.is_news(),
    )


@transaction.atomic(savepoint=False)
def save_deliveries(queued: Sequence[tuple[BaseNotice, Delivery]]) -> list[Delivery]:
    """With their references. Returns the new ones: not those whose destination has had that key before."""
    if not queued:
        return []
    Delivery.objects.bulk_create([delivery for _, delivery in queued], ignore_conflicts=True)
    # The database doesn't say which rows it ignored. Ids rise with time, so one short range holds them all.
    ids = [delivery.pk for _, delivery in queued]
    stored = set(Delivery.objects.filter(pk__range=(min(ids), max(ids))).values_list("pk", flat=True))
    new = [(notice, delivery) for notice, delivery in queued if delivery.pk in stored]
    Reference.objects.bulk_create(
        Reference(delivery_id=delivery.pk, model=Reference.label_of(type(row)), item_id=str(row.pk))
        for notice, delivery in new
        for row in notice.about()
    )
    return [delivery for _, delivery in new]
