"""The questions that people asked, without their words, and the sums from which the answer rate is read."""

from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from audit.models.findings import Finding
from audit.quality.outcomes import OUTCOMES
from feedback.topics.models import Topic
from kebivo.core.models import Project, Team, User
from knowledge.models import KnowledgeBase


class CountedQuestionQuerySet(models.QuerySet["CountedQuestion"]):
    def visible_to(self, user: User) -> Self:
        return self if user.is_superuser else self.filter(team__in=user.teams.all())


class CountedQuestion(models.Model):
    """Only `audit.quality.sums.recounting` may add one, delete one or change what it is counted under."""

    key = models.BigIntegerField()
    asked_at = models.DateTimeField()
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+", db_index=False)
    """None for a transcript that no single project can be found for."""
    agent = models.CharField(max_length=256)
    team = models.ForeignKey(Team, models.SET_NULL, null=True, related_name="+", db_index=False)
    topic = models.ForeignKey(Topic, models.SET_NULL, null=True, related_name="+")
    """It may have joined another since."""
    upload = models.UUIDField(null=True)
    """The upload in the console that brought it, with which it can be removed."""
    outcome = models.CharField(max_length=10, choices=[(each, each.capitalize()) for each in OUTCOMES])

    # What the outcome follows from.
    ending = models.CharField(max_length=10)
    is_rated_down = models.BooleanField(default=False)
    is_reported = models.BooleanField(default=False)
    is_wrong = models.BooleanField(default=False)

    # What the team follows from.
    knowledge_base = models.ForeignKey(KnowledgeBase, models.SET_NULL, null=True, related_name="+", db_index=False)
    note_path = models.TextField(null=True)  # noqa: DJ001
    """Its closest note. Empty where none is close, and None until the notes have been searched."""

    # The way back to its conversation, which erasure and retention take.
    session = models.CharField("conversation", max_length=256, blank=True)
    event_id = models.CharField(max_length=256, blank=True)
    """Of the user's turn."""
    log = models.TextField(blank=True)
    """The transcript's path, or `stream.POSTED`. Empty once the way back is gone."""
    is_rating_only = models.BooleanField(default=False)
    """Kebivo knows it only from a rating that quotes it. `event_id` is that rating's."""
    asker = models.BigIntegerField(null=True)
    wording = models.BigIntegerField(null=True)
    words = models.BigIntegerField(default=0)
    """A bit for each word, which differs with the conversation. It tells which question a report rewords."""
    counted_at = models.DateTimeField(default=timezone.now)

    objects = CountedQuestionQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "project"], name="one_row_per_question")]
        indexes = [
            models.Index(fields=["team", "asked_at"], name="questions_by_team"),
            models.Index(fields=["asked_at"], name="questions_by_time"),
            models.Index(fields=["knowledge_base", "project", "note_path", "team"], name="questions_by_note"),
            models.Index(fields=["session"], name="questions_by_conversation"),
            models.Index(fields=["wording", "asked_at"], name="questions_by_wording"),
            models.Index(fields=["counted_at"], condition=~Q(log=""), name="questions_with_a_way_back"),
        ]

    def __str__(self) -> str:
        return f"{self.agent}, {self.asked_at:%d %b %Y %H:%M}"


class QuestionText(models.Model):
    """A question's words until it is placed. Then only their vector, for topics that come later."""

    question = models.OneToOneField(CountedQuestion, models.CASCADE, primary_key=True, related_name="+")
    text = models.TextField()
    due_at = models.DateTimeField(null=True, db_index=True)
    model = models.CharField(max_length=500, blank=True)
    vector = models.BinaryField(default=b"")

    def __str__(self) -> str:
        return str(self.pk)


class TopicsSeen(models.Model):
    """The topics that a project's questions were last held against."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    stamp = models.CharField(max_length=16)
    rests_until = models.DateTimeField()

    class Meta:
        verbose_name_plural = "topics seen"

    def __str__(self) -> str:
        return self.stamp


class WrongAnswer(models.Model):
    """A question whose reply is part of a `wrong_answer` finding."""

    question = models.ForeignKey(CountedQuestion, models.CASCADE, related_name="+", db_index=False)
    finding = models.ForeignKey(Finding, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["question", "finding"], name="one_wrong_answer")]

    def __str__(self) -> str:
        return str(self.finding_id)


class WeeklySumQuerySet(models.QuerySet["WeeklySum"]):
    def visible_to(self, user: User) -> Self:
        return self if user.is_superuser else self.filter(team__in=user.teams.all())


class WeeklySum(models.Model):
    """Each question is in two: one with its agent, and one with its topic.

    Nothing here is unique, so when a team is deleted, its sums pass to the successor as its questions do.
    """

    is_by_topic = models.BooleanField()
    week = models.DateField()
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    team = models.ForeignKey(Team, models.SET_NULL, null=True, related_name="+")
    agent = models.CharField(max_length=256, blank=True)
    topic = models.ForeignKey(Topic, models.SET_NULL, null=True, related_name="+")
    answered = models.PositiveIntegerField(default=0)
    missed = models.PositiveIntegerField(default=0)
    disputed = models.PositiveIntegerField(default=0)
    wrong = models.PositiveIntegerField(default=0)

    objects = WeeklySumQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["week"], condition=Q(is_by_topic=False), name="sums_by_agent"),
            models.Index(fields=["week"], condition=Q(is_by_topic=True), name="sums_by_topic"),
        ]

    def __str__(self) -> str:
        return f"Week from {self.week}"
