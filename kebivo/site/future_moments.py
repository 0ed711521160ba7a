"""Takes back the moments that a clock which was far ahead has stored, since work would wait for each of them.

Leases, the audit's schedule and the limits on requests and guesses see to their own.
"""

import logging
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django_q.models import OrmQ, Schedule

from feedback.reviews.models import PipelineRun
from kebivo.core.models import Delivery, User

NOTICED_WITHIN = timedelta(minutes=5)
"""Moments go back to this long ago, so that news from between the clock's mending and this job isn't skipped."""
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Moment:
    rows: QuerySet[Any]
    field: str
    furthest: timedelta
    """How far ahead a right clock can put it, with room to spare."""

    def too_far_ahead(self, now: datetime) -> QuerySet[Any]:
        return self.rows.filter(**{f"{self.field}__gt": now + self.furthest})


MOMENTS = [
    Moment(User.objects.all(), "told_until", timedelta(minutes=10)),
    Moment(User.objects.all(), "reminded_at", timedelta(minutes=10)),
    Moment(Delivery.objects.filter(status=Delivery.Status.PENDING), "next_try_at", timedelta(days=3)),
    Moment(PipelineRun.objects.all(), "due_at", timedelta(days=3)),
    Moment(Schedule.objects.all(), "next_run", timedelta(hours=2)),
    Moment(OrmQ.objects.all(), "lock", timedelta(days=1)),
]


def has_future_moments() -> bool:
    return any(moment.too_far_ahead(timezone.now()).exists() for moment in MOMENTS)


def take_back_future_moments() -> None:
    now = timezone.now()
    for moment in MOMENTS:
        if changed := moment.too_far_ahead(now).update(**{moment.field: now - NOTICED_WITHIN}):
            logger.warning("A clock was ahead: %s was taken back in %s rows.", moment.field, changed)
