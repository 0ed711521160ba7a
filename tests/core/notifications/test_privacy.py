"""What every kind of notice gives a destination that has limits."""

from dataclasses import dataclass
from datetime import timedelta

import pytest
from django.utils import timezone

from audit.models import Run
from audit.reporting.digest_notice import post_digest
from audit.reporting.mail import tell_teams
from feedback.gaps.grouping.reports import group_pending
from feedback.gaps.models import Report, Rule
from feedback.gaps.status import doubt_fix, reopen_failed_fix, resolve_group
from feedback.gaps.weekly_digest import queue_weekly_digests
from kebivo.core.links import console_path
from kebivo.core.models import Delivery, Destination, User
from kebivo.core.notifications.alerts import alert_administrators
from kebivo.core.notifications.bursts import hold_or_fold
from kebivo.core.notifications.channels import CHANNELS
from kebivo.core.notifications.channels.base import Channel, Outcome
from kebivo.core.notifications.channels.webhook import new_secret
from kebivo.core.notifications.destinations import send_test
from kebivo.core.notifications.notices import BaseNotice, Wording, word
from kebivo.core.notifications.outbox import announce
from kebivo.core.notifications.personal import mail_people
from kebivo.core.notifications.privacy import Privacy
from kebivo.core.notifications.recipients import Audience
from kebivo.core.notifications.registry import notice_kinds
from kebivo.core.notifications.rewording import load_notice
from tests.support.audits import NOW
from tests.support.backlog import announce_moves
from tests.support.mail import move_clock, queue_for, read_by, send_waiting

pytestmark = pytest.mark.usefixtures("db", "loopback_allowed", "mailbox")

WRITTEN, OVERHEARD, PERSONAL, TURN = "written", "overheard", "jane.doe", "chitchat"
"""Marks for what someone reported, what came from a conversation, personal data, and the turns around a question."""
SAID, HEARD = f"{WRITTEN} by {PERSONAL}@example.org", f"{OVERHEARD} from {PERSONAL}@example.org"
FOUND = {"source": "found", "origin": "declined", "turns": [{"role": "user", "text": TURN}]}
LIMITS = {
    Privacy("full", True): {WRITTEN, OVERHEARD, PERSONAL},
    Privacy("full", False): {WRITTEN, PERSONAL},
    Privacy("masked", True): {WRITTEN, OVERHEARD},
    Privacy("masked", False): {WRITTEN},
    Privacy("none", True): set(),
    Privacy("none", False): set(),
}


def marks_in(*texts):
    return {mark for mark in (WRITTEN, OVERHEARD, PERSONAL, TURN) if mark in "\n".join(texts)}


@pytest.fixture
def server(web_server):
    return web_server()


@pytest.fixture
def chat(project, server):
    destination = Destination.objects.create(name="chat", type="slack", url=server.url)
    project.fallback_to.add(destination)
    return destination


@pytest.fixture
def queue_every_kind(project, pipeline, report, reject, handbook, owner, administrator, monkeypatch):
    """With a mark in each text that a notice could quote."""

    def queue(destinations):
        User.objects.update(last_login=timezone.now() - timedelta(hours=1))
        for rule in (Rule.Notify.EVERY_REPORT, Rule.Notify.WEEKLY_DIGEST):
            project.rules.create(name=rule, notify=rule, team=pipeline.team, continues=True).to.set(destinations)
        pipeline.to.set(destinations), handbook.row.digest_to.set(destinations)
        for n in range(13):
            Report.objects.create(project=project, question=f"{SAID} {n}")
            Report.objects.create(project=project, question=f"{HEARD} {n}", **FOUND)
        group_pending(), move_clock(monkeypatch, minutes=1)
        assert all(hold_or_fold(each.deliveries.first()) for each in destinations)
        for words, fields in ((SAID, {"tags": [WRITTEN]}), (HEARD, FOUND)):
            fields = fields | dict.fromkeys(("correction", "source_reference", "context", "previous_answer"), words)
            resolve_group(gap := report(words, **fields), by=owner, note=words)
            doubt_fix(gap, why=words), reopen_failed_fix(gap, evidence=words, tested_at=timezone.now())
            resolve_group(gap, by=owner, note=words), report(words, **fields)
            report(words, event_type="knowledge_correction", **fields)
        reject(rejection_reason=SAID, gate_id=WRITTEN)
        announce_moves(project, pipeline.team)
        handbook.write({f"{SAID}.md": "[[gone]]"}).audit(now=NOW)
        run = Run.objects.get()
        run.results["notes"]["limits"] = [f"the sync was not whole: {SAID}"]
        run.save(), tell_teams(NOW.date()), post_digest(handbook.row, now=NOW, key="digest", may_repeat=True)
        queue_weekly_digests(timezone.now() + timedelta(days=7, hours=8))
        mail_people(timezone.now() + timedelta(minutes=10))
        for destination in destinations:
            queue_for(destination, "found", subject=HEARD, text=HEARD, about=[Report.objects.last()])
            failed = queue_for(destination, subject=SAID, text=SAID)
            send_test(destination)
        alert_administrators(failed.attempts.create(succeeded=False, detail=f"It answered 554 {HEARD}"))
        assert set(Delivery.objects.values_list("kind", flat=True)) == set(notice_kinds()), "queue the new kind here"

    return queue


