"""Ids and questions are kept only as digests, by which a later rating finds its reply. Erasure takes those too."""

from django.db import models
from django.db.models import Q

from kebivo.core.models import Project
from knowledge.models import KnowledgeBase


class CountedReply(models.Model):
    knowledge_base = models.ForeignKey(KnowledgeBase, models.CASCADE, null=True, related_name="+", db_index=False)
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    """In place of the knowledge base, until an audit has read its citations."""
    asked = models.ForeignKey("audit.CountedQuestion", models.SET_NULL, null=True, related_name="replies")
    key = models.BigIntegerField()
    agent = models.CharField(max_length=256)
    said_at = models.DateTimeField()
    upload = models.UUIDField(null=True)
    """The upload in the console that brought it, with which it can be removed."""

    conversation = models.BigIntegerField(null=True, db_index=True)
    message = models.BigIntegerField(null=True, db_index=True)
    response = models.BigIntegerField(null=True)
    """Of the model's own id for it."""
    prompt = models.BigIntegerField(null=True)
    """Of the id of the question that it answers."""
    question = models.BigIntegerField(null=True)

    class Meta:
        verbose_name_plural = "counted replies"
        constraints = [models.UniqueConstraint(fields=["key", "knowledge_base"], name="one_row_per_reply")]
        indexes = [
            models.Index(fields=["knowledge_base", "said_at"], name="replies_by_time"),
            models.Index(fields=["response"], condition=Q(response__isnull=False), name="replies_by_response"),
        ]

    def __str__(self) -> str:
        return f"{self.agent}, {self.said_at:%d %b %Y %H:%M}"


class NoteUse(models.Model):
    """It names a path, so that it outlives the index's rows."""

    reply = models.ForeignKey(CountedReply, models.CASCADE, related_name="uses")
    path = models.TextField()
    is_cited = models.BooleanField()
    """Otherwise the note was only retrieved for the reply."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["path", "reply"], name="one_use_per_reply")]

    def __str__(self) -> str:
        return self.path


class ReplyRating(models.Model):
    """One person's latest thumb. Those who gave no reference count as one."""

    reply = models.ForeignKey(CountedReply, models.CASCADE, related_name="ratings", db_index=False)
    rater = models.BigIntegerField()
    is_down = models.BooleanField()
    at = models.DateTimeField()
    log = models.BigIntegerField(null=True)
    """Of the name of the file that holds it beside its reply. Once it is gone from there, it was taken back."""
    upload = models.UUIDField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["reply", "rater"], name="one_rating_per_person")]

    def __str__(self) -> str:
        return "Down" if self.is_down else "Up"
