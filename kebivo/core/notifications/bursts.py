"""Turns a burst of news into one summary, for mail and chat. A webhook gets each event."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Max, Min
from django.utils import timezone

from kebivo.core.models import Delivery, Destination
from kebivo.core.notifications.outbox import Notice, queue_notice

WINDOW = timedelta(minutes=1)
A_FEW, A_BURST = 3, 25
"""Past a few in the window, news waits a moment to see whether a burst is beginning."""
A_MOMENT, QUIET = timedelta(seconds=1.5), timedelta(seconds=10)
LONGEST_HOLD = timedelta(minutes=5)
LISTED = 15


def hold_until(recent: int, *, oldest: datetime, newest: datetime) -> datetime:
    wait = QUIET if recent > A_BURST else A_MOMENT if recent > A_FEW else timedelta(0)
    return min(newest + wait, oldest + LONGEST_HOLD)


def hold_or_fold(delivery: Delivery) -> bool:
    """Whether the delivery has been put off, or has become part of a summary. The caller holds the destination."""
    destination = delivery.destination
    if not delivery.is_news or delivery.tries or destination.type == Destination.Type.WEBHOOK:
        return False
    news = destination.deliveries.filter(is_news=True)
    untried = news.filter(status=Delivery.Status.PENDING, tries=0)
    span = untried.aggregate(oldest=Min("created_at"), newest=Max("created_at"))
    recent = news.filter(created_at__gte=span["oldest"] - WINDOW)[: A_BURST + 1].count()
    if (until := hold_until(recent, **span)) > timezone.now():
        untried.update(next_try_at=until)
        return True
    if recent <= A_BURST or untried[:2].count() < 2:
        return False
    with transaction.atomic():
        rows = list(untried.order_by("created_at").only("subject", "url", "team_ids")[:30_000])
        untried.filter(pk__in=[row.pk for row in rows]).update(status=Delivery.Status.FOLDED)
        queue_notice(_summary(rows), to=[destination])
    return True


def _summary(rows: list[Delivery]) -> Notice:
    url, more = f"{settings.BASE_URL}/admin/", len(rows) - LISTED
    entries = [f"{row.subject}\n{row.url}" for row in rows[:LISTED]]
    ending = f"{f'And {more:,} more. ' if more > 0 else ''}The most pressing are at {url}"
    return Notice(
        key=f"summary:{rows[0].pk}",
        subject=f"[Summary] {len(rows):,} new items in Kebivo",
        text="\n\n".join([f"{len(rows):,} new items came in a short time.", *entries, ending]),
        url=url,
        payload={"event_type": "summary", "count": len(rows)},
        team_ids=sorted(set.intersection(*(set(row.team_ids) for row in rows))),
    )
