"""Moves wordings between groups, and works out again all that follows from a group's wordings.

The caller holds the project's lock and the groups'.
"""

from typing import Any

from django.db.models import Count, Max, Min

from feedback.gaps import transitions
from feedback.gaps.models import MERGED, Fingerprint, GapGroup, GroupTag, Listener, Report, Routing
from feedback.topics.upkeep import mark_changed, reset_subject
from kebivo.core.items.claims import release_if_lost
from kebivo.lib.errors import Conflict


def as_they_are(wordings: list[Fingerprint]) -> list[Any]:
    return [[each.pk, each.match_method, each.is_lead] for each in wordings]


def move(wordings: list[Fingerprint], target: GapGroup, method: str) -> None:
    ids = [each.pk for each in wordings]
    Fingerprint.objects.filter(pk__in=ids).update(group=target, match_method=method, is_lead=False)
    Report.objects.filter(fingerprint__in=ids).update(group=target)


def put_back(before: list[Any], *, source: GapGroup, target: GapGroup) -> None:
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


def record_present_teams(group: GapGroup) -> None:
    """A program may have set a group's teams itself. Its wordings take that with them, as if a rule had said it."""
    if group.handed_to_id:
        return
    present, routed = set(group.team_ids()), group.routed_team_ids()
    group.routings().filter(team__in=routed - present).delete()
    Routing.objects.bulk_create(
        Routing(wording_id=wording_id, team_id=team_id, by_rule=group.is_routed)
        for team_id in present - routed
        for wording_id in group.fingerprints.values_list("pk", flat=True)
    )


def share_listeners(source: GapGroup, target: GapGroup) -> None:
    """Whoever has been told of a wording isn't told again because it moved. `settle` drops the others."""
    told = source.listeners.filter(weekly=False).values_list("destination", flat=True)
    listeners = [Listener(group=target, destination_id=pk, weekly=False) for pk in told]
    Listener.objects.bulk_create(listeners, ignore_conflicts=True)


def retire(group: GapGroup, survivor: GapGroup) -> None:
    group.status, group.merged_into = MERGED, survivor
    group.occurrence_count = 0
    group.is_doubted = False
    group.save()
    mark_changed(group.topic_id)


def settle(group: GapGroup) -> None:
    """Saves the group with the counts, tags, teams and listeners of the wordings that it has now."""
    _recount(group)
    if group.status == GapGroup.Status.RESOLVED and not group.was_fixed_since(group.last_seen_at):
        transitions.reopen(group, by=None, why="It has been asked since it was resolved.").save()
        group.is_by_hand = True  # no notice tells of this, so people's own mail must
    if woken := transitions.wake_if_asked_enough(group):
        woken.save()
    _save_with_teams(group)


def settle_smaller(group: GapGroup) -> None:
    """After it has only lost reports, which is no reason to reopen or wake it."""
    _recount(group)
    _save_with_teams(group)


def _save_with_teams(group: GapGroup) -> None:
    group.is_routed = group.routings().filter(by_rule=True).exists()
    group.save()
    mark_changed(group.topic_id)
    group.set_teams([group.handed_to_id] if group.handed_to_id else list(group.routed_team_ids()))
    release_if_lost(group)


def _recount(group: GapGroup) -> None:
    lead = group.fingerprints.defer("vector").order_by("-is_lead", "pk")[0]
    Fingerprint.objects.filter(pk=lead.pk, is_lead=False).update(is_lead=True)
    totals = group.reports.aggregate(count=Count("pk"), first=Min("created_at"), last=Max("created_at"))
    was_asked, group.question = group.question, lead.question
    if was_asked != group.question or not group.subject:
        reset_subject(group)
    group.occurrence_count = totals["count"]
    group.first_seen_at, group.last_seen_at = totals["first"], totals["last"]
    tags = {tag for some in group.reports.order_by().values_list("tags", flat=True).distinct() for tag in some}
    group.tags.exclude(name__in=tags).delete()
    GroupTag.objects.bulk_create([GroupTag(group=group, name=tag) for tag in tags], ignore_conflicts=True)
