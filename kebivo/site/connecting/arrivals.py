"""What has come since an agent was given its token, and what stands in its way.

A row doesn't say which token brought it, so it goes by the project, the time and the agent's name.
"""

import ipaddress
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import urlsplit

from django.conf import settings
from django.urls import reverse
from django.utils import timezone

from audit.conversations.ingest import records_of
from audit.conversations.stream import Logs, TurnStream
from audit.conversations.turns import AgentTurn, UnreadableLog, UserTurn
from audit.models import PostedEvent
from feedback.gaps.models import Report
from kebivo.core.jobs.heartbeat import silent_clusters
from kebivo.core.links import console_path
from kebivo.core.models import Scope, Token
from kebivo.lib.text import one_line
from kebivo.nlp.detectors.personal_data import masked
from knowledge.models import knowledge_base_for

MOST_EVENTS = 100
LONGEST_SHOWN = 600


class Arrived(NamedTuple):
    at: datetime
    agent: str
    question: str = ""
    reply: str = ""
    report: Report | None = None
    problem: str = ""
    """Why what came is of no use."""


class Obstacle(NamedTuple):
    text: str
    link: str = ""
    link_text: str = ""


def first_arrival(token: Token) -> Arrived | None:
    if not token.last_used_at:
        return None
    return _first_conversation(token) if Scope.ACTIVITY_WRITE in token.scopes else _first_report(token)


def _first_report(token: Token) -> Arrived | None:
    since = token.project.reports.filter(created_at__gte=token.created_at).select_related("group")
    sent = since.filter(source__in=(Report.Source.MCP, Report.Source.REST)).order_by("created_at")
    report = sent.filter(agent_id=token.name).first() or sent.first()
    return Arrived(report.created_at, report.agent_id, _shown(report.question), report=report) if report else None


def _first_conversation(token: Token) -> Arrived | None:
    """From the latest events, so that it shows when a fault has been mended."""
    since = PostedEvent.objects.filter(project=token.project_id, received_at__gte=token.created_at, body__isnull=False)
    own = since.filter(agent=token.name)
    found = list(
        (own if own.exists() else since).order_by("-pk").values_list("pk", "received_at", "agent")[:MOST_EVENTS]
    )
    if not found:
        return None
    rows = PostedEvent.objects.filter(pk__in=[pk for pk, _, _ in found])
    _, at, agent = found[-1]
    problem = "They hold no reply of the agent's."
    question = ""
    for turn in TurnStream(Logs(paths=[], posted=lambda: records_of(rows), zone=UTC), {}, since=0):
        if isinstance(turn, AgentTurn) and turn.question:
            return Arrived(at, turn.agent, _shown(turn.question), _shown(turn.text))
        if isinstance(turn, AgentTurn):
            problem = "They hold replies, but not what was asked. Send the user's message too, in the same session."
        elif isinstance(turn, UserTurn):
            question = question or _shown(turn.text)
        elif isinstance(turn, UnreadableLog):
            problem = turn.cause
    return Arrived(at, agent, question, problem=problem)


def _shown(text: str) -> str:
    return one_line(masked(text[: 4 * LONGEST_SHOWN]), LONGEST_SHOWN)


def obstacles(token: Token) -> list[Obstacle]:
    project, found = token.project, []
    to_project = (console_path(project), "Open the project")
    if token.revoked_at or (token.expires_at and token.expires_at <= timezone.now()):
        found.append(Obstacle("Its token no longer works.", reverse("admin:connect"), "Connect it again"))
    if not project.is_active:
        found.append(
            Obstacle(f"The project {project} is disabled, so all that the agent sends is refused.", *to_project)
        )
    if Scope.ACTIVITY_WRITE in token.scopes and not project.find_gaps:
        text = f"“Find gaps in conversations” is off for {project}, so unanswered questions won't become gaps."
        found.append(Obstacle(text, *to_project))
    if Scope.ACTIVITY_WRITE in token.scopes and not knowledge_base_for(project.pk):
        text = f"{project} has no notes yet. Until it has, conversations sent over plain HTTP are refused."
        found.append(Obstacle(text, reverse("admin:knowledge_knowledgebase_changelist"), "Give it a knowledge base"))
    if {"kebivo", "grouping"}.intersection(silent_clusters()):
        found.append(Obstacle("No worker is running. What arrives is kept, but no gap is opened until ops start one."))
    if not token.last_used_at and is_local(settings.BASE_URL):
        text = (
            f"Kebivo's address is {settings.BASE_URL}, which only an agent on the same computer can reach. "
            "For any other, ask ops to set KEBIVO_BASE_URL first."
        )
        found.append(Obstacle(text))
    return found


def is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
