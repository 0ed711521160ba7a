from django.db import models
from django.utils import timezone

from kebivo.core.ids import new_id
from kebivo.core.models.notifications import Destination
from kebivo.core.models.people import Team


class Project(models.Model):
    """One product or agent fleet: its tokens, reports and routing."""

    class Grouping(models.TextChoices):
        SIMILAR = "similar", "By meaning"
        EXACT = "exact", "By wording only"

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    name = models.CharField(max_length=100, unique=True)
    is_active = models.BooleanField("enabled", default=True, help_text="A disabled project's tokens are refused.")
    default_tags = models.JSONField(default=list, blank=True, help_text="Added to every report.")
    accept_corrections = models.BooleanField(
        default=False, help_text="Lets agents pass on what users say is wrong. Corrections are never verified."
    )
    find_gaps = models.BooleanField(
        "find gaps in conversations",
        default=True,
        help_text="A question that an agent declined or handed off, or whose answer was disputed or rated down, "
        "becomes a gap.",
    )
    route_by_note = models.BooleanField(
        default=True, help_text="A gap that no rule matches goes to the team that owns its closest note."
    )
    ask_after_edits = models.BooleanField(
        "ask the agent after a note changes",
        default=True,
        help_text="The questions of the open gaps nearest to that note are sent to the project's agent again.",
    )
    spot_checks = models.BooleanField(
        default=True,
        help_text="Each week, a few conversations are picked at random, copied, and shown to the team that they were "
        "for, to mark right or wrong. Turning this off removes the copies, and keeps the marks.",
    )
    grouping = models.CharField(max_length=10, choices=Grouping, default=Grouping.SIMILAR)
    fallback_team = models.ForeignKey(
        Team, models.SET_NULL, null=True, blank=True, related_name="+", help_text="Owns what no rule matches."
    )
    fallback_to = models.ManyToManyField(
        Destination,
        blank=True,
        related_name="+",
        verbose_name="fallback destinations",
        help_text="Told about what no rule matches.",
    )
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
