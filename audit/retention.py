"""Drops the text of old findings and tests' replies, and keeps their counts."""

from datetime import datetime

from django.db.models import Q

from audit.erasure import BLANK_FINDING
from audit.models import Asking, Finding, TestResult
from kebivo.core.blanking import REMOVED, blank


def drop_old_findings(before: datetime) -> None:
    done = Finding.objects.filter(Q(closed_at__lt=before) | Q(is_noise=True, first_seen_at__lt=before))
    blank(done.exclude(message=REMOVED), **BLANK_FINDING)
    blank(TestResult.objects.filter(run__started_at__lt=before).exclude(replies=[]), replies=[])
    Asking.objects.filter(asked_at__lt=before).delete()
