from django.db import models
from django.utils import timezone


class SentForm(models.Model):
    """One send of a form, by which a second is recognised. It means nothing after a day, so no backup holds it."""

    key = models.CharField(max_length=64, primary_key=True)
    """A keyed digest of the sender, the address and all the fields."""
    sender = models.BigIntegerField(db_index=True)
    """A person's id. It is no foreign key, so that a restore is free to replace the people."""
    sent_at = models.DateTimeField(default=timezone.now)
    answered_at = models.DateTimeField(null=True)
    location = models.TextField(blank=True)
    """Where its reply led, if that was a redirect."""
    reply = models.TextField(blank=True)
    """Encrypted with a key that takes the form's own fields to make, and blanked soon."""

    def __str__(self) -> str:
        return self.key
