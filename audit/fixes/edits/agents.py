"""Which agent a gap's question may be sent to. It holds a user's words, so never to another project's."""

from collections.abc import Sequence

from feedback.gaps.models import GapGroup
from kebivo.core.models import Agent, Project

LATEST_REPORTS = 200


def reporters_of(group: GapGroup) -> list[str]:
    """The agents' names in its latest reports, the latest first."""
    return list(group.reports.order_by("-created_at").values_list("agent_id", flat=True)[:LATEST_REPORTS])


def agent_of(group: GapGroup, agents: Sequence[Agent]) -> Agent | None:
    """Of all `agents`, one that reported it, or else the project's own. A lone agent belongs to a lone project."""
    reachable = [agent for agent in agents if agent.endpoint_type and agent.project_id in (None, group.project_id)]
    if not reachable:
        return None
    by_name = {agent.name: agent for agent in reachable}
    likely = [by_name[name] for name in reporters_of(group) if name in by_name]
    likely += [agent for agent in reachable if agent.project_id]
    if likely:
        return likely[0]
    return reachable[0] if len(agents) == 1 and Project.objects.count() == 1 else None


def earlier_replies(group: GapGroup) -> list[str]:
    """Those that were reported or disputed, the latest first."""
    reports = group.reports.exclude(previous_answer="").order_by("-created_at")
    return list(dict.fromkeys(reports.values_list("previous_answer", flat=True)[:20]))
