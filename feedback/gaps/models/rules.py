from django.db import models
from django.utils import timezone

from kebivo.core.models import Destination, Project, Team


class Rule(models.Model):
    """Says which team owns reports with certain tags, and who is told."""

    class Match(models.TextChoices):
        ANY = "any", "Any of the tags"
        ALL = "all", "All of the tags"

    class Notify(models.TextChoices):
        NEW_GROUPS = "new_groups", "When a question is new, or comes back"
        EVERY_REPORT = "every_report", "On every report"
        WEEKLY_DIGEST = "weekly_digest", "In a weekly digest"

    project = models.ForeignKey(Project, models.CASCADE, related_name="rules")
    name = models.CharField(max_length=100)
    position = models.PositiveIntegerField(default=0, help_text="Rules run from the lowest number up.")
    tags = models.JSONField(default=list, blank=True, help_text="With no tags, the rule matches everything.")
    match = models.CharField(max_length=3, choices=Match, default=Match.ANY)
    event_types = models.JSONField("report types", default=list, blank=True, help_text="With none, both match.")
    team = models.ForeignKey(Team, models.SET_NULL, null=True, blank=True, related_name="+")
    to = models.ManyToManyField(Destination, blank=True, related_name="+", verbose_name="destinations")
    notify = models.CharField(max_length=20, choices=Notify, default=Notify.NEW_GROUPS)
    continues = models.BooleanField("try later rules too", default=False)
    by_note = models.BooleanField(
        "also for gaps routed by note",
        default=False,
        db_default=False,
        help_text="Its destinations are also told of gaps that reach its team by their closest note, with any tags.",
    )
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        verbose_name = "routing rule"
        ordering = ["position", "id"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_rule_per_name")]

    def __str__(self) -> str:
        return self.name
