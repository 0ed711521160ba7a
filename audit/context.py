from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property

from knowledge.index import Index
from knowledge.models import KnowledgeBase


@dataclass(kw_only=True)
class Audit:
    """What the checks of one run share."""

    knowledge_base: KnowledgeBase
    """Unsaved when a bare folder is audited."""
    now: datetime
    is_dry: bool
    progress: Callable[[str], None] = lambda text: None

    @property
    def today(self) -> date:
        return self.now.astimezone(self.knowledge_base.zone).date()

    @cached_property
    def index(self) -> Index:
        return Index(self.knowledge_base, will_save=not self.is_dry, progress=self.progress)
