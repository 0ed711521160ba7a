from typing import Self

from django.apps import apps
from django.db import models
from django.utils import timezone

from kebivo.core.ids import new_id
from kebivo.core.models import Project, User

UNNAMED = "Unnamed topic"
LONGEST_NAME = 80


class TopicQuerySet(models.QuerySet["Topic"]):
    def visible_to(self, user: User) -> Self:
        """Those that hold a gap which the user may see."""
        gaps = apps.get_model("feedback", "GapGroup").objects.visible_to(user)
        return self.filter(models.Exists(gaps.filter(topic=models.OuterRef("pk"), merged_into=None)))


class Topic(models.Model):
    """Its row stays when it is empty or has joined another, so that links and undos work."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    project = models.ForeignKey(Project, models.PROTECT, related_name="topics")
    name = models.CharField(max_length=LONGEST_NAME, default=UNNAMED)
    """For whoever may see the whole project. Anyone else gets theirs from `names.py`."""
    is_named_by_hand = models.BooleanField(default=False)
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

    @property
    def given_name(self) -> str:
        return self.name if self.is_named_by_hand else ""


class Renaming(models.Model):
    """A line of a topic's history. It holds only names that people gave; an empty one is Kebivo's own."""

    topic = models.ForeignKey(Topic, models.CASCADE, related_name="history")
    actor = models.ForeignKey(User, models.PROTECT, related_name="+")
    name = models.CharField(max_length=LONGEST_NAME, blank=True)
    earlier_name = models.CharField(max_length=LONGEST_NAME, blank=True)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["at", "id"]

    def __str__(self) -> str:
        return f"Named “{self.name}”" if self.name else "Left for Kebivo to name"
