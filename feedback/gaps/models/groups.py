from django.db import models
from django.utils import timezone

from kebivo.core.ids import new_id
from kebivo.core.models import Destination, Project, Team, User
from kebivo.core.phrases import one_line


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
"""The status of a group that lives on in another. Its row stays, so that links to it work and the merge can be undone."""


class GapGroupQuerySet(models.QuerySet["GapGroup"]):
    def visible_to(self, user: User) -> "GapGroupQuerySet":
        if user.is_superuser:
            return self
        owned = GapGroup.teams.through.objects.filter(gapgroup=models.OuterRef("pk"), team__members=user)
        return self.filter(models.Exists(owned))


class GapGroup(models.Model):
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

    objects = GapGroupQuerySet.as_manager()

    class Meta:
        verbose_name = "gap"
        constraints = [
            models.CheckConstraint(
                condition=models.Q(status__in=[*GroupStatus.values, MERGED]), name="known_group_status"
            )
        ]
        indexes = [
            models.Index(fields=["status", "-occurrence_count", "-last_seen_at", "-id"], name="groups_inbox"),
            models.Index(fields=["project", "status", "-occurrence_count", "-id"], name="groups_most_asked"),
            models.Index(fields=["project", "status", "-last_seen_at", "-id"], name="groups_latest"),
        ]

    def __str__(self) -> str:
        return one_line(self.question, 80)

    @property
    def survivor(self) -> "GapGroup":
        return self.merged_into.survivor if self.merged_into else self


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

    group = models.ForeignKey(GapGroup, models.CASCADE, related_name="history")
    kind = models.CharField(max_length=20, choices=Kind)
    actor = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    text = models.TextField(blank=True)
    undo = models.JSONField(null=True, blank=True)
    """Of a merge or split that stands: what it takes to reverse it."""
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["at", "id"]
        indexes = [models.Index(fields=["kind", "at"], name="group_changes_by_time")]

    def __str__(self) -> str:
        return self.get_kind_display()
