import math
from collections.abc import Collection
from datetime import datetime
from functools import cached_property
from typing import Any, Self
from uuid import UUID

from django.db import models
from django.dispatch import Signal
from django.utils import timezone

from feedback.gaps.models.history import GroupChange
from feedback.gaps.models.listeners import Listener
from feedback.gaps.models.routings import Routing
from feedback.gaps.models.wordings import Fingerprint
from feedback.gaps.models.work import AgentShare, GapWork, Work
from kebivo.core.ids import new_id
from kebivo.core.models import Project, Team, User
from kebivo.core.models.work_items import WorkItem, WorkQuerySet, is_awake
from kebivo.lib.errors import Conflict
from kebivo.lib.text import count, one_line


class EventType(models.TextChoices):
    GAP = "knowledge_gap", "Knowledge gap"
    CORRECTION = "knowledge_correction", "Submitted correction (unverified)"


class GroupStatus(models.TextChoices):
    OPEN = "open", "Open"
    IN_PROGRESS = "in_progress", "In progress"
    RESOLVED = "resolved", "Resolved"
    DISMISSED = "dismissed", "Dismissed"


MERGED = "merged"
"""The status of a group that lives on in another. Its row stays, so that links work and the merge can be undone."""
UNFINISHED = (GroupStatus.OPEN.value, GroupStatus.IN_PROGRESS.value)
MOST_ASKED = ("-occurrence_count", "-last_seen_at", "-id")

teams_set = Signal()
"""Sent with the `group`, after a hand-over or a regrouping, so that what higher apps keep of it can follow."""


def _as_column(condition: models.Q) -> models.Expression:
    return models.ExpressionWrapper(condition, models.BooleanField())


class GapGroupQuerySet(WorkQuerySet["GapGroup"]):
    def of_teams(self, team_ids: Collection[int]) -> Self:
        owned = GapGroup.teams.through.objects.filter(gapgroup=models.OuterRef("pk"), team__in=team_ids)
        return self.filter(models.Exists(owned))

    def unfinished(self) -> Self:
        return self.filter(is_unfinished=True)

    def waiting(self) -> Self:
        return self.unfinished().filter(is_awake())

    def about_note(self, note_id: int) -> Self:
        """The open ones whose work lies in this note."""
        return self.unfinished().filter(work__note=note_id)

    def with_work(self, kind: str) -> Self:
        is_unchecked = models.Q(work=None) if kind == Work.LOOK else models.Q(pk__in=[])
        return self.unfinished().filter(models.Q(work__kind=kind) | is_unchecked)

    def untold(self, destination_ids: Collection[int]) -> Self:
        told = Listener.objects.filter(group=models.OuterRef("pk"), destination__in=destination_ids)
        return self.filter(models.Q(is_by_hand=True) | ~models.Exists(told))

    def most_pressing(self, number: int) -> list["GapGroup"]:
        ranked = self.order_by(*MOST_ASKED)
        return [*ranked[:number], *ranked.filter(has_come_back=True)[:number]]


