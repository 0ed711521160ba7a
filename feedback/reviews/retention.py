"""Drops the text of closed rejections that nobody has touched since, and of old runs."""

from datetime import datetime

from django.db.models import Exists, OuterRef

from feedback.reviews.erasure import BLANK_RUN, CLOSED, blank_rejections
from feedback.reviews.models import PipelineRun, Rejection, RejectionChange
from kebivo.core.blanking import REMOVED, blank


def drop_old_rejections(before: datetime) -> None:
    """What still needs a person, or a correction, is kept with its runs."""
    recent = RejectionChange.objects.filter(rejection=OuterRef("pk"), at__gte=before)
    blank_rejections(Rejection.objects.filter(~Exists(recent), status__in=CLOSED, needs_person=False))
    kept = Rejection.objects.exclude(rejection_reason=REMOVED)
    is_used = Exists(kept.filter(run=OuterRef("pk"))) | Exists(kept.filter(pk=OuterRef("corrects")))
    blank(PipelineRun.objects.filter(~is_used, created_at__lt=before).exclude(error=REMOVED), **BLANK_RUN)
