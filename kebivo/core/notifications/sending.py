"""Sends what is due. Each destination has a thread and a lease of its own, so a dead one holds up no other."""

import copy
import logging
import random
import time
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from kebivo.core.blanking import REMOVED
from kebivo.core.jobs import leases, pool
from kebivo.core.models import Delivery, Destination
from kebivo.core.notifications.bursts import hold_or_fold
from kebivo.core.notifications.channels import CHANNELS
from kebivo.core.notifications.channels.base import Outcome
from kebivo.core.notifications.notices import Withdrawn
from kebivo.core.notifications.retries import next_try
from kebivo.core.notifications.rewording import REWORDED, Copy, reword

LEASE_PREFIX = "destination:"
TURN_SECONDS = 60
logger = logging.getLogger(__name__)


def _due(destination: Any) -> QuerySet[Delivery]:
    return Delivery.objects.filter(
        status=Delivery.Status.PENDING, destination=destination, next_try_at__lte=timezone.now()
    )


def waiting_destinations() -> list[int]:
    """Those with something due and nobody sending it."""
    waiting = list(
        Destination.objects.filter(Exists(_due(OuterRef("pk"))), is_active=True).values_list("pk", flat=True)
    )
    return leases.unheld(LEASE_PREFIX, waiting)


def start_senders() -> list[pool.Started]:
    return pool.start_each(LEASE_PREFIX, waiting_destinations(), _drain)


def _drain(destination_id: int) -> None:
    deadline = time.monotonic() + TURN_SECONDS
    while time.monotonic() < deadline and not pool.is_stopping():
        due = _due(destination_id).filter(destination__is_active=True).select_related("destination")
        if (delivery := due.order_by("next_try_at").first()) is None:
            return
        if not hold_or_fold(delivery):
            try_delivery(delivery)


def try_delivery(delivery: Delivery) -> Outcome:
    """Recorded only afterwards, so a crash repeats a notice under its id and never loses one."""
    try:
        outcomes = [_send(delivery, each) for each in reword(delivery)]
        outcome = min(outcomes, key=lambda each: each.succeeded)
    except Withdrawn as reason:
        outcome = Outcome(False, str(reason), is_withdrawn=True)
    except Exception as error:
        logger.error("Delivery %s failed with %s.", delivery.pk, type(error).__name__)
        outcome = Outcome(False, f"Kebivo could not write this notice ({type(error).__name__}).")
    _record(delivery, outcome)
    return outcome


def _send(delivery: Delivery, message: Copy) -> Outcome:
    worded = copy.copy(delivery)
    worded.subject, worded.text, worded.url = message.wording
    return CHANNELS[delivery.destination.type].send(worded, message.addresses)


@transaction.atomic
def _record(delivery: Delivery, outcome: Outcome) -> None:
    delivery.tries += 1
    again = next_try(delivery.tries, now=timezone.now(), retry_after=outcome.retry_after, chance=random.random())
    if outcome.succeeded:
        delivery.status = Delivery.Status.SENT
    elif outcome.is_withdrawn:
        delivery.status = Delivery.Status.WITHDRAWN
    elif again is None or outcome.is_gone:
        delivery.status = Delivery.Status.FAILED
    else:
        delivery.next_try_at = again
    row = Delivery.objects.filter(pk=delivery.pk)
    values = {name: getattr(delivery, name) for name in ("tries", "status", "next_try_at", *REWORDED)}
    # An erasure during the try has blanked the row and ended its tries, and neither may be written over.
    was_erased = not row.exclude(text=REMOVED).update(**values)
    if was_erased and outcome.succeeded:
        row.update(tries=delivery.tries, status=delivery.status)
    delivery.attempts.create(succeeded=outcome.succeeded, detail=outcome.detail[:500])
    if outcome.is_gone:
        reason = "It answered 410, which means that it is gone."
        Destination.objects.filter(pk=delivery.destination_id).update(is_active=False, disabled_reason=reason)


def send_at_once(key: str) -> list[str]:
    """For a command that may have no worker behind it: try this notice's deliveries now. Returns what went wrong."""
    problems = []
    for delivery in Delivery.objects.filter(key=key).select_related("destination"):
        untried = Delivery.objects.filter(pk=delivery.pk, tries=0)
        if not delivery.destination.is_active:
            problems.append(f"{delivery.destination} is disabled.")
            continue
        with leases.lease(f"{LEASE_PREFIX}{delivery.destination_id}") as won:
            if won and untried.exists() and not (outcome := try_delivery(delivery)).succeeded:
                problems.append(f"{delivery.destination}: {outcome.detail}")
    return problems
