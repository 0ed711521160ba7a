"""Moves wordings, and their reports, from one group to another."""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import Count, Max, Min, Q, QuerySet

from feedback.gaps.grouping.reports import lock_project
from feedback.gaps.models import (
    MERGED,
    MOST_ASKED,
    Fingerprint,
    GapGroup,
    GroupChange,
    GroupTag,
    Likeness,
    Listener,
    MatchMethod,
    Report,
)
from kebivo.core.items.working import lock
from kebivo.core.models import User
from kebivo.lib.errors import Conflict, Refusal

Kind = GroupChange.Kind
MOST_MERGED = 50


@transaction.atomic
def merge_groups(group: GapGroup, *, into: GapGroup, by: User | None) -> GroupChange:
    """`into` keeps its status, and gains the other's wordings, reports and teams. With no person it is by meaning."""
    _lock(group, into)
    if group == into or (group.project_id, group.event_type) != (into.project_id, into.event_type):
        raise Refusal("Only two different gaps of one project and type can be merged.")
    wordings = list(group.fingerprints.defer("vector"))
    gained = set(group.teams.values_list("pk", flat=True)) - set(into.teams.values_list("pk", flat=True))
    undo = {"status": group.status, "wordings": _as_they_are(wordings), "teams": sorted(gained)}
    _move(wordings, into, MatchMethod.MANUAL if by else MatchMethod.SIMILAR)
    _inherit(into, group)
    _retire(group, into)
    return into.history.create(kind=Kind.MERGED, actor=by, text=group.question[:1000], other=group, undo=undo)


@transaction.atomic
def merge_into_most_asked(groups: QuerySet[GapGroup], *, by: User) -> GapGroup:
    """All are merged or none. Returns the one that remains."""
    ranked = list(groups.order_by(*MOST_ASKED)[: MOST_MERGED + 1])
    if not 2 <= len(ranked) <= MOST_MERGED:
        raise Refusal(f"Tick between 2 and {MOST_MERGED} gaps to merge.")
    survivor, *others = ranked
    for other in others:
        merge_groups(other, into=survivor, by=by)
    return survivor


@transaction.atomic
def split_group(group: GapGroup, wording_ids: Collection[int], *, by: User) -> GapGroup:
    """The wordings become an open group of their own, with the same teams. Nothing joins the two again by itself."""
    _lock(group)
    wordings = list(group.fingerprints.filter(pk__in=wording_ids).defer("vector").order_by("pk"))
    if not wordings or len(wordings) == group.fingerprints.count():
        raise Refusal("Tick the wordings that ask something else, and leave at least one here.")
    new = GapGroup.objects.create(project=group.project, event_type=group.event_type, question=wordings[0].question)
    undo = {"wordings": _as_they_are(wordings)}
    _move(wordings, new, MatchMethod.MANUAL)
    _inherit(new, group)
    _recount(group, new)
    new.history.create(kind=Kind.OPENED, actor=by, text=f"Split off from: {group}")
    group.history.create(
        kind=Kind.SPLIT, actor=by, text="\n".join(w.question[:200] for w in wordings[:10]), other=new, undo=undo
    )
    return new


@transaction.atomic
def undo_regrouping(change: GroupChange, *, by: User) -> None:
    lock_project(change.group.project_id)
    change.refresh_from_db()
    group, other, undo = change.group, change.other, change.undo
    if not (undo and other):
        raise Conflict("This has been undone already.")
    if change.kind == Kind.MERGED:
        _lock(group)
        _put_back(undo["wordings"], source=group, target=other)
        other.status, other.merged_into = undo["status"], None
        other.save()
        if group.teams.exclude(pk__in=undo["teams"]).exists():  # or it would be left with no team
            group.teams.remove(*undo["teams"])
        _recount(group, other)
        other.history.create(kind=Kind.UNDONE, actor=by, text=f"It is no longer part of: {group}")
    else:
        _lock(group, other)
        _put_back(undo["wordings"], source=other, target=group)
        _move(list(other.fingerprints.defer("vector")), group, MatchMethod.MANUAL)
        _inherit(group, other)
        _retire(other, group)
    change.undo = None
    change.save(update_fields=["undo"])
    group.history.create(kind=Kind.UNDONE, actor=by, text=f"{change}: {other}")


