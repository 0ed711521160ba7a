from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django.core.validators import MinValueValidator
from django.db import models
from django.utils import timezone as clock

from kebivo.core.models import Destination, Project, Team
from kebivo.core.secrets import SecretField
from knowledge.copies import copy_folder, reports_folder
from knowledge.sites.names import TITLES as SITES
from knowledge.sources.remote.names import TITLES as SOURCES
from knowledge.sources.remote.names import remote_class
from knowledge.validators import (
    validate_absolute,
    validate_edit_url,
    validate_formats,
    validate_inner_folder,
    validate_time_zone,
)

if TYPE_CHECKING:
    from knowledge.ages import Limits
    from knowledge.sources.base import Source
    from knowledge.sources.remote.base import Remote

USUAL_STALE_DAYS, UNDATED_STALE_DAYS = 90, 365


def usual_required_fields() -> list[str]:
    return ["version", "status", "updated"]


class KnowledgeBase(models.Model):
    """Notes, where they come from, and how they are audited."""

    name = models.CharField(max_length=100, unique=True)
    path = models.CharField(
        "folder", max_length=1000, blank=True, validators=[validate_absolute], help_text="On the server."
    )
    source_type = models.CharField("kept in", max_length=20, choices=SOURCES, blank=True, db_default="", default="")
    """Empty where `path` says where the notes are."""
    source_url = models.CharField("address", max_length=1000, blank=True, db_default="", default="")
    source_token = SecretField("token", blank=True, db_default="", default="")
    source_settings = models.JSONField(blank=True, db_default={}, default=dict)
    """As the source's own `Settings` has them."""
    formats = models.JSONField(blank=True, db_default=[], default=list, validators=[validate_formats])
    edit_url = models.CharField(
        "edited at",
        max_length=500,
        blank=True,
        db_default="",
        default="",
        validators=[validate_edit_url],
        help_text="Like https://git.example.com/acme/handbook/edit/main/{path}",
    )
    team = models.ForeignKey(
        Team, models.SET_NULL, null=True, blank=True, related_name="+", help_text="Owns what nobody else does."
    )
    owners = models.JSONField("folder owners", default=dict, blank=True)
    """From a folder to a team's id."""
    site = models.CharField(
        "published with",
        max_length=20,
        choices=SITES,
        blank=True,
        db_default="",
        default="",
        help_text="Decides how links are read. Left empty, it is found from the site's config.",
    )
    site_url = models.URLField(
        "published at",
        max_length=500,
        blank=True,
        db_default="",
        default="",
        help_text="Links that start with this address are checked too.",
    )
    ignore = models.JSONField(default=list, blank=True)
    required_fields = models.JSONField(default=usual_required_fields, blank=True)
    stale_after_days = models.PositiveIntegerField(default=USUAL_STALE_DAYS, validators=[MinValueValidator(1)])
    is_stale_after_set = models.BooleanField(default=False, db_default=False, editable=False)
    """Tells a chosen 90 days from the default. Any other number was chosen."""
    tests = models.CharField("tests folder", max_length=200, default="_audit/tests", validators=[validate_inner_folder])
    reports = models.CharField(
        "reports folder", max_length=200, default="_audit/reports", validators=[validate_inner_folder]
    )
    timezone = models.CharField("time zone", max_length=64, default="UTC", validators=[validate_time_zone])
    audit_at = models.TimeField(
        null=True, blank=True, help_text="Like 05:00. Leave it empty where cron runs the audit."
    )
    digest_at = models.TimeField(null=True, blank=True, help_text="When the five lines are posted, like 09:30.")
    digest_to = models.ManyToManyField(Destination, blank=True, related_name="+", verbose_name="digest goes to")
    activity = models.JSONField("transcripts", default=list, blank=True)
    """Each has a `path`, and perhaps the `agent` whose logs lie there."""
    mounted_at = models.JSONField(default=list, blank=True)
    read_tools = models.JSONField(default=list, blank=True)
    write_tools = models.JSONField(default=list, blank=True)
    metrics = models.JSONField(default=dict, blank=True)
    created_at = models.DateTimeField(default=clock.now, editable=False)
    indexed_at = models.DateTimeField(null=True, editable=False)
    holds_pages = models.BooleanField(default=False, db_default=False, editable=False)
    """As its source said when it was indexed. The console's host may not have the files to tell by."""

    TEAM_MAPS = ("owners",)
    SECRETS_BELONG_TO = {"source_token": "source_url"}

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def chosen_stale_days(self) -> int | None:
        is_chosen = self.is_stale_after_set or self.stale_after_days != USUAL_STALE_DAYS
        return self.stale_after_days if is_chosen else None

    @property
    def stale_limits(self) -> "Limits":
        from knowledge.ages import Limits

        return Limits(dated=self.stale_after_days, undated=self.chosen_stale_days or UNDATED_STALE_DAYS)

    @property
    def location(self) -> str:
        return self.source_url if self.source_type else self.path

    def remote(self) -> "Remote[Any]":
        """Raises Refusal for settings that can't work."""
        return remote_class(self.source_type)(self.source_url, self.source_token, self.source_settings)

    def open_source(self, *, copy: Path | None = None) -> "Source":
        """Of a remote source, this host's copy as the last sync left it."""
        from knowledge.sources.folder import Folder
        from knowledge.sources.local import open_path

        reports = Folder(str(reports_folder(self)))
        if self.source_type:
            return self.remote().open(copy or copy_folder(self), reports=reports)
        return open_path(self.path, reports=reports, site_url=self.site_url, own_folders=(self.tests, self.reports))


class Sync(models.Model):
    """The latest sync of a remote source, and whether another has been asked for."""

    knowledge_base = models.OneToOneField(KnowledgeBase, models.CASCADE, primary_key=True, related_name="sync")
    asked_at = models.DateTimeField(null=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    whole_at = models.DateTimeField(null=True)
    """When the last one that missed nothing began."""
    progress = models.CharField(max_length=200, blank=True)
    problem = models.TextField(blank=True)
    pages = models.PositiveIntegerField(default=0)
    changed = models.PositiveIntegerField(default=0)
    removed = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return str(self.knowledge_base)


class ProjectLink(models.Model):
    """The knowledge base that a project's agents answer from."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="knowledge")
    knowledge_base = models.ForeignKey(KnowledgeBase, models.CASCADE, null=True, related_name="project_links")

    class Meta:
        verbose_name = "knowledge base of project"
        verbose_name_plural = "projects that answer from it"

    def __str__(self) -> str:
        return str(self.project)


def knowledge_base_for(project_id: UUID) -> KnowledgeBase | None:
    return KnowledgeBase.objects.filter(project_links__project=project_id).first()
