from django.db import models
from django.utils import timezone

from feedback.reviews.models.pipelines import Pipeline
from kebivo.core.ids import new_id
from kebivo.core.models import Project

LIVE = ("pending", "running")


class PipelineRun(models.Model):
    """A run that a pipeline recorded, or a correction that Kebivo started."""

    class Status(models.TextChoices):
        PENDING = "pending"
        RUNNING = "running"
        INTERRUPTED = "interrupted"
        SUCCEEDED = "succeeded"
        FAILED = "failed"

    run_id = models.UUIDField(default=new_id)
    """Callers may choose it, so it is unique only within their project."""
    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False)
    pipeline = models.ForeignKey(Pipeline, models.PROTECT, related_name="runs")
    status = models.CharField(max_length=20, choices=Status, default=Status.PENDING)
    input = models.JSONField()
    output = models.JSONField(null=True)
    config = models.JSONField(default=dict)
    metadata = models.JSONField(default=dict)
    thread_id = models.CharField(max_length=255, blank=True)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    corrects = models.ForeignKey("Rejection", models.PROTECT, null=True, related_name="corrections")
    depth = models.PositiveSmallIntegerField(default=0)
    """How many corrections lie between it and the pipeline's own run."""
    due_at = models.DateTimeField(null=True, db_index=True)
    """Of a live correction, when it times out."""
    has_run = models.BooleanField(default=True)
    """False for a correction that never reached its graph, which doesn't count towards the limit."""
    is_by_hand = models.BooleanField(default=False)
    """Someone asked for this correction, so someone must accept it."""
    pause_id = models.CharField(max_length=255, blank=True)
    """LangGraph's id of the interrupt, or of the task at a breakpoint, that accepting it lets a client answer."""
    held_output = models.JSONField(null=True)
    """What the graph's state had in the rejected output's fields when it paused."""
    doubt = models.TextField(blank=True)
    """Why it may have paused at another gate."""
    verdicts = models.JSONField(default=dict)
    """What judges said of its output, by a digest of each one's config."""
    awaits_review = models.BooleanField(default=False)
    """It was put to a person and has not been accepted, so reopening its rejection offers it again."""

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "run_id"], name="one_run_per_id"),
            models.UniqueConstraint(
                fields=["corrects"], condition=models.Q(status__in=LIVE), name="one_live_correction"
            ),
        ]

    def __str__(self) -> str:
        return f"Run of {self.created_at:%d %b %Y %H:%M}"

    @property
    def is_live(self) -> bool:
        return self.status in LIVE
