from django.db import models


class StoredGapCounts(models.Model):
    """What Progress shows of gaps to the people of some teams. It holds ids and numbers, and no words."""

    teams = models.TextField()
    """Their ids, or "all" for administrators."""
    counted_at = models.DateTimeField()
    numbers = models.JSONField()

    class Meta:
        verbose_name_plural = "stored gap counts"

    def __str__(self) -> str:
        return self.teams
