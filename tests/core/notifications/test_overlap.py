"""Someone who is on two destinations of one event is mailed once, and never left to a destination that won't mail."""

import pytest

from kebivo.core.jobs import leases
from kebivo.core.models import Delivery, Destination
from kebivo.core.notifications.outbox import mailbox_of
from kebivo.core.notifications.overlap import lease_name
from kebivo.core.notifications.sending import send_at_once, try_delivery
from tests.support.mail import queue_for, send_waiting

pytestmark = pytest.mark.usefixtures("db", "mailbox")


@pytest.fixture
def lists(db):
    return [
        Destination.objects.create(name="one", type="email", to=["ann@example.com", "one@example.com"]),
        Destination.objects.create(name="two", type="email", to=["ANN@example.com", "two@example.com"]),
    ]


def readers(mailbox):
    return sorted(address.lower() for mail in mailbox.messages for address in mail["To"].split(", "))


def test_a_member_who_is_also_typed_in_gets_one_mail(project, hr, owner, report, mailbox):
    project.fallback_to.add(mailbox_of(hr))
    project.fallback_to.create(name="typed", type="email", to=[owner.email])
    report(), send_waiting()

    assert readers(mailbox) == [owner.email]
    assert list(Delivery.objects.values_list("status", flat=True)) == ["sent", "sent"]


def test_a_failed_try_leaves_the_address_to_the_other_destination(lists, mailbox, settings):
    first, second = map(queue_for, lists)
    settings.EMAIL_HOST = ""
    try_delivery(first)
    settings.EMAIL_HOST = "127.0.0.1"
    try_delivery(second)
    assert readers(mailbox) == ["ann@example.com", "two@example.com"]
    try_delivery(first)

    assert readers(mailbox) == ["ann@example.com", "one@example.com", "two@example.com"]


def test_other_words_under_one_key_are_another_mail(lists, mailbox):
    for each in lists:
        queue_for(each, text=f"For {each}")
    send_waiting()

    assert readers(mailbox).count("ann@example.com") == 2


def test_two_senders_take_turns(lists, mailbox):
    first, _ = map(queue_for, lists)
    with leases.lease(lease_name(first)):
        send_at_once(first.key)
    assert (readers(mailbox), Delivery.objects.filter(status="pending", tries=0).count()) == ([], 2)

    assert send_at_once(first.key) == []
    assert readers(mailbox) == ["ann@example.com", "one@example.com", "two@example.com"]
