"""Merging and splitting gaps, and undoing either.

The risk is a question that ends up closed unanswered, or with a team that doesn't own it. So each gap that is
touched is settled again from its wordings, and whatever can't be kept whole is refused.
"""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Q, QuerySet

from feedback.gaps import decisions, moving
from feedback.gaps.decisions import decisions_of, standing
from feedback.gaps.locking import lock_project
from feedback.gaps.models import MERGED, MOST_ASKED, UNFINISHED, GapGroup, GroupChange, Likeness, MatchMethod
from kebivo.core.items.undo import what_happened
from kebivo.core.items.working import lock
from kebivo.core.models import User
from kebivo.lib.errors import Conflict, Refusal

Kind = GroupChange.Kind
MOST_MERGED = 50


@transaction.atomic
def merge_groups(group: GapGroup, *, into: GapGroup, by: User | None) -> GroupChange:
    """`into` gains the other's wordings, reports and decisions. With no person it is by meaning."""
    _lock(group, into)
    if group == into or (group.project_id, group.event_type) != (into.project_id, into.event_type):
        raise Refusal("Only two different gaps of one project and type can be merged.")
    if by:  # a wording that joins by meaning follows the hand-over, as a new report does
        _check_hand_over(group, into)
        _check_hand_over(into, group)
    wordings = list(group.fingerprints.defer("vector"))
    undo = {
        "status": group.status,
        "is_doubted": group.is_doubted,
        "wordings": moving.as_they_are(wordings),
        "own_wordings": list(into.fingerprints.values_list("pk", flat=True)),
        "before": decisions_of(into),
    }
    moving.move(wordings, into, MatchMethod.MANUAL if by else MatchMethod.SIMILAR)
    moving.share_listeners(group, into)
    decisions.take_on(into, group)
    moving.retire(group, into)
    moving.settle(into)
    undo["after"] = decisions_of(into)
    return into.history.create(kind=Kind.MERGED, actor=by, text=group.question[:1000], other=group, undo=undo)


def _check_hand_over(group: GapGroup, other: GapGroup) -> None:
    if group.handed_to_id and not set(other.team_ids()) <= {group.handed_to_id}:
        raise Refusal(
            f"“{group}” was handed to {group.handed_to} alone, and “{other}” isn't theirs alone. "
            "Hand both to one team, and then merge them."
        )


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
    """The wordings become an open group of their own. Nothing joins the two again by itself."""
    _lock(group)
    wordings = list(group.fingerprints.filter(pk__in=wording_ids).defer("vector").order_by("pk"))
    if not wordings or len(wordings) == group.fingerprints.count():
        raise Refusal("Tick the wordings that ask something else, and leave at least one here.")
    new = GapGroup.objects.create(
        project=group.project,
        event_type=group.event_type,
        question=wordings[0].question,
        handed_to_id=group.handed_to_id,
        topic_id=group.topic_id,
        waiting_since=decisions.news_since(group),
    )
    undo = {"wordings": moving.as_they_are(wordings), "before": decisions_of(group)}
    moving.move(wordings, new, MatchMethod.MANUAL)
    moving.share_listeners(group, new)
    _pass_on_merged_gaps(group, new)
    moving.settle(new)
    decisions.keep_snooze_length(group, new.occurrence_count)
    moving.settle(group)
    undo |= {"after": decisions_of(group), "other_after": decisions_of(new)}
    new.history.create(kind=Kind.OPENED, actor=by, text=f"Split off from: {group}")
    group.history.create(
        kind=Kind.SPLIT, actor=by, text="\n".join(w.question[:200] for w in wordings[:10]), other=new, undo=undo
    )
    return new


def _pass_on_merged_gaps(group: GapGroup, new: GapGroup) -> None:
    """The history, the fix, the topic and the old links of a gap that was merged in follow its question."""
    moved = set(new.fingerprints.values_list("pk", flat=True))
    merges = GroupChange.objects.filter(kind=Kind.MERGED, group__in=group.family_ids(), other__merged_into=group)
    for other_id, topic_id, undo in merges.values_list("other", "other__topic", "undo"):
        if undo and any(is_lead and pk in moved for pk, _, is_lead in undo["wordings"]):
            GapGroup.objects.filter(pk=other_id).update(merged_into=new)
            new.topic_id = topic_id or new.topic_id


