"""Gaps whose note has been deleted. The closest live note may then be the wrong place, and the agent not to blame."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple
from uuid import UUID

from django.db.models import Exists, OuterRef

from feedback.gaps.models import Cause, GroupChange
from kebivo.core.models import User
from knowledge.models import Note, knowledge_base_for
from knowledge.removed_notes import former_owners, without_successor

WRITTEN_SINCE = (Cause.EDITED, Cause.ANSWERED)
"""With these, the answer may have a new home already."""


class LostNote(NamedTuple):
    path: str
    team_id: int | None


def lost_notes(gap_ids: Collection[UUID]) -> dict[UUID, LostNote]:
    """The note by which each gap was routed, if that went lately."""
    live = Note.objects.filter(
        knowledge_base__project_links__project=OuterRef("group__project"), path=OuterRef("note_path")
    )
    lines = GroupChange.objects.filter(~Exists(live), group__in=gap_ids).exclude(note_path="")
    by_project = defaultdict(list)
    for project_id, gap_id, path in lines.values_list("group__project", "group", "note_path"):
        by_project[project_id].append((gap_id, path))
    found: dict[UUID, LostNote] = {}
    for project_id, routed in by_project.items():
        if knowledge_base := knowledge_base_for(project_id):
            owners = former_owners(knowledge_base, without_successor(knowledge_base, {path for _, path in routed}))
            found |= {gap_id: LostNote(path, owners[path]) for gap_id, path in routed if path in owners}
    return found


def deleted_notes(gap_ids: Collection[UUID], user: User) -> dict[UUID, str]:
    """The paths of those that this person could have opened."""
    lost = lost_notes(gap_ids)
    team_ids = user.team_ids() if lost else []
    return {pk: note.path for pk, note in lost.items() if user.is_superuser or note.team_id in team_ids}


def advice_on(path: str) -> str:
    return f"The note on this, {path}, has been deleted. Restore it, or write the answer in another."
