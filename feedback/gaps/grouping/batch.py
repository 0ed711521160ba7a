"""What a batch of reports does to their groups, gathered in memory and saved in a fixed number of queries.

Only a group that comes back takes queries of its own.
"""

from collections import defaultdict
from uuid import UUID

from django.utils import timezone

from feedback.gaps import transitions
from feedback.gaps.closest_notes import Search
from feedback.gaps.grouping import fingerprints
from feedback.gaps.grouping.unmatched import Unmatched
from feedback.gaps.models import (
    UNFINISHED,
    EventType,
    Fingerprint,
    GapGroup,
    GroupChange,
    GroupTag,
    Listener,
    MatchMethod,
    PutOffRouting,
    Report,
    Routing,
    Rule,
)
from feedback.gaps.notices import ReportNotice, destinations_of, tell_listeners
from feedback.gaps.routing import Choice, Route
from feedback.gaps.rules import router_of
from feedback.topics.upkeep import mark_changed, mark_reworded
from kebivo.core.blanking import REMOVED
from kebivo.core.bulk import update_rows
from kebivo.core.models import Project
from kebivo.core.notifications.outbox import announce

CHANGING = ("question", "occurrence_count", "first_seen_at", "last_seen_at", "is_routed", *transitions.MOVED)


def _first_model(report: Report) -> str:
    """A gap waits for a model to give it a vector. A correction is never grouped by meaning."""
    return "" if report.event_type == EventType.GAP else fingerprints.NO_MODEL


