"""Gives a batch of gaps other routings, with the teams and listeners that follow from those.

Unlike `rerouting.reroute`, it recounts nothing and takes a few queries for the whole batch. The caller holds the
project's lock and the gaps'. None is handed over.
"""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple
from uuid import UUID

from feedback.gaps.backlog.standings import agents_teams_of, by_gap
from feedback.gaps.models import Fingerprint, GapGroup, Listener, PutOffRouting, Routing
from feedback.gaps.models.groups import teams_set
from feedback.gaps.routing import Choice


class Place(NamedTuple):
    """Where a gap is."""

    choices: Mapping[int, set[Choice]]
    """For each of its wordings."""
    told: set[int]
    """The destinations that have heard of it."""

    @property
    def all_choices(self) -> set[Choice]:
        return {choice for choices in self.choices.values() for choice in choices}

    @property
    def team_ids(self) -> set[int]:
        return {choice.team_id for choice in self.all_choices if choice.team_id}

    def as_json(self) -> dict[str, Any]:
        return {"choices": [[pk, list(choices)] for pk, choices in self.choices.items()], "told": sorted(self.told)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Place":
        return cls({pk: {Choice(*each) for each in choices} for pk, choices in stored["choices"]}, set(stored["told"]))


def places_of(groups: Collection[GapGroup]) -> dict[UUID, Place]:
    wordings = by_gap(Fingerprint.objects.filter(group__in=groups).values_list("group", "pk"))
    told = by_gap(Listener.objects.filter(group__in=groups, weekly=False).values_list("group", "destination"))
    places = {group.pk: Place({pk: set() for pk in wordings[group.pk]}, told[group.pk]) for group in groups}
    routings = Routing.objects.filter(wording__group__in=groups)
    for group_id, wording_id, *choice in routings.values_list("wording__group", "wording", *Choice._fields):
        places[group_id].choices[wording_id].add(Choice(*choice))
    return places


def put(places: Mapping[GapGroup, Place]) -> None:
    groups, owned = list(places), GapGroup.teams.through
    Routing.objects.filter(wording__group__in=groups).delete()
    Routing.objects.bulk_create(
        Routing(wording_id=wording_id, **choice._asdict())
        for place in places.values()
        for wording_id, choices in place.choices.items()
        for choice in choices
    )
    of_agents = agents_teams_of(groups)
    teams = {group: places[group].team_ids | of_agents[group.pk] for group in groups}
    owned.objects.filter(gapgroup__in=groups).delete()
    owned.objects.bulk_create(owned(gapgroup=group, team_id=pk) for group in groups for pk in teams[group])
    Listener.objects.filter(group__in=groups).delete()
    Listener.objects.bulk_create(each for group in groups for each in _listeners(group, places[group]))
    PutOffRouting.objects.filter(group__in=groups).delete()
    ruled = [group.pk for group in groups if any(choice.by_rule for choice in places[group].all_choices)]
    GapGroup.objects.filter(pk__in=[group.pk for group in groups], is_routed=True).update(is_routed=False)
    GapGroup.objects.filter(pk__in=ruled).update(is_routed=True)
    with_family = set(GapGroup.objects.filter(merged_into__in=groups).values_list("merged_into", flat=True))
    for group in groups:
        if group.pk in with_family:
            group.set_teams(list(teams[group]))
        else:
            teams_set.send(GapGroup, group=group)


def _listeners(group: GapGroup, place: Place) -> list[Listener]:
    named = {(choice.destination_id, choice.weekly) for choice in place.all_choices if choice.destination_id}
    return [
        Listener(group=group, destination_id=pk, weekly=weekly) for pk, weekly in named if weekly or pk in place.told
    ]
