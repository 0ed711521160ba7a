"""One summary a week for each project and destination that a `weekly_digest` rule names."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time, timedelta
from typing import Any, NamedTuple, Self

from django.conf import settings
from django.db.models import Count, Model, Q, QuerySet
from django.utils import timezone

from feedback.gaps.models import UNFINISHED, GapGroup, GroupChange, Rule
from feedback.gaps.quoting import question_for
from kebivo.core.links import console_url
from kebivo.core.models import Delivery, Destination, Project, Team
from kebivo.core.notifications.channels.webhook import config_of
from kebivo.core.notifications.notices import BaseNotice, Wording, subject_of, subjects_of
from kebivo.core.notifications.openings import weekly_openings
from kebivo.core.notifications.outbox import announce, reaches_anyone
from kebivo.core.notifications.privacy import UNLIMITED, Privacy
from kebivo.core.notifications.recipients import Audience
from kebivo.lib.dates import monday_of
from kebivo.lib.text import count, iso

WEEK = timedelta(days=7)
SENT_AFTER = timedelta(hours=8)


def latest_week_end(now: datetime) -> datetime:
    """The Monday midnight, in UTC, that ends the last week whose digest is due."""
    day = (now - SENT_AFTER).astimezone(UTC).date()
    return datetime.combine(monday_of(day), time(), UTC)


def due_digests(now: datetime) -> set[tuple[Project, Destination]]:
    end = latest_week_end(now)
    rules = Rule.objects.filter(notify=Rule.Notify.WEEKLY_DIGEST, created_at__lt=end, project__is_active=True)
    return {
        (rule.project, destination)
        for rule in rules.select_related("project").prefetch_related("to")
        for destination in rule.to.all()
        if not destination.deliveries.filter(key=_key(rule.project, end)).exists()
        and reaches_anyone(_readers(destination.pk))
    }


def queue_weekly_digests(now: datetime | None = None) -> None:
    now = now or timezone.now()
    for project, destination in due_digests(now):
        announce(_digest(project, destination, latest_week_end(now)))


def _key(project: Project, end: datetime) -> str:
    return f"weekly:{project.pk}:{end:%Y-%m-%d}"


def _readers(destination_id: int) -> Audience:
    """The totals are for all of them. Each group is listed only for those who may hear of it."""
    return Audience(destination_ids=frozenset([destination_id]), is_for_anyone=True)


class Totals(NamedTuple):
    still_open: int
    resolved: int
    reopened: int


@dataclass(frozen=True, kw_only=True)
class WeeklyDigestNotice(BaseNotice):
    kind = "weekly_digest"
    event_types = {"weekly_digest": "Weekly digest"}

    project: Project
    destination_id: int
    end: datetime
    totals: Totals
    top: dict[GapGroup, int]
    """The most asked groups, in order, each with its reports in that week."""
    is_cut_short: bool
    figures_for: frozenset[int | None] = frozenset()
    """The teams whose figures it opens with. None among them stands for the whole project."""

    @classmethod
    def load(cls, delivery: Delivery) -> Self:
        facts, groups = delivery.facts, _groups_for(delivery.destination).prefetch_related("teams")
        project = subject_of(delivery, Project.objects.all())
        return cls(
            project=project,
            destination_id=delivery.destination_id,
            end=datetime.fromisoformat(facts["end"]),
            totals=Totals(**facts["totals"]),
            is_cut_short=facts["is_cut_short"],
            top={group: facts["asked"][str(group.pk)] for group in subjects_of(delivery, groups)},
            figures_for=_teams_served(project, delivery.destination),
        )

    def key(self) -> str:
        return _key(self.project, self.end)

    def about(self) -> list[Model]:
        return [self.project, *self.top]

    def facts(self) -> dict[str, Any]:
        asked = {str(group.pk): times for group, times in self.top.items()}
        return {
            "end": self.end.isoformat(),
            "totals": self.totals._asdict(),
            "asked": asked,
            "is_cut_short": self.is_cut_short,
        }

    def audience(self) -> Audience:
        """Each destination has a digest of its own, for as long as a rule asks for one."""
        rules = self.project.rules.filter(notify=Rule.Notify.WEEKLY_DIGEST, to=self.destination_id)
        return _readers(self.destination_id) if rules.exists() else Audience()

    def item_audiences(self) -> set[Audience]:
        return {self._owners_of(group) for group in self.top} | set(map(self._members_of, self.figures_for))

    def _members_of(self, team_id: int | None) -> Audience:
        """Of the people whom Kebivo knows, only administrators may hear of what is no team's."""
        teams = frozenset([team_id] if team_id else [])
        return Audience(destination_ids=frozenset([self.destination_id]), team_ids=teams)

    def _owners_of(self, group: GapGroup) -> Audience:
        teams = frozenset(team.pk for team in group.teams.all())
        return Audience(destination_ids=frozenset([self.destination_id]), team_ids=teams)

    def narrowed_to(self, audiences: Collection[Audience]) -> Self:
        theirs = {group: times for group, times in self.top.items() if self._owners_of(group) in audiences}
        teams = frozenset(team_id for team_id in self.figures_for if self._members_of(team_id) in audiences)
        return replace(self, top=theirs, figures_for=teams)

    def wording(self) -> Wording:
        return self.wording_within(UNLIMITED)

    def wording_within(self, privacy: Privacy) -> Wording:
        start, (still_open, resolved, reopened) = self.end - WEEK, self.totals
        summary = (
            f"{self.project.name}, week from {start.day} {start:%B}: "
            f"{still_open:,} open, {resolved:,} resolved, {reopened:,} reopened."
        )
        entries = [_entry(group, times, privacy) for group, times in self.top.items()]
        if self.is_cut_short:
            entries.append("Only the most asked are listed. The rest are in Kebivo.")
        teams = None if None in self.figures_for else [pk for pk in self.figures_for if pk]
        figures = weekly_openings(self.end, team_ids=teams, project=self.project) if self.figures_for else []
        return Wording(
            subject=f"[Weekly digest] {self.project.name} — {count(still_open, 'open gap')}",
            text="\n\n".join([*figures, summary, *entries]),
            url=f"{settings.BASE_URL}/admin/feedback/gapgroup/",
        )

    def payload(self) -> dict[str, Any]:
        return {
            "event_type": "weekly_digest",
            "project": {"id": str(self.project.pk), "name": self.project.name},
            "period": {"start": iso(self.end - WEEK), "end": iso(self.end)},
            "top_groups": [_top_group(group, times) for group, times in self.top.items()],
            "open_group_count": self.totals.still_open,
            "resolved_count": self.totals.resolved,
            "reopened_count": self.totals.reopened,
            "test": False,
        }


