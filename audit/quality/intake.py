"""Counts a project's conversations outside an audit: those that it pushes, and those from weeks ago."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import Any
from uuid import UUID

from django.utils import timezone

from audit.conversations.stream import LogPath, Logs, TurnStream
from audit.conversations.turns import AgentTurn, Turn, UnreadableLog
from audit.conversations.unanswered.filing import file_past_misses
from audit.conversations.unanswered.finder import MissFinder
from audit.conversations.unanswered.misses import Miss
from audit.conversations.unanswered.questions import Asked
from audit.quality.counting import count_tally
from audit.quality.reader import Reader
from audit.quality.tally import Tally
from kebivo.core.agents.probes import KEPT_FOR, Probes
from kebivo.core.llm.embeddings import workers_model
from kebivo.core.models import Project

PROGRESS_EVERY = 500


@dataclass
class Taken:
    """What was read, whether or not Kebivo had it already."""

    replies: int = 0
    questions: int = 0
    misses: int = 0
    unfiled: int = 0
    """Those of the misses past the most that one reading keeps. They are counted, and open no gap."""


class Counting:
    def __init__(self, project: Project, upload: UUID | None = None) -> None:
        self.project, self.upload, self.tally, self.taken = project, upload, Tally(), Taken()
        self.finder = MissFinder(count=self._count)

    def see(self, turn: Turn) -> None:
        self.finder.see(turn)
        self.tally.follow(turn)
        if isinstance(turn, AgentTurn) and turn.is_new and turn.keys:
            self.tally.count(turn, cited=())
            self.taken.replies += 1

    def _count(self, asked: Asked) -> None:
        # A file holds whole conversations. Another with the same id may be another system's, or a wrong reading.
        self.tally.count_question(asked._replace(may_dispute=False) if self.upload else asked)
        if asked.is_new and asked.ending:
            self.taken.questions += 1

    def finish(self) -> list[Miss]:
        """Stores the counts. The misses are the caller's to file."""
        misses = self.finder.finish()
        self.taken.unfiled = self.finder.unlisted
        self.taken.misses = sum(miss.is_new for miss in misses) + self.finder.unlisted
        count_tally(Reader.of_project(self.project, self.upload), self.tally, now=timezone.now())
        return misses


def take_in_past(
    project: Project,
    *,
    paths: Sequence[LogPath] = (),
    records: Iterable[Any] | None = None,
    zone: tzinfo = UTC,
    adapt: Callable[[Turn], Turn | None] = lambda turn: turn,
    progress: Callable[[Taken], None] = lambda taken: None,
    upload: UUID | None = None,
) -> Taken:
    """Counts conversations of any age in their own weeks, from transcripts or from records in any of their formats.

    Where the project finds gaps, the misses become gaps as an import's do: nobody is mailed, and no fix is reopened.
    It is safe to repeat. It loads models, so it is for workers and commands. Teams and topics follow in the worker,
    or at once with `placing.place_all`. `adapt` may fill in what a turn lacks, or leave it out.
    """
    probes, counting = Probes.since(timezone.now() - KEPT_FOR), Counting(project, upload)
    logs = Logs(
        paths=paths,
        posted=None if records is None else lambda: enumerate(records, 1),
        zone=zone,
        is_test=lambda turn: probes.covers(turn.session, turn.agent, turn.question, turn.time),
    )
    for number, turn in enumerate(TurnStream(logs, {}, since=0, with_context=True), 1):
        if not isinstance(turn, UnreadableLog) and (adapted := adapt(turn)):
            counting.see(adapted)
        if number % PROGRESS_EVERY == 0:
            progress(counting.taken)
    misses = counting.finish()
    file_past_misses(project, misses, workers_model() if misses and project.find_gaps else None, upload)
    return counting.taken
