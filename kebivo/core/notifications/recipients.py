"""Decides who hears of an event. It is asked when a notice is queued, and again before each try.

The risk is telling someone what isn't theirs. So a team's mailbox hears only of what the team owns, and an address
that was typed into a destination is checked against the person who has it. Kebivo can't know who reads any other
address, a chat channel or a webhook: those hear of whatever names them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple


@dataclass(frozen=True, kw_only=True)
class Audience:
    """Whom an event concerns."""

    destination_ids: frozenset[int] = frozenset()
    """Those that a rule, a pipeline or a digest names."""
    team_ids: frozenset[int] = frozenset()
    """The teams that own its subject."""
    person_id: int | None = None
    falls_to_teams: bool = False
    """The owning teams' members are mailed where no destination speaks for them."""
    is_handed_over: bool = False
    """A person gave the subject to its team, so the destinations were chosen with another team in mind."""
    can_wait: bool = False
    """The owners' own daily or weekly mail covers it."""
    is_for_anyone: bool = False
    """It quotes no team's item, as with counts or a test, so a reader needn't own anything."""


class Target(NamedTuple):
    """What one delivery goes to: a destination that someone set up, a team's members, or one person."""

    kind: Literal["destination", "team", "person"]
    id: int


class Listing(NamedTuple):
    """A destination. Those that Kebivo keeps for a team or a person stand for that team or person."""

    target: Target
    addresses: Sequence[str] = ()


class Person(NamedTuple):
    id: int
    email: str
    team_ids: frozenset[int] = frozenset()
    is_active: bool = True
    wants_mail_at_once: bool = True
    is_administrator: bool = False


@dataclass(frozen=True)
class Directory:
    """Today's destinations, by their ids, and people."""

    destinations: Mapping[int, Listing]
    people: Sequence[Person]

    def addresses_of(self, target: Target) -> list[str]:
        if target.kind == "team":
            return [person.email for person in self.people if person.is_active and target.id in person.team_ids]
        if target.kind == "person":
            return [person.email for person in self.people if person.is_active and person.id == target.id]
        return list(self.destinations[target.id].addresses)


def recipients(audience: Audience, directory: Directory) -> dict[Target, list[str]]:
    """Each target that hears, with the addresses to mail now. Chat and webhooks have none."""
    people = {person.email: person for person in directory.people}
    barred = {email for email, person in people.items() if not _may_hear(person, audience)}
    hear_later = {email for email, person in people.items() if _hears_later(person, audience)}

    hearing: dict[Target, list[str]] = {}
    for target in sorted(_targets(audience, directory)):
        listed = directory.addresses_of(target)
        if allowed := [address for address in listed if address.lower() not in barred]:
            hearing[target] = [address for address in allowed if address.lower() not in hear_later]
        elif target.kind == "destination" and not listed:
            hearing[target] = []
    return hearing


def _targets(audience: Audience, directory: Directory) -> set[Target]:
    owners = {Target("team", pk) for pk in audience.team_ids}
    named = {directory.destinations[pk].target for pk in audience.destination_ids if pk in directory.destinations}
    targets = {target for target in named if target.kind != "team" or target in owners or audience.is_for_anyone}
    if audience.falls_to_teams and (audience.is_handed_over or not targets):
        targets |= owners
    if audience.person_id is not None:
        targets.add(Target("person", audience.person_id))
    return targets


def _may_hear(person: Person, audience: Audience) -> bool:
    if not person.is_active:
        return False
    if audience.is_for_anyone or person.is_administrator or person.id == audience.person_id:
        return True
    return not person.team_ids.isdisjoint(audience.team_ids)


def _hears_later(person: Person, audience: Audience) -> bool:
    return audience.can_wait and not person.wants_mail_at_once and not person.team_ids.isdisjoint(audience.team_ids)
