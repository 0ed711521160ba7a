import math
from collections.abc import Collection
from datetime import datetime
from typing import Any, Self

from django.db import models
from django.utils import timezone

from feedback.gaps.models.history import GroupChange
from feedback.gaps.models.listeners import Listener
from feedback.gaps.models.wordings import Fingerprint
from kebivo.core.ids import new_id
from kebivo.core.models import Project, Team, User
from kebivo.core.models.work_items import WorkItem, WorkQuerySet, is_awake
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
            models.Index(fields=["project", "status", "-occurrence_count", "-id"], name="groups_most_asked"),
            models.Index(fields=["project", "status", "-last_seen_at", "-id"], name="groups_latest"),
        ]

    def __str__(self) -> str:
        return one_line(self.question, 80)

    @property
    def survivor(self) -> "GapGroup":
        return self.merged_into.survivor if self.merged_into else self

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

    def set_teams(self, team_ids: list[int]) -> None:
        self.teams.set(Team.objects.filter(pk__in=team_ids))

    def put_back(self, state: dict[str, Any]) -> None:
        if self.status != state["status"] and (last := self.history.exclude(kind=GroupChange.Kind.WORKED).last()):
            # The undone move stays in the history under its own words, as a kind that no chart counts.
            last.what = str(last)
            last.kind = GroupChange.Kind.WORKED
            last.save()
        super().put_back(state)


class GroupTag(models.Model):
    """A tag of any of the group's reports, as a row so that both databases can filter by it."""

    group = models.ForeignKey(GapGroup, models.CASCADE, related_name="tags", db_index=False)
    name = models.CharField(max_length=64, db_index=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["group", "name"], name="one_tag_per_group")]

    def __str__(self) -> str:
        return self.name
