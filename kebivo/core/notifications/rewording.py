"""Brings a delivery up to date before a try: what it says, and to whom."""

from dataclasses import replace

from kebivo.core.blanking import REMOVED
from kebivo.core.models import Delivery
from kebivo.core.notifications.directory import read_directory, target_of
from kebivo.core.notifications.notices import Withdrawn
from kebivo.core.notifications.recipients import recipients
from kebivo.core.notifications.registry import notice_kinds

REWORDED = ("subject", "text", "url", "team_ids")


def reword(delivery: Delivery) -> list[str]:
    """Sets the `REWORDED` fields from today's rows, unsaved. Returns the addresses to mail, or raises Withdrawn."""
    if delivery.text == REMOVED:
        raise Withdrawn("Its text has been removed.")
    notice, destination = notice_kinds()[delivery.kind].load(delivery), delivery.destination
    audience = notice.audience()
    # A destination that was added since has no delivery of this notice, so it takes nobody's place.
    audience = replace(audience, destination_ids=audience.destination_ids & {destination.pk})
    addresses = recipients(audience, read_directory([audience], [destination])).get(target_of(destination))
    if addresses is None:
        raise Withdrawn("It concerns nobody at this destination any more.")
    delivery.subject, delivery.text, delivery.url = notice.wording()
    delivery.team_ids = sorted(audience.waiting_team_ids)
    return addresses
