"""Drops the text of old findings, tests' replies, pushed conversations and waiting replies, and keeps their counts."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from audit.erasure import BLANK_EVENT, BLANK_FINDING
from audit.fixes.edits.queue import drop_old_edits
from audit.models import Asking, Draft, Finding, PostedEvent, Recheck, TestResult, WaitingReply
from audit.quality.retention import drop_old_questions
from kebivo.core.blanking import REMOVED, blank
from kebivo.core.retention import MOST_DAYS

TEXT_KEPT_FOR = timedelta(days=min(settings.KEEP_CONVERSATIONS_DAYS or MOST_DAYS, MOST_DAYS))
DRAFTS_KEPT_FOR = timedelta(days=7)


def drop_old_findings(before: datetime) -> None:
    done = Finding.objects.filter(Q(closed_at__lt=before) | Q(is_noise=True, first_seen_at__lt=before))
    blank(done.exclude(message=REMOVED), **BLANK_FINDING)
    blank(TestResult.objects.filter(run__started_at__lt=before).exclude(replies=[]), replies=[])
    Asking.objects.filter(asked_at__lt=before).delete()
    Recheck.objects.filter(checked_at__lt=before).delete()


def with_old_text() -> QuerySet[PostedEvent]:
    return PostedEvent.objects.filter(body__isnull=False, received_at__lt=timezone.now() - TEXT_KEPT_FOR)


def drop_old_text() -> None:
    Draft.objects.filter(asked_at__lt=timezone.now() - DRAFTS_KEPT_FOR).delete()
    drop_old_edits()
    while batch := list(with_old_text().values_list("pk", flat=True)[:5_000]):
        PostedEvent.objects.filter(pk__in=batch).update(**BLANK_EVENT)
    before = timezone.now() - TEXT_KEPT_FOR
    waiting = WaitingReply.objects.filter(Q(said_at__lt=before) | Q(kept_at__lt=before), exchange__isnull=False)
    blank(waiting, exchange=None, sayings=[], settled=[])
    drop_old_questions(before)
