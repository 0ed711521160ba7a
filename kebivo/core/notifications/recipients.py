"""Decides who hears of an event. It is asked when a notice is queued, and again before each try.

The risk is telling someone what isn't theirs, so no stored list of a team's or a person's addresses counts here.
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

    @property
    def waiting_team_ids(self) -> frozenset[int]:
        """The teams whose members are left off if they chose daily or weekly mail."""
        return self.team_ids if self.can_wait else frozenset()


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
    targets = {directory.destinations[pk].target for pk in audience.destination_ids if pk in directory.destinations}
    if audience.falls_to_teams and (audience.is_handed_over or not targets):
        targets |= {Target("team", pk) for pk in audience.team_ids}
    if audience.person_id is not None:
        targets.add(Target("person", audience.person_id))

    hear_later = {
        person.email
        for person in directory.people
        if person.is_active and not person.wants_mail_at_once and person.team_ids & audience.waiting_team_ids
    }

    hearing = {}
    for target in sorted(targets):
        addresses = directory.addresses_of(target)
        if addresses or target.kind == "destination":
            hearing[target] = [address for address in addresses if address.lower() not in hear_later]
    return hearing
