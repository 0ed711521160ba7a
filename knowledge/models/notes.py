import json
from functools import cached_property
from typing import TYPE_CHECKING

from django.db import models
from django.dispatch import Signal
from django.utils import timezone as clock

from kebivo.core.models import Team, User
from kebivo.core.models.people import TeamOwned
from knowledge.models.bases import KnowledgeBase

if TYPE_CHECKING:
    from knowledge.ages import Age
    from knowledge.metadata import Facts

notes_changed = Signal()
"""Sent with the `knowledge_base` and the earlier `texts`, as they are stored. The index has the new ones soon after."""


class NoteText(models.Model):
    """Apart from its note and named by its digest, so that it can be stored while other notes are parsed."""

    digest = models.CharField(max_length=64, primary_key=True)
    text = models.TextField()
    statements = models.TextField(db_default="")
    """As JSON, once the conflicts check has read them."""
    statements_version = models.PositiveSmallIntegerField(db_default=0)

    def __str__(self) -> str:
        return self.digest


class EarlierText(models.Model):
    """What a note said before a change. It names a path, so that it outlives the index's rows."""

    knowledge_base = models.ForeignKey(KnowledgeBase, models.CASCADE, related_name="+", db_index=False)
    path = models.TextField()
    text = models.TextField(blank=True)
    """Empty where there was no such note yet."""
    until = models.DateTimeField(db_index=True)

    class Meta:
        indexes = [models.Index(fields=["knowledge_base", "path"], name="earlier_texts_of_a_note")]

    def __str__(self) -> str:
        return self.path


class NoteQuerySet(TeamOwned["Note"]):
    pass


class Note(models.Model):
    """The index's copy of one file. The file is the truth: this row can always be made again from it."""

    knowledge_base = models.ForeignKey(KnowledgeBase, models.CASCADE, related_name="notes", db_index=False)
    path = models.TextField()
    stamp = models.CharField(max_length=80)
    content = models.ForeignKey(NoteText, models.DO_NOTHING, null=True, db_constraint=False, related_name="notes")
    title = models.CharField(max_length=200)
    status = models.CharField(max_length=200)
    owner = models.CharField(max_length=200)
    team = models.ForeignKey(Team, models.SET_NULL, null=True, related_name="+")
    updated = models.DateField(null=True)
    changed_on = models.DateField(null=True)
    """The source's date, for a note with none of its own."""
    address = models.TextField(db_default="", default="")
    """Where people read it, if that is known."""
    edit_address = models.TextField(db_default="", default="")
    targets = models.TextField()
    """The paths of the notes that it links to, as `path_list` writes them."""
    leads = models.TextField(db_default="", default="")
    """As JSON: from each link's target, to the path and the fragment that it leads to."""
    parsed = models.TextField()
    """A ParsedNote as JSON."""

    objects = NoteQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["knowledge_base", "path"], name="one_note_per_path")]

    def __str__(self) -> str:
        from knowledge.metadata import unstyled

        return unstyled(self.title) or self.path  # an earlier release stored its tags

    @cached_property
    def facts(self) -> "Facts":
        from knowledge.formats.markdown.note import ParsedNote
        from knowledge.metadata import facts_of

        return facts_of(ParsedNote._make(json.loads(self.parsed)), self.knowledge_base.zone)

    @cached_property
    def confirmation(self) -> "Confirmation | None":
        """The latest of its present text."""
        rows = self.knowledge_base.confirmations.filter(path=self.path, digest=text_digest(self.content_id))
        return rows.order_by("pk").last()

    @cached_property
    def age(self) -> "Age | None":
        from knowledge.ages import age_of

        base = self.knowledge_base
        confirmed_on = self.confirmation.at.astimezone(base.zone).date() if self.confirmation else None
        history = base.open_source().history.name
        return age_of(
            self.facts, base.stale_limits, changed_on=self.changed_on, history=history, confirmed_on=confirmed_on
        )

    @property
    def is_stale(self) -> bool:
        return bool(self.age and self.age.is_stale(clock.now().astimezone(self.knowledge_base.zone).date()))


class Confirmation(models.Model):
    """Someone found this text of a note still correct. It names a path, so that it outlives the index's rows."""

    knowledge_base = models.ForeignKey(KnowledgeBase, models.CASCADE, related_name="confirmations", db_index=False)
    path = models.TextField()
    digest = models.CharField(max_length=64)
    """As `text_digest` gives it."""
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=clock.now)

    class Meta:
        indexes = [models.Index(fields=["knowledge_base", "path"], name="confirmations_of_a_note")]

    def __str__(self) -> str:
        return self.path


class HistoryMemo(models.Model):
    """What the source's history said of the notes' dates, so that it is asked only about what came later."""

    knowledge_base = models.OneToOneField(KnowledgeBase, models.CASCADE, primary_key=True, related_name="+")
    memo = models.JSONField()

    def __str__(self) -> str:
        return str(self.knowledge_base)


def text_digest(content_id: str | None) -> str:
    """Without the parser's version, so that it stays the same across an upgrade. Empty for a file that wasn't read."""
    return (content_id or "").partition(":")[2]


def path_list(*paths: str) -> str:
    """Paths in one column, so that `contains=path_list(path)` finds a whole path on either database."""
    return "\n" + "".join(f"{path}\n" for path in paths)
