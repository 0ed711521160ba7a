"""Route the backlog again: one preview, and for each open gap what it found and what became of that."""

from django.db import models
from django.utils import timezone

from kebivo.core.ids import new_id
from kebivo.core.models import Project, User


class Rerouting(models.Model):
    class State(models.TextChoices):
        SEARCHING = "searching", "Being previewed"
        PREVIEWED = "previewed", "Previewed"
        MOVING = "moving", "Being moved"
        MOVED = "moved", "Moved"
        UNDOING = "undoing", "Being undone"
        UNDONE = "undone", "Undone"

    BUSY = (State.SEARCHING, State.MOVING, State.UNDOING)
    """The worker has more to do."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="reroutings")
    state = models.CharField(max_length=10, choices=State, default=State.SEARCHING)
    by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", db_index=False)
    """Who began its latest step. With nobody, the command did."""
    total = models.PositiveIntegerField(default=0)
    done = models.PositiveIntegerField(default=0)
    """Of the `total` gaps that its latest step has to go through."""
    searched_until = models.UUIDField(null=True)
    """The last gap that the preview has reached."""
    is_by_words = models.BooleanField(default=False)
    """The sentence model was turned off."""
    waits_because = models.TextField(blank=True)
    next_try_at = models.DateTimeField(default=timezone.now)
    created_at = models.DateTimeField("previewed", default=timezone.now)

    class Meta:
        verbose_name = "routing of the backlog"
        verbose_name_plural = "routings of the backlog"
        constraints = [
            models.UniqueConstraint(
                fields=["project"], condition=models.Q(state="searching"), name="one_preview_at_a_time"
            )
        ]

    def __str__(self) -> str:
        return f"Route the backlog of {self.project} again"

    @property
    def is_busy(self) -> bool:
        return self.state in self.BUSY


class ReroutedGap(models.Model):
    """It copies no question. Teams are plain ids: a deletion must show as a change, and not be carried over."""

    class Outcome(models.TextChoices):
        STAYS = "stays"
        PLANNED = "planned"
        CHANGED = "changed"  # since the preview, so it wasn't moved
        MOVED = "moved"
        KEPT = "kept"  # by its new team, as the move couldn't be undone
        UNDONE = "undone"

    rerouting = models.ForeignKey(Rerouting, models.CASCADE, related_name="gaps", db_index=False)
    group = models.ForeignKey("feedback.GapGroup", models.CASCADE, related_name="+")
    outcome = models.CharField(max_length=10, choices=Outcome)
    reason = models.CharField(max_length=20)
    """For its outcome: one of `backlog.reasons.Reason`."""
    from_teams = models.TextField(blank=True)
    """Their ids, in order, with commas between."""
    to_team = models.BigIntegerField(null=True)
    note_path = models.TextField(blank=True)
    since = models.TextField(blank=True)
    """What stood in the way of the undo."""
    before = models.JSONField(null=True)
    """Of a move: what it takes to reverse it."""
    moved_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "gap of a preview"
        verbose_name_plural = "gaps of a preview"
        constraints = [models.UniqueConstraint(fields=["rerouting", "group"], name="one_outcome_per_gap")]
        indexes = [models.Index(fields=["rerouting", "outcome"], name="rerouted_by_outcome")]

    def __str__(self) -> str:
        return self.outcome
