from typing import TYPE_CHECKING

from django.db import models

from knowledge.models.bases import KnowledgeBase

if TYPE_CHECKING:
    pass


class Cutting(models.Model):
    """Says that a note's text has been cut into passages, and which sentence model gave them vectors."""

    knowledge_base = models.ForeignKey(KnowledgeBase, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=64)
    model = models.CharField(max_length=500, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["knowledge_base", "digest"], name="one_cutting_per_text")]

    def __str__(self) -> str:
        return self.digest


class Passage(models.Model):
    """A few paragraphs under one heading: what a question is matched with."""

    cutting = models.ForeignKey(Cutting, models.CASCADE, related_name="passages")
    line = models.PositiveIntegerField()
    heading = models.TextField()
    text = models.TextField()
    terms = models.TextField()
    """The roots of its words and headings, each between spaces."""
    vector = models.BinaryField(default=b"")

    def __str__(self) -> str:
        return self.heading

    @property
    def quoted(self) -> str:
        from knowledge.formats.markdown.dialects import as_quoted

        return as_quoted(self.text)
