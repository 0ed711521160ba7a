"""Turns a burst of news into one summary, on the channels that people read."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Self

from django.conf import settings
from django.db import transaction
from django.db.models import Max, Min
from django.utils import timezone

from kebivo.core.models import Delivery
from kebivo.core.notifications.channels import CHANNELS
from kebivo.core.notifications.notices import BaseNotice, Withdrawn, Wording, subjects_of
from kebivo.core.notifications.outbox import announce
from kebivo.core.notifications.recipients import Audience
from kebivo.core.notifications.rewording import reword

WINDOW = timedelta(minutes=1)
A_FEW, A_BURST = 3, 25
"""Past a few in the window, news waits a moment to see whether a burst is beginning."""
A_MOMENT, QUIET = timedelta(seconds=1.5), timedelta(seconds=10)
LONGEST_HOLD = timedelta(minutes=5)
LISTED = 15
MOST_FOLDED = 30_000
"""In one summary, as SQLite takes 32,766 values in a statement."""


def hold_until(recent: int, *, oldest: datetime, newest: datetime) -> datetime:
    if recent > A_BURST:
        wait = QUIET
    elif recent > A_FEW:
        wait = A_MOMENT
    else:
        wait = timedelta(0)
    return min(newest + wait, oldest + LONGEST_HOLD)


def hold_or_fold(delivery: Delivery) -> bool:
    """Whether the delivery has been put off, or has become part of a summary. The caller holds the destination."""
    destination = delivery.destination
    channel = CHANNELS.get(destination.type)  # an unknown type fails in its try, where that is recorded
    if not delivery.is_news or delivery.tries or not (channel and channel.folds_bursts):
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
        rows = list(untried.order_by("created_at").only("subject", "url", "team_ids")[:MOST_FOLDED])
        untried.filter(pk__in=[row.pk for row in rows]).update(status=Delivery.Status.FOLDED)
        shared_teams = set.intersection(*(set(row.team_ids) for row in rows))
        announce(SummaryNotice(destination.pk, rows[:LISTED], len(rows), frozenset(shared_teams)))
    return True


@dataclass(frozen=True)
class SummaryNotice(BaseNotice):
    kind = "summary"

    destination_id: int
    listed: list[Delivery]
    total: int
    team_ids: frozenset[int]
    """The teams that own every item. Only their members' daily or weekly mail covers the whole summary."""

    @classmethod
    def load(cls, delivery: Delivery) -> Self:
        listed, total = [], delivery.facts["total"]
        for row in subjects_of(delivery, Delivery.objects.select_related("destination")):
            try:
                reword(row)
            except Withdrawn:
                total -= 1
            else:
                listed.append(row)
        if not total:
            raise Withdrawn("None of its items concerns this destination any more.")
        teams = frozenset(delivery.facts["team_ids"]).intersection(*(row.team_ids for row in listed))
        return cls(delivery.destination_id, listed, total, teams)

    def key(self) -> str:
        return f"summary:{self.listed[0].pk}"

    def about(self) -> list[Delivery]:
        return self.listed

    def facts(self) -> dict[str, Any]:
        return {"total": self.total, "team_ids": sorted(self.team_ids)}

    def audience(self) -> Audience:
        return Audience(destination_ids=frozenset([self.destination_id]), team_ids=self.team_ids, can_wait=True)

    def wording(self) -> Wording:
        url = f"{settings.BASE_URL}/admin/"
        entries = [f"{row.subject}\n{row.url}" for row in self.listed]
        ending = f"The most pressing are at {url}"
        if more := self.total - len(self.listed):
            ending = f"And {more:,} more. {ending}"
        return Wording(
            subject=f"[Summary] {self.total:,} new items in Kebivo",
            text="\n\n".join([f"{self.total:,} new items came in a short time.", *entries, ending]),
            url=url,
        )

    def payload(self) -> dict[str, Any]:
        return {"event_type": "summary", "count": self.total}


NOTICES = [SummaryNotice]
