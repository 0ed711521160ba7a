from django.db import models
from django.utils import timezone


class Installation(models.Model):
    """The one row about this database as a whole."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    key_digest = models.CharField(max_length=64)
    welcome_digest = models.CharField(max_length=64, blank=True)
    model_problem = models.TextField(blank=True)
    """Why the worker has no sentence model."""
    question_problem = models.TextField(blank=True, db_default="")
    """Why it has no question model."""
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_installation")]

    def __str__(self) -> str:
        return "This installation"
