from django.db import models


class Lease(models.Model):
    """A claim on a named piece of work, which lapses if its holder dies."""

    name = models.CharField(max_length=200, primary_key=True)
    holder = models.CharField(max_length=32)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
