"""Sends what waits in the outbox, in the test's own thread."""

from datetime import timedelta

from django.utils import timezone

from kebivo.core.models import Delivery
from kebivo.core.notifications.outbox import Notice, queue_notice
from kebivo.core.notifications.sending import try_delivery


def send_waiting():
    for delivery in Delivery.objects.filter(status="pending").order_by("id"):
        try_delivery(delivery)


def move_clock(monkeypatch, **span):
    moment = timezone.now() + timedelta(**span)
    monkeypatch.setattr(timezone, "now", lambda: moment)


def read_by(mailbox, address):
    """All that was mailed to the address, as one text."""
    return "\n".join(f"{mail['Subject']}\n{mail.get_content()}" for mail in mailbox.messages if address in mail["To"])


def queue_for(destination, key="k", **fields):
    said = {"subject": "Subject", "text": "Text", "url": "http://kebivo/page", "payload": {}, **fields}
    queue_notice(Notice(key=key, **said), to=[destination])
    return destination.deliveries.get(key=key)
