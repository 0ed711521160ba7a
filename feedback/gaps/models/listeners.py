from django.db import models

from kebivo.core.models import Destination


class Listener(models.Model):
    """A destination that has been told of a group, or that gets it in its weekly digest.

    Having been told spares it a second notice. Whether it may hear more is for the group's routings to say.
    """

    group = models.ForeignKey("feedback.GapGroup", models.CASCADE, related_name="listeners", db_index=False)
    destination = models.ForeignKey(Destination, models.CASCADE, related_name="+")
    weekly = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["group", "destination", "weekly"], name="one_listener")]

    def __str__(self) -> str:
        return str(self.destination)
