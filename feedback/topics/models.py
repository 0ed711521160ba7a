from typing import Self

from django.apps import apps
from django.db import models

from kebivo.core.ids import new_id
from kebivo.core.models import Project, User

UNNAMED = "Unnamed topic"


class TopicQuerySet(models.QuerySet["Topic"]):
    def visible_to(self, user: User) -> Self:
        """Those that hold a gap which the user may see."""
        gaps = apps.get_model("feedback", "GapGroup").objects.visible_to(user)
        return self.filter(models.Exists(gaps.filter(topic=models.OuterRef("pk"), merged_into=None)))


class Topic(models.Model):
    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    project = models.ForeignKey(Project, models.PROTECT, related_name="topics")
    name = models.CharField(max_length=80, default=UNNAMED)
    """For whoever may see the whole project. Anyone else gets theirs from `names_for`."""
    is_named_by_hand = models.BooleanField(default=False)

    objects = TopicQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Topic {self.pk}"