def _lock(*groups: GapGroup) -> None:
    lock_project(groups[0].project_id)
    for group in sorted(groups, key=lambda group: group.pk):
        lock(group)
        if group.status == MERGED:
            raise Conflict("One of these gaps has been merged into another meanwhile, so nothing was changed.")


def _as_they_are(wordings: list[Fingerprint]) -> list[Any]:
    return [[each.pk, each.match_method, each.is_lead] for each in wordings]


def _move(wordings: list[Fingerprint], target: GapGroup, method: str) -> None:
    ids = [each.pk for each in wordings]
    Fingerprint.objects.filter(pk__in=ids).update(group=target, match_method=method, is_lead=False)
    Report.objects.filter(fingerprint__in=ids).update(group=target)


def _put_back(before: list[Any], *, source: GapGroup, target: GapGroup) -> None:
    ids = [pk for pk, _, _ in before]
    if source.fingerprints.filter(pk__in=ids).count() != len(ids):
        raise Conflict("Its wordings have been moved again since. Undo that first.")
    if target.status == MERGED and not source.fingerprints.exclude(pk__in=ids).exists():
        raise Conflict("This gap's own wordings have been split off since. Undo that first.")
    if any(is_lead for _, _, is_lead in before):  # the earlier lead takes its place again
        target.fingerprints.filter(is_lead=True).update(is_lead=False)
    for pk, method, is_lead in before:
        Fingerprint.objects.filter(pk=pk).update(group=target, match_method=method, is_lead=is_lead)
    Report.objects.filter(fingerprint__in=ids).update(group=target)


def _inherit(heir: GapGroup, other: GapGroup) -> None:
    heir.teams.add(*other.teams.all())
    heir.is_routed = heir.is_routed or other.is_routed
    heir.waiting_since = heir.waiting_since or other.waiting_since
    heard = [Listener(group=heir, destination_id=e.destination_id, weekly=e.weekly) for e in other.listeners.all()]
    Listener.objects.bulk_create(heard, ignore_conflicts=True)


def _retire(group: GapGroup, survivor: GapGroup) -> None:
    group.status, group.merged_into = MERGED, survivor
    group.occurrence_count = 0
    group.is_doubted = False
    group.save()
    _recount(survivor)


def _recount(*groups: GapGroup) -> None:
    for group in groups:
        lead = group.fingerprints.defer("vector").order_by("-is_lead", "pk")[0]
        Fingerprint.objects.filter(pk=lead.pk, is_lead=False).update(is_lead=True)
        totals = group.reports.aggregate(count=Count("pk"), first=Min("created_at"), last=Max("created_at"))
        group.question = lead.question
        group.occurrence_count = totals["count"]
        group.first_seen_at, group.last_seen_at = totals["first"], totals["last"]
        group.save()
        tags = {tag for some in group.reports.order_by().values_list("tags", flat=True).distinct() for tag in some}
        group.tags.exclude(name__in=tags).delete()
        GroupTag.objects.bulk_create([GroupTag(group=group, name=tag) for tag in tags], ignore_conflicts=True)


def similar_groups(group: GapGroup, user: User, *, most: int = 5) -> list[GapGroup]:
    """Those that came close to joining it, the closest first."""
    own = group.fingerprints.values("pk")
    pairs = Likeness.objects.filter(Q(one__in=own) | Q(other__in=own)).order_by("-cosine")
    ids = [pk for pair in pairs.values_list("one__group", "other__group")[:200] for pk in pair if pk != group.pk]
    found = GapGroup.objects.visible_to(user).in_bulk(ids)
    return [found[pk] for pk in dict.fromkeys(ids) if pk in found][:most]
