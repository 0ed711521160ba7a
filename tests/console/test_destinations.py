import html
import re

import pytest

from kebivo.core.links import console_path
from kebivo.core.models import Delivery, Destination, User
from kebivo.core.notifications.channels.webhook import new_secret
from kebivo.core.notifications.destinations import send_test
from kebivo.core.notifications.outbox import team_mailbox
from tests.support.mail import move_clock, queue_for, send_waiting

HOOK = {"name": "hook", "type": "webhook", "is_active": "on"}
HEADING = "getting through"


@pytest.fixture
def console(signed_in, administrator):
    return signed_in(administrator)


@pytest.fixture
def server(web_server, loopback_allowed):
    return web_server(lambda request: (500, {}))


@pytest.fixture
def hook(db, server):
    return Destination.objects.create(name="hook", type="webhook", url=server.url, secret=new_secret())


def test_a_teams_destination_shows_its_members_and_takes_no_address(console, hr, owner, mailbox):
    path = console_path(team_mailbox(hr))
    hr.members.add(User.objects.create_user("new@example.com"))

    page = console.get(path).text
    refusal = console.post(path, {"name": "HR", "type": "email", "to": "extra@example.com", "is_active": "on"}).text

    assert "hr-lead@example.com, new@example.com" in page
    assert 'name="to"' not in page
    assert "mails the members of hr, and nobody else" in refusal
    assert console.post(path, {"name": "HR", "is_active": "on"}).status_code == 302


def test_a_list_says_what_each_known_person_gets(console, owner, outsider):
    User.objects.filter(pk=outsider.pk).update(is_active=False)
    destination = Destination.objects.create(name="list", type="email", to=[owner.email, outsider.email])

    page = console.get(console_path(destination)).text

    assert "hr-lead@example.com gets only the items of hr." in page
    assert "it-lead@example.com is switched off, and gets nothing." in page


def test_a_webhooks_settings_are_saved_and_can_be_taken_back(console, hook):
    console.post(console_path(hook), {**HOOK, "event_types": ["knowledge_gap", "weekly_digest"], "digest_length": 5})
    assert Destination.objects.get().config == {"event_types": ["knowledge_gap", "weekly_digest"], "digest_length": 5}

    console.post(console_path(hook), HOOK)
    assert Destination.objects.get().config == {}


def test_a_pop_up_shows_the_new_secret_and_then_hands_the_webhook_to_its_opener(console):
    shown = console.post("/admin/core/destination/add/", {**HOOK, "url": "https://example.com", "_popup": "1"}).text
    hook = Destination.objects.get()

    closing = console.get(re.search(r'href="([^"]+)">Done', shown)[1]).text

    assert hook.secret in shown
    assert f'{{"value": "{hook.pk}", "obj": "hook"}}' in html.unescape(closing)


def test_a_failing_delivery_shows_its_cause_until_it_is_sent(console, hook, server, signed_in, owner):
    send_test(hook)
    delivery = queue_for(hook)
    assert HEADING not in console.get("/admin/").text
    send_waiting()

    listed = "/admin/core/delivery/?failing=yes&destination=hook"
    for path in ("/admin/", listed, console_path(delivery)):
        page = console.get(path).text
        assert ">Failing<" in page
        assert "The server answered 500." in page
    assert listed in html.unescape(console.get("/admin/").text)
    assert HEADING not in signed_in(owner).get("/admin/").text

    server.reply = lambda request: (200, {})
    send_waiting()
    assert HEADING not in console.get("/admin/").text


def test_a_delivery_that_was_given_up_stays_on_home_for_a_week(hook, monkeypatch):
    queue_for(hook)
    Delivery.objects.update(tries=7)
    send_waiting()

    move_clock(monkeypatch, days=6)
    assert Delivery.objects.failing().get().status == "failed"
    move_clock(monkeypatch, days=2)
    assert not Delivery.objects.failing().exists()


def test_home_names_a_disabled_destination_until_it_is_enabled(console, hook, server):
    server.reply = lambda request: (410, {})
    queue_for(hook), send_waiting(), queue_for(hook, key="later")

    home = console.get("/admin/").text
    assert "It answered 410" in home
    assert "1 notice is waiting" in home

    console.post(console_path(hook), HOOK)
    assert ">Disabled<" not in console.get("/admin/").text
