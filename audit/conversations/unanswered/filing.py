"""Makes misses into gap reports."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING
from uuid import UUID

from django.utils import timezone

from audit.conversations.unanswered.misses import Miss, Signal
from feedback.gaps.found import OF_A_CORRECTION, Found, file_found
from feedback.gaps.grouping.reports import group_imported
from feedback.gaps.intake import new_report
from feedback.gaps.models import EventType, Report
from kebivo.api.fields import storable
from kebivo.core.models import Project

if TYPE_CHECKING:
    from kebivo.nlp.embeddings import Model

BATCH = 500
LONGEST_ANSWER = 10_000
MOST_LINES = 30


def file_misses(project: Project, misses: Sequence[Miss]) -> None:
    if project.find_gaps and project.is_active:
        for start in range(0, len(misses), BATCH):
            file_found(project, [_as_found(project, miss) for miss in misses[start : start + BATCH]])


def file_past_misses(project: Project, misses: Sequence[Miss], model: "Model | None", upload: UUID | None) -> None:
    """As an import, which tells nobody and reopens nothing."""
    if not (project.find_gaps and project.is_active):
        return
    for start in range(0, len(misses), BATCH):
        found = [_as_found(project, miss) for miss in misses[start : start + BATCH]]
        file_found(project, [each._replace(may_open=False) for each in found])
        stored = project.reports.exclude(miss_key="").filter(miss_key__in=[each.report.miss_key for each in found])
        known = set(stored.values_list("miss_key", flat=True))
        new = [each for each in found if each.may_open and each.report.miss_key not in known]
        reports = [report for each in new for report in (each.report, each.correction) if report]
        for report in reports:
            report.import_key, report.upload = report.miss_key, upload
        if reports:
            group_imported(project, reports, model)


def _as_found(project: Project, miss: Miss) -> Found:
    gap = _report(project, miss, miss_key=miss.key)
    if not miss.lines and miss.claim:
        gap.context = storable(f"The user's comment, unverified: {miss.claim}")[:4_000]
    correction = None
    if miss.signal == Signal.DISPUTED and project.accept_corrections:
        correction = _report(project, miss, miss_key=miss.key + OF_A_CORRECTION)
        correction.event_type, correction.correction = EventType.CORRECTION, storable(miss.claim)
    return Found(gap, correction, miss.rating_keys, may_open=miss.is_new and not miss.is_reported)


def _report(project: Project, miss: Miss, *, miss_key: str) -> Report:
    """The agent's words are masked, as in a finding: what it leaked to one user isn't for the gap's owners."""
    from kebivo.nlp.detectors.personal_data import masked  # slow to import

    lines = [(role, masked(text) if role == "assistant" else text) for role, text in miss.lines[:MOST_LINES]]
    fields = {
        "question": storable(miss.question),
        "previous_answer": storable(masked(miss.answer[:LONGEST_ANSWER])),
        "agent_id": miss.agent[:128],
        "conversation_id": miss.conversation_id,
        "user_reference": miss.user,
        "origin": miss.signal.value,
        "turns": [{"role": role, "text": storable(text)} for role, text in lines],
        "miss_key": miss_key,
        # When it was asked, so that a question from before a fix doesn't reopen its gap.
        "created_at": min(datetime.fromtimestamp(miss.time, UTC), timezone.now()),
    }
    return new_report(project, fields=fields, source=Report.Source.FOUND)
