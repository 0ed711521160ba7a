"""What each open gap asks of its owner, and in which note. The audit works it out, and all else reads it from here."""

from typing import TYPE_CHECKING

from django.db import models

from feedback.gaps.models.wordings import Fingerprint
from kebivo.core.models import Team
from knowledge.models import Note, Passage

if TYPE_CHECKING:
    from feedback.gaps.models.groups import GapGroup


class Work(models.TextChoices):
    WRITE = "write", "Write"
    CORRECT = "correct", "Correct"
    MISSED = "missed", "The agent missed it"
    LOOK = "look", "Look"


class Cause(models.TextChoices):
    UNCOVERED = "uncovered", "No note seems to cover this"
    DENIED = "denied", "An owner says that the notes don't answer this"
    STALE = "stale", "The note is stale"
    CONFLICT = "conflict", "Notes disagree"
    DISPUTED = "disputed", "A user disputes what the note says"
    MISSED = "missed", "A note seems to cover it, and the agent missed it"
    UNSURE = "unsure", "Kebivo can't tell whether the notes answer this"
    EDITED = "edited", "The note has changed since this was last asked, so it may be resolved"
    ANSWERED = "answered", "The agent answers it now"
    UNCHECKED = "unchecked", "It hasn't been checked against today's notes"
    NO_NOTES = "no_notes", "Its project has no knowledge base to check it against"


WORK_FOR = {
    Cause.UNCOVERED: Work.WRITE,
    Cause.DENIED: Work.WRITE,
    Cause.STALE: Work.CORRECT,
    Cause.CONFLICT: Work.CORRECT,
    Cause.DISPUTED: Work.CORRECT,
    Cause.MISSED: Work.MISSED,
}
"""Any other cause calls for a look."""


class GapWork(models.Model):
    """A gap has none until the worker reaches it, so ask `work_of`. It copies no question and names nobody."""

    group = models.OneToOneField("feedback.GapGroup", models.CASCADE, primary_key=True, related_name="work")
    kind = models.CharField(max_length=10, choices=Work, default=Work.LOOK)
    cause = models.CharField(max_length=10, choices=Cause, default=Cause.UNCHECKED)
    note = models.ForeignKey(Note, models.SET_NULL, null=True, related_name="+")
    """The one to change or read. Not all who see the gap may see it."""
    passage = models.ForeignKey(
        Passage, models.DO_NOTHING, null=True, db_constraint=False, db_index=False, related_name="+"
    )
    """Its row goes when the note changes, so read it with `select_related` or `in_bulk`."""
    heading = models.TextField(blank=True)
    line = models.PositiveIntegerField(null=True)

    day = models.DateField(null=True)
    """When it was worked out. Notes grow stale by the day. None makes it due again."""
    notes_stamp = models.CharField(max_length=32, blank=True)
    gap_stamp = models.TextField(blank=True)
    closest = models.CharField(max_length=32, blank=True, db_default="")
    """A digest of the passages on its subject. An edit that leaves those alone doesn't bear on the work."""
    priority = models.FloatField(null=True)
    """Of its row in Write next. It only chooses which gaps of a long backlog are read."""
    people = models.PositiveIntegerField(null=True)
    demand = models.FloatField(null=True)
    """These two stand in for its reports, where those are too many for a page to read."""

    class Meta:
        indexes = [models.Index(fields=["-priority"], name="work_by_priority")]

    def __str__(self) -> str:
        return self.get_kind_display()


class Denial(models.Model):
    """An owner's word that the notes don't answer a gap. Like a verdict, it follows the lead wording."""

    wording = models.OneToOneField(Fingerprint, models.CASCADE, related_name="denial")
    note = models.ForeignKey(Note, models.CASCADE, related_name="+")
    digests = models.JSONField(default=list)
    """Of the closest notes' texts as they were then, that note's first."""

    def __str__(self) -> str:
        return Cause.DENIED.label


class AgentShare(models.Model):
    """A team has a wording's gap because its agent missed the answer. Like a routing, it moves with the wording."""

    wording = models.ForeignKey(Fingerprint, models.CASCADE, related_name="agent_shares")
    team = models.ForeignKey(Team, models.CASCADE, related_name="+")

    class Meta:
        verbose_name = "question that its agent missed"
        verbose_name_plural = "questions that its agents missed"

    def __str__(self) -> str:
        return str(self.team)


def work_of(group: "GapGroup") -> GapWork | None:
    """None for a closed gap. For many gaps, `select_related("work__note")` makes it one query."""
    if not group.is_unfinished:
        return None
    return getattr(group, "work", None) or GapWork(group_id=group.pk)
