import hashlib
import json

from django.db import models
from django.utils import timezone

from feedback.gaps.models import GapGroup
from kebivo.core.models import Agent, Team
from kebivo.nlp.normalisation import normalise_typography
from knowledge.models import KnowledgeBase

TEST_PREFIX = "gap:"
"""With a group's id, it stands where a behaviour test from a file has its path."""


def group_id_of_test(path: str) -> str:
    """Empty for a test from a file, whose name may start the same way but has an ending."""
    return path.removeprefix(TEST_PREFIX) if path.startswith(TEST_PREFIX) and "." not in path else ""


def check_key(agent_id: int | None, must_contain: list[str]) -> str:
    """Stored rows hold it, as they do `wording_key`, so neither may change."""
    return hashlib.sha256(json.dumps([agent_id, sorted(must_contain)]).encode()).hexdigest()[:32]


def wording_key(question: str) -> str:
    return hashlib.sha256(normalise_typography(question).encode()).hexdigest()[:32]


class Fix(models.Model):
    """What the owner said on resolving a gap: where the answer is now, and how a right one is known."""

    group = models.OneToOneField(GapGroup, models.CASCADE, related_name="fix")
    knowledge_base = models.ForeignKey(KnowledgeBase, models.CASCADE, related_name="+")
    note_path = models.TextField(blank=True)
    must_contain = models.JSONField(default=list)
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="+")
    is_nightly = models.BooleanField(default=False)
    doubt = models.TextField(blank=True)
    """Why it may no longer hold: its note has gone, or is stale."""
    team = models.ForeignKey(Team, models.SET_NULL, null=True, related_name="+")
    """The one that made it."""
    recorded_at = models.DateTimeField(null=True)
    """When its check was last changed. A result from before then is another check's."""

    def __str__(self) -> str:
        return self.note_path

    @property
    def test_path(self) -> str:
        return f"{TEST_PREFIX}{self.group_id}"

    @property
    def check_key(self) -> str:
        return check_key(self.agent_id, self.must_contain)

    def owning_team_id(self) -> int | None:
        """The team that made it, for as long as the gap is theirs, and otherwise one that has the gap."""
        owners = [team.pk for team in self.group.survivor.teams.all()]
        return self.team_id if self.team_id in owners else next(iter(owners), None)


class TriedWording(models.Model):
    """How one wording has fared in one nightly check. It outlives the fix's row, so that an undo gives it back."""

    group = models.ForeignKey(GapGroup, models.CASCADE, related_name="+", db_index=False)
    """The fix's."""
    check_key = models.CharField(max_length=32)
    wording_key = models.CharField(max_length=32)
    turn = models.PositiveIntegerField(default=0)
    """Counts the check's nights. The wording with the lowest has waited longest."""
    state = models.CharField(max_length=10, blank=True)
    """As `rotation` names them. Empty until the agent has replied to it."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["group", "check_key", "wording_key"], name="one_tried_wording")]

    def __str__(self) -> str:
        return self.state


class Asking(models.Model):
    """The latest "Ask the agent again" of a group. It waits for the worker until it is finished."""

    group = models.OneToOneField(GapGroup, models.CASCADE, related_name="asking")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    answers = models.JSONField()
    """For each wording: the question, the answer before, and then the answer now or an error."""
    asked_at = models.DateTimeField(default=timezone.now)
    is_waiting = models.BooleanField(default=True)

    class Meta:
        indexes = [models.Index(fields=["id"], condition=models.Q(is_waiting=True), name="askings_waiting")]

    def __str__(self) -> str:
        return str(self.agent)
