"""Sends what is due. Each destination has a thread and a lease of its own, so a dead one holds up no other."""

import copy
import logging
import random
import time
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from kebivo.core.blanking import REMOVED
from kebivo.core.jobs import leases, pool
from kebivo.core.models import Delivery, Destination
from kebivo.core.notifications.alerts import alert_administrators
from kebivo.core.notifications.bursts import hold_or_fold
from kebivo.core.notifications.channels import CHANNELS
from kebivo.core.notifications.channels.base import Outcome
from kebivo.core.notifications.notices import Withdrawn
from kebivo.core.notifications.overlap import mailed_elsewhere, turn_of
from kebivo.core.notifications.retries import end_of_pause, next_try
from kebivo.core.notifications.rewording import REWORDED, Copy, reword
from kebivo.lib.text import one_line

LEASE_PREFIX = "destination:"
TURN_SECONDS = 60
GIVE_WAY_FOR = timedelta(seconds=1)
RECORDED = ("tries", "status", "next_try_at", "taken_for", "refused_for", *REWORDED)
logger = logging.getLogger(__name__)


def _due(destination: Any) -> QuerySet[Delivery]:
    now = timezone.now()
    pending = Delivery.objects.filter(status=Delivery.Status.PENDING, destination=destination, next_try_at__lte=now)
    return pending.exclude(destination__paused_until__gt=now)


def waiting_destinations() -> list[int]:
    """Those with something due and nobody sending it."""
    waiting = list(
        Destination.objects.filter(Exists(_due(OuterRef("pk"))), is_active=True).values_list("pk", flat=True)
    )
    return leases.unheld(LEASE_PREFIX, waiting)


def start_senders() -> list[pool.Started]:
    return pool.start_each(LEASE_PREFIX, waiting_destinations(), _drain)


def _drain(destination_id: int) -> None:
    deadline, not_before = time.monotonic() + TURN_SECONDS, 0.0
    while time.monotonic() < deadline and not pool.is_stopping():
        due = _due(destination_id).filter(destination__is_active=True).select_related("destination")
        if (delivery := due.order_by("next_try_at").first()) is None:
            return
        if hold_or_fold(delivery):
            continue
        if (wait := not_before - time.monotonic()) > 0:
            time.sleep(wait)
            continue  # it is read again, as its destination's limits may have changed meanwhile
        _try_in_turn(delivery)
        if channel := CHANNELS.get(delivery.destination.type):
            not_before = time.monotonic() + channel.seconds_between


def _try_in_turn(delivery: Delivery) -> Outcome | None:
    """None if it was put off for a moment, as another sender is at work on the same mail."""
    with turn_of(delivery) as is_its_turn:
        if is_its_turn:
            return try_delivery(delivery)
    Delivery.objects.filter(pk=delivery.pk).update(next_try_at=timezone.now() + GIVE_WAY_FOR)
    return None


def try_delivery(delivery: Delivery) -> Outcome:
    """Recorded only afterwards, so a crash repeats a notice under its id and never loses one."""
    try:
        outcome = _send_copies(delivery, reword(delivery))
    except Withdrawn as reason:
        outcome = Outcome(False, str(reason), is_withdrawn=True)
    except Exception as error:
        logger.error("Delivery %s failed with %s.", delivery.pk, type(error).__name__)
        outcome = Outcome(False, f"Kebivo could not write this notice ({type(error).__name__}).")
    if not (outcome.succeeded or outcome.is_withdrawn):  # its cause may name people, so only the console has that
        logger.warning("Delivery %s to destination %s failed.", delivery.pk, delivery.destination_id)
    _record(delivery, outcome)
    return outcome


