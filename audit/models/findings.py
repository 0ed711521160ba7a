from collections.abc import Collection, Hashable
from typing import Self

from django.db import models
from django.utils import timezone

from audit.findings.kinds import KINDS
from kebivo.core.models import Team, User
from kebivo.core.models.work_items import WorkItem, WorkQuerySet, is_awake
from kebivo.lib.text import one_line
from knowledge.models import KnowledgeBase, Note


class RunQuerySet(models.QuerySet["Run"]):
    def visible_to(self, user: User) -> "RunQuerySet":
        """A run is only counts. It is shown to whoever owns something in its knowledge base."""
        if user.is_superuser:
            return self
        base = models.OuterRef("knowledge_base")
        notes = Note.objects.visible_to(user).filter(knowledge_base=base)
        findings = Finding.objects.visible_to(user).filter(knowledge_base=base)
        owned = KnowledgeBase.objects.filter(pk=base, team__members=user)
        return self.filter(models.Exists(owned) | models.Exists(findings) | models.Exists(notes))


class Run(models.Model):
    knowledge_base = models.ForeignKey(KnowledgeBase, models.CASCADE, related_name="runs")
    started_at = models.DateTimeField()
    finished_at = models.DateTimeField(default=timezone.now)
    results = models.JSONField(default=dict)
    """For each check that was tried: its counts, its rows, and why it didn't run if it didn't."""
    digest = models.JSONField(default=list)
    problem = models.TextField(blank=True)
    """Why the audit as a whole could not run."""
    remarks = models.JSONField(default=list)
    is_posted = models.BooleanField(default=False)

    objects = RunQuerySet.as_manager()

    class Meta:
        verbose_name = "audit"
        get_latest_by = "pk"

    def __str__(self) -> str:
        return f"{self.knowledge_base}, {self.started_at.astimezone(self.knowledge_base.zone):%d %b %Y %H:%M}"


class Clock(models.Model):
    """The local days on which a knowledge base's scheduled audit and digest last happened."""

    knowledge_base = models.OneToOneField(KnowledgeBase, models.CASCADE, primary_key=True, related_name="clock")
    audit_day = models.DateField(null=True)
    digest_day = models.DateField(null=True)
    posted_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return str(self.knowledge_base)


class FindingStatus(models.TextChoices):
    OPEN = "open"
    FIXED = "fixed"
    ACKNOWLEDGED = "acknowledged"


class FindingQuerySet(WorkQuerySet["Finding"]):
    def of_teams(self, team_ids: Collection[int]) -> Self:
        return self.filter(team__in=team_ids)

    def pressing(self) -> Self:
        return self.filter(is_pressing())

    waiting = pressing

    def most_pressing(self, number: int) -> list["Finding"]:
        return list(self.defer("details").order_by("-weight", "-id")[:number])


def is_pressing() -> models.Q:
    """Open, and neither noise nor snoozed."""
    return models.Q(status=FindingStatus.OPEN, is_noise=False) & is_awake()


class Finding(WorkItem):
    """One thing to fix, with every place where it shows."""

    Status = FindingStatus

    knowledge_base = models.ForeignKey(KnowledgeBase, models.CASCADE, related_name="findings", db_index=False)
    key = models.CharField(max_length=64)
    check_name = models.CharField("check", max_length=20)
    code = models.CharField("kind", max_length=40)
    message = models.TextField()
    places = models.JSONField(default=list)
    """Each has path, line, target, suggestion, agent and event_ids, where they apply."""
    paths = models.TextField(blank=True)
    """The places' paths, as `path_list` writes them."""
    details = models.JSONField(default=dict)
    team = models.ForeignKey(Team, models.SET_NULL, null=True, related_name="+")
    weight = models.PositiveIntegerField("importance", default=0)
    """Its place in the inbox. It follows from its kind, its places and the next two fields."""
    reach = models.PositiveIntegerField(default=0)
    """How much depends on it, such as the notes that link here."""
    is_in_demand = models.BooleanField(default=False)
    """Agents cite its note, or people ask about it."""
    status = models.CharField(max_length=20, choices=FindingStatus, default=FindingStatus.OPEN)
    is_noise = models.BooleanField(default=False)
    has_come_back = models.BooleanField(default=False)
    is_told = models.BooleanField(default=False)
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    """The run that opened it, or opened it again."""
    first_seen_at = models.DateTimeField("first found")
    closed_at = models.DateTimeField(null=True)

    UNDOABLE = (*WorkItem.UNDOABLE, "status", "is_noise", "closed_at")

    objects = FindingQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["knowledge_base", "key"], name="one_finding_per_identity")]
        indexes = [models.Index(fields=["status", "-weight", "-id"], name="findings_inbox")]

    def __str__(self) -> str:
        return f"{self.label}: {one_line(self.where, 80)}"

    @property
    def label(self) -> str:
        return KINDS[self.code].label

    @property
    def where(self) -> str:
        first = self.places[0]
        if len(self.places) > 1:
            return f"{first.get('target')}, in {len(self.places):,} places"
        return str(first.get("path") or first.get("agent") or "the logs")

    @property
    def is_waiting(self) -> bool:
        return self.status == FindingStatus.OPEN and not (self.is_noise or self.is_snoozed)

    @property
    def pressure(self) -> tuple[float, str]:
        why = one_line(self.message, 140)
        return self.weight, f"Came back. {why}" if self.has_come_back else why

    @property
    def cause_key(self) -> Hashable:
        target = self.places[0].get("target")
        if target and self.code in ("broken_citation", "read_failure"):  # each reply or read is a finding of its own
            return self.knowledge_base_id, self.code, target
        return super().cause_key

    def log(self, what: str, *, by: User | None, text: str = "") -> None:
        self.history.create(actor=by, what=what[:100], text=text)

    def team_ids(self) -> list[int]:
        return [self.team_id] if self.team_id else []

    def set_teams(self, team_ids: list[int]) -> None:
        self.team = Team.objects.filter(pk__in=team_ids).first()
        self.save(update_fields=["team"])


class FindingChange(models.Model):
    finding = models.ForeignKey(Finding, models.CASCADE, related_name="history")
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    what = models.CharField(max_length=100)
    text = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["at", "id"]

    def __str__(self) -> str:
        return self.what
