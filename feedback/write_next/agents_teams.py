"""Gives a gap whose answer an agent missed to that agent's team too, for as long as that is the work.

The risk is showing a team questions that aren't its business, or taking a gap from someone who is at work on it. So a
hand-over ends it, a gap that is waiting for a new verdict or reply stays as it is, and so does a team that claimed it.
"""

from collections.abc import Collection
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from feedback.gaps import moving
from feedback.gaps.locking import lock_project
from feedback.gaps.models import AgentShare, Cause, GapGroup, GroupChange
from kebivo.core.items.working import lock
from kebivo.core.models import Agent, Project, Team

UNDECIDED = (Cause.UNCHECKED, Cause.EDITED)
SHARED = "A note seems to answer it, and their agent missed that."
UNSHARED = "It no longer seems that their agent missed an answer."
TURNED_OFF = "The project no longer routes by note."
Share = tuple[int, int]
"""A wording and a team."""


def teams_of_agents() -> dict[str, int]:
    return dict(Agent.objects.exclude(team=None).order_by("name").values_list("name", "team"))


def settle_agents_teams(project: Project, gap_ids: Collection[UUID]) -> None:
    """After those gaps' work has been stored."""
    concerned = Q(Exists(AgentShare.objects.filter(wording__group=OuterRef("pk"))))
    if teams := teams_of_agents() if project.route_by_note else {}:
        concerned |= Q(work__cause=Cause.MISSED)
    groups = GapGroup.objects.unfinished().filter(concerned, pk__in=gap_ids, handed_to=None)
    for group in groups.select_related("work"):
        cause = group.work.cause
        if cause in UNDECIDED and project.route_by_note:
            continue
        missed_by = teams if cause == Cause.MISSED else {}
        if _wanted(group, missed_by) != _present(group):
            _share(group, missed_by, why_not=UNSHARED if project.route_by_note else TURNED_OFF)


def _present(group: GapGroup) -> set[Share]:
    return set(group.agent_shares().values_list("wording", "team"))


def _wanted(group: GapGroup, missed_by: dict[str, int]) -> set[Share]:
    reports = group.reports.filter(agent_id__in=missed_by).exclude(fingerprint=None)
    wanted = {(pk, missed_by[agent]) for pk, agent in reports.values_list("fingerprint", "agent_id").distinct()}
    claimed = group.agent_shares().filter(team__members=group.assignee_id) if group.assignee_id else None
    return wanted | set(claimed.values_list("wording", "team") if claimed else ())


@transaction.atomic
def _share(group: GapGroup, missed_by: dict[str, int], *, why_not: str) -> None:
    lock_project(group.project_id)
    lock(group)
    if group.handed_to_id or not group.is_unfinished:
        return
    moving.record_present_teams(group)
    before, wanted = set(group.team_ids()), _wanted(group, missed_by)
    group.agent_shares().delete()
    AgentShare.objects.bulk_create(AgentShare(wording_id=pk, team_id=team_id) for pk, team_id in wanted)
    after = group.routed_team_ids()
    group.set_teams(list(after))
    for team in Team.objects.filter(pk__in=before ^ after):
        what, why = (f"Also sent to {team}", SHARED) if team.pk in after else (f"No longer with {team}", why_not)
        group.history.create(kind=GroupChange.Kind.ROUTED, what=what[:200], text=why)
    if after - before and group.waiting_since and not group.is_snoozed:  # an imported gap is news to nobody
        GapGroup.objects.filter(pk=group.pk).update(waiting_since=timezone.now())