class Batch:
    def __init__(self, project: Project, groups: list[GapGroup], *, digests: list[str], search: Search | None) -> None:
        self.project, self.router = project, router_of(project)
        self.unmatched = Unmatched(self.router, search, groups=groups, digests=digests)
        self.old_groups, self.new_groups = groups, list[GapGroup]()
        self.joinable = {group.pk for group in groups if group.status != GapGroup.Status.DISMISSED}
        self.groups = {group.pk: group for group in groups}
        self.told: dict[UUID, set[int]] = defaultdict(set)
        for listener in Listener.objects.filter(group__in=groups, weekly=False):
            self.told[listener.group_id].add(listener.destination_id)
        self.owners: dict[UUID, set[int]] = defaultdict(set)
        for owned in GapGroup.teams.through.objects.filter(gapgroup__in=groups):
            self.owners[owned.gapgroup_id].add(owned.team_id)
        self.choices: list[tuple[Fingerprint, set[Choice]]] = []
        self.wordings: list[Fingerprint] = []
        self.recalled: list[Fingerprint] = []
        self.links: list[tuple[Report, Fingerprint]] = []
        self.history: list[GroupChange] = []
        self.notices: list[ReportNotice] = []
        self.tags: set[tuple[UUID, str]] = set()
        self.teams: set[tuple[UUID, int]] = set()
        self.listeners: set[tuple[UUID, int, bool]] = set()

    def open_group(self, report: Report) -> GapGroup:
        group = GapGroup(project=self.project, event_type=report.event_type, question=report.question)
        group.first_seen_at = group.last_seen_at = report.created_at
        self.groups[group.pk] = group
        self.new_groups.append(group)
        self.joinable.add(group.pk)
        self.history.append(GroupChange(group=group, kind=GroupChange.Kind.OPENED, at=report.created_at))
        return group

    def add_wording(self, report: Report, digest: str, *, joins: UUID | None) -> Fingerprint:
        self.wordings.append(
            Fingerprint(
                project_id=self.project.pk,
                version=fingerprints.VERSION,
                digest=digest,
                group_id=joins or self.open_group(report).pk,
                question=report.question,
                match_method=MatchMethod.SIMILAR if joins else MatchMethod.EXACT,
                is_lead=not joins,
                model=_first_model(report),
            )
        )
        return self.wordings[-1]

    def add_report(self, report: Report, fingerprint: Fingerprint, *, is_live: bool) -> None:
        group, route = self.groups[fingerprint.group_id], self.router.route(report.tags, report.event_type)
        if report.for_team:
            route = self.router.with_listeners(self.unmatched.route_to(group, report.for_team), report.event_type)
        elif route.is_fallback and (placed := self.unmatched.route(group, fingerprint.digest)):
            route = self.router.with_listeners(placed, report.event_type)
        self.unmatched.remember(group, fingerprint.digest, route)
        report.state, report.group_id = Report.State.GROUPED, group.pk
        self.links.append((report, fingerprint))
        # Where retention has dropped the question, a repeat brings it back.
        if fingerprint.question == REMOVED and report.question != REMOVED:
            fingerprint.question, fingerprint.model = report.question, _first_model(report)
            self.recalled.append(fingerprint)
        if group.question == REMOVED:
            group.question = report.question
        group.occurrence_count += 1
        group.first_seen_at = min(group.first_seen_at, report.created_at)
        group.last_seen_at = max(group.last_seen_at, report.created_at)
        self.tags.update((group.pk, tag) for tag in report.tags)
        self.choices.append((fingerprint, route.choices))
        if group.handed_to_id:
            route = route.without_others_than([group.handed_to_id])
        else:
            self.teams.update((group.pk, team_id) for team_id in route.team_ids)
            self.owners[group.pk] |= route.team_ids
        if route.is_by_rule:
            group.is_routed = True
        self.listeners.update((group.pk, each, True) for each in route.destination_ids(Rule.Notify.WEEKLY_DIGEST))
        if is_live:
            self._make_news(report, group, route)

    def _make_news(self, report: Report, group: GapGroup, route: Route) -> None:
        if woken := transitions.wake_if_asked_enough(group):
            self.history.append(woken)
        if group.waiting_since is None:  # it is new, or was only ever imported
            group.waiting_since = timezone.now()
        told = self.told[group.pk]
        came_back = group.was_resolved_by(report.created_at)
        if came_back:
            self.history.append(transitions.reopen(group, by=None, why="It was reported again."))
            # Whoever fixed it hears, also when this report's tags lead elsewhere or the group was imported.
            due = route.told_at_once | destinations_of(group, self.router)
        else:
            due = route.due_a_report(told=told, is_unfinished=group.status in UNFINISHED)
        if not (due or (came_back and group.handed_to_id)):
            return
        self.notices.append(
            ReportNotice(
                project=self.project,
                group=group,
                report=report,
                times_asked=group.occurrence_count,
                came_back=came_back,
                earlier_fix=group.resolution if came_back else "",
                destination_ids=frozenset(due),
                team_ids=frozenset(self.owners[group.pk]),
            )
        )
        self.listeners.update((group.pk, destination_id, False) for destination_id in due - told)
        told.update(due)

    def save(self) -> None:
        GapGroup.objects.bulk_create(self.new_groups)
        touched = {report.group_id for report, _ in self.links}
        update_rows([group for group in self.old_groups if group.pk in touched], CHANGING)
        Fingerprint.objects.bulk_create(self.wordings)
        update_rows(self.recalled, ["question", "model"])
        mark_reworded(*(self.groups[wording.group_id].topic_id for wording in self.wordings))
        mark_changed(*(self.groups[wording.group_id].topic_id for wording in self.recalled))
        for report, fingerprint in self.links:
            report.fingerprint_id = fingerprint.pk
        GroupChange.objects.bulk_create(self.history + self.unmatched.history)
        PutOffRouting.objects.bulk_create(self.unmatched.put_off)
        GroupTag.objects.bulk_create([GroupTag(group_id=g, name=name) for g, name in self.tags], ignore_conflicts=True)
        owned = GapGroup.teams.through
        owned.objects.bulk_create([owned(gapgroup_id=g, team_id=team) for g, team in self.teams], ignore_conflicts=True)
        listeners = [Listener(group_id=g, destination_id=to, weekly=weekly) for g, to, weekly in self.listeners]
        Listener.objects.bulk_create(listeners, ignore_conflicts=True)
        self._save_routings()
        announce(*(notice for notice in self.notices if not notice.goes_to_team))
        for notice in self.notices:
            if notice.goes_to_team:
                tell_listeners(notice, notice.group)

    def _save_routings(self) -> None:
        wanted = {(wording.pk, *choice) for wording, choices in self.choices for choice in choices}
        columns = ("wording_id", *Choice._fields)
        stored = Routing.objects.filter(wording__in={wording.pk for wording, _ in self.choices})
        new = wanted - set(stored.values_list(*columns))
        Routing.objects.bulk_create(Routing(**dict(zip(columns, row, strict=True))) for row in new)
