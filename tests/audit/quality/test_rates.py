"""Whose a question is, and who is told how many there were."""

from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from audit.models import CountedQuestion, QuestionText, WeeklySum
from audit.quality.middles import Middles
from audit.quality.outcomes import week_of
from audit.quality.placing import place_all, place_due
from audit.quality.rates import weekly_counts
from feedback.gaps.models import GapGroup, Rule
from feedback.gaps.weekly_digest import latest_week_end, queue_weekly_digests
from feedback.topics.gathering import gather_all_topics
from feedback.topics.models import Topic
from kebivo.core.models import Delivery, Destination, Project, User
from kebivo.core.notifications.personal import mail_people
from kebivo.core.notifications.rewording import reword
from kebivo.core.teams import delete_team
from knowledge.editing import save_knowledge_base
from tests.support.answer_rate import add_questions, assert_sums_equal_rows
from tests.support.conversations import ANSWER, DECLINE, LEAVE, VPN, go_quiet, live

NOTES = {
    "leave.md": "# Parental leave\n\nYou get 60 days of parental leave.",
    "it/vpn.md": "# VPN\n\nTo set up the VPN on Linux, run the script.",
}


def totals(reader, by):
    assert_sums_equal_rows()
    return {each.name: (each.total.answered, each.total.asked) for each in weekly_counts(reader, by=by)}


def ask(chat, *conversations):
    for turns in conversations:
        chat.push(live(*turns, session=str(turns)))
    go_quiet()


@pytest.fixture
def asked(chat, handbook, it):
    handbook.write(NOTES).set(owners={"it": it.pk}).audit()
    ask(chat, (LEAVE, ANSWER), (VPN, ANSWER), (VPN, DECLINE), ("Is there a canteen?", DECLINE))


def test_answered_and_missed_go_alike_to_their_notes_owner(asked, owner, outsider, administrator):
    assert totals(owner, "team") == {}
    place_due()
    assert totals(owner, "team") == {"hr": (1, 2)}
    assert totals(outsider, "agent") == {"sales": (1, 2)}
    assert totals(administrator, "team") == {"hr": (1, 2), "it": (1, 2)}
    assert set(CountedQuestion.objects.visible_to(outsider).values_list("note_path", flat=True)) == {"it/vpn.md"}
    assert not QuestionText.objects.exclude(text="")


def test_the_past_follows_todays_owners(asked, handbook, project, hr, it, administrator):
    place_due()
    handbook.row.refresh_from_db()
    handbook.row.owners = {"leave.md": it.pk}
    save_knowledge_base(handbook.row, projects=[project])
    assert totals(project, "team") == {"hr": (1, 3), "it": (1, 1)}
    project.route_by_note = False
    project.save()
    assert totals(project, "team") == {"hr": (2, 4)}
    project.route_by_note = True
    project.save()
    delete_team(hr, successor=it, by=administrator)
    assert totals(project, "team") == {"it": (2, 4)}


def test_a_question_waits_until_its_notes_have_been_read(chat, handbook, it, project):
    handbook.write(NOTES).set(owners={"it": it.pk})
    ask(chat, (VPN, ANSWER))
    place_due()
    assert totals(project, "team") == {"No team": (1, 1)}
    handbook.audit()
    place_all()
    assert totals(project, "team") == {"it": (1, 1)}


def test_a_topic_takes_in_what_was_answered_before_it_began(model, chat, project, owner):
    ask(chat, ("How long is parental leave?", ANSWER), ("Is there a canteen?", ANSWER))
    place_all()
    ask(chat, (LEAVE, DECLINE))
    gather_all_topics()
    place_all()
    assert totals(project, "topic") == {Topic.objects.get().name: (1, 2), "No topic": (1, 1)}


def test_topics_join_and_are_named_for_each_reader(project, report, hr, it, owner, outsider):
    kept = Topic.objects.create(project=project, name="Secret")
    gone = Topic.objects.create(project=project, joined_into=kept)
    report(LEAVE)
    GapGroup.objects.update(topic=kept, subject="Parental leave")
    for team, topic in [(hr, kept), (hr, gone), (it, kept), (it, None)]:
        add_questions(project, team, answered=1, topic=topic)
    assert totals(owner, "topic") == {"Parental leave": (2, 2)}
    assert totals(outsider, "topic") == {"No topic": (2, 2)}


def test_a_project_takes_its_counts_with_it(other_project, hr):
    add_questions(other_project, hr, answered=1)
    Project.objects.all().delete()
    assert CountedQuestion.objects.count() == WeeklySum.objects.count() == 0


