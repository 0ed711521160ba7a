import posixpath
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property

from audit.results import Result
from kebivo.core.models import Agent
from knowledge.index import Index
from knowledge.links.resolver import UNOPENED, Resolver
from knowledge.models import KnowledgeBase

REMEMBERED_NAMES = 50_000


@dataclass(kw_only=True)
class Audit:
    """What the checks of one run share."""

    knowledge_base: KnowledgeBase
    """Unsaved when a bare folder is audited."""
    now: datetime
    is_dry: bool
    is_replay: bool = False
    """`now` was given, so what happened after it is left out."""
    activity: list[dict[str, str]] | None = None
    """Replaces the knowledge base's transcripts."""
    progress: Callable[[str], None] = lambda text: None
    checks: Collection[str] = ()
    done_early: dict[str, Result] = field(default_factory=dict)
    """Results that one check worked out for a later one."""
    cited: set[str] = field(default_factory=set)
    """The notes that this run has seen agents cite."""
    test_teams: dict[str, int | None] = field(default_factory=dict)
    _named: dict[str, list[str]] = field(default_factory=dict)

    @property
    def today(self) -> date:
        return self.now.astimezone(self.knowledge_base.zone).date()

    @cached_property
    def index(self) -> Index:
        return Index(self.knowledge_base, will_save=not self.is_dry, progress=self.progress)

    @cached_property
    def agents(self) -> dict[str, Agent]:
        return {agent.name: agent for agent in Agent.objects.all()} if self.knowledge_base.pk else {}

    def team_of(self, agent: str) -> int | None:
        return (self.agents[agent].team_id if agent in self.agents else None) or self.knowledge_base.team_id

    @cached_property
    def mounts(self) -> list[str]:
        """Every address at which an agent may see the folder."""
        own = [self.knowledge_base.path, self.index.listing.root]
        return [_slashed(mount).rstrip("/") or "/" for mount in (*self.knowledge_base.mounted_at, *own)]

    def place(self, path: str, cwd: str = "") -> str | None:
        """A path as an agent gave it, from the knowledge base's root. None if it lies outside."""
        whole = posixpath.normpath(posixpath.join(_slashed(cwd), _slashed(path)))
        if not whole.startswith("/"):
            return None if whole.startswith(("../", "~")) else whole
        inside = (whole[len(mount) :].lstrip("/") for mount in self.mounts if whole.startswith(f"{mount.rstrip('/')}/"))
        return next(inside, None)

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver(self.index.listing.files, (), self.index.notes, lambda path: False)

    def notes_named(self, name: str) -> list[str]:
        """The files that a citation may mean."""
        if name not in self._named:
            if len(self._named) > REMEMBERED_NAMES:
                self._named = {}
            path = self.place(name) or _slashed(name)
            folder = posixpath.basename(self.mounts[0])
            readings = (path, path.lstrip("./"), path.partition(f"{folder}/")[2])
            found = next(filter(None, (self._resolver.find("", each) for each in readings if each)), [])
            self._named[name] = [each for each in found if each != UNOPENED]
        return self._named.get(name, [])


def _slashed(path: str) -> str:
    path = path.replace("\\", "/")
    return f"/{path}" if path[1:3] == ":/" else path
