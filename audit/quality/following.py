"""Keeps the counts in step with changes elsewhere. Each receiver imports late, so that commands start quickly."""

from collections.abc import Collection
from typing import Any

from django.db.models.signals import post_save

from audit.findings.kinds import WRONG_ANSWER
from feedback.gaps.models.reports import conversations_reported
from kebivo.core.notifications.openings import register_opening


def follow_changes() -> None:
    post_save.connect(_finding_changed, sender="audit.FindingChange")
    for model in ("knowledge.KnowledgeBase", "core.Project", "feedback.Rule"):
        post_save.connect(_owners_changed, sender=model)
    conversations_reported.connect(_reported)
    register_opening("audit.quality.mail:opening")


def _finding_changed(instance: Any, raw: bool, **_: Any) -> None:
    """Every decision about a finding, and every undo, ends with a line in its history."""
    if not raw and instance.finding.code == WRONG_ANSWER:
        from audit.quality.wrong_answers import follow_finding

        follow_finding(instance.finding_id)


def _owners_changed(instance: Any, raw: bool, **_: Any) -> None:
    if not raw:
        from audit.quality.owners import follow_owners

        follow_owners()


def _reported(conversation_ids: Collection[str], **_: Any) -> None:
    from audit.quality.reported import follow_reports

    follow_reports(conversation_ids)
