"""Reads how gaps stand. Many take as few queries as one."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any
from uuid import UUID

from feedback.gaps.backlog.reasons import Standing
from feedback.gaps.models import UNFINISHED, AgentShare, GapGroup, GroupChange, GroupTag, Routing
from feedback.gaps.routing import Router
from kebivo.core.blanking import REMOVED


def by_gap(rows: Iterable[tuple[UUID, Any]]) -> dict[UUID, set[Any]]:
    found = defaultdict(set)
    for group_id, value in rows:
        found[group_id].add(value)
    return found


def agents_teams_of(groups: Collection[GapGroup]) -> dict[UUID, set[int]]:
    """Those that have a gap because their agent missed its answer. No routing gives or takes that."""
    return by_gap(AgentShare.objects.filter(wording__group__in=groups).values_list("wording__group", "team"))


def standings_of(groups: Collection[GapGroup], router: Router) -> dict[UUID, Standing]:
    teams = by_gap(GapGroup.teams.through.objects.filter(gapgroup__in=groups).values_list("gapgroup", "team"))
    tags = by_gap(GroupTag.objects.filter(group__in=groups).values_list("group", "name"))
    routings = Routing.objects.filter(wording__group__in=groups).exclude(team=None)
    routed = by_gap(routings.values_list("wording__group", "team"))
    ruled = set(routings.filter(by_rule=True).values_list("wording__group", flat=True))
    changed = set(GroupChange.objects.filter(group__in=groups, actor__isnull=False).values_list("group", flat=True))
    standings, of_agents = {}, agents_teams_of(groups)
    for group in groups:
        teams[group.pk] -= of_agents[group.pk] - routed[group.pk]
        is_decided = group.status != GapGroup.Status.OPEN or bool(group.handed_to_id or group.assignee_id)
        has_teams_by_hand = teams[group.pk] != routed[group.pk]  # a program may set them itself
        matches = not router.route(tags[group.pk], group.event_type).is_fallback
        standings[group.pk] = Standing(
            team_ids=frozenset(teams[group.pk]),
            is_unfinished=group.status in UNFINISHED,
            is_worked_on=is_decided or has_teams_by_hand or group.pk in changed,
            # A rule that only notifies has placed nothing. One for certain tags may keep a gap to administrators.
            is_placed_by_rule=group.pk in ruled or (group.is_routed and matches),
            matches_a_rule=matches,
            has_text=group.question != REMOVED,
        )
    return standings
