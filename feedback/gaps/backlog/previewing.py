"""Finds where each open gap would go, a batch at a time. It changes no gap."""

from copy import copy
from typing import TYPE_CHECKING
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef

from feedback.gaps.backlog.reasons import Standing, target_of, teams_as_text
from feedback.gaps.backlog.standings import standings_of
from feedback.gaps.closest_notes import Search
from feedback.gaps.models import GapGroup, ReroutedGap, Rerouting
from feedback.gaps.rerouting import search_for_gaps
from feedback.gaps.rules import router_of
from kebivo.core.llm.embeddings import model_problem
from kebivo.lib.errors import Refusal
from knowledge.models import KnowledgeBase, knowledge_base_for
from knowledge.removed_notes import former_owners
from knowledge.search.readiness import finish_reading

if TYPE_CHECKING:
    from kebivo.nlp.embeddings import Model

BATCH_SIZE = 200
Outcome = ReroutedGap.Outcome


class NotReady(Refusal):
    """The notes can't be searched now. A guess would send gaps to the fallback, so the preview waits."""


def preview_some(rerouting: Rerouting, model: "Model | None") -> None:
    notes, project = _searchable_notes(rerouting, model), copy(rerouting.project)
    project.route_by_note = True  # so that an administrator can look before turning it on
    groups = _next_gaps(rerouting)
    standings = standings_of(groups, router_of(project))
    free = [pk for pk, standing in standings.items() if not standing.hold]
    search = search_for_gaps(notes, GapGroup.objects.filter(pk__in=free), model)
    if len(search.paths) < len(free):
        raise NotReady(f"Searching the notes of {notes} failed. The log says why.")
    owners = owners_of(notes, set(search.paths.values()))
    rows = [_planned(rerouting, group, standings[group.pk], search, owners) for group in groups]
    with transaction.atomic():
        # It matches no row once the preview has been discarded, or another process has got further.
        as_read = {"pk": rerouting.pk, "state": rerouting.state, "searched_until": rerouting.searched_until}
        if Rerouting.objects.filter(**as_read).update(
            state=Rerouting.State.SEARCHING if len(groups) == BATCH_SIZE else Rerouting.State.PREVIEWED,
            searched_until=groups[-1].pk if groups else rerouting.searched_until,
            done=rerouting.done + len(groups),
            total=max(rerouting.total, rerouting.done + len(groups)),
            is_by_words=rerouting.is_by_words or model is None,
            waits_because="",
        ):
            ReroutedGap.objects.bulk_create(rows)


def _next_gaps(rerouting: Rerouting) -> list[GapGroup]:
    # With a plain filter on the project, SQLite sorts all its gaps for each batch.
    is_its_own = Exists(Rerouting.objects.filter(pk=rerouting.pk, project=OuterRef("project")))
    left = GapGroup.objects.unfinished().filter(is_its_own, pk__gt=rerouting.searched_until or UUID(int=0))
    return list(left.order_by("pk")[:BATCH_SIZE])


def owners_of(notes: KnowledgeBase, paths: set[str]) -> dict[str, int | None]:
    live = dict(notes.notes.filter(path__in=paths).values_list("path", "team"))
    return live | former_owners(notes, paths - live.keys() - {""})


def _searchable_notes(rerouting: Rerouting, model: "Model | None") -> KnowledgeBase:
    if (notes := knowledge_base_for(rerouting.project_id)) is None:
        raise NotReady(f"{rerouting.project} has no knowledge base any more.")
    if settings.EMBEDDING_MODEL and model is None:
        raise NotReady(model_problem() or "The sentence model isn't loaded yet.")
    if not finish_reading(notes, model):
        raise NotReady(f"The notes of {notes} haven't all been read yet.")
    return notes


def _planned(
    rerouting: Rerouting, group: GapGroup, standing: Standing, search: Search, owners: dict[str, int | None]
) -> ReroutedGap:
    row = ReroutedGap(rerouting=rerouting, group=group, from_teams=teams_as_text(standing.team_ids))
    if hold := standing.hold:
        row.outcome, row.reason = Outcome.STAYS, hold
        return row
    row.note_path = search.paths[group.pk]
    team_id, row.reason = target_of(row.note_path, owners.get(row.note_path), rerouting.project.fallback_team_id)
    if team_id is None or standing.team_ids == {team_id}:
        row.outcome = Outcome.STAYS
    else:
        row.outcome, row.to_team = Outcome.PLANNED, team_id
    return row
