from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from kebivo.core.models import Delivery, User
from kebivo.core.notifications.outbox import team_mailbox
from kebivo.core.notifications.personal import mail_people
from tests.support.mail import move_clock, send_waiting

pytestmark = pytest.mark.usefixtures("db", "mailbox")


@pytest.fixture
def passes(monkeypatch, owner, outsider):
    """passes() moves the clock on, runs the job, and returns how many queries that took."""
    User.objects.update(last_login=timezone.now())

    def counted():
        move_clock(monkeypatch, seconds=20)
        User.objects.update(reminded_at=timezone.now())
        with CaptureQueriesContext(connection) as queries:
            mail_people()
        move_clock(monkeypatch, seconds=1)
        return len(queries)

    return counted


@pytest.mark.parametrize("named", ["webhook", "shared list", "own address", "own team", "other team", "nothing"])
def test_an_owner_gets_one_mail_whatever_the_pipeline_names(named, passes, pipeline, reject, hr, it, owner, mailbox):
    fields = {
        "webhook": {"type": "webhook"},
        "shared list": {"type": "email", "to": ["desk@example.com"]},
        "own address": {"type": "email", "to": [owner.email]},
    }
    if named in fields:
        pipeline.to.create(name=named, **fields[named])
    elif named != "nothing":
        pipeline.to.add(team_mailbox(hr if named == "own team" else it))
    reject()

    passes(), passes(), send_waiting()

    assert [address for address in mailbox.delivered_to if "lead" in address] == [owner.email]


def test_people_with_no_news_cost_no_queries(passes, it, report):
    def costs(question):
        passes(), passes()
        idle = passes()
        report(question)
        return idle, passes(), passes()

    passes()
    few = costs("First?")
    told_until = User.objects.get(teams=it).told_until
    more = [User(email=f"{n}@example.com", last_login=timezone.now(), told_until=told_until) for n in range(200)]
    it.members.add(*User.objects.bulk_create(more))

    many = costs("Second?")

    assert many[0] == few[0] <= 6
    assert all(with_many <= with_few for with_many, with_few in zip(many, few, strict=True))
    assert Delivery.objects.count() == 2


def test_one_pass_with_the_clock_a_year_ahead_stops_no_mail(passes, report, owner):
    report("Before?"), passes()
    User.objects.update(told_until=timezone.now() + timedelta(days=365))

    passes(), report("After?"), passes()

    assert Delivery.objects.filter(subject="[New] After?").count() == 1
