import math
from collections.abc import Collection
from typing import Any, Self

from django.db import models
from django.utils import timezone

from kebivo.core.ids import new_id
from kebivo.core.models import Destination, Project, Team, User
from kebivo.core.models.work_items import WorkItem, WorkQuerySet, is_awake
from kebivo.lib.text import count, one_line


class EventType(models.TextChoices):
    GAP = "knowledge_gap", "Knowledge gap"
    CORRECTION = "knowledge_correction", "Submitted correction (unverified)"


class MatchMethod(models.TextChoices):
    EXACT = "exact", "Same wording"
    SIMILAR = "similar", "Same meaning"
    MANUAL = "manual", "Moved by a person"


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

    def untold(self, user: User) -> Self:
        mailed = Destination.objects.filter(type=Destination.Type.EMAIL, is_active=True).values_list("pk", "to")
        own = [pk for pk, addresses in mailed if user.email in map(str.lower, addresses)]
        told = Listener.objects.filter(group=models.OuterRef("pk"), destination__in=own)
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
        asked, score = count(self.occurrence_count, "time"), 40 + 10 * math.log2(self.occurrence_count or 1)
        if self.reopen_count:
            return score + 40, f"Came back; asked {asked}"
        return score, f"Asked {asked}" if self.event_type == EventType.GAP else f"{EventType.CORRECTION.label}, {asked}"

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
            last.what, last.kind = str(last), GroupChange.Kind.WORKED  # so that no chart counts it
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


class Fingerprint(models.Model):
    """One wording, pointing at its group. `version` names the algorithm that made the digest."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False)
    version = models.PositiveSmallIntegerField()
    digest = models.CharField(max_length=64)
    group = models.ForeignKey(GapGroup, models.CASCADE, related_name="fingerprints")
    question = models.TextField()
    match_method = models.CharField(max_length=10, choices=MatchMethod, default=MatchMethod.EXACT)
    is_lead = models.BooleanField(default=False)
    """It opened its group, and others join only if they are close to it too."""
    model = models.CharField(max_length=500, blank=True)
    """The sentence model that made `vector`; empty until one has."""
    serial = models.PositiveBigIntegerField(default=0)
    """Counts the project's vectors, so that a process can read just the ones that it lacks."""
    vector = models.BinaryField(default=b"")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "version", "digest"], name="one_group_per_wording")]
        indexes = [models.Index(fields=["project", "model", "serial"], name="wordings_by_model")]

    def __str__(self) -> str:
        return self.digest


class Likeness(models.Model):
    """Two wordings that are close, but not close enough to join by themselves."""

    one = models.ForeignKey(Fingerprint, models.CASCADE, related_name="+", db_index=False)
    other = models.ForeignKey(Fingerprint, models.CASCADE, related_name="+")
    cosine = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["one", "other"], name="one_likeness")]

    def __str__(self) -> str:
        return f"{self.cosine:.2f}"


class Listener(models.Model):
    """A destination that has been told of a group, or that gets it in its weekly digest."""

    group = models.ForeignKey(GapGroup, models.CASCADE, related_name="listeners", db_index=False)
    destination = models.ForeignKey(Destination, models.CASCADE, related_name="+")
    weekly = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["group", "destination", "weekly"], name="one_listener")]

    def __str__(self) -> str:
        return str(self.destination)


class GroupChange(models.Model):
    """A turning point in a group's history. One without an actor was Kebivo's own."""

    class Kind(models.TextChoices):
        OPENED = "opened", "First reported"
        STARTED = "started", "Marked in progress"
        RESOLVED = "resolved", "Resolved"
        DISMISSED = "dismissed", "Dismissed"
        REOPENED = "reopened", "Reopened"
        MERGED = "merged", "Another gap was merged into it"
        SPLIT = "split", "Wordings were split off"
        UNDONE = "undone", "Undone"
        FLAGGED = "flagged", "The fix may no longer hold"
        WORKED = "worked", "Worked on"

    group = models.ForeignKey(GapGroup, models.CASCADE, related_name="history")
    kind = models.CharField(max_length=20, choices=Kind)
    actor = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    what = models.CharField(max_length=200, blank=True)
    """In place of its kind's words."""
    text = models.TextField(blank=True)
    waited = models.DurationField(null=True, blank=True)
    """Of a resolution: how long the group had been open."""
    other = models.ForeignKey(GapGroup, models.SET_NULL, null=True, blank=True, related_name="+", db_index=False)
    """Of a merge or split: the group on its other side."""
    undo = models.JSONField(null=True, blank=True)
    """Of a merge or split that stands: what it takes to reverse it."""
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["at", "id"]
        indexes = [models.Index(fields=["kind", "at"], name="group_changes_by_time")]

    def __str__(self) -> str:
        return self.what or self.get_kind_display()
