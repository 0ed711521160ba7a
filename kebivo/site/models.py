from django.db import models
from django.utils import timezone

from kebivo.core.ids import new_id
from kebivo.core.models import Project


class AppliedItem(models.Model):
    """What the set-up file last said about one row, by which an edit in the console is recognised."""

    kind = models.CharField(max_length=100)
    item_id = models.CharField(max_length=40)
    values = models.JSONField(default=dict)
    """For each field, a keyed digest of its value; or, for a set of other rows, their ids."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "item_id"], name="one_record_per_applied_item")]

    def __str__(self) -> str:
        return f"{self.kind} {self.item_id}"


class Import(models.Model):
    """A file of past questions or conversations that an administrator uploaded, and what came of it."""

    class State(models.TextChoices):
        READING = "reading", "Being read"
        PREVIEW = "preview", "Waits for you"
        RUNNING = "running", "Being imported"
        DONE = "done", "Done"
        STOPPED = "stopped", "Stopped"
        REMOVING = "removing", "Being removed"
        REMOVED = "removed", "Removed"

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    name = models.CharField("file", max_length=200)
    digest = models.CharField(max_length=64)
    state = models.CharField(max_length=10, choices=State, default=State.READING)
    choices = models.JSONField(default=dict)
    """How the file is read. Empty until Kebivo has guessed."""
    version = models.PositiveIntegerField(default=0)
    """Of the choices, so that only the preview which was seen can be confirmed."""
    preview = models.JSONField(default=dict)
    """It quotes the file, and goes with it."""
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    tries = models.PositiveSmallIntegerField(default=0)
    """Since it last got further. A file that kills the worker mustn't be tried for ever."""
    outcome = models.JSONField(default=dict)
    problem = models.TextField(blank=True)
    erased = models.JSONField(null=True)
    """An erasure that stopped it. The worker may have been storing a batch just then, so it repeats the erasure."""
    created_at = models.DateTimeField("uploaded", default=timezone.now)

    class Meta:
        verbose_name = "upload"

    def __str__(self) -> str:
        return self.name

    @property
    def is_removable(self) -> bool:
        return self.state in (self.State.DONE, self.State.STOPPED) and bool(self.outcome)


class ImportFile(models.Model):
    """In the database, so that a worker on any host can read it. It is deleted when its import ends."""

    upload = models.OneToOneField(Import, models.CASCADE, primary_key=True, related_name="file")
    content = models.BinaryField()
    """Compressed with zlib."""

    def __str__(self) -> str:
        return str(self.upload)
