"""What a note's edit did for the open gaps near it."""

from datetime import timedelta

from django.db import models
from django.utils import timezone

from feedback.gaps.models import GapGroup
from kebivo.core.models import Agent, User
from knowledge.models import KnowledgeBase

KEPT_FOR = timedelta(days=14)


class NoteEdit(models.Model):
    """The latest change of a note. It names a path, so that it outlives the index's rows."""

    knowledge_base = models.ForeignKey(KnowledgeBase, models.CASCADE, related_name="+", db_index=False)
    path = models.TextField()
    noticed_at = models.DateTimeField()
    earlier_text_id = models.BigIntegerField(null=True)
    """While it waits for the worker: the `EarlierText` to compare the note with."""
    changed_at = models.DateTimeField(null=True)
    """Of the latest change that was more than a move, or one of front matter."""
    is_partial = models.BooleanField(default=False)
    """There were too many open gaps to search them all."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["knowledge_base", "path"], name="one_edit_per_note")]
        indexes = [models.Index(fields=["id"], condition=models.Q(earlier_text_id__isnull=False), name="edits_waiting")]

    def __str__(self) -> str:
        return self.path


class RecheckQuerySet(models.QuerySet["Recheck"]):
    def visible_to(self, user: User) -> "RecheckQuerySet":
        """It goes where its gap goes."""
        return self.filter(models.Exists(GapGroup.objects.visible_to(user).filter(pk=models.OuterRef("group"))))

    def recent(self) -> "RecheckQuerySet":
        return self.filter(edit__changed_at__gte=timezone.now() - KEPT_FOR)


class Recheck(models.Model):
    """One gap, held against an edited note and put to the agent again. It copies no question."""

    class Stage(models.TextChoices):
        LEFT = "left"  # over the limit for one note, until someone asks for it
        READING = "reading"
        ASKING = "asking"
        DONE = "done"

    edit = models.ForeignKey(NoteEdit, models.CASCADE, related_name="rechecks", db_index=False)
    group = models.ForeignKey(GapGroup, models.CASCADE, related_name="+")
    stage = models.CharField(max_length=10, choices=Stage, db_index=True)
    is_requested = models.BooleanField(default=False)
    """A person asked for it, so neither the project's setting nor the day's limit holds it back."""
    coverage = models.CharField(max_length=20, blank=True)
    lines = models.JSONField(default=list)
    """The note's sentences that bear on the question, the closest first."""
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="+")
    outcome = models.CharField(max_length=20, blank=True)
    """Of asking. Empty where there is no agent."""
    before = models.TextField(blank=True)
    reply = models.TextField(blank=True)
    cause = models.TextField(blank=True)
    """Why there is no reply."""
    phrase = models.TextField(blank=True)
    """What a right answer would hold."""
    checked_at = models.DateTimeField(null=True)
    occurrence_count = models.PositiveIntegerField(default=0)
    """The gap's, when it was checked."""

    objects = RecheckQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["edit", "group"], name="one_recheck_per_edit")]

    def __str__(self) -> str:
        return self.outcome or self.stage

    @property
    def is_overtaken(self) -> bool:
        """Its gap has since been reported again, merged or split, or has come back from a fix."""
        group = self.group
        was_resolved = bool(group.resolved_at and self.checked_at and group.resolved_at > self.checked_at)
        return was_resolved or group.occurrence_count != self.occurrence_count


class AskedToday(models.Model):
    """How many questions an agent has been sent in a day that no person asked for."""

    agent = models.OneToOneField(Agent, models.CASCADE, primary_key=True, related_name="+")
    day = models.DateField()
    number = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.number} on {self.day}"
