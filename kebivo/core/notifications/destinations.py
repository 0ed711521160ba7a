"""Changes that people make to destinations and deliveries."""

from django.conf import settings
from django.utils import timezone

from kebivo.core.ids import new_id
from kebivo.core.models import Delivery, Destination
from kebivo.core.notifications.channels import CHANNELS, webhook
from kebivo.core.notifications.channels.base import Outcome
from kebivo.core.notifications.sending import try_delivery
from kebivo.core.retention import REMOVED
from kebivo.lib.errors import Conflict
from kebivo.lib.text import iso


def complete_destination(destination: Destination) -> str | None:
    """Check a destination before it is saved. Returns the signing secret if one had to be made."""
    made = None
    if destination.type == Destination.Type.WEBHOOK and not destination.secret:
        made = destination.secret = webhook.new_secret()
    if destination.is_active:
        destination.disabled_reason = ""
    CHANNELS[destination.type].check(destination)
    return made


def send_test(destination: Destination) -> Outcome:
    """Sent now and only once, so that the person sees what happened."""
    question, nothing = "Is this destination working?", "00000000-0000-0000-0000-000000000000"
    delivery = destination.deliveries.create(
        key=f"test:{new_id()}",
        subject=f"[Test] {destination.name} — {question}",
        text=f"This is a test from Kebivo. Notices for {destination.name} will arrive here.",
        url=f"{settings.BASE_URL}/admin/",
        status=Delivery.Status.FAILED,  # until it succeeds, which keeps the worker off it
        payload={
            "event_id": nothing,
            "group_id": nothing,
            "event_type": "knowledge_gap",
            "project": {"id": nothing, "name": "test"},
            "feedback": {"question": question, "correction": None, "context": None},
            "tags": [],
            "occurrence_count": 1,
            "created_at": iso(timezone.now()),
            "test": True,
        },
    )
    return try_delivery(delivery)


def send_again(delivery: Delivery) -> None:
    """Start the tries afresh, under the same delivery id."""
    if delivery.text == REMOVED:
        raise Conflict("Its text has been removed, so it can't be sent.")
    if not delivery.destination.is_active:
        raise Conflict(f"{delivery.destination} is disabled. Enable it first.")
    unsent = Delivery.objects.filter(pk=delivery.pk).exclude(status=Delivery.Status.SENT)
    if not unsent.update(status=Delivery.Status.PENDING, tries=0, is_news=False, next_try_at=timezone.now()):
        raise Conflict("This notice has already been sent.")