class GapGroup(WorkItem):
    """One question, however often it was reported: the thing that an owner fixes."""

    Status = GroupStatus

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    project = models.ForeignKey(Project, models.PROTECT, related_name="gap_groups", db_index=False)
    event_type = models.CharField("type", max_length=30, choices=EventType, default=EventType.GAP)
    question = models.TextField()
    status = models.CharField(max_length=20, choices=GroupStatus, default=GroupStatus.OPEN)
    occurrence_count = models.PositiveIntegerField("times asked", default=0)
    reopen_count = models.PositiveIntegerField(default=0)
    first_seen_at = models.DateTimeField("first asked", default=timezone.now)
    last_seen_at = models.DateTimeField("last asked", default=timezone.now)
    resolved_at = models.DateTimeField(null=True, blank=True)
    resolution = models.TextField(blank=True, help_text="The note on the latest fix, kept when the group comes back.")
    merged_into = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    teams = models.ManyToManyField(Team, related_name="gap_groups", blank=True)
    is_routed = models.BooleanField(default=False)
    """A rule has matched one of its reports."""
    is_doubted = models.BooleanField(default=False)
    """It is resolved, but the note that holds the fix has gone or is stale."""
    wakes_at_count = models.PositiveIntegerField(null=True, blank=True)
    """While it is snoozed: the number of reports that ends the snooze."""
    topic = models.ForeignKey(
        "feedback.Topic", models.SET_NULL, null=True, blank=True, related_name="gaps", db_index=False
    )
    """None until the worker has placed it."""
    is_topic_by_hand = models.BooleanField(default=False, db_default=False)
    topic_before_move = models.ForeignKey(
        "feedback.Topic", models.SET_NULL, null=True, blank=True, related_name="+", db_index=False
    )
    subject = models.CharField(max_length=80, blank=True, default="", db_default="")
    """The words of its own question that best name its topic."""
    subject_fit = models.FloatField(default=0, db_default=0)
    """How well they do. Of the gaps that someone may see, the best names the topic for them."""
    # Columns of their own, as SQLite uses no partial index whose condition comes as a query's parameter.
    is_unfinished = models.GeneratedField(
        expression=_as_column(models.Q(status__in=UNFINISHED)), output_field=models.BooleanField(), db_persist=True
    )
    has_come_back = models.GeneratedField(
        expression=_as_column(models.Q(status__in=UNFINISHED, reopen_count__gt=0)),
        output_field=models.BooleanField(),
        db_persist=True,
    )

    UNDOABLE = (*WorkItem.UNDOABLE, "status", "resolved_at", "resolution", "wakes_at_count", "is_doubted")
    WAKING = (*WorkItem.WAKING, "wakes_at_count")

    objects = GapGroupQuerySet.as_manager()

    class Meta:
        verbose_name = "gap"
        constraints = [
            models.CheckConstraint(
                condition=models.Q(status__in=[*GroupStatus.values, MERGED]), name="known_group_status"
            )
        ]
        indexes = [
            models.Index(fields=MOST_ASKED, condition=models.Q(is_unfinished=True), name="groups_inbox"),
            models.Index(fields=MOST_ASKED, condition=models.Q(has_come_back=True), name="groups_come_back"),
            models.Index(fields=["id"], condition=models.Q(is_doubted=True), name="groups_doubted"),
            models.Index(
                fields=["snoozed_until"], condition=models.Q(snoozed_until__isnull=False), name="groups_snoozed"
            ),
            models.Index(fields=["merged_into"], condition=models.Q(merged_into__isnull=False), name="groups_merged"),
            models.Index(fields=["project", "status", "-occurrence_count", "-id"], name="groups_most_asked"),
            models.Index(fields=["project", "status", "-last_seen_at", "-id"], name="groups_latest"),
            models.Index(fields=["topic", "id"], name="groups_by_topic"),
            models.Index(fields=["topic", "-subject_fit", "id"], name="groups_naming_topic"),
        ]

    def __str__(self) -> str:
        return one_line(self.question, 80)

    @property
    def survivor(self) -> "GapGroup":
        return self.merged_into.survivor if self.merged_into else self

    def family_ids(self) -> list[UUID]:
        """Its own, and those of the gaps that live on in it. Their histories and fixes stay on their own rows."""
        family = latest = [self.pk]
        while latest := list(GapGroup.objects.filter(merged_into__in=latest).values_list("pk", flat=True)):
            family = family + latest
        return family

    @cached_property
    def shown_family_ids(self) -> list[UUID]:
        """For a page, whose cards share one reading."""
        return self.family_ids()

    @property
    def is_waiting(self) -> bool:
        return self.status in UNFINISHED and not self.is_snoozed

    @property
    def pressure(self) -> tuple[float, str]:
        asked = count(self.occurrence_count, "time")
        score = 40 + 10 * math.log2(self.occurrence_count or 1)  # each doubling adds 10
        if self.reopen_count:
            return score + 40, f"Came back; asked {asked}"
        if self.event_type == EventType.CORRECTION:
            return score, f"{EventType.CORRECTION.label}, {asked}"
        return score, f"Asked {asked}"

    def was_resolved_by(self, moment: datetime) -> bool:
        """It is resolved, and was so at that moment. Nothing from before a fix says anything about the fix."""
        return self.status == GroupStatus.RESOLVED and (self.resolved_at is None or self.resolved_at <= moment)

    def was_fixed_since(self, moment: datetime) -> bool:
        return self.resolved_at is None or self.resolved_at >= moment

    def wake(self) -> None:
        super().wake()
        self.wakes_at_count = None

    def wordings(self) -> "models.QuerySet[Fingerprint]":
        """The most asked first."""
        return self.fingerprints.defer("vector").annotate(asked=models.Count("reports")).order_by("-asked", "pk")

    def log(self, what: str, *, by: User | None, text: str = "") -> None:
        self.history.create(kind=GroupChange.Kind.WORKED, what=what[:200], actor=by, text=text)

    def team_ids(self) -> list[int]:
        return list(self.teams.values_list("pk", flat=True))

    def routings(self) -> "models.QuerySet[Routing]":
        return Routing.objects.filter(wording__group=self)

    def routed_team_ids(self) -> set[int]:
        """The teams that own it, unless it has been handed over."""
        routed = self.routings().exclude(team=None).values_list("team", flat=True)
        return set(routed.union(self.agent_shares().values_list("team", flat=True)))

    def agent_shares(self) -> "models.QuerySet[AgentShare]":
        return AgentShare.objects.filter(wording__group=self)

    def destination_ids(self, *, weekly: bool) -> set[int]:
        """Those that its reports were routed to. After a hand-over, not the ones that were chosen for another team."""
        routings = self.routings().filter(weekly=weekly).exclude(destination=None)
        if self.handed_to_id:
            routings = routings.filter(models.Q(team=None) | models.Q(team=self.handed_to_id))
        return set(routings.values_list("destination", flat=True).distinct())

    def set_teams(self, team_ids: list[int]) -> None:
        """Its listeners follow, and so do the gaps that live on in it."""
        family, teams = self.family_ids(), list(Team.objects.filter(pk__in=team_ids))
        for member in (self, *GapGroup.objects.filter(pk__in=family).exclude(pk=self.pk).only("pk")):
            member.teams.set(teams)
        listeners, weekly = Listener.objects.filter(group__in=family), self.destination_ids(weekly=True)
        listeners.filter(weekly=True).exclude(destination__in=weekly).delete()
        wanted = [Listener(group=self, destination_id=pk, weekly=True) for pk in weekly]
        Listener.objects.bulk_create(wanted, ignore_conflicts=True)
        named = self.routings().exclude(destination=None).values("destination")
        listeners.filter(weekly=False).exclude(destination__in=named).exclude(destination__team__in=teams).delete()
        GapWork.objects.filter(pk=self.pk).update(day=None)  # it may have other wordings, or its hand-over be undone
        teams_set.send(GapGroup, group=self)

    def standing_regroupings(self) -> list[int]:
        """Its merges and splits that haven't been undone."""
        return list(self.history.filter(undo__isnull=False).values_list("pk", flat=True))

    def state(self) -> dict[str, Any]:
        """With its merges and splits, since a decision that was made before one was about other questions."""
        return super().state() | {"regroupings": self.standing_regroupings()}

    def put_back(self, state: dict[str, Any]) -> None:
        if self.status != state["status"]:
            self._take_back_move(to=state["status"])
        if self.handed_to_id and not state["handed_to_id"]:  # reports may have been routed elsewhere meanwhile
            state = state | {"teams": [*state["teams"], *self.routed_team_ids()]}
        super().put_back(state)
        if self.is_snoozed and self.wakes_at_count and self.occurrence_count >= self.wakes_at_count:
            raise Conflict("It has been asked often enough since to end that snooze.")

    def _take_back_move(self, *, to: str) -> None:
        if (move := self.history.filter(kind__in=GroupChange.MOVES).last()) is None:
            return
        is_asked_since_fix = to == GroupStatus.RESOLVED and not self.was_fixed_since(self.last_seen_at)
        if is_asked_since_fix or (to == GroupStatus.DISMISSED and self.last_seen_at > move.at):
            raise Conflict("It has been asked again since, so it stays open.")
        # The undone move stays in the history under its own words, as a kind that no chart counts.
        move.what = str(move)
        move.kind = GroupChange.Kind.WORKED
        move.save()


class GroupTag(models.Model):
    """A tag of any of the group's reports, as a row so that both databases can filter by it."""

    group = models.ForeignKey(GapGroup, models.CASCADE, related_name="tags", db_index=False)
    name = models.CharField(max_length=64, db_index=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["group", "name"], name="one_tag_per_group")]

    def __str__(self) -> str:
        return self.name
