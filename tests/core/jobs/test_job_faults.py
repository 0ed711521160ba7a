from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.db import transaction
from django.utils import timezone
from django_q.models import OrmQ, Schedule

from kebivo.core.jobs import broker, heartbeat, leases, registry, sweeps
from kebivo.core.models import Lease, Team, User
from kebivo.site.future_moments import has_future_moments, take_back_future_moments

pytestmark = pytest.mark.django_db
YEAR = timedelta(days=365)


@pytest.fixture
def jobs(monkeypatch):
    table = {}
    monkeypatch.setattr(registry, "all_jobs", lambda: table)
    monkeypatch.setattr(broker, "all_jobs", lambda: table)
    monkeypatch.setattr(broker.JobBroker, "_next_look", {})
    monkeypatch.setattr(broker.JobBroker, "_quiet_since", {})
    return table


def stall(monkeypatch):
    """As if the process had been paused for a minute."""
    later = leases.time.time() + 60
    Lease.objects.update(expires_at=timezone.now())
    monkeypatch.setattr(leases.time, "time", lambda: later)


def test_a_job_that_cannot_tell_whether_it_is_due_shows_and_blocks_no_other(jobs, client):
    jobs["bad"] = registry.Job(name="bad", run=print, is_due=lambda: 1 / 0)
    jobs["good"] = registry.Job(name="good", run=print, is_due=lambda: True)

    broker.JobBroker("kebivo").queue_due_jobs()

    assert [row.name() for row in OrmQ.objects.all()] == ["good"]
    for cluster in heartbeat.cluster_names():
        heartbeat.beat(cluster)
    client.force_login(User.objects.create_user("pat@example.com"))
    assert "Some background work has just failed (bad)" in client.get("/admin/").text


def test_a_costly_job_is_asked_less_often_while_it_has_long_had_nothing_to_do(jobs, monkeypatch):
    clock, looks = SimpleNamespace(now=0), []
    monkeypatch.setattr(broker, "time", SimpleNamespace(monotonic=lambda: clock.now))

    def is_due():
        looks.append(clock.now)
        clock.now += 1
        return looks[-1] == 365

    jobs["costly"] = registry.Job(name="costly", run=print, is_due=is_due, every=5)
    for clock.now in range(0, 380, 5):
        broker.JobBroker("kebivo").queue_due_jobs()
        Lease.objects.all().delete()

    assert looks == [*range(0, 310, 5), 335, 365, 370, 375]
    assert OrmQ.objects.count() == 1


@pytest.mark.parametrize(("every", "cost", "pause"), [(1, 0.0005, 1), (3, 0.02, 20), (0, 1, 2), (600, 1, 600)])
def test_a_quiet_jobs_pause_follows_its_cost_within_bounds(every, cost, pause):
    assert broker.quiet_pause(every, cost=cost) == pause


def test_a_cluster_that_queues_work_and_runs_none_is_silent(jobs):
    jobs["due"] = registry.Job(name="due", run=print, is_due=lambda: True)

    broker.JobBroker("kebivo").queue_due_jobs()

    assert "kebivo" in heartbeat.silent_clusters()


def test_a_holder_that_was_replaced_writes_nothing_more(monkeypatch):
    @transaction.atomic
    def work():
        Team.objects.create(name="before")
        Lease.objects.update(holder="another")
        stall(monkeypatch)
        Team.objects.create(name="after")

    with leases.lease("work"), pytest.raises(leases.LeaseLost):
        work()

    assert not Team.objects.exists()


def test_a_holder_that_stalled_and_was_not_replaced_goes_on(monkeypatch):
    with leases.lease("work"):
        stall(monkeypatch)
        Team.objects.create(name="after")

        assert leases.held_names("") == {"work"}


@pytest.mark.django_db(transaction=True)
def test_a_job_that_lost_its_lease_leaves_it_to_the_new_holder(jobs, monkeypatch):
    def run():
        Lease.objects.update(holder="another")
        stall(monkeypatch)
        Team.objects.create(name="after")

    jobs["slow"] = registry.Job(name="slow", run=run, is_due=lambda: True)

    registry.run_job("slow", leases.claim("job:slow"))

    assert not Team.objects.exists()
    assert list(Lease.objects.values_list("holder", flat=True)) == ["another"]


def test_a_lease_from_a_clock_a_year_ahead_binds_nobody():
    leases.claim("alive:kebivo", term=YEAR)

    assert "kebivo" in heartbeat.silent_clusters()
    assert leases.claim("alive:kebivo")


def test_moments_from_a_clock_a_year_ahead_are_taken_back():
    now = timezone.now()
    sweeps.schedule_sweeps("kebivo")
    Schedule.objects.update(next_run=now + timedelta(hours=1))
    person = User.objects.create_user("pat@example.com", told_until=now, reminded_at=now)
    assert not has_future_moments()
    Schedule.objects.update(next_run=now + YEAR)
    User.objects.update(told_until=now + YEAR, reminded_at=now + YEAR)
    assert has_future_moments()

    take_back_future_moments()

    person.refresh_from_db()
    assert max(person.told_until, person.reminded_at, *Schedule.objects.values_list("next_run", flat=True)) < now
