"""Reads today's destinations and people into the plain values that `recipients` takes."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from django.db.models import Q

from kebivo.core.models import Destination, User
from kebivo.core.notifications.recipients import Audience, Directory, Listing, Person, Target, recipients


def target_of(destination: Destination) -> Target:
    if destination.team_id:
        return Target("team", destination.team_id)
    if destination.person_id:
        return Target("person", destination.person_id)
    return Target("destination", destination.pk)


def read_directory(audiences: Collection[Audience], destinations: Iterable[Destination]) -> Directory:
    """These destinations, and everyone whom they or the audiences could reach. It takes one query at most."""
    listings = {each.pk: _listing(each) for each in destinations}
    targets = [listing.target for listing in listings.values()]
    team_ids = {target.id for target in targets if target.kind == "team"}
    team_ids.update(pk for audience in audiences if audience.falls_to_teams for pk in audience.team_ids)
    person_ids = {target.id for target in targets if target.kind == "person"}
    person_ids.update(audience.person_id for audience in audiences if audience.person_id)
    emails = {address.lower() for listing in listings.values() for address in listing.addresses}
    if not (team_ids or person_ids or emails):
        return Directory(listings, people=[])
    return Directory(listings, _people(Q(teams__in=team_ids) | Q(pk__in=person_ids) | Q(email__in=emails)))


def _listing(destination: Destination) -> Listing:
    target = target_of(destination)
    if target.kind == "destination" and destination.type == Destination.Type.EMAIL:
        return Listing(target, destination.to)
    return Listing(target)


def _people(wanted: Q) -> list[Person]:
    # Through a subquery, as filtering by team would also narrow the teams that are read.
    users = User.objects.filter(pk__in=User.objects.filter(wanted).values("pk"))
    people: dict[int, Person] = {}
    rows = users.values_list("pk", "email", "is_active", "is_superuser", "mail", "teams")
    for pk, email, is_active, is_superuser, mail, team_id in rows:
        at_once = mail == User.Mail.AT_ONCE
        person = people.setdefault(
            pk, Person(pk, email, is_active=is_active, wants_mail_at_once=at_once, is_administrator=is_superuser)
        )
        if team_id is not None:
            people[pk] = person._replace(team_ids=person.team_ids | {team_id})
    return list(people.values())


def shared_mail_by_address() -> dict[str, set[int]]:
    """For each address, in lower case, the enabled destinations that would mail it today, besides a person's own."""
    destinations = Destination.objects.filter(type=Destination.Type.EMAIL, is_active=True, person=None)
    audience = Audience(destination_ids=frozenset(each.pk for each in destinations), is_for_anyone=True)
    hearing = recipients(audience, read_directory([audience], destinations))
    reached_by = defaultdict(set)
    for destination in destinations:
        for address in hearing.get(target_of(destination), []):
            reached_by[address.lower()].add(destination.pk)
    return dict(reached_by)
