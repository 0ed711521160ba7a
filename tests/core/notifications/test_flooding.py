from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from feedback.gaps.grouping.reports import group_imported, group_pending
from feedback.gaps.models import Report
from feedback.gaps.status import resolve_group
from kebivo.core.items.working import assign_item, hand_over
from kebivo.core.models import Delivery, Destination, User
from kebivo.core.notifications.channels.webhook import new_secret
from kebivo.core.notifications.personal import mail_people
from kebivo.core.notifications.sending import start_senders

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def later(monkeypatch):
    """later(days=1) moves the clock on, and lets the worker send what is due. It starts on a Tuesday at noon."""
    real, ahead = timezone.now, [timedelta(0)]
    start = real() + timedelta(days=8 - real().weekday())
    ahead[0] = datetime.combine(start.date(), datetime.min.time(), UTC) + timedelta(hours=12) - real()
    monkeypatch.setattr(timezone, "now", lambda: real() + ahead[0])

    def move(**span):
        ahead[0] += timedelta(**span)
        mail_people()
        for thread in start_senders():
            thread.join()

    return move


@pytest.fixture
def regular(owner, outsider, later, mailbox):
    User.objects.update(last_login=timezone.now())
    later(seconds=10)
    return owner


def subjects(mailbox):
    return [(mail["To"].partition("@")[0], mail["Subject"]) for mail in mailbox.messages]


def test_a_burst_is_one_mail_and_one_chat_message_and_every_webhook(
    project, hr_mail, mailbox, web_server, loopback_allowed, monkeypatch
):
    chat, hook = web_server(), web_server()
    project.fallback_to.add(
        Destination.objects.create(name="chat", type="slack", url=chat.url),
        Destination.objects.create(name="hook", type="webhook", url=hook.url, secret=new_secret()),
    )
    Report.objects.bulk_create(Report(project=project, question=f"Question {n}") for n in range(500))
    group_pending()

    for moment in (timezone.now(), timezone.now() + timedelta(minutes=1)):
        monkeypatch.setattr(timezone, "now", lambda moment=moment: moment)
        for thread in start_senders():
            thread.join()

    assert subjects(mailbox) == [("hr", "[Summary] 500 new items in Kebivo")]
    assert (len(chat.requests), len(hook.requests)) == (1, 500)
    assert not Delivery.objects.filter(status="pending").exists()


def test_at_once_is_one_mail_for_the_team_and_none_for_outsiders_or_imports(regular, later, mailbox, report, project):
    report("First?"), report("Second?")
    group_imported(project, [Report(project=project, question="Old?", import_key="1")])

    later(seconds=20), later(seconds=20)

    assert subjects(mailbox) == [("hr-lead", "[New] 2 new items in Kebivo")]


def test_nobody_is_told_twice(regular, later, mailbox, report, hr_mail):
    Destination.objects.update(to=[regular.email])

    report("Once?"), later(seconds=20), later(seconds=20)

    assert subjects(mailbox) == [("hr-lead", "[Knowledge Gap] support — Once?")]


@pytest.mark.parametrize(("mail", "days"), [("daily", 1), ("weekly", 6)])
def test_daily_and_weekly_mail_replace_the_notices(regular, later, mailbox, report, reject, hr_mail, mail, days):
    User.objects.update(mail=mail)
    Destination.objects.update(to=[regular.email])
    report("Later?"), reject(), resolve_group(report("Done already?"), by=regular, note="")

    later(days=days - 1, hours=1)
    assert subjects(mailbox) == []
    later(days=1), later(hours=1)
    assert subjects(mailbox) == [("hr-lead", "[New] 2 new items in Kebivo")]


def test_a_hand_over_and_an_assignment_are_news(regular, outsider, it, later, mailbox, reject, administrator):
    rejection = reject(rejection_reason="Wrong")
    later(seconds=20), mailbox.messages.clear()

    hand_over(rejection, it, by=regular), later(seconds=20)
    assign_item(rejection, outsider, by=administrator), later(seconds=20)

    assert subjects(mailbox) == [("it-lead", "[New] Wrong")] * 2


def test_what_is_overdue_gets_one_reminder(regular, later, mailbox, report):
    report("Still waiting?")

    for _ in range(20):
        later(days=1)

    assert subjects(mailbox) == [("hr-lead", "[New] Still waiting?"), ("hr-lead", "[Overdue] Still waiting?")]
