"""What Slack and webhook receivers ask of a sender."""

from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone
from standardwebhooks import Webhook
from standardwebhooks.webhooks import WebhookVerificationError

from feedback.gaps.grouping.reports import group_pending
from feedback.gaps.models import Report, Rule
from feedback.gaps.status import doubt_fix, resolve_group
from feedback.gaps.weekly_digest import queue_weekly_digests
from kebivo.core.models import Delivery, Destination, User
from kebivo.core.notifications import sending
from kebivo.core.notifications.channels.webhook import new_secret
from kebivo.core.notifications.destinations import complete_destination, send_test
from kebivo.lib.errors import Refusal
from tests.support.mail import move_clock, queue_for, send_waiting

pytestmark = pytest.mark.usefixtures("db", "loopback_allowed")


def destination_at(server, type="webhook", **fields):
    return Destination.objects.create(name=type, type=type, url=server.url, **{"secret": new_secret(), **fields})


@pytest.fixture
def waits(monkeypatch):
    """The sender's sleeps, which take no time."""
    asked = []
    monkeypatch.setattr(sending, "time", SimpleNamespace(monotonic=lambda: sum(asked), sleep=asked.append))
    return asked


@pytest.mark.parametrize(
    ("type", "status", "headers", "seconds"),
    [("slack", 429, {"Retry-After": "30"}, 30), ("webhook", 503, {"Retry-After": "30"}, 30), ("webhook", 429, {}, 5)],
)
def test_a_destination_that_asks_for_a_pause_gets_one(web_server, waits, monkeypatch, type, status, headers, seconds):
    server = web_server(lambda request: (status, b"rate_limited", headers))
    destination = destination_at(server, type)
    for n in range(11):
        queue_for(destination, key=f"k{n}")
    move_clock(monkeypatch)

    sending._drain(destination.pk)
    queue_for(destination, key="during the pause")
    move_clock(monkeypatch, seconds=seconds - 1)
    assert (len(server.requests), sending.waiting_destinations()) == (1, [])

    server.reply = lambda request: (200, b"ok")
    Delivery.objects.update(next_try_at=timezone.now())
    move_clock(monkeypatch, seconds=2)
    sending._drain(destination.pk)
    assert Delivery.objects.filter(status="sent").count() == 12


@pytest.mark.parametrize(("type", "expected"), [("slack", [1, 1]), ("webhook", [])])
def test_slack_gets_a_message_a_second(web_server, waits, type, expected):
    destination = destination_at(web_server(), type)
    for n in range(3):
        queue_for(destination, key=f"k{n}")

    sending._drain(destination.pk)

    assert (waits, Delivery.objects.filter(status="sent").count()) == (expected, 3)


@pytest.mark.parametrize(
    ("reply", "status", "is_enabled", "cause"),
    [
        (
            (404, b"no_service"),
            "failed",
            False,
            "Slack answered 404, no_service. The incoming webhook has been removed",
        ),
        ((410, b"channel_is_archived"), "failed", False, "The channel has been archived."),
        ((400, b"invalid_payload"), "failed", True, "Slack answered 400, invalid_payload."),
        ((500, b"rollup_error"), "pending", True, "Slack answered 500, rollup_error."),
        ((404, b"<h1>A private page</h1>"), "pending", True, "The server answered 404."),
    ],
)
def test_slacks_errors_are_shown_and_only_passing_ones_tried_again(web_server, reply, status, is_enabled, cause):
    queue_for(destination_at(web_server(lambda request: reply), "slack"))

    send_waiting()

    delivery = Delivery.objects.with_cause().get()
    assert (delivery.status, delivery.destination.is_active) == (status, is_enabled)
    assert cause in delivery.cause
    assert "private" not in delivery.cause


@pytest.mark.parametrize("text", ["word " * 2000 + "http://kebivo/page", "字" * 9000, " " * 9000])
def test_a_long_slack_message_says_that_it_is_cut_and_keeps_its_link(web_server, text):
    server = web_server()
    queue_for(destination_at(server, "slack"), text=text)

    send_waiting()

    sent = server.requests[0].json["text"]
    assert sent.endswith("too long for Slack. It is all in Kebivo:\nhttp://kebivo/page")
    assert len(sent) < 7_200


