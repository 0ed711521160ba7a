"""Nobody is mailed what their teams don't own at that moment."""

from datetime import timedelta

import pytest
from django.utils import timezone

from feedback.gaps.grouping.reports import group_pending
from feedback.gaps.models import GapGroup, Report, Rule
from feedback.gaps.status import doubt_fix, resolve_group
from feedback.gaps.weekly_digest import due_digests, queue_weekly_digests
from feedback.reviews.models import Rejection
from feedback.reviews.notices import tell
from kebivo.core.items.working import hand_over
from kebivo.core.models import Delivery, Destination, User
from kebivo.core.notifications.bursts import hold_or_fold
from kebivo.core.notifications.outbox import team_mailbox
from kebivo.core.teams import delete_team
from tests.support.mail import move_clock, read_by, send_waiting

pytestmark = pytest.mark.usefixtures("db", "mailbox")
NEXT_WEEK = timedelta(days=7, hours=8)


@pytest.fixture
def everyone(owner, outsider, administrator):
    addresses = [owner.email, outsider.email, administrator.email]
    return Destination.objects.create(name="everyone", type="email", to=addresses)


def route_by_team(project, teams, to, **fields):
    for team in teams:
        project.rules.create(name=team.name, tags=[team.name], team=team, **fields).to.add(to)


def test_a_retry_goes_to_the_members_of_its_own_day(project, hr, owner, report, mailbox, settings):
    project.fallback_to.add(team_mailbox(hr))
    report()
    settings.EMAIL_HOST = ""
    send_waiting()
    settings.EMAIL_HOST = "127.0.0.1"
    User.objects.filter(pk=owner.pk).update(is_active=False)
    hr.members.set([User.objects.create_user("new@example.com")])

    send_waiting()

    assert [mail["To"] for mail in mailbox.messages] == ["new@example.com"]


@pytest.mark.parametrize("is_team_deleted", [False, True])
def test_someone_who_is_left_in_no_team_hears_nothing(
    project, hr, it, owner, administrator, report, mailbox, is_team_deleted
):
    project.fallback_to.create(name="typed", type="email", to=[owner.email, "desk@example.com"])
    report("Queued before?")
    if is_team_deleted:
        delete_team(hr, successor=it, by=administrator)
    else:
        hr.members.clear()
    report("Asked after?"), send_waiting()

    assert [mail["To"] for mail in mailbox.messages] == ["desk@example.com"] * 2


def test_a_switched_off_administrator_gets_no_unrouted_question(other_project, administrator, report, mailbox):
    other_project.fallback_to.create(name="administrator", type="email", to=[administrator.email])
    report("Sent?", project=other_project), send_waiting()
    report("Queued before?", project=other_project)
    User.objects.update(is_active=False)
    report("Asked after?", project=other_project), send_waiting()

    assert [mail["Subject"] for mail in mailbox.messages] == ["[Knowledge Gap] sales — Sent?"]


@pytest.mark.parametrize("is_typed", [True, False])
def test_after_a_hand_over_the_first_team_hears_nothing(project, hr, it, owner, outsider, report, mailbox, is_typed):
    typed = Destination.objects.create(name="typed", type="email", to=[owner.email.upper()])
    route_by_team(project, [hr], typed if is_typed else team_mailbox(hr), notify=Rule.Notify.EVERY_REPORT)
    gap = report(tags=["hr"])
    hand_over(gap, it, by=owner)
    report(tags=["hr"])
    resolve_group(GapGroup.objects.get(), by=outsider, note="IT's own note")
    doubt_fix(GapGroup.objects.get(), why="The note has gone."), report(tags=["hr"])

    send_waiting()

    assert {mail["To"] for mail in mailbox.messages} == {outsider.email}


def test_both_owners_hear_that_a_gap_came_back(project, hr, it, owner, outsider, report, mailbox):
    route_by_team(project, [hr], team_mailbox(hr)), route_by_team(project, [it], team_mailbox(it))
    resolve_group(report(tags=["hr"]), by=owner, note="Done")
    report(tags=["it"])

    send_waiting()

    assert "reopened" in read_by(mailbox, owner.email)
    assert "reopened" in read_by(mailbox, outsider.email)


def test_each_reader_of_a_summary_gets_their_own_items(project, hr, it, everyone, mailbox, monkeypatch):
    route_by_team(project, [hr, it], everyone)
    tags = ["hr", "hr", "it"] * 10
    Report.objects.bulk_create(Report(project=project, question=f"For {t} {n}", tags=[t]) for n, t in enumerate(tags))
    group_pending()
    move_clock(monkeypatch, minutes=1)
    assert hold_or_fold(Delivery.objects.first())

    send_waiting()

    seen = {
        mail["To"]: (mail["Subject"], "For hr" in mail.get_content(), "For it" in mail.get_content())
        for mail in mailbox.messages
    }
    assert seen == {
        "hr-lead@example.com": ("[Summary] 20 new items in Kebivo", True, False),
        "it-lead@example.com": ("[Summary] 10 new items in Kebivo", False, True),
        "admin@example.com": ("[Summary] 30 new items in Kebivo", True, True),
    }


def test_each_reader_of_a_weekly_digest_gets_their_own_gaps(project, hr, it, everyone, report, mailbox):
    route_by_team(project, [hr, it], everyone, notify=Rule.Notify.WEEKLY_DIGEST)
    report("Payroll?", tags=["hr"]), report("Laptop?", tags=["it"])
    queue_weekly_digests(timezone.now() + NEXT_WEEK)

    send_waiting()

    seen = [("Payroll?" in read_by(mailbox, each), "Laptop?" in read_by(mailbox, each)) for each in everyone.to]
    assert seen == [(True, False), (False, True), (True, True)]


def test_a_teams_weekly_digest_leaves_out_what_it_handed_over(project, hr, it, owner, report, mailbox):
    route_by_team(project, [hr], team_mailbox(hr), notify=Rule.Notify.WEEKLY_DIGEST)
    _, before, after = (report(question, tags=["hr"]) for question in ("Kept?", "Before?", "After?"))
    hand_over(before, it, by=owner)
    queue_weekly_digests(timezone.now() + NEXT_WEEK)
    hand_over(after, it, by=owner)

    send_waiting()

    assert [word in read_by(mailbox, owner.email) for word in ("Kept?", "Before?", "After?")] == [True, False, False]


def test_a_digest_that_nobody_could_read_is_not_due(project, hr, everyone):
    route_by_team(project, [hr], everyone, notify=Rule.Notify.WEEKLY_DIGEST)
    assert due_digests(timezone.now() + NEXT_WEEK)

    User.objects.update(is_active=False)

    assert not due_digests(timezone.now() + NEXT_WEEK)


def test_only_webhooks_follow_a_rejection_to_another_team(pipeline, reject, it, owner, outsider, hr_mail):
    pipeline.to.add(hr_mail, *(Destination.objects.create(name=type, type=type) for type in ("slack", "webhook")))
    hand_over(reject(), it, by=owner)
    Delivery.objects.all().delete()

    tell(Rejection.objects.get(), "rejection_escalated")

    assert {each.destination.name for each in Delivery.objects.all()} == {"webhook", team_mailbox(it).name}
