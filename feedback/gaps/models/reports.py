from django.db import models
from django.dispatch import Signal
from django.utils import timezone

from feedback.gaps.models.groups import EventType, GapGroup
from feedback.gaps.models.wordings import Fingerprint
from kebivo.core.ids import new_id
from kebivo.core.models import Project, Team

conversations_reported = Signal()
"""Sent with the `conversation_ids` of agents' own reports, in the transaction in which those were grouped."""


class Report(models.Model):
    """What an agent said once. It waits as `pending` until the worker has grouped and routed it."""

    class Source(models.TextChoices):
        REST = "rest", "REST"
        MCP = "mcp", "MCP"
        IMPORT = "import", "Import"
        FOUND = "found", "Found in a conversation"

    class Origin(models.TextChoices):
        REPORTED = "reported", "The agent reported it"
        DECLINED = "declined", "The agent said that it didn't know"
        HANDED_OFF = "handed_off", "The agent passed it to a person"
        DISPUTED = "disputed", "The user disputed the answer"
        RATED_DOWN = "rated_down", "The user rated the answer down"
        SPOT_CHECK = "spot_check", "An owner made it a gap in a spot check"

    class State(models.TextChoices):
        PENDING = "pending"
        GROUPED = "grouped"
        TEST = "test"  # filed because Kebivo was testing the agent: kept, but never counted or routed
        REPEAT = "repeat"  # of a miss that Kebivo had found by then: kept, and counted through that one

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    project = models.ForeignKey(Project, models.PROTECT, related_name="reports", db_index=False)
    event_type = models.CharField(max_length=30, choices=EventType, default=EventType.GAP)
    question = models.TextField()
    correction = models.TextField(blank=True)
    source_reference = models.TextField(blank=True)
    previous_answer = models.TextField(blank=True)
    context = models.TextField(blank=True)
    agent_id = models.CharField(max_length=128, blank=True)
    conversation_id = models.CharField(max_length=256, blank=True)
    source_event_id = models.CharField(max_length=256, blank=True)
    user_reference = models.CharField(max_length=256, blank=True)
    tags = models.JSONField(default=list, blank=True)
    metadata = models.JSONField(default=dict, blank=True)
    source = models.CharField(max_length=10, choices=Source, default=Source.REST)
    import_key = models.CharField(max_length=64, blank=True)
    upload = models.UUIDField(null=True, blank=True)
    """The upload in the console that brought it, with which it can be removed."""
    created_at = models.DateTimeField(default=timezone.now)

    origin = models.CharField(max_length=10, choices=Origin, default=Origin.REPORTED)
    turns = models.JSONField(default=list, blank=True)
    """A copy of the conversation around it: the `role` and `text` of each turn."""
    miss_key = models.CharField(max_length=32, blank=True)
    """Names the miss that it stands for, however often that conversation is read."""
    is_also_reported = models.BooleanField(default=False)
    """Kebivo found it, and the agent's own report came later."""
    for_team = models.ForeignKey(Team, models.SET_NULL, null=True, blank=True, related_name="+", db_index=False)
    """Where an owner made the report: her team, which gets it whatever the rules and notes say."""

    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    group = models.ForeignKey(GapGroup, models.PROTECT, null=True, blank=True, related_name="reports", db_index=False)
    fingerprint = models.ForeignKey(Fingerprint, models.PROTECT, null=True, blank=True, related_name="reports")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "import_key"], condition=~models.Q(import_key=""), name="one_report_per_import_row"
            ),
            models.UniqueConstraint(
                fields=["project", "miss_key"], condition=~models.Q(miss_key=""), name="one_report_per_miss"
            ),
            models.CheckConstraint(
                condition=~models.Q(state="grouped") | models.Q(group__isnull=False), name="grouped_report_has_group"
            ),
        ]
        indexes = [
            models.Index(fields=["state", "id"], name="reports_by_state"),
            models.Index(fields=["project", "created_at"], name="reports_by_project"),
            models.Index(fields=["project", "created_at"], condition=models.Q(source="found"), name="found_reports"),
            models.Index(fields=["group", "-created_at"], name="reports_by_group"),
        ]

    def __str__(self) -> str:
        return f"Report {self.id}"