def _send_copies(delivery: Delivery, copies: list[Copy]) -> Outcome:
    """To the addresses that no earlier try has settled, and no other destination has mailed."""
    settled = {address.lower() for address in (*delivery.taken_for, *delivery.refused_for)} | mailed_elsewhere(delivery)
    outcomes = []
    for wording, addresses in copies:
        left = [address for address in addresses if address.lower() not in settled]
        if left or not settled:
            worded = copy.copy(delivery)
            worded.subject, worded.text, worded.url = wording
            if delivery.destination.has_limits:
                worded.payload, worded.facts = {}, {}  # they hold the full text
            outcomes.append(CHANNELS[delivery.destination.type].send(worded, left))
    if delivery.refused_for:
        refusal = f"It refused {', '.join(delivery.refused_for)} on an earlier try."
        outcomes.append(Outcome(False, refusal, is_final=True))
    return _as_one(outcomes)


def _as_one(outcomes: list[Outcome]) -> Outcome:
    if not outcomes:
        return Outcome(True, "Everyone whom it still concerns has had it.")
    failures = [each for each in outcomes if not each.succeeded]
    return replace(
        (failures or outcomes)[0],
        detail=" ".join(dict.fromkeys(each.detail for each in outcomes)),
        is_final=all(each.is_final for each in failures),
        taken_for=tuple(address for each in outcomes for address in each.taken_for),
        refused_for=tuple(address for each in outcomes for address in each.refused_for),
    )


@transaction.atomic
def _record(delivery: Delivery, outcome: Outcome) -> None:
    was_pending = delivery.status == Delivery.Status.PENDING
    _move_on(delivery, outcome)
    row = Delivery.objects.filter(pk=delivery.pk)
    values = {name: getattr(delivery, name) for name in RECORDED}
    # An erasure during the try has blanked the row and ended its tries, and neither may be written over.
    was_erased = not row.exclude(text=REMOVED).update(**values)
    if was_erased and outcome.succeeded:
        row.update(tries=delivery.tries, status=delivery.status)
    attempt = delivery.attempts.create(succeeded=outcome.succeeded, detail=one_line(outcome.detail, 500))
    destination = Destination.objects.filter(pk=delivery.destination_id)
    if outcome.is_gone:
        destination.update(is_active=False, disabled_reason=one_line(outcome.detail, 200))
    elif outcome.asks_for_pause:
        destination.update(paused_until=end_of_pause(now=timezone.now(), retry_after=outcome.retry_after))
    if was_pending and delivery.status == Delivery.Status.FAILED:
        alert_administrators(attempt)


def _move_on(delivery: Delivery, outcome: Outcome) -> None:
    delivery.tries += 1
    again = next_try(delivery.tries, now=timezone.now(), retry_after=outcome.retry_after, chance=random.random())
    delivery.taken_for = [*delivery.taken_for, *outcome.taken_for]
    if outcome.succeeded:
        delivery.status = Delivery.Status.SENT
        return
    delivery.refused_for = [*delivery.refused_for, *outcome.refused_for]
    if outcome.is_withdrawn:
        delivery.status = Delivery.Status.WITHDRAWN
    elif again is None or outcome.is_gone or outcome.is_final:
        delivery.status = Delivery.Status.FAILED
    else:
        delivery.next_try_at = again


def send_at_once(key: str) -> list[str]:
    """For a command that may have no worker behind it: try this notice's deliveries now. Returns what went wrong."""
    problems = []
    for delivery in Delivery.objects.filter(key=key).select_related("destination"):
        untried = Delivery.objects.filter(pk=delivery.pk, tries=0)
        if not delivery.destination.is_active:
            problems.append(f"{delivery.destination} is disabled.")
            continue
        if delivery.destination.is_paused:
            problems.append(f"{delivery.destination} has asked for a pause. The worker sends it after that.")
            continue
        with leases.lease(f"{LEASE_PREFIX}{delivery.destination_id}") as won:
            if won and untried.exists() and (outcome := _try_in_turn(delivery)) and not outcome.succeeded:
                problems.append(f"{delivery.destination}: {outcome.detail}")
    return problems
