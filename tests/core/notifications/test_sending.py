import threading
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone
from standardwebhooks import Webhook

from kebivo.core.models import Delivery, Destination
from kebivo.core.notifications.channels.webhook import new_secret
from kebivo.core.notifications.destinations import send_again
from kebivo.core.notifications.outbox import Notice, queue_notice
from kebivo.core.notifications.retries import next_try
from kebivo.core.notifications.sending import start_senders
from tests.support.servers import wait_for

pytestmark = pytest.mark.usefixtures("transactional_db", "loopback_allowed")
NOW = datetime(2026, 6, 1, tzinfo=UTC)


def queue(type, *, subject="Subject", text="Text", name="to", **fields):
    destination = Destination.objects.create(name=name, type=type, secret=new_secret(), **fields)
    queue_notice(
        Notice(key="k", subject=subject, text=text, url="http://kebivo/page", payload={"é": 1}), to=[destination]
    )
    return destination


def send_now():
    Delivery.objects.update(next_try_at=timezone.now())
    for sender in start_senders():
        sender.join()
    return Delivery.objects.get()


def test_a_webhook_is_signed_and_keeps_its_id_across_tries(web_server):
    statuses = iter([500, 200])
    server = web_server(lambda request: (next(statuses), {}))
    destination = queue("webhook", url=server.url)

    assert send_now().status == "pending"
    delivery = send_now()

    assert [attempt.succeeded for attempt in delivery.attempts.all()] == [False, True]
    for request in server.requests:
        body = Webhook(destination.secret).verify(request.body, dict(request.headers))
        assert body == {"schema_version": "1.0", "delivery_id": str(delivery.id), "é": 1}
        assert request.headers["webhook-id"] == request.headers["X-Delivery-ID"] == str(delivery.id)


def test_tries_run_out_and_can_be_started_again(web_server):
    server = web_server(lambda request: (500, {}))
    queue("webhook", url=server.url)

    assert [send_now().status for _ in range(9)] == ["pending"] * 7 + ["failed"] * 2
    assert len(server.requests) == 8
    server.reply = lambda request: (204, b"")
    send_again(Delivery.objects.get())
    assert send_now().status == "sent"


def test_410_disables_the_destination(web_server):
    queue("webhook", url=web_server(lambda request: (410, {})).url)

    delivery = send_now()

    assert (delivery.status, delivery.destination.is_active) == ("failed", False)


def test_waits_follow_the_schedule_and_retry_after():
    def wait(tries, retry_after="", chance=0.5):
        return (next_try(tries, now=NOW, retry_after=retry_after, chance=chance) - NOW) / timedelta(seconds=1)

    assert [wait(tries) for tries in range(1, 8)] == [5, 300, 1800, 7200, 18_000, 36_000, 36_000]
    assert (wait(2, chance=0), wait(2, chance=1)) == (270, 330)
    assert [wait(1, asked) for asked in ("120", "Mon, 01 Jun 2026 00:10:00 GMT", "soon", "9" * 50)] == [
        120,
        600,
        5,
        86_400,
    ]


def test_users_words_stay_text_in_slack(web_server):
    server = web_server()
    queue("slack", url=server.url, text="<!channel> & <http://x|click>")

    send_now()

    assert server.requests[0].json["text"] == "&lt;!channel&gt; &amp; &lt;http://x|click&gt;\nhttp://kebivo/page"


def test_users_words_stay_text_in_mail(mailbox):
    queue("email", to=["hr@example.com"], subject="Hi — you\r\nBcc: x@example.com")

    assert send_now().status == "sent"

    [mail] = mailbox.messages
    assert (mail["Subject"], mail["Bcc"]) == ("Hi — you Bcc: x@example.com", None)
    assert "http://kebivo/page" in mail.get_content()


def test_mail_that_is_not_set_up_says_so():
    queue("email", to=["hr@example.com"])

    assert "Mail isn't set up" in send_now().attempts.get().detail


def test_dead_destinations_hold_up_no_other(web_server):
    released = threading.Event()
    hanging, healthy = web_server(lambda request: released.wait(60) and (200, {})), web_server()
    for n in range(10):
        queue("webhook", name=f"dead-{n}", url=hanging.url)
    senders = start_senders()
    wait_for(lambda: len(hanging.requests) == 10)

    queue("webhook", url=healthy.url)
    [sender] = start_senders()
    sender.join()

    assert Delivery.objects.get(status="sent").destination.name == "to"
    released.set()
    for sender in senders:
        sender.join()


def test_secrets_are_encrypted_in_the_database():
    destination = queue("webhook", url="https://example.com/private")

    stored = Destination.objects.extra(select={"raw": "url || secret"}).get().raw

    assert "private" not in stored
    assert destination.secret not in stored