@transaction.atomic
def undo_regrouping(change: GroupChange, *, by: User) -> None:
    lock_project(change.group.project_id)
    change.refresh_from_db()
    if not (change.undo and change.other):
        raise Conflict("This has been undone already.")
    if change.kind == Kind.MERGED:
        _undo_merge(change, change.group, change.other, by)
    else:
        _undo_split(change, change.group, change.other, by)
    change.undo = None
    change.save(update_fields=["undo"])
    change.group.history.create(kind=Kind.UNDONE, actor=by, text=f"{change}: {change.other}")


def _undo_merge(change: GroupChange, group: GapGroup, other: GapGroup, by: User) -> None:
    """A change that an earlier release made has no `before` and `after`, as it carried no decisions over."""
    undo = change.undo or {}
    _lock(group)
    lock(other)
    _check_undecided(group, change, "after", advice="To take the two apart, split off the other's wordings.")
    moving.put_back(undo["wordings"], source=group, target=other)
    if "before" in undo:
        before, after = undo["before"], undo["after"]
        carried_over = standing(before) != standing(after) or before["snoozed_until"] != after["snoozed_until"]
        if carried_over and not set(group.fingerprints.values_list("pk", flat=True)) <= set(undo["own_wordings"]):
            raise Conflict("Other wordings have joined this gap since. Take those out first.")
        decisions.give_back(group, before=before, after=after, reports_lost=other.reports.count())
    other.status, other.is_doubted, other.merged_into = undo["status"], undo.get("is_doubted", False), None
    moving.share_listeners(group, other)
    moving.settle(other)
    moving.settle(group)
    other.history.create(kind=Kind.UNDONE, actor=by, text=f"It is no longer part of: {group}")


def _undo_split(change: GroupChange, group: GapGroup, other: GapGroup, by: User) -> None:
    undo = change.undo or {}
    _lock(group, other)
    if not GapGroup.objects.visible_to(by).filter(pk=other.pk).exists():
        raise Conflict("The gap that was split off is another team's now, so you can't take it back.")
    if group.handed_to_id != other.handed_to_id:
        raise Conflict("One of the two gaps has been handed to a team since, so they stay apart.")
    advice = "To join the two again, merge them."
    _check_undecided(group, change, "after", advice=advice)
    _check_undecided(other, change, "other_after", advice=f"That was in the gap that was split off. {advice}")
    moving.put_back(undo["wordings"], source=other, target=group)
    joined = list(other.fingerprints.defer("vector"))
    if joined and (group.status not in UNFINISHED or other.standing_regroupings()):
        raise Conflict(f"Other wordings have joined the gap that was split off. {advice}")
    moving.move(joined, group, MatchMethod.MANUAL)
    if "before" in undo:
        decisions.give_back(group, before=undo["before"], after=undo["after"], reports_lost=0)
    moving.share_listeners(other, group)
    moving.retire(other, group)
    moving.settle(group)


def _check_undecided(group: GapGroup, change: GroupChange, side: str, *, advice: str) -> None:
    then = (change.undo or {}).get(side)
    if then and standing(then) != standing(decisions_of(group)):
        since = [str(line) for line in group.history.filter(at__gt=change.at)]
        raise Conflict(f"This can't be undone. {what_happened(since)} {advice}")


def _lock(*groups: GapGroup) -> None:
    lock_project(groups[0].project_id)
    for group in sorted(groups, key=lambda group: group.pk):
        lock(group)
        if group.status == MERGED:
            raise Conflict("One of these gaps has been merged into another meanwhile, so nothing was changed.")
        moving.record_present_teams(group)


def similar_groups(group: GapGroup, user: User, *, most: int = 5) -> list[GapGroup]:
    """Those that came close to joining it, the closest first."""
    own = group.fingerprints.values("pk")
    pairs = Likeness.objects.filter(Q(one__in=own) | Q(other__in=own)).order_by("-cosine")
    ids = [pk for pair in pairs.values_list("one__group", "other__group")[:200] for pk in pair if pk != group.pk]
    found = GapGroup.objects.visible_to(user).in_bulk(ids)
    return [found[pk] for pk in dict.fromkeys(ids) if pk in found][:most]
