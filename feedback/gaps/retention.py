"""Drops the text of old reports, and the questions of closed gaps that nobody has asked since."""

from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import Q

from feedback.gaps.erasure import BLANK_REPORT, BLANK_WORDING, blank_quotes
from feedback.gaps.models import Fingerprint, GapGroup, Report
from feedback.topics.upkeep import forget_questions
from kebivo.core.blanking import REMOVED, blank_deliveries_about, in_batches


def drop_old_reports(before: datetime, *, still_used: Q) -> list[UUID]:
    """An unfinished group keeps its question, as someone has yet to answer it. Returns the groups that lost theirs.

    A wording's digest stays, so a repeat still finds its group, and brings the question back.
    """
    old = Report.objects.filter(created_at__lt=before).exclude(state=Report.State.PENDING)
    for batch in in_batches(old.exclude(question=REMOVED)):
        blank_deliveries_about(Report, batch.values_list("pk", flat=True))
        batch.update(**BLANK_REPORT)
    closed = GapGroup.objects.filter(~still_used, is_unfinished=False, last_seen_at__lt=before)
    dropped: list[UUID] = []
    for batch in in_batches(closed.exclude(question=REMOVED)):
        with transaction.atomic():
            # Asked again under the lock, as a report may have come since.
            ids = list(batch.select_for_update().filter(last_seen_at__lt=before).values_list("pk", flat=True))
            GapGroup.objects.filter(pk__in=ids).update(question=REMOVED)
            Fingerprint.objects.filter(group__in=ids).update(**BLANK_WORDING)
            blank_quotes(ids)
            forget_questions(ids)
            blank_deliveries_about(GapGroup, ids)
        dropped += ids
    return dropped
