"""Tells an owner that the note by which a gap was routed is gone: the closest live one may be the wrong place."""

from collections import defaultdict
from collections.abc import Collection
from uuid import UUID

from django.db.models import Exists, OuterRef

from feedback.gaps.models import Cause, GroupChange
from kebivo.core.models import User
from knowledge.models import Note, knowledge_base_for
from knowledge.removed_notes import former_owners

WRITTEN_SINCE = (Cause.EDITED, Cause.ANSWERED)
"""With these, the answer may have a new home already."""


def deleted_notes(gap_ids: Collection[UUID], user: User) -> dict[UUID, str]:
    """The path of each gap's, if it went lately and this person could have opened it."""
    live = Note.objects.filter(
        knowledge_base__project_links__project=OuterRef("group__project"), path=OuterRef("note_path")
    )
    lines = GroupChange.objects.filter(~Exists(live), group__in=gap_ids).exclude(note_path="")
    by_project = defaultdict(list)
    for project_id, gap_id, path in lines.values_list("group__project", "group", "note_path"):
        by_project[project_id].append((gap_id, path))
    found: dict[UUID, str] = {}
    for project_id, routed in by_project.items():
        theirs = once_theirs({path for _, path in routed}, project_id, user)
        found |= {gap_id: path for gap_id, path in routed if path in theirs}
    return found


def once_theirs(paths: set[str], project_id: UUID, user: User) -> set[str]:
    """Those that were deleted lately, and that this person could open if they were still there."""
    if not (paths and (knowledge_base := knowledge_base_for(project_id))):
        return set()
    owners, team_ids = former_owners(knowledge_base, paths), user.team_ids()
    return {path for path, team_id in owners.items() if user.is_superuser or team_id in team_ids}


def advice_on(path: str) -> str:
    return f"The note on this, {path}, has been deleted or moved. If it is gone, restore it or write another."
