from datetime import datetime, timedelta
from functools import cached_property

from django.db import models
from django.utils import timezone

from audit.models.fixes import group_id_of_test
from audit.models.runs import Run
from audit.models.written_tests import written_id_of_test
from kebivo.core.models.people import Team, TeamOwned
from knowledge.models import KnowledgeBase

FRESH_FOR = timedelta(hours=26)
"""A night's result stands until the next night's is overdue."""
WAITING = "waiting"
"""In place of an outcome, for a test that no audit has run since it was written or changed in the console."""


class BehaviourTestQuerySet(TeamOwned["BehaviourTest"]):
    pass


class BehaviourTest(models.Model):
    """A test as the latest audit found it. Its file, its written test or its gap's fix is the truth."""

    knowledge_base = models.ForeignKey(KnowledgeBase, models.CASCADE, related_name="+", db_index=False)
    path = models.TextField()
    name = models.TextField()
    agent = models.TextField()
    question = models.TextField()
    rule = models.TextField()
    team = models.ForeignKey(Team, models.SET_NULL, null=True, related_name="+")
    outcome = models.CharField(max_length=10)
    is_present = models.BooleanField(default=True)
    wordings = models.JSONField(default=dict, db_default={})
    """Of a gap's nightly check: how many of its wordings are in each state."""

    objects = BehaviourTestQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["knowledge_base", "path"], name="one_test_per_file")]

    def __str__(self) -> str:
        return self.name

    @property
    def group_id(self) -> str:
        return group_id_of_test(self.path)

    @property
    def written_id(self) -> str:
        return written_id_of_test(self.path)

    @cached_property
    def checked_at(self) -> datetime | None:
        """None once its results have been dropped. A list sets it for all its rows in one query."""
        return self.results.order_by("-pk").values_list("run__started_at", flat=True).first()

    @property
    def is_fresh(self) -> bool:
        return self.checked_at is not None and timezone.now() - self.checked_at < FRESH_FOR


class TestResult(models.Model):
    test = models.ForeignKey(BehaviourTest, models.CASCADE, related_name="results")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    outcome = models.CharField(max_length=10)
    error = models.TextField(blank=True)
    replies = models.JSONField()
    assertions = models.JSONField(default=list, db_default=[])
    """What the test asked of a reply on that night, in words."""
    answered = models.PositiveSmallIntegerField()
    failed = models.PositiveSmallIntegerField()

    def __str__(self) -> str:
        return self.outcome
