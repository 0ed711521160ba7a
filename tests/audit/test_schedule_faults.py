from datetime import UTC, datetime, time, timedelta

import pytest
from django.db import OperationalError
from hypothesis import given, settings
from hypothesis import strategies as st

from audit import running
from audit.models import Clock, Run
from audit.schedule import due_audits, post_due_digests, run_due_audits
from kebivo.core.jobs import heartbeat, leases
from kebivo.core.models import Delivery
from kebivo.lib.daily import DAY, Daily
from knowledge.models import KnowledgeBase
from tests.support.audits import FRESH, NOW

MIDNIGHT = NOW.replace(hour=0)


@pytest.fixture
def scheduled(handbook, hr_mail):
    handbook.write({"a.md": FRESH}).row.digest_to.add(hr_mail)
    return handbook.set(audit_at=time(5), digest_at=time(9, 30), created_at=datetime(2026, 1, 1, tzinfo=UTC))


@pytest.fixture
def first(scheduled):
    """A knowledge base that is audited before the handbook."""
    return KnowledgeBase.objects.create(name="first", path=str(scheduled.folder), audit_at=time(5))


def look(*moments):
    for now in moments:
        run_due_audits(now)
        post_due_digests(now)


def at(hours):
    return MIDNIGHT + timedelta(hours=hours)


def digests():
    return [delivery.text for delivery in Delivery.objects.filter(kind="audit_digest").order_by("id")]


def test_a_clock_that_was_a_year_ahead_stops_nothing(scheduled):
    look(at(5), at(10), at(10) + 365 * DAY)

    look(at(25), at(29), at(34))

    assert scheduled.row.runs.filter(started_at=at(29)).exists()
    assert len(digests()) == 3
    assert "Notes: " in digests()[-1]


def test_an_outage_over_midnight_skips_neither_audit_nor_digest_even_on_the_first_night(scheduled):
    scheduled.set(audit_at=time(23, 30), digest_at=time(23, 45))

    look(at(23.3), at(24.1), at(24.2))

    assert scheduled.row.runs.count() == len(digests()) == 1


def test_an_audit_in_an_hour_that_the_clocks_skip_runs(scheduled):
    scheduled.set(timezone="America/Nuuk", audit_at=time(23, 30))

    look(*(datetime(2026, 3, 29, hour, tzinfo=UTC) for hour in range(4)))

    assert scheduled.row.runs.count() == 1


@pytest.mark.parametrize("looks", [[15, 22, 23], [22, 23]])
def test_an_evening_audit_set_up_in_the_afternoon_is_posted_the_next_morning(scheduled, looks):
    scheduled.set(audit_at=time(22), created_at=at(15))

    look(*map(at, looks))
    assert digests() == []
    look(at(33.5))

    [digest] = digests()
    assert digest.startswith("🟢")


def test_an_audit_that_cron_ran_and_posted_in_the_evening_is_not_called_missed(scheduled):
    scheduled.set(audit_at=None).audit(now=at(22))

    look(at(22.5), at(33.5))
    assert len(digests()) == 1
    look(at(57.5))

    assert "didn't run last night" in digests()[-1]


@settings(max_examples=8)
@given(
    zone=st.sampled_from(["Europe/London", "America/Nuuk", "Pacific/Kiritimati"]),
    hours=st.tuples(*[st.sampled_from([0, 1, 9, 22, 23])] * 2),
    pauses=st.lists(st.integers(1, 30), min_size=4, max_size=8),
    wrong_look=st.integers(0, 12),
)
def test_no_outage_or_wrong_clock_loses_an_audit_or_raises_a_false_alarm(scheduled, zone, hours, pauses, wrong_look):
    for model in (Run, Clock, Delivery):
        model.objects.all().delete()
    scheduled.set(timezone=zone, audit_at=time(hours[0], 30), digest_at=time(hours[1], 30))
    audits, now = Daily(scheduled.row.audit_at, scheduled.row.zone), datetime(2026, 3, 27, tzinfo=UTC)
    scheduled.audit(now=now), look(now)

    for number, pause in enumerate(pauses):
        before, now = now, now + timedelta(hours=pause)
        look(now)
        is_due = audits.latest_day(now) > audits.latest_day(before)
        assert scheduled.row.runs.filter(started_at=now).count() == int(is_due)
        if number == wrong_look:
            look(now + 365 * DAY, now)

    assert not [digest for digest in digests() if "didn't run" in digest]
    look(*(now + timedelta(hours=hour) for hour in range(1, 27)))
    assert not scheduled.row.runs.filter(started_at__lte=now, is_posted=False).exists()


def fail_for(monkeypatch, knowledge_base, error):
    check = running._check

    def failing(audit, checks):
        if audit.knowledge_base == knowledge_base:
            raise error
        return check(audit, checks)

    monkeypatch.setattr(running, "_check", failing)


@pytest.mark.parametrize(("error", "tries"), [(KeyError("a secret"), 1), (OperationalError("locked"), 3)])
def test_an_audit_that_raises_is_recorded_and_blocks_no_other(scheduled, first, monkeypatch, error, tries):
    fail_for(monkeypatch, first, error)

    look(*[NOW] * 5)

    problem = f"The audit of first stopped with {type(error).__name__}. The log says where."
    assert [run.problem for run in first.runs.all()] == [problem] * tries
    assert scheduled.row.runs.get().problem == ""


def test_a_folder_that_cannot_be_looked_at_is_recorded_and_blocks_no_other(scheduled, first):
    KnowledgeBase.objects.filter(pk=first.pk).update(path="/" + "x" * 300)  # it fails for root too

    look(NOW)

    assert first.runs.get().problem
    assert scheduled.row.runs.get().problem == ""
    assert due_audits(NOW) == []


def test_a_zone_that_this_host_lacks_shows_and_blocks_no_other(scheduled, first):
    KnowledgeBase.objects.filter(pk=first.pk).update(timezone="Mars/Olympus")

    look(at(10))

    assert scheduled.row.runs.count() == len(digests()) == 1
    assert heartbeat.health().failing_jobs == ["audit schedule"]


def test_an_audit_that_killed_its_worker_goes_last(scheduled, first):
    leases.claim(f"audit:{first.pk}", term=timedelta(0))

    look(NOW)

    assert [run.knowledge_base for run in Run.objects.order_by("pk")] == [scheduled.row, first]
