"""The ways in which a question was worded. They point at their group, so regrouping loses nothing."""

from django.db import models

from kebivo.core.models import Project


class MatchMethod(models.TextChoices):
    EXACT = "exact", "Same wording"
    SIMILAR = "similar", "Same meaning"
    MANUAL = "manual", "Moved by a person"


class Fingerprint(models.Model):
    """One wording, pointing at its group. `version` names the algorithm that made the digest."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False)
    version = models.PositiveSmallIntegerField()
    digest = models.CharField(max_length=64)
    group = models.ForeignKey("feedback.GapGroup", models.CASCADE, related_name="fingerprints")
    question = models.TextField()
    match_method = models.CharField(max_length=10, choices=MatchMethod, default=MatchMethod.EXACT)
    is_lead = models.BooleanField(default=False)
    """It opened its group, and others join only if they are close to it too."""
    model = models.CharField(max_length=500, blank=True)
    """The question model that made `vector`; empty until one has."""
    serial = models.PositiveBigIntegerField(default=0)
    """Counts the project's vectors, so that a process can read just the ones that it lacks."""
    vector = models.BinaryField(default=b"")
    """To compare it with other wordings, and never with notes."""
    search_model = models.CharField(max_length=500, blank=True, db_default="")
    """The sentence model that made `search_vector`."""
    search_vector = models.BinaryField(default=b"", db_default=b"")
    """To compare it with notes."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "version", "digest"], name="one_group_per_wording")]
        indexes = [
            models.Index(fields=["project", "model", "serial"], name="wordings_by_model"),
            models.Index(fields=["project", "search_model"], name="wordings_by_search_model"),
        ]

    def __str__(self) -> str:
        return self.digest


class Likeness(models.Model):
    """Two wordings that are close, but not close enough to join by themselves."""

    one = models.ForeignKey(Fingerprint, models.CASCADE, related_name="+", db_index=False)
    other = models.ForeignKey(Fingerprint, models.CASCADE, related_name="+")
    cosine = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["one", "other"], name="one_likeness")]

    def __str__(self) -> str:
        return f"{self.cosine:.2f}"
