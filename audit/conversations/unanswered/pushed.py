"""Counts each pushed conversation's questions, and files its misses, once it has gone quiet."""

import logging
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import Any
from uuid import UUID

from django.db import InterfaceError, OperationalError
from django.db.models import Exists, F, Max, Min, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from audit.conversations.ingest import records_of
from audit.conversations.stream import Logs, TurnStream
from audit.conversations.turns import Turn
from audit.models import PostedEvent
from kebivo.core.agents.probes import KEPT_FOR, Probes
from kebivo.core.models import Project

QUIET = timedelta(seconds=45)
LONGEST_WAIT = timedelta(minutes=10)
"""For a conversation that never goes quiet, such as a busy channel."""
EARLIER_ROWS = 500
BATCH = 200
TURN_SECONDS = 30
logger = logging.getLogger(__name__)


def _waiting() -> QuerySet[PostedEvent]:
    return PostedEvent.objects.filter(is_waiting=True)


def quiet_conversations() -> QuerySet[Any]:
    now = timezone.now()
    conversations = _waiting().values("project", "session").annotate(first=Min("received_at"), last=Max("received_at"))
    return conversations.filter(Q(last__lte=now - QUIET) | Q(first__lte=now - LONGEST_WAIT))


def search_quiet_conversations() -> None:
    deadline = time.monotonic() + TURN_SECONDS
    _name_traces()
    _place_ratings()
    while time.monotonic() < deadline and (due := list(quiet_conversations().order_by("project", "first")[:BATCH])):
        for project_id, rows in groupby(due, key=lambda row: row["project"]):
            _search_all_that_can_be(project_id, [row["session"] for row in rows])


def _name_traces() -> None:
    """Gives a trace's spans the conversation that one of them names."""
    named = PostedEvent.objects.filter(project=OuterRef("project"), trace=OuterRef("trace"))
    named = named.exclude(session=F("trace")).exclude(session="").order_by("pk")
    nameless = PostedEvent.objects.filter(trace__in=_waiting().exclude(trace="").values("trace"), session=F("trace"))
    nameless.filter(Exists(named)).update(session=Subquery(named.values("session")[:1]), is_waiting=True)


def _place_ratings() -> None:
    """A rating that names a message belongs to that message's conversation, whichever came first."""
    ids = _waiting().exclude(message_id="").values("message_id")
    for rating in PostedEvent.objects.filter(is_rating=True, message_id__in=ids).defer("body"):
        messages = PostedEvent.objects.filter(project=rating.project_id, message_id=rating.message_id, is_rating=False)
        if message := messages.defer("body").first():
            place = {"session": message.session, "agent": message.agent or rating.agent}
            PostedEvent.objects.filter(pk=rating.pk).update(**place, is_waiting=True)
            PostedEvent.objects.filter(pk=message.pk).update(is_waiting=True)


def _search_all_that_can_be(project_id: UUID | None, sessions: list[str]) -> None:
    """A conversation that can't be searched is set aside, and blocks no other."""
    rows = _waiting().filter(project=project_id, session__in=sessions)
    taken = list(rows.values_list("pk", "session", "time"))
    try:
        if project_id and (project := Project.objects.filter(pk=project_id).first()):
            since: dict[str, datetime] = {}
            for _, session, moment in taken:
                since[session] = min(moment, since.get(session, moment))
            _search(project, since)
    except (OperationalError, InterfaceError):
        raise
    except Exception:
        if len(sessions) > 1:
            for session in sessions:
                _search_all_that_can_be(project_id, [session])
            return
        logger.exception("A conversation could not be searched for unanswered questions.")
    for start in range(0, len(taken), 5_000):
        PostedEvent.objects.filter(pk__in=[pk for pk, _, _ in taken[start : start + 5_000]]).update(is_waiting=False)


def _search(project: Project, since: dict[str, datetime]) -> None:
    # The broker imports this module to ask what is due, and has no use for the classifier.
    from audit.conversations.unanswered.filing import file_misses
    from audit.quality.intake import Counting

    probes, counting = Probes.since(timezone.now() - KEPT_FOR), Counting(project)

    def records() -> Iterator[tuple[int, Any]]:
        for session, moment in since.items():
            rows = PostedEvent.objects.filter(project=project, session=session)
            earliest = rows.filter(time__lt=moment).order_by("-time").values_list("time", flat=True)[EARLIER_ROWS:]
            cut = earliest.first()
            yield from records_of(rows.filter(time__gt=cut) if cut else rows)

    logs = Logs(
        paths=[],
        posted=records,
        zone=UTC,
        is_test=lambda turn: probes.covers(turn.session, turn.agent, turn.question, turn.time),
    )
    for turn in TurnStream(logs, {}, since=0, with_context=True):
        if isinstance(turn, Turn):
            if searched_until := since.get(turn.session):
                turn.is_new = turn.is_new and turn.time >= searched_until.timestamp() - 1  # a row's time is rounded
            counting.see(turn)
    file_misses(project, counting.finish())
