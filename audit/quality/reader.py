"""Whose conversations are being counted, and which stored rows may stand for the same ones."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from audit.models import CountedQuestion, CountedReply
from kebivo.core.models import Project
from knowledge.models import KnowledgeBase, knowledge_base_for


@dataclass(frozen=True, kw_only=True)
class Reader:
    """An audit of a knowledge base, or a project that was sent conversations. Both may meet the same question."""

    knowledge_base: KnowledgeBase | None
    project: Project | None = None
    """None in an audit."""
    project_of: Callable[[str], Project | None]
    """By an agent's name."""
    knowledge_base_ids: Collection[int]
    project_ids: Collection[UUID]
    upload: UUID | None = None
    """The rows that it adds are marked with this."""

    @classmethod
    def of_project(cls, project: Project, upload: UUID | None = None) -> "Reader":
        base = knowledge_base_for(project.pk)
        return cls(
            knowledge_base=base,
            project=project,
            project_of=lambda agent: project,
            knowledge_base_ids=[base.pk] if base else [],
            project_ids=[project.pk],
            upload=upload,
        )

    # Rows are sifted here, or SQLite would read all of a knowledge base's to find a few.

    def questions(self, *conditions: Any, **filters: Any) -> list[CountedQuestion]:
        return [
            row
            for row in CountedQuestion.objects.filter(*conditions, **filters)
            if row.knowledge_base_id in self.knowledge_base_ids or row.project_id in self.project_ids
        ]

    def replies(self, *conditions: Any, **filters: Any) -> list[CountedReply]:
        """Knowledge bases that share transcripts each have their own, as a reply cites each one's notes."""
        return [
            row
            for row in CountedReply.objects.filter(*conditions, **filters)
            if row.project_id in self.project_ids
            or (self.knowledge_base and row.knowledge_base_id == self.knowledge_base.pk)
        ]
