from django.db import models

from feedback.gaps.models.wordings import Fingerprint
from kebivo.core.models import Destination, Team


class Routing(models.Model):
    """A team and a destination that the rules chose for a wording's reports, when those arrived.

    It moves with its wording, so a gap's teams and destinations can be worked out again after any merge or split.
    """

    wording = models.ForeignKey(Fingerprint, models.CASCADE, related_name="routings")
    team = models.ForeignKey(Team, models.SET_NULL, null=True, related_name="+")
    destination = models.ForeignKey(Destination, models.SET_NULL, null=True, related_name="+")
    weekly = models.BooleanField(default=False)
    by_rule = models.BooleanField(default=True)
    """False for the project's fallback."""

    class Meta:
        verbose_name = "routed question"

    def __str__(self) -> str:
        return f"{self.team} {self.destination}"