def test_the_route(api, project, other_project, hr, it):
    client = api("gaps:read")
    assert {week["answer_rate"] for week in client.get("/api/v1/answer-rate").json()["weeks"]} == {None}
    add_questions(project, hr, answered=2, missed=1)
    add_questions(project, None, answered=1, weeks_ago=2)
    add_questions(other_project, it, missed=5)

    reply = client.get("/api/v1/answer-rate?weeks=3&by=team").json()

    assert [week["answer_rate"] for week in reply["weeks"]] == [1, None, 0.6667]
    assert reply["weeks"][-1]["week"] == week_of(timezone.now()).isoformat()
    shares = {"answered": 0.75, "missed": 0.25, "disputed": 0, "wrong": 0}
    counts = {"asked": 4, "answered": 3, "missed": 1, "disputed": 0, "wrong": 0}
    assert reply["total"] == counts | {"answer_rate": 0.75, "shares": shares}
    groups = [(each["id"], each["name"], each["total"]["asked"]) for each in reply["groups"]]
    assert groups == [(str(hr.pk), "hr", 3), (None, "No team", 1)]
    for query in ("weeks=0", "weeks=105", "weeks=x", "by=user"):
        assert client.get(f"/api/v1/answer-rate?{query}").status_code == 422
    assert api("activity:write").get("/api/v1/answer-rate").status_code == 403


@pytest.fixture
def last_week(project, hr, it, settings):
    settings.EMAIL_HOST = "localhost"
    add_questions(project, hr, answered=3, missed=1, weeks_ago=1)
    add_questions(project, hr, answered=1, missed=1, weeks_ago=2)
    add_questions(project, it, missed=6, weeks_ago=1)


def digest_for(destination, project, **rule):
    now = timezone.now().replace(hour=12)
    created_at = latest_week_end(now) - timedelta(days=9)
    rules = [Rule(project=project, name="Weekly", notify="weekly_digest", created_at=created_at, **rule)]
    Rule.objects.bulk_create(rules)[0].to.add(destination)
    queue_weekly_digests(now)
    return Delivery.objects.get()


def first_lines(delivery):
    return {address: copy.wording.text.partition("\n")[0] for copy in reword(delivery) for address in copy.addresses}


def test_each_reader_of_a_digest_gets_their_own_teams_figures(last_week, project, owner, outsider, administrator):
    teamless = User.objects.create_user("new@example.com")
    people = [each.email for each in (owner, outsider, administrator, teamless)]
    delivery = digest_for(Destination.objects.create(name="all", type="email", to=people), project)

    lines = first_lines(delivery)

    assert lines[owner.email].startswith("Answer rate for hr, week from ")
    assert lines[owner.email].endswith(": 75% of 4 questions. The week before: 50% of 2.")
    assert lines[outsider.email].endswith(": 0% of 6 questions.")
    assert ": 30% of 10 questions." in lines[administrator.email]
    assert lines[teamless.email].startswith("support, week from")
    assert "answer" not in str(delivery.payload).lower()


def test_a_shared_address_gets_the_figures_of_its_rules_team(last_week, project, it):
    shared = Destination.objects.create(name="desk", type="email", to=["desk@example.com"])
    delivery = digest_for(shared, project, team=it, tags=["it"])
    assert first_lines(delivery)["desk@example.com"].endswith(": 0% of 6 questions.")
    WeeklySum.objects.update(week=week_of(timezone.now() - timedelta(weeks=2)))
    assert first_lines(delivery)["desk@example.com"].endswith(": none, as no questions were read.")


@pytest.mark.parametrize(("mail", "opening"), [("weekly", "Answer rate for hr"), ("daily", "You have 1 new item")])
def test_a_persons_weekly_mail_opens_with_it(last_week, report, owner, mail, opening):
    long_ago = timezone.now() - timedelta(days=8)
    User.objects.update(mail=mail, last_login=long_ago, told_until=long_ago)
    report(LEAVE)
    GapGroup.objects.update(waiting_since=timezone.now() - timedelta(hours=1))
    mail_people()
    assert first_lines(Delivery.objects.get(kind="personal"))[owner.email].startswith(opening)


def test_its_own_wording_does_not_draw_a_miss_into_a_topic():
    one, other, alone = np.eye(3, dtype=np.float32)
    middles = Middles({"loose": np.stack([one, other]), "single": np.stack([alone])})
    assert [middles.nearest(each) for each in (one, 0.6 * one + 0.8 * other, alone)] == [None, "loose", "single"]
