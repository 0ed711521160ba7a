from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_save


class AuditConfig(AppConfig):
    name = "audit"

    def ready(self) -> None:
        from audit.fixes.edits.noticing import notice_edits
        from audit.fixes.following import follow_gaps
        from audit.quality.following import follow_changes
        from kebivo.core.jobs.registry import register_jobs
        from kebivo.core.notifications.registry import register_notices
        from knowledge.models.notes import notes_changed

        follow_gaps()
        follow_changes()
        notes_changed.connect(notice_edits)
        register_jobs(f"{self.name}.tasks")
        register_notices("audit.reporting.digest_notice", "audit.reporting.mail")
        post_save.connect(_follow_owners, sender="knowledge.KnowledgeBase")


def _follow_owners(instance: Any, created: bool, raw: bool, **kwargs: Any) -> None:
    """A signal, since `knowledge` lies below the audit. A team loses sight of findings as it loses their folder."""
    if not (created or raw):
        from audit.findings.owners import follow_owners

        follow_owners(instance.pk)
