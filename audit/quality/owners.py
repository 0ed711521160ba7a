"""A question is the team's that a gap about it would go to today, whether it was answered or not.

A gap that a person hands over takes no question with it: only misses have gaps, so both teams' rates would be false.
"""

from functools import cache
from uuid import UUID

from audit.findings.owners import FileOwners
from audit.models import CountedQuestion
from audit.quality.sums import recounting
from feedback.gaps.models import EventType
from feedback.gaps.rules import router_of
from kebivo.core.models import Project
from knowledge.models import KnowledgeBase

BATCH = 2_000


class Owners:
    def __init__(self) -> None:
        self._of_files, self._route = cache(FileOwners), cache(_route)

    def of_question(self, row: CountedQuestion) -> int | None:
        return self.of(row.project_id, row.knowledge_base_id, row.note_path)

    def of(self, project_id: UUID | None, knowledge_base_id: int | None, path: str | None) -> int | None:
        team_id, notes_decide = self._route(project_id, knowledge_base_id)
        if not (notes_decide and knowledge_base_id):
            return team_id
        if path is None:  # nobody's yet, so that the fallback never sees what turns out to be another team's
            return None
        return (self._of_files(knowledge_base_id).of_path(path) if path else None) or team_id


def _route(project_id: UUID | None, knowledge_base_id: int | None) -> tuple[int | None, bool]:
    """The team that has what no note decides, and whether notes decide."""
    if project_id is None:
        return KnowledgeBase.objects.filter(pk=knowledge_base_id or 0).values_list("team", flat=True).first(), True
    project = Project.objects.get(pk=project_id)
    route = router_of(project).route(project.default_tags, EventType.GAP)
    team_id = next((rule.team_id for rule in route.rules if rule.team_id), None)
    return team_id, route.is_fallback and project.route_by_note


def follow_owners() -> None:
    """Earlier weeks go along, so that a note's new owner sees its past, and its old one no longer does."""
    places = CountedQuestion.objects.values_list("knowledge_base", "project", "note_path", "team")
    owners = Owners()
    for base_id, project_id, path, team_id in list(places.distinct()):
        if (owner := owners.of(project_id, base_id, path)) != team_id:
            place = {"knowledge_base": base_id, "project": project_id, "note_path": path, "team": team_id}
            while _give(place, owner) == BATCH:
                pass


def _give(place: dict[str, object], team_id: int | None) -> int:
    with recounting() as recount:
        rows = recount.edit(CountedQuestion.objects.filter(**place)[:BATCH])
        for row in rows:
            row.team_id = team_id
    return len(rows)
