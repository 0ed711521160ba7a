from django.db import models
from django.utils import timezone

from knowledge.models import KnowledgeBase


class PostedEvent(models.Model):
    """An event that came over the API. Its body is dropped in time; its id stays, so that it isn't taken again."""

    knowledge_base = models.ForeignKey(KnowledgeBase, models.CASCADE, related_name="posted_events", db_index=False)
    event_id = models.CharField(max_length=256)
    agent = models.CharField(max_length=128)
    time = models.DateTimeField()
    body = models.JSONField(null=True)
    received_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "posted activity"
        constraints = [models.UniqueConstraint(fields=["knowledge_base", "event_id"], name="one_event_per_id")]
        indexes = [
            models.Index(fields=["received_at"], condition=models.Q(body__isnull=False), name="events_with_text")
        ]

    def __str__(self) -> str:
        return f"{self.agent}, {self.time:%d %b %Y %H:%M}"


class Position(models.Model):
    """The events of one log that one check has met."""

    knowledge_base = models.ForeignKey(KnowledgeBase, models.CASCADE, related_name="+", db_index=False)
    check_name = models.CharField(max_length=20)
    source = models.TextField()
    stamp = models.CharField(max_length=80)
    keys = models.BinaryField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["knowledge_base", "check_name", "source"], name="one_position_per_log")
        ]

    def __str__(self) -> str:
        return self.source


class CheckState(models.Model):
    """Whatever else a check carries from one run to the next."""

    knowledge_base = models.ForeignKey(KnowledgeBase, models.CASCADE, related_name="+", db_index=False)
    check_name = models.CharField(max_length=20)
    state = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["knowledge_base", "check_name"], name="one_state_per_check")]

    def __str__(self) -> str:
        return self.check_name
