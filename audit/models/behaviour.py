from django.db import models

from audit.models.findings import Run
from audit.models.fixes import group_id_of_test
from kebivo.core.models.people import Team, TeamOwned
from knowledge.models import KnowledgeBase


class BehaviourTestQuerySet(TeamOwned["BehaviourTest"]):
    pass


class BehaviourTest(models.Model):
    """A test as the latest audit found it. Its file, or its gap's fix, is the truth."""

    knowledge_base = models.ForeignKey(KnowledgeBase, models.CASCADE, related_name="+", db_index=False)
    path = models.TextField()
    name = models.TextField()
    agent = models.TextField()
    question = models.TextField()
    rule = models.TextField()
    team = models.ForeignKey(Team, models.SET_NULL, null=True, related_name="+")
    outcome = models.CharField(max_length=10)
    is_present = models.BooleanField(default=True)

    objects = BehaviourTestQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["knowledge_base", "path"], name="one_test_per_file")]

    def __str__(self) -> str:
        return self.name

    @property
    def group_id(self) -> str:
        return group_id_of_test(self.path)


class TestResult(models.Model):
    test = models.ForeignKey(BehaviourTest, models.CASCADE, related_name="results")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    outcome = models.CharField(max_length=10)
    error = models.TextField(blank=True)
    replies = models.JSONField()
    answered = models.PositiveSmallIntegerField()
    failed = models.PositiveSmallIntegerField()

    def __str__(self) -> str:
        return self.outcome
