"""An administrator gives folders, pages or single notes to teams."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db import transaction

from kebivo.core.bulk import update_rows
from kebivo.core.models import Project, Team
from kebivo.lib.errors import Conflict
from knowledge.editing import save_knowledge_base
from knowledge.models import KnowledgeBase, Note
from knowledge.owners import Owners
from knowledge.paths import path_key


class Choice(NamedTuple):
    path: str
    team_id: int | None
    """None lets it go with what lies above it."""
    seen_team_id: int | None
    """What was chosen for it when the person looked."""


@transaction.atomic
def choose_owners(knowledge_base: KnowledgeBase, choices: Sequence[Choice]) -> int:
    """Returns how many changed. Other paths keep their teams, whoever chose them and whenever.

    Raises Conflict, and changes nothing, if someone else has meanwhile chosen otherwise for one of these paths.
    """
    stored = KnowledgeBase.objects.select_for_update(no_key=True).get(pk=knowledge_base.pk)
    teams = dict(Team.objects.values_list("pk", "name"))
    present = {path_key(path): pk for path, pk in stored.owners.items() if pk in teams}
    changes = {}
    for path, team_id, seen_team_id in choices:
        now = present.get(path_key(path))
        if team_id in (seen_team_id, now):
            continue
        if team_id and team_id not in teams:
            raise Conflict(f"The team that you chose for “{path}” has been deleted. Nothing was saved.")
        if now != seen_team_id:
            done = f"gave “{path}” to {teams[now]}" if now else f"removed the owner of “{path}”"
            raise Conflict(f"Someone {done} while you were choosing, so nothing was saved. Saving again replaces that.")
        changes[path_key(path)] = (path, team_id)
    if changes:
        kept = {path: pk for path, pk in stored.owners.items() if path_key(path) not in changes}
        stored.owners = kept | {path: team_id for path, team_id in changes.values() if team_id}
        save_knowledge_base(stored, projects=list(Project.objects.filter(knowledge__knowledge_base=stored)))
        move_notes(stored)
    knowledge_base.owners = stored.owners
    return len(changes)


def move_notes(knowledge_base: KnowledgeBase) -> None:
    """At once, since the next reading waits for a sync, which may be slow or failing."""
    owners = Owners(knowledge_base, holds_pages=knowledge_base.holds_pages)
    rows = knowledge_base.notes.values_list("pk", "path", "owner", "team")
    moved = [Note(pk=pk, team_id=new) for pk, path, owner, old in rows if (new := owners.team_id(path, owner)) != old]
    update_rows(moved, ["team"])
