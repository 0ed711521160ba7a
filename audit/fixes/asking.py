"""Puts a gap's main wordings to the real agent again. The worker does the asking, so no page waits for an agent."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial

from django.db import transaction
from django.db.models import QuerySet

from audit.fixes.edits.agents import agent_of, reporters_of
from audit.models import Asking
from feedback.gaps.models import GapGroup
from kebivo.core.agents.asking import as_kept, ask_agent
from kebivo.core.agents.endpoints.base import NoAnswer
from kebivo.core.agents.probes import probing
from kebivo.core.jobs import leases, pool
from kebivo.core.models import Agent, User
from kebivo.lib.errors import Conflict

WORDINGS = 3
TIMEOUT = 60
LEASE_PREFIX = "asking:"
AT_ONCE = 8


def agents_for(group: GapGroup, user: User, agents: Iterable[Agent] | None = None) -> list[Agent]:
    """Those that can be asked: any that reported it, the project's whoever owns it, and the person's teams'."""
    agents = list(Agent.objects.all() if agents is None else agents)
    likeliest = agent_of(group, agents)
    reporters = set(reporters_of(group))
    teams = {None, *user.team_ids()}
    offered = [
        agent
        for agent in agents
        if agent.endpoint_type
        and (user.is_superuser or agent.name in reporters or agent == likeliest or agent.team_id in teams)
    ]
    return sorted(offered, key=lambda agent: (agent.name not in reporters, agent != likeliest))


@transaction.atomic
def ask_again(group: GapGroup, agent: Agent) -> Asking:
    GapGroup.objects.select_for_update(no_key=True).get(pk=group.pk)
    if waiting().filter(group=group).exists():
        raise Conflict("The agent is being asked already.")
    answers = []
    for wording in group.wordings()[:WORDINGS]:
        answered = wording.reports.exclude(previous_answer="").order_by("-created_at")
        before = answered.values_list("previous_answer", flat=True).first() or ""
        answers.append({"question": wording.question, "before": before})
    Asking.objects.filter(group=group).delete()
    return Asking.objects.create(group=group, agent=agent, answers=answers)


def waiting() -> QuerySet[Asking]:
    return Asking.objects.filter(is_waiting=True).order_by("id")


def unattended() -> list[int]:
    ids = list(waiting().values_list("pk", flat=True)[:AT_ONCE])
    return leases.unheld(LEASE_PREFIX, ids)


def attend_askings() -> list[pool.Started]:
    return pool.start_each(LEASE_PREFIX, unattended(), _attend)


def _attend(pk: int) -> None:
    if (asking := waiting().select_related("agent").filter(pk=pk).first()) is None:
        return
    asked = [(asking.agent.name, each["question"]) for each in asking.answers]
    with probing(asked, at_most=timedelta(seconds=TIMEOUT)), ThreadPoolExecutor(WORDINGS) as threads:
        answers = list(threads.map(partial(_answered, asking.agent), asking.answers))
    waiting().filter(pk=pk).update(answers=answers, is_waiting=False)


def _answered(agent: Agent, row: dict[str, str]) -> dict[str, str]:
    try:
        reply = ask_agent(agent, row["question"], timeout=TIMEOUT)
    except NoAnswer as error:
        return {**row, "error": str(error)}
    return {**row, "now": as_kept(reply)}
