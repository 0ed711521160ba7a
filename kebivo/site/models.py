from django.db import models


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