NOTICES = [WeeklyDigestNotice]


def _groups_for(destination: Destination) -> QuerySet[GapGroup]:
    groups = GapGroup.objects.filter(listeners__destination=destination, listeners__weekly=True)
    return groups.of_teams([destination.team_id]) if destination.team_id else groups


def _teams_served(project: Project, destination: Destination) -> frozenset[int | None]:
    """Those that its weekly rules are for. A rule with neither a team nor tags is for the whole project."""
    if destination.team_id:
        return frozenset([destination.team_id])
    rules = list(project.rules.filter(notify=Rule.Notify.WEEKLY_DIGEST, to=destination))
    if any(not (rule.team_id or rule.tags) for rule in rules):
        return frozenset([None, *Team.objects.values_list("pk", flat=True)])
    return frozenset(rule.team_id for rule in rules if rule.team_id)


def _digest(project: Project, destination: Destination, end: datetime) -> WeeklyDigestNotice:
    start = end - WEEK
    groups = _groups_for(destination).filter(project=project)
    unfinished = groups.filter(status__in=UNFINISHED)
    asked = Count("reports", filter=Q(reports__created_at__gte=start, reports__created_at__lt=end))
    top = unfinished.filter(last_seen_at__gte=start).annotate(asked=asked).filter(asked__gt=0).order_by("-asked", "id")
    changes = GroupChange.objects.filter(group__in=groups, at__gte=start, at__lt=end).values("group").distinct()
    length = config_of(destination).digest_length
    most_asked = list(top[: length + 1])
    return WeeklyDigestNotice(
        project=project,
        destination_id=destination.pk,
        end=end,
        totals=Totals(
            still_open=unfinished.count(),
            resolved=changes.filter(kind=GroupChange.Kind.RESOLVED).count(),
            reopened=changes.filter(kind=GroupChange.Kind.REOPENED).count(),
        ),
        top={group: vars(group)["asked"] for group in most_asked[:length]},
        is_cut_short=len(most_asked) > length,
    )


def _entry(group: GapGroup, times: int, privacy: Privacy) -> str:
    heading = f"{group.get_event_type_display()}, {count(times, 'report')}"
    if question := question_for(group, privacy):
        heading += f": {privacy.quote(question, 200)}"
    return f"{heading}\n{console_url(group)}"


def _top_group(group: GapGroup, times: int) -> dict[str, object]:
    return {
        "group_id": str(group.pk),
        "question": group.question[:1000],
        "occurrences": times,
        "last_seen_at": iso(group.last_seen_at),
        "url": console_url(group),
    }
