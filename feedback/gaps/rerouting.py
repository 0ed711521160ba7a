"""Routes by note the gaps that came while their notes couldn't be searched, and went to the fallback meanwhile.

The risk is taking a gap from people who are at work on it. So only one that is `untouched` moves, and only once.
"""

from collections.abc import Collection
from typing import TYPE_CHECKING
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.utils import timezone

from feedback.gaps import moving
from feedback.gaps.closest_notes import NoteOwners, Search, notes_to_route_by, search_notes, subject_of_report
from feedback.gaps.locking import lock_project
from feedback.gaps.models import Fingerprint, GapGroup, GroupChange, PutOffRouting, Report, Routing
from feedback.gaps.notices import ReportNotice, tell_listeners
from feedback.gaps.routing import Route
from feedback.gaps.rules import router_of
from kebivo.core.llm.embeddings import model_problem, workers_model
from kebivo.core.models import Project
from knowledge.models import KnowledgeBase
from knowledge.search.readiness import is_searchable

if TYPE_CHECKING:
    from kebivo.nlp.embeddings import Model, Vectors

BATCH_SIZE = 100
"""Small, since new reports wait for the same worker."""


def untouched(groups: QuerySet[GapGroup]) -> QuerySet[GapGroup]:
    """The open ones that only the fallback has had, and that no person has worked on."""
    worked_on = GroupChange.objects.filter(group=OuterRef("pk"), actor__isnull=False)
    by_note = Routing.objects.filter(wording__group=OuterRef("pk"), by_note=True)
    unplaced = groups.filter(status=GapGroup.Status.OPEN, is_routed=False, handed_to=None, assignee=None)
    return unplaced.filter(~Exists(worked_on), ~Exists(by_note))


def search_for_gaps(knowledge_base: KnowledgeBase, groups: QuerySet[GapGroup], model: "Model | None") -> Search:
    """By the gaps' ids. It changes no gap, and runs outside any transaction."""
    first = Report.objects.filter(group=OuterRef("pk")).order_by("created_at").values("correction")[:1]
    rows = groups.annotate(correction=Subquery(first)).values_list("pk", "question", "correction")
    subjects = {pk: subject_of_report(*texts) for pk, *texts in rows}
    return search_notes(knowledge_base, subjects, model, _stored_vectors(subjects, model) if model else None)


def _stored_vectors(group_ids: Collection[UUID], model: "Model") -> "dict[str, Vectors]":
    """By their questions."""
    from kebivo.nlp.embeddings import unpacked

    leads = Fingerprint.objects.filter(group__in=list(group_ids), is_lead=True, search_model=model.name)
    return {text: unpacked([vector])[0] for text, vector in leads.values_list("question", "search_vector") if vector}


def reroute(group: GapGroup, route: Route) -> None:
    """In place of all its earlier routing, and telling nobody. The caller holds the project's lock and the gap's."""
    group.routings().delete()
    Routing.objects.bulk_create(
        Routing(wording_id=wording_id, **choice._asdict())
        for wording_id in group.fingerprints.values_list("pk", flat=True)
        for choice in route.choices
    )
    moving.settle(group)


def waits_for_model() -> bool:
    return bool(settings.EMBEDDING_MODEL) and PutOffRouting.objects.exists() and bool(model_problem())


def due_projects() -> list[Project]:
    due = []
    for project in Project.objects.filter(Exists(PutOffRouting.objects.filter(project=OuterRef("pk")))):
        model, notes = "" if model_problem() else settings.EMBEDDING_MODEL, notes_to_route_by(project)
        if _worth_trying(project, has_model=bool(model)).exists() and (notes is None or is_searchable(notes, model)):
            due.append(project)
    return due


def route_all_put_off() -> None:
    for project in due_projects():
        route_put_off(project, workers_model())


def _worth_trying(project: Project, *, has_model: bool) -> QuerySet[PutOffRouting]:
    rows = PutOffRouting.objects.filter(project=project)
    return rows.filter(needs_model=False) if settings.EMBEDDING_MODEL and not has_model else rows


def route_put_off(project: Project, model: "Model | None", *, only: Collection[UUID] | None = None) -> None:
    """One batch. A gap that has been worked on, or whose project no longer routes by note, stops waiting."""
    rows = _worth_trying(project, has_model=model is not None)
    if only is not None:
        rows = rows.filter(pk__in=only)
    if not (ids := list(rows.order_by("pk").values_list("pk", flat=True)[:BATCH_SIZE])):
        return
    groups, notes = GapGroup.objects.filter(pk__in=ids), notes_to_route_by(project)
    search = search_for_gaps(notes, untouched(groups), model) if notes else None
    with transaction.atomic():
        project = lock_project(project.pk)
        # Locked before they are judged, as a person's press takes only the gap's lock.
        locked = list(groups.select_for_update(no_key=True).order_by("pk"))
        waiting = PutOffRouting.objects.filter(pk__in=ids)
        movable = set(untouched(groups.filter(pk__in=waiting.values("pk"))).values_list("pk", flat=True))
        owners, again = NoteOwners(router_of(project), search), []
        for group in locked:
            if search and group.pk in movable:
                again += _route_once_more(project, group, owners)
        waiting.delete()
        PutOffRouting.objects.bulk_create(again)


def _route_once_more(project: Project, group: GapGroup, owners: NoteOwners) -> list[PutOffRouting]:
    """Returns its new place in the queue, if it must wait on."""
    decision = owners.decide(group.pk)
    if decision.needs_model or not decision.is_put_off:
        decision.line_for(group).save()
    if decision.route:
        route = owners.router.with_listeners(decision.route, group.event_type)
        reroute(group, route)
        _tell(project, group, route)
    if decision.is_put_off:
        return [PutOffRouting(group=group, project=project, needs_model=decision.needs_model)]
    return []


def _tell(project: Project, group: GapGroup, route: Route) -> None:
    """As its new team would have heard at first. So nobody hears of a gap that was only ever imported."""
    if group.waiting_since is None:
        return
    GapGroup.objects.filter(pk=group.pk).update(waiting_since=timezone.now())
    told = set(group.listeners.filter(weekly=False).values_list("destination", flat=True))
    notice = ReportNotice(
        project=project,
        group=group,
        report=group.reports.latest("created_at"),
        times_asked=group.occurrence_count,
        came_back=False,
        earlier_fix="",
        destination_ids=frozenset(route.told_at_once - told),
        team_ids=frozenset(route.team_ids),
    )
    tell_listeners(notice, group)
