from django.db import models
from django.utils import timezone

from kebivo.core.ids import new_id
from kebivo.core.models.projects import Project


class Scope(models.TextChoices):
    GAP = "feedback:gap", "Report gaps"
    CORRECTION = "feedback:correction", "Submit corrections"
    GAPS_READ = "gaps:read", "List open gaps"
    RUNS_WRITE = "runs:write", "Record pipeline runs and rejections"
    REVIEWS_READ = "reviews:read", "Read rejections"
    REVIEWS_WRITE = "reviews:write", "Review rejections and publish output checks"
    ACTIVITY_WRITE = "activity:write", "Post agent activity"


class Token(models.Model):
    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100, blank=True, help_text="Who or what uses it.")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    hint = models.CharField("starts with", max_length=12, editable=False)
    scopes = models.JSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    expires_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, editable=False)
    last_used_at = models.DateTimeField(null=True, editable=False)

    def __str__(self) -> str:
        return self.name or f"{self.hint}…"


class RateWindow(models.Model):
    """How many requests a token has made in its present minute. In the database, so all processes share it."""

    token = models.OneToOneField(Token, models.CASCADE, primary_key=True, related_name="+")
    started_at = models.DateTimeField()
    used = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.used} requests since {self.started_at}"


class IdempotencyKey(models.Model):
    """The first reply to a request, kept so that a retry gets it again."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=255)
    content_digest = models.CharField(max_length=64)
    reply = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_reply_per_key")]

    def __str__(self) -> str:
        return self.key
