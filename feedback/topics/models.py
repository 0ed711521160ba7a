from typing import Any, Self

from django.apps import apps
from django.db import models
from django.utils import timezone

from kebivo.core.ids import new_id
from kebivo.core.models import Project, Team, User

UNNAMED = "Unnamed topic"
LONGEST_NAME = 80


class TopicQuerySet(models.QuerySet["Topic"]):
    def visible_to(self, user: User) -> Self:
        """Those that hold a gap which the user may see."""
        return self.holding(apps.get_model("feedback", "GapGroup").objects.visible_to(user))

    def holding(self, gaps: models.QuerySet[Any]) -> Self:
        return self.filter(models.Exists(gaps.filter(topic=models.OuterRef("pk"), merged_into=None)))


class Topic(models.Model):
    """Its row stays when it is empty or has joined another, so that links and undos work."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    project = models.ForeignKey(Project, models.PROTECT, related_name="topics")
    name = models.CharField(max_length=LONGEST_NAME, default=UNNAMED)
    """For whoever may see the whole project. Anyone else gets theirs from `names.py`."""
    is_named_by_hand = models.BooleanField(default=False)
    """By an administrator. What an owner types is a `TeamName`."""
    is_name_due = models.BooleanField(default=True)
    is_kept = models.BooleanField(default=False)
    """A person has named it, or moved a gap in or out. So it never becomes part of another."""
    joined_into = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="+")
    model = models.CharField(max_length=500, blank=True)
    """The model that made `vector`; empty while that has to be worked out again."""
    vector = models.BinaryField(default=b"")
    """The mean of the vectors of its gaps' wordings."""
    size = models.PositiveIntegerField(default=0)
    """How many those are."""

    objects = TopicQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["project", "model", "is_name_due"], name="topics_by_model")]

    def __str__(self) -> str:
        """Never `name`, since the admin shows this to anyone."""
        return str(getattr(self, "shown_name", "Topic"))


class TeamName(models.Model):
    """What one team calls a topic. To another team, its own gaps there may be about something else."""

    topic = models.ForeignKey(Topic, models.CASCADE, related_name="team_names", db_index=False)
    team = models.ForeignKey(Team, models.CASCADE, related_name="+")
    name = models.CharField(max_length=LONGEST_NAME)

    class Meta:
        verbose_name = "topic name"
        constraints = [models.UniqueConstraint(fields=["topic", "team"], name="one_topic_name_per_team")]

    def __str__(self) -> str:
        return self.name


class RenamingQuerySet(models.QuerySet["Renaming"]):
    def visible_to(self, user: User) -> Self:
        return self if user.is_superuser else self.filter(models.Q(team=None) | models.Q(team__in=user.teams.all()))

    def undoable_by(self, user: User) -> Self:
        """The latest of each team, as far as the person speaks for it."""
        later = Renaming.objects.filter(topic=models.OuterRef("topic"), pk__gt=models.OuterRef("pk"))
        latest = models.Q(team__isnull=False) & ~models.Exists(later.filter(team=models.OuterRef("team")))
        if user.is_superuser:
            return self.filter(latest | (models.Q(team=None) & ~models.Exists(later.filter(team=None))))
        return self.filter(latest, team__in=user.teams.all())


class Renaming(models.Model):
    """A line of a topic's history. It holds only names that people gave; an empty one is Kebivo's own."""

    topic = models.ForeignKey(Topic, models.CASCADE, related_name="history")
    team = models.ForeignKey(Team, models.CASCADE, null=True, blank=True, related_name="+")
    """None for an administrator's name."""
    actor = models.ForeignKey(User, models.PROTECT, related_name="+")
    name = models.CharField(max_length=LONGEST_NAME, blank=True)
    earlier_name = models.CharField(max_length=LONGEST_NAME, blank=True)
    at = models.DateTimeField(default=timezone.now)

    objects = RenamingQuerySet.as_manager()

    class Meta:
        ordering = ["at", "id"]

    def __str__(self) -> str:
        whom = self.team or "everyone"
        return f"Named “{self.name}” for {whom}" if self.name else f"Name for {whom} removed"
