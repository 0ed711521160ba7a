"""What changes between queuing a notice and sending it."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from audit.reporting.digest_notice import post_digest
from audit.reporting.mail import tell_teams
from feedback.gaps.grouping.reports import group_pending
from feedback.gaps.models import Report, Rule
from feedback.gaps.status import doubt_fix, resolve_group
from feedback.gaps.weekly_digest import queue_weekly_digests
from feedback.reviews.rejections import set_status
from kebivo.core.blanking import REMOVED
from kebivo.core.items.working import hand_over
from kebivo.core.models import Attempt, Delivery, Destination, Project, Reference, User
from kebivo.core.notifications.alerts import alert_administrators
from kebivo.core.notifications.bursts import hold_or_fold
from kebivo.core.notifications.channels.webhook import new_secret
from kebivo.core.notifications.destinations import send_test
from kebivo.core.notifications.outbox import Notice, queue_notice, team_mailbox
from kebivo.core.notifications.personal import mail_people
from kebivo.core.notifications.registry import notice_kinds
from kebivo.core.notifications.sending import try_delivery
from kebivo.site.erasure import erase
from kebivo.site.retention import drop_old_text
from tests.support.audits import NOW
from tests.support.backlog import announce_moves
from tests.support.mail import send_waiting

pytestmark = pytest.mark.usefixtures("db", "loopback_allowed", "mailbox")


def statuses():
    return list(Delivery.objects.order_by("id").values_list("status", flat=True))


@pytest.fixture
def move_clock(monkeypatch):
    def move(**span):
        moment = timezone.now() + timedelta(**span)
        monkeypatch.setattr(timezone, "now", lambda: moment)

    return move


@pytest.fixture
def burst(move_clock):
    """burst() folds the news that waits, and returns its summary."""

    def folded():
        move_clock(minutes=1)
        assert hold_or_fold(Delivery.objects.filter(is_news=True).first())
        return Delivery.objects.get(kind="summary")

    return folded


def report_many(project, number):
    Report.objects.bulk_create(
        Report(project=project, question=f"Question {n} of {number}", user_reference=f"u{n}") for n in range(number)
    )
    group_pending()


def test_every_kind_reads_the_same_when_sent_if_nothing_has_changed(
    project, hr_mail, report, reject, handbook, owner, burst, administrator
):
    User.objects.update(last_login=timezone.now() - timedelta(hours=1))
    report_many(project, 30), burst()
    project.rules.create(name="weekly", notify=Rule.Notify.WEEKLY_DIGEST, tags=["w"]).to.add(hr_mail)
    report("Weekly?", tags=["w"]), reject()
    resolve_group(fixed := report("Fixed?"), by=owner, note="In leave.md")
    doubt_fix(fixed, why="The note has gone."), report("Fixed?")
    announce_moves(project, project.fallback_team)
    handbook.write({"a.md": "[[gone]]"}).audit(now=NOW)
    handbook.row.digest_to.add(hr_mail)
    tell_teams(NOW.date()), post_digest(handbook.row, now=NOW, key="digest", may_repeat=True)
    queue_weekly_digests(timezone.now() + timedelta(days=7, hours=8))
    mail_people(timezone.now() + timedelta(minutes=10))
    queue_notice(Notice(key="k", subject="s", text="t", url="u", payload={}), to=[hr_mail])
    send_test(hr_mail)
    alert_administrators(Attempt.objects.get())
    rows = Delivery.objects.exclude(status="folded").order_by("id").values("kind", "subject", "text", "url", "payload")
    queued = list(rows)

    send_waiting()

    assert {row["kind"] for row in queued} == set(notice_kinds())
    assert list(rows.filter(status="sent")) == queued


def test_a_teams_destination_mails_todays_members(project, hr, owner, outsider, report, mailbox):
    project.fallback_to.add(team_mailbox(hr))
    report()
    hr.members.set([outsider])

    send_waiting()

    assert [mail["To"] for mail in mailbox.messages] == [outsider.email]


def test_a_team_is_not_mailed_what_it_has_handed_over(reject, owner, it, mailbox):
    hand_over(reject(), it, by=owner)

    send_waiting()

    assert (statuses(), mailbox.messages) == (["withdrawn"], [])
    assert "concerns nobody" in Delivery.objects.get().attempts.get().detail


def test_a_destination_that_is_added_later_takes_nothing_from_the_team(reject, pipeline, owner, hr_mail, mailbox):
    reject()
    pipeline.to.add(hr_mail)

    send_waiting()

    assert [mail["To"] for mail in mailbox.messages] == [owner.email]


def test_own_mail_leaves_out_what_is_no_longer_theirs(report, owner, it, mailbox):
    User.objects.update(last_login=timezone.now())
    report("Ours?")
    theirs = report("Theirs?")
    mail_people(timezone.now() + timedelta(minutes=1))
    assert "Theirs?" in Delivery.objects.get().text
    hand_over(theirs, it, by=owner)

    send_waiting()

    [mail] = mailbox.messages
    assert mail["Subject"] == Delivery.objects.get().subject == "[New] Ours?"
    assert "Theirs?" not in mail.get_content()


def test_a_summary_leaves_out_what_is_no_longer_theirs(reject, owner, it, burst, mailbox):
    theirs, *_ = [reject(rejection_reason=f"Reason {n}.") for n in range(26)]
    assert "Reason 0." in burst().text
    hand_over(theirs, it, by=owner)

    send_waiting()

    [mail] = mailbox.messages
    assert mail["Subject"] == "[Summary] 25 new items in Kebivo"
    assert "Reason 0." not in mail.get_content()


def test_names_are_todays_and_the_count_is_that_of_the_moment(report, hr_mail, mailbox):
    report("Leave?"), report("Leave?")
    Project.objects.update(name="renamed")

    send_waiting()

    assert mailbox.messages[0]["Subject"] == "[Knowledge Gap] renamed — Leave?"
    assert "Asked: 1 time" in mailbox.messages[0].get_content()


def test_a_webhook_gets_the_same_body_on_every_try(reject, pipeline, web_server):
    server = web_server(lambda request: (500, {}))
    pipeline.to.create(name="hook", type="webhook", url=server.url, secret=new_secret())
    rejection = reject()

    send_waiting()
    set_status(rejection, "dismissed", by="a test")
    Project.objects.update(name="renamed")
    send_waiting()

    first, second = server.requests
    assert (first.body, first.json["feedback_status"]) == (second.body, "pending")


def test_a_deleted_subject_blocks_nothing(report, hr_mail, mailbox):
    report("Deleted?"), report("Kept?")
    Report.objects.filter(question="Deleted?").delete()

    send_waiting()

    assert statuses() == ["withdrawn", "sent"]


def test_erasure_blanks_the_summary_that_lists_a_report_and_no_other_report(project, hr_mail, burst):
    report_many(project, 30)
    burst()

    erase(user="u0")

    blanked = Delivery.objects.filter(text=REMOVED, facts={}).order_by("id")
    assert list(blanked.values_list("kind", "status")) == [("report", "folded"), ("summary", "failed")]


def test_a_try_does_not_write_back_what_was_erased_meanwhile(report, hr_mail):
    report("My zebra?", user_reference="u")
    in_flight = Delivery.objects.get()
    erase(user="u")

    try_delivery(in_flight)

    assert list(Delivery.objects.values_list("subject", "text")) == [(REMOVED, REMOVED)]


def test_retention_blanks_a_waiting_notice_with_its_report(report, hr_mail, settings, move_clock):
    report()
    settings.KEEP_DAYS = {**settings.KEEP_DAYS, "reports": 30}
    move_clock(days=31)

    drop_old_text()

    assert list(Delivery.objects.values_list("status", "text")) == [("failed", REMOVED)]


def test_a_key_that_is_queued_twice_has_one_set_of_references(hr_mail, project):
    notice = Notice(key="k", subject="s", text="t", url="u", payload={}, about=[project])

    queue_notice(notice, to=[hr_mail]), queue_notice(notice, to=[hr_mail])

    assert Reference.objects.get().delivery == Delivery.objects.get()


def test_many_reports_take_as_many_queries_as_a_few(project, hr_mail, hr, owner):
    project.fallback_to.add(team_mailbox(hr), Destination.objects.create(name="chat", type="slack"))
    counts = []
    for number in (2, 15):
        with CaptureQueriesContext(connection) as queries:
            report_many(project, number)
        counts.append(len(queries))

    assert counts[0] == counts[1]
    assert Delivery.objects.count() == 3 * 17
