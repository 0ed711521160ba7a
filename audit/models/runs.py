from django.db import models
from django.utils import timezone

from audit.models.findings import Finding
from kebivo.core.models import User
from knowledge.models import KnowledgeBase, Note


def knowledge_bases_of(user: User) -> models.QuerySet[KnowledgeBase]:
    """Those in which this person owns something."""
    if user.is_superuser:
        return KnowledgeBase.objects.all()
    base = models.OuterRef("pk")
    notes = Note.objects.visible_to(user).filter(knowledge_base=base)
    findings = Finding.objects.visible_to(user).filter(knowledge_base=base)
    is_its_team = models.Q(team__in=user.teams.all())
    return KnowledgeBase.objects.filter(is_its_team | models.Exists(findings) | models.Exists(notes))


class RunQuerySet(models.QuerySet["Run"]):
    def visible_to(self, user: User) -> "RunQuerySet":
        """A run is only counts. It is shown to whoever owns something in its knowledge base."""
        return self if user.is_superuser else self.filter(knowledge_base__in=knowledge_bases_of(user))


class Run(models.Model):
    knowledge_base = models.ForeignKey(KnowledgeBase, models.CASCADE, related_name="runs")
    started_at = models.DateTimeField()
    finished_at = models.DateTimeField(default=timezone.now)
    results = models.JSONField(default=dict)
    """For each check that was tried: its counts, its rows, and why it didn't run if it didn't."""
    digest = models.JSONField(default=list)
    """Its lines. Each has its words for the console as `plain`, unless 0.8.0 stored it."""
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


class AuditRequest(models.Model):
    """Someone has asked for an audit. The row goes when it has run."""

    knowledge_base = models.OneToOneField(KnowledgeBase, models.CASCADE, primary_key=True, related_name="+")
    asked_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return str(self.knowledge_base)
