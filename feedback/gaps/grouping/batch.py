"""What a batch of reports does to their groups, gathered in memory and saved in a fixed number of queries."""

from collections import defaultdict
from uuid import UUID

from django.utils import timezone

from feedback.gaps.grouping import fingerprints
from feedback.gaps.models import (
    UNFINISHED,
    EventType,
    Fingerprint,
    GapGroup,
    GroupChange,
    GroupTag,
    Listener,
    MatchMethod,
    Report,
    Rule,
)
from feedback.gaps.notices import report_notice
from feedback.gaps.routing import Route
from feedback.gaps.rules import router_of
from kebivo.core.bulk import update_rows
from kebivo.core.models import Project
from kebivo.core.notifications.outbox import Notice, queue_notices
from kebivo.core.retention import REMOVED

AT_ONCE = (Rule.Notify.NEW_GROUPS, Rule.Notify.EVERY_REPORT)
CHANGING = (
    *("question", "status", "occurrence_count", "reopen_count", "first_seen_at", "last_seen_at"),
    *("is_routed", "is_doubted", "snoozed_until", "wakes_at_count", "waiting_since", "is_by_hand"),
)


def _first_model(report: Report) -> str:
    return "" if report.event_type == EventType.GAP else fingerprints.NO_MODEL


class Batch:
    def __init__(self, project: Project, groups: list[GapGroup]) -> None:
        self.project, self.router = project, router_of(project)
        self.old_groups, self.new_groups = groups, list[GapGroup]()
        self.joinable = {group.pk for group in groups if group.status != GapGroup.Status.DISMISSED}
        self.groups = {group.pk: group for group in groups}
        self.told: dict[UUID, set[int]] = defaultdict(set)
        for listener in Listener.objects.filter(group__in=groups, weekly=False):
            self.told[listener.group_id].add(listener.destination_id)
        self.wordings: list[Fingerprint] = []
        self.recalled: list[Fingerprint] = []
        self.links: list[tuple[Report, Fingerprint]] = []
        self.history: list[GroupChange] = []
        self.notices: list[tuple[Notice, int]] = []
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
        report.state, report.group_id = Report.State.GROUPED, group.pk
        self.links.append((report, fingerprint))
        if fingerprint.question == REMOVED != report.question:  # retention had dropped it
            fingerprint.question, fingerprint.model = report.question, _first_model(report)
            self.recalled.append(fingerprint)
        group.question = report.question if group.question == REMOVED else group.question
        group.occurrence_count += 1
        group.first_seen_at = min(group.first_seen_at, report.created_at)
        group.last_seen_at = max(group.last_seen_at, report.created_at)
        self.tags.update((group.pk, tag) for tag in report.tags)
        self.teams.update((group.pk, team_id) for team_id in route.team_ids if not group.handed_to_id)
        group.is_routed |= not route.is_fallback
        self.listeners.update((group.pk, each, True) for each in route.destination_ids(Rule.Notify.WEEKLY_DIGEST))
        if is_live:
            self._wake_if_due(group)
            self._tell(report, group, route, came_back=self._reopen_if_due(report, group))

    def _wake_if_due(self, group: GapGroup) -> None:
        if group.is_snoozed and group.wakes_at_count and group.occurrence_count >= group.wakes_at_count:
            group.snoozed_until = group.wakes_at_count = group.waiting_since = None
            group.is_by_hand = True
            what = "Asked often enough to end its snooze"
            self.history.append(GroupChange(group=group, kind=GroupChange.Kind.WORKED, what=what))
        group.waiting_since = group.waiting_since or timezone.now()

    def _reopen_if_due(self, report: Report, group: GapGroup) -> bool:
        # A report that was still waiting when the fix was made says nothing about the fix.
        if group.status != GapGroup.Status.RESOLVED or (group.resolved_at and report.created_at < group.resolved_at):
            return False
        group.status, group.is_doubted, group.waiting_since = GapGroup.Status.OPEN, False, timezone.now()
        group.reopen_count, group.is_by_hand = group.reopen_count + 1, False
        self.history.append(GroupChange(group=group, kind=GroupChange.Kind.REOPENED, text="It was reported again."))
        return True

    def _tell(self, report: Report, group: GapGroup, route: Route, *, came_back: bool) -> None:
        told, audience = self.told[group.pk], route.destination_ids(Rule.Notify.EVERY_REPORT)
        if came_back:
            # Whoever fixed it hears, also when this report's tags lead elsewhere or the group was imported.
            earlier = self.router.route([tag.name for tag in group.tags.all()], group.event_type)
            audience |= told | route.destination_ids(*AT_ONCE) | earlier.destination_ids(*AT_ONCE)
        elif group.status in UNFINISHED:
            audience |= route.destination_ids(Rule.Notify.NEW_GROUPS) - told
        if audience:
            teams = {group.handed_to_id} if group.handed_to_id else route.team_ids
            notice = report_notice(self.project, group, report, came_back=came_back, teams=teams)
            self.notices += [(notice, destination_id) for destination_id in sorted(audience)]
            self.listeners.update((group.pk, destination_id, False) for destination_id in audience - told)
            told |= audience

    def save(self) -> None:
        GapGroup.objects.bulk_create(self.new_groups)
        touched = {report.group_id for report, _ in self.links}
        update_rows(
            [group for group in self.old_groups if group.pk in touched],
            CHANGING,
        )
        Fingerprint.objects.bulk_create(self.wordings)
        update_rows(self.recalled, ["question", "model"])
        for report, fingerprint in self.links:
            report.fingerprint_id = fingerprint.pk
        GroupChange.objects.bulk_create(self.history)
        GroupTag.objects.bulk_create([GroupTag(group_id=g, name=name) for g, name in self.tags], ignore_conflicts=True)
        owned = GapGroup.teams.through
        owned.objects.bulk_create([owned(gapgroup_id=g, team_id=team) for g, team in self.teams], ignore_conflicts=True)
        listeners = [Listener(group_id=g, destination_id=to, weekly=weekly) for g, to, weekly in self.listeners]
        Listener.objects.bulk_create(listeners, ignore_conflicts=True)
        queue_notices(self.notices)