def test_every_kind_keeps_within_every_limit(queue_every_kind, chat):
    queue_every_kind([chat])

    for delivery in Delivery.objects.all():
        notice = load_notice(delivery)
        assert type(notice).wording_within is not BaseNotice.wording_within, f"{delivery.kind} gives only a link"
        for privacy, allowed in LIMITS.items():
            wording = word(notice, privacy)
            assert marks_in(*wording) <= allowed, (delivery.kind, privacy, wording)
            assert wording.url == notice.wording().url


def test_servers_get_what_each_destination_allows_when_it_is_sent(queue_every_kind, server, mailbox):
    def destination(privacy):
        if privacy.takes_conversations:
            yield Destination.objects.create(name=f"mail {privacy.text}", type="email", to=[f"{privacy.text}@x.org"])
        path = f"/{privacy.text}/{privacy.takes_conversations}"
        yield Destination.objects.create(name=path, type="slack", url=server.url + path, text="full")

    limits = {each: privacy for privacy in LIMITS for each in destination(privacy)}
    queue_every_kind(list(limits))
    for each, privacy in limits.items():
        each.text, each.conversation_questions = privacy.text, privacy.takes_conversations and each.type == "slack"
        each.save()

    send_waiting()

    for each, privacy in limits.items():
        posted = [request.json["text"] for request in server.requests if request.path == each.name]
        got = read_by(mailbox, each.to[0]) if each.to else "\n".join(posted)
        assert marks_in(got) == LIMITS[privacy], each
        assert set(each.deliveries.values_list("status", flat=True)) == {"sent", "folded"}
        assert "1 broken link" in got
        assert "26 new items" in got


def test_a_webhook_gets_its_whole_payload(project, report, server):
    hook = Destination.objects.create(name="hook", type="webhook", url=server.url, secret=new_secret())
    project.fallback_to.add(hook), report(HEARD, **FOUND)

    send_waiting()

    assert server.requests[0].json["feedback"] == {"question": HEARD, "correction": None, "context": None}


@pytest.mark.parametrize(("first", "then"), [("full", "none"), ("none", "full"), ("full", "masked")])
@pytest.mark.parametrize("is_ready_worded", [False, True])
def test_a_retry_obeys_the_setting_of_its_moment(chat, server, report, first, then, is_ready_worded):
    Destination.objects.update(text=first)
    queue_for(chat, text=SAID) if is_ready_worded else report(SAID)
    server.reply = lambda request: (500, {})
    send_waiting()
    Destination.objects.update(text=then)

    send_waiting()

    tries = [marks_in(request.json["text"]) for request in server.requests]
    assert tries == [LIMITS[Privacy(first, False)], LIMITS[Privacy(then, False)]]


def test_a_delivery_shows_what_was_sent_and_says_when_it_may_not(chat, report, signed_in, administrator):
    report(SAID)
    console, path = signed_in(administrator), console_path(Delivery.objects.get())
    assert "may say less than this" in console.get(path).text

    send_waiting()

    assert marks_in(page := console.get(path).text) == {WRITTEN}
    assert "may say less than this" not in page


def test_someone_on_two_lists_with_different_limits_is_mailed_once(project, hr_mail, report, mailbox):
    project.fallback_to.add(Destination.objects.create(name="bare", type="email", to=hr_mail.to, text="none"))
    report()

    send_waiting()

    assert mailbox.delivered_to == hr_mail.to


@dataclass(frozen=True)
class LaterNotice(BaseNotice):
    kind = "later"

    destination_id: int

    @classmethod
    def load(cls, delivery):
        return cls(delivery.destination_id)

    def key(self):
        return "later"

    def about(self):
        return []

    def audience(self):
        return Audience(destination_ids=frozenset([self.destination_id]), is_for_anyone=True)

    def wording(self):
        return Wording(HEARD, HEARD, f"http://kebivo/admin/?q={OVERHEARD}")

    def payload(self):
        return {}


@pytest.mark.parametrize("text", Destination.Text.values)
def test_a_notice_that_knows_nothing_of_limits_gives_only_a_link(chat, server, monkeypatch, settings, text):
    monkeypatch.setitem(notice_kinds(), "later", LaterNotice)
    Destination.objects.update(text=text)
    announce(LaterNotice(chat.pk))

    send_waiting()

    assert server.requests[0].json["text"] == f"There is 1 new item in Kebivo.\n{settings.BASE_URL}/admin/"


def test_a_channel_that_knows_nothing_of_limits_is_handed_no_more_than_a_chat(project, report, monkeypatch):
    handed = []

    class LaterChannel(Channel):
        label, fields = "Later", ()

        def check(self, destination):
            pass

        def send(self, delivery, addresses):
            handed.append(f"{delivery.subject} {delivery.text} {delivery.payload} {delivery.facts}")
            return Outcome(True, "Sent.")

    monkeypatch.setitem(CHANNELS, "later", LaterChannel())
    project.fallback_to.add(Destination.objects.create(name="later", type="later"))
    report(SAID), report(HEARD, **FOUND)

    send_waiting()

    assert [marks_in(each) for each in handed] == [{WRITTEN}, set()]
