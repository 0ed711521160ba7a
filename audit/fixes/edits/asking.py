"""Puts the gaps near an edit to their agents: a few at a time, and so many in a day."""

import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.utils import timezone

from audit.fixes.edits import states
from audit.fixes.edits.agents import earlier_replies
from audit.fixes.edits.facts import phrase_for
from audit.fixes.edits.limits import MOST_IN_A_DAY
from audit.fixes.edits.lines import Line
from audit.fixes.edits.outcomes import outcome_of
from audit.fixes.edits.queue import LEASE_PREFIX, unattended_agents
from audit.models import AskedToday, Recheck
from kebivo.core.agents.asking import KEPT_OF_A_REPLY, as_kept, ask_agent
from kebivo.core.agents.endpoints.base import NoAnswer
from kebivo.core.agents.probes import probing
from kebivo.core.blanking import REMOVED
from kebivo.core.jobs import pool
from kebivo.core.models import Agent

AT_ONCE = 3
TIMEOUT = 60
logger = logging.getLogger(__name__)


def ask_agents() -> list[pool.Started]:
    return pool.start_each(LEASE_PREFIX, unattended_agents(), ask_agent_in_turn)


def ask_agent_in_turn(agent_id: int) -> None:
    waiting = Recheck.objects.filter(stage=Recheck.Stage.ASKING, agent=agent_id or None)
    ranked = waiting.select_related("agent", "group__project").order_by(
        "-is_requested", "-group__occurrence_count", "pk"
    )
    while not pool.is_stopping() and (rows := list(ranked[: min(AT_ONCE, settings.AGENT_CONCURRENCY)])):
        if (agent := rows[0].agent) is None:
            waiting.update(stage=Recheck.Stage.DONE, outcome="")
        elif cleared := [row for row in rows if _is_cleared(row, agent)]:
            _ask(agent, cleared)


def _is_cleared(row: Recheck, agent: Agent) -> bool:
    """Finishes a row that may not be asked. The gap or the setting may have changed while it waited."""
    group = row.group
    if group.question == REMOVED or not (group.is_unfinished and (row.is_requested or group.project.ask_after_edits)):
        _finish(row, outcome=states.NOT_ASKED)
        return False
    if not (row.is_requested or _take_one_of_today(agent)):
        _finish(row, outcome=states.OVER_LIMIT)
        return False
    return True


def _take_one_of_today(agent: Agent) -> bool:
    """Only the holder of the agent's lease counts. It counts first, so that a crash can't send more."""
    today = timezone.now().date()
    number = AskedToday.objects.filter(agent=agent, day=today).values_list("number", flat=True).first() or 0
    if number < MOST_IN_A_DAY:
        AskedToday.objects.update_or_create(agent=agent, defaults={"day": today, "number": number + 1})
    return number < MOST_IN_A_DAY


def _ask(agent: Agent, rows: list[Recheck]) -> None:
    questions = [row.group.question for row in rows]
    with (
        probing([(agent.name, each) for each in questions], at_most=timedelta(seconds=TIMEOUT)),
        ThreadPoolExecutor(len(rows)) as threads,
    ):
        replies = list(threads.map(partial(_reply_to, agent), questions))
    for row, reply in zip(rows, replies, strict=True):
        if isinstance(reply, NoAnswer):
            _finish(row, outcome=states.NO_REPLY, cause=str(reply))
        else:
            _judge(row, reply)


def _reply_to(agent: Agent, question: str) -> str | NoAnswer:
    try:
        return ask_agent(agent, question, timeout=TIMEOUT)
    except NoAnswer as error:
        return error


def _judge(row: Recheck, reply: str) -> None:
    question, earlier, lines = row.group.question, earlier_replies(row.group), list(map(Line._make, row.lines))
    try:
        outcome = outcome_of(question, reply[:KEPT_OF_A_REPLY], earlier=earlier, lines=lines, coverage=row.coverage)
        is_answered = outcome == states.ANSWERED
        phrase = phrase_for(question, lines, reply=reply, earlier=earlier) if is_answered else row.phrase
    except Exception as error:  # or the row would stay due, and the agent be asked it for ever
        logger.error("Reading an agent's reply failed with %s.", type(error).__name__)
        outcome, phrase = states.UNCLEAR, row.phrase
    _finish(row, outcome=outcome, reply=as_kept(reply), phrase=phrase)


def _finish(row: Recheck, **values: Any) -> None:
    Recheck.objects.filter(pk=row.pk).update(stage=Recheck.Stage.DONE, **values)
