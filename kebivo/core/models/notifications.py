from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone

from kebivo.core.ids import new_id
from kebivo.core.secrets import SecretField


class Destination(models.Model):
    """Where notices go."""

    class Type(models.TextChoices):
        EMAIL = "email", "Email"
        WEBHOOK = "webhook", "Webhook"
        SLACK = "slack", "Slack"

    name = models.CharField(max_length=100, unique=True)
    type = models.CharField(max_length=20, choices=Type)
    to = models.JSONField("email addresses", default=list, blank=True)
    url = SecretField("address", blank=True)
    secret = SecretField("signing secret", blank=True)
    is_active = models.BooleanField("enabled", default=True)
    team = models.OneToOneField("core.Team", models.CASCADE, null=True, editable=False, related_name="mailbox")
    """Set on the destination that Kebivo keeps for mailing a team's members."""
    person = models.OneToOneField("core.User", models.CASCADE, null=True, editable=False, related_name="mailbox")
    """Set on the one for a person's own mail."""
    disabled_reason = models.CharField(max_length=200, blank=True, editable=False)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Delivery(models.Model):
    """One notice for one destination. Its id is the same on every try."""

    class Status(models.TextChoices):
        PENDING = "pending", "Waiting"
        SENT = "sent", "Sent"
        FAILED = "failed", "Failed"
        FOLDED = "folded", "Part of a summary"

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    destination = models.ForeignKey(Destination, models.CASCADE, related_name="deliveries", db_index=False)
    key = models.CharField(max_length=200)
    subject = models.TextField()
    text = models.TextField()
    url = models.TextField(blank=True)
    payload = models.JSONField(encoder=DjangoJSONEncoder)
    team_ids = models.JSONField(default=list)
    """Members of these teams who chose daily or weekly mail hear of it there, and not in this mail."""
    is_news = models.BooleanField(default=False)
    """In a burst, mail and chat get it as part of one summary."""
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    tries = models.PositiveSmallIntegerField(default=0)
    next_try_at = models.DateTimeField(default=timezone.now)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "deliveries"
        constraints = [models.UniqueConstraint(fields=["destination", "key"], name="one_delivery_per_notice")]
        indexes = [
            models.Index(fields=["status", "destination", "next_try_at"], name="deliveries_due"),
            models.Index(fields=["destination", "created_at"], name="deliveries_by_time"),
        ]

    def __str__(self) -> str:
        return self.subject


class Attempt(models.Model):
    delivery = models.ForeignKey(Delivery, models.CASCADE, related_name="attempts")
    at = models.DateTimeField(default=timezone.now)
    succeeded = models.BooleanField()
    detail = models.CharField(max_length=500)

    class Meta:
        verbose_name = "try"
        verbose_name_plural = "tries"
        ordering = ["at", "id"]

    def __str__(self) -> str:
        return self.detail