@pytest.mark.parametrize(("config", "length"), [({}, 10), ({"digest_length": 5}, 5), ({"digest_length": 12}, 12)])
def test_a_weekly_digest_is_no_test_and_has_the_webhooks_length(project, web_server, config, length):
    server = web_server()
    project.rules.create(name="weekly", notify=Rule.Notify.WEEKLY_DIGEST).to.add(destination_at(server, config=config))
    Report.objects.bulk_create(Report(project=project, question=f"Question {n}") for n in range(12))
    group_pending()

    queue_weekly_digests(timezone.now() + timedelta(days=7, hours=8)), send_waiting()

    body = server.requests[0].json
    assert (body["test"], len(body["top_groups"]), body["open_group_count"]) == (False, length, 12)
    assert ("Only the most asked" in Delivery.objects.get().text) == (length < 12)


@pytest.mark.parametrize(
    ("config", "expected"),
    [({}, ["knowledge_gap", "gap_fix_flagged"]), ({"event_types": "gap_fix_flagged"}, ["gap_fix_flagged"])],
)
def test_a_webhook_gets_the_event_types_that_it_chose_and_any_test(
    project, web_server, report, owner, config, expected
):
    server = web_server()
    project.fallback_to.add(hook := destination_at(server, config=config))
    resolve_group(gap := report(), by=owner, note="Done")
    doubt_fix(gap, why="The note has gone.")

    send_waiting()

    assert [request.json["event_type"] for request in server.requests] == expected
    assert send_test(hook).succeeded


@pytest.mark.parametrize(
    ("config", "cause"),
    [({"event_types": ["knowledge-gap"]}, "Did you mean 'knowledge_gap'"), ({"digest_length": 0}, "digest_length")],
)
def test_a_webhooks_settings_are_checked(config, cause):
    with pytest.raises(Refusal, match=cause):
        complete_destination(Destination(name="hook", type="webhook", url="https://example.com", config=config))


def test_a_replaced_secret_signs_too_for_a_day(web_server, monkeypatch):
    server, old = web_server(), "whsec_c2hvcnQ="
    hook = destination_at(server, secret=old)
    hook.secret = ""
    new = complete_destination(hook)
    hook.save()

    send_test(hook)
    Destination.objects.update(previous_secret_until=timezone.now())
    assert hook.previous_secret_until - timezone.now() > timedelta(hours=23)
    send_test(Destination.objects.get())

    during, after = [(request.body, dict(request.headers)) for request in server.requests]
    assert Webhook(old).verify(*during) == Webhook(new).verify(*during)
    assert Webhook(new).verify(*after)["test"]
    with pytest.raises(WebhookVerificationError):
        Webhook(old).verify(*after)


def test_administrators_hear_once_a_day_that_tries_have_run_out(web_server, administrator, owner, mailbox, monkeypatch):
    move_clock(monkeypatch)
    User.objects.create_superuser("former@example.com", is_active=False)
    hook = destination_at(web_server(lambda request: (500, {})))
    queue_for(hook, key="first", text="A private question"), queue_for(hook, key="second")
    send_waiting()
    assert Delivery.objects.count() == 2

    Delivery.objects.update(tries=7)
    send_waiting(), send_waiting()

    [mail] = mailbox.messages
    assert (mail["To"], mail["Subject"]) == (administrator.email, "[Not delivered] webhook")
    assert "The server answered 500." in mail.get_content()
    assert "private" not in mail.get_content()


def test_an_alert_that_fails_raises_no_other(administrator, mailbox):
    mailbox.answers = {"DATA": "554 No"}
    queue_for(Destination.objects.create(name="list", type="email", to=["hr@example.com"]))

    send_waiting(), send_waiting(), send_waiting()

    assert list(Delivery.objects.order_by("id").values_list("kind", "status")) == [
        ("", "failed"),
        ("given_up", "failed"),
    ]
