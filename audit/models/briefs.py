from django.db import models
from django.utils import timezone

from feedback.gaps.models import GapGroup
from knowledge.models import KnowledgeBase


class Draft(models.Model):
    """The judge's draft for one gap, from the passages that one reader may see. It waits for the worker."""

    class State(models.TextChoices):
        WAITING = "waiting"
        MADE = "made"
        FAILED = "failed"

    group = models.ForeignKey(GapGroup, models.CASCADE, related_name="+", db_index=False)
    knowledge_base = models.ForeignKey(KnowledgeBase, models.CASCADE, null=True, related_name="+")
    key = models.CharField(max_length=32)
    """A digest of the model's name and the material, so it is shown only to those who would give the same."""
    material = models.JSONField()
    """The question and the passages."""
    is_from_conversation = models.BooleanField()
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    lines = models.JSONField(default=list)
    problem = models.TextField(blank=True)
    asked_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["group", "key"], name="one_draft_per_material")]
        indexes = [models.Index(fields=["state", "id"], name="drafts_by_state")]

    def __str__(self) -> str:
        return self.state
