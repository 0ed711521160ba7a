"""What an audit is asked to do, and what its checks' inputs are made from."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from audit.checks.base import PlainAgent, Roster
from audit.checks.note_paths import NotePaths
from audit.results import Result
from kebivo.core.models import Agent
from knowledge.index import Index
from knowledge.models import KnowledgeBase
from knowledge.sources.base import Source

if TYPE_CHECKING:
    from audit.checks.exemptions import PlainExemption
    from audit.checks.grading import GradingInputs
    from audit.conversations.stream import Logs
    from knowledge.search.library import Library


@dataclass(kw_only=True)
class Audit:
    """Only the `prepare` and `store` functions of the checks see it. The checks themselves get plain values."""

    knowledge_base: KnowledgeBase
    """Unsaved when a bare folder is audited."""
    now: datetime
    is_dry: bool
    is_replay: bool = False
    """`now` was given, so what happened after it is left out."""
    activity: list[dict[str, str]] | None = None
    """Replaces the knowledge base's transcripts."""
    progress: Callable[[str], None] = lambda text: None
    done_early: dict[str, Result] = field(default_factory=dict)
    """Results that the caller already has. Those checks are not run."""
    source: Source | None = None
    """A run sets it, after the sync of a remote one."""

    # A run fills these in for its caller: its checks, the notes that agents cited, and each behaviour test's team.
    checks: Collection[str] = ()
    cited: set[str] = field(default_factory=set)
    test_teams: dict[str, int | None] = field(default_factory=dict)

    @property
    def today(self) -> date:
        return self.now.astimezone(self.knowledge_base.zone).date()

    @cached_property
    def index(self) -> Index:
        return Index(self.knowledge_base, will_save=not self.is_dry, progress=self.progress, source=self.source)

    @cached_property
    def paths(self) -> NotePaths:
        return NotePaths(self.index, self.knowledge_base.mounted_at)

    @cached_property
    def agents(self) -> dict[str, Agent]:
        return {agent.name: agent for agent in Agent.objects.all()} if self.knowledge_base.pk else {}

    @cached_property
    def roster(self) -> Roster:
        agents = {name: PlainAgent(agent.team_id, agent.reads, agent.writes) for name, agent in self.agents.items()}
        return Roster(agents, self.knowledge_base.team_id)

    @cached_property
    def siblings(self) -> list[KnowledgeBase]:
        """The other knowledge bases that read some of the same transcripts."""
        if not (self.knowledge_base.pk and self.knowledge_base.activity) or self.activity:
            return []
        others = KnowledgeBase.objects.exclude(pk=self.knowledge_base.pk)
        return [other for other in others if _share_logs(self.knowledge_base, other)]

    # The rest import late, so that a run loads only the models, log readers and detectors that its checks use.

    @cached_property
    def library(self) -> "Library":
        """Without the sentence model it searches by keywords alone."""
        from kebivo.core.llm.embeddings import NoModel, load_model
        from knowledge.search.library import Library

        self.index.notes  # noqa: B018  Many notes are read by forked processes, which must not inherit the model's threads.
        try:
            return Library(self.index, load_model())
        except NoModel:
            return Library(self.index, None)

    @cached_property
    def logs(self) -> "Logs":
        from audit.conversations.ingest import logs_of

        return logs_of(self.knowledge_base, now=self.now, instead=self.activity)

    @cached_property
    def exemptions(self) -> "list[PlainExemption]":
        from audit.checks.exemptions import PlainExemption
        from audit.models import Exemption

        rows = Exemption.objects.values_list(*PlainExemption._fields) if self.knowledge_base.pk else []
        return [PlainExemption._make(row) for row in rows]

    @cached_property
    def grading(self) -> "GradingInputs":
        from audit.checks.backgrounds import Backgrounds
        from audit.checks.grading import GradingInputs, reply_reader

        backgrounds = Backgrounds()
        return GradingInputs(
            read_reply=reply_reader(self.paths, backgrounds),
            backgrounds=backgrounds,
            roster=self.roster,
            metrics=self.knowledge_base.metrics,
            exemptions=self.exemptions,
            keeps_excerpts=not self.is_dry,
        )


def _share_logs(one: KnowledgeBase, other: KnowledgeBase) -> bool:
    ours, theirs = ([PurePosixPath(log["path"]) for log in each.activity] for each in (one, other))
    return any(a.is_relative_to(b) or b.is_relative_to(a) for a in ours for b in theirs)
