"""Drops text that is older than the settings allow, across the three apps."""

from django.db.models import Q

from audit.erasure import forget_groups
from audit.retention import drop_old_findings
from feedback.gaps.retention import drop_old_reports
from feedback.reviews.retention import drop_old_rejections
from kebivo.core.retention import cutoff, drop_old_notices


def drop_old_text() -> None:
    if before := cutoff("reports"):
        forget_groups(drop_old_reports(before, still_used=Q(fix__is_nightly=True)))
    if before := cutoff("rejections"):
        drop_old_rejections(before)
    if before := cutoff("findings"):
        drop_old_findings(before)
    drop_old_notices()
