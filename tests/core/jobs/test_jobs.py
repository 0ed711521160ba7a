from datetime import timedelta

import pytest
from django_q.models import OrmQ
from django_q.signing import SignedPackage

from kebivo.core.jobs import broker, leases, registry

pytestmark = pytest.mark.django_db


@pytest.fixture
def table(monkeypatch):
    table = {}
    monkeypatch.setattr(registry, "all_jobs", lambda: table)
    monkeypatch.setattr(broker, "all_jobs", lambda: table)
    return table


def poll():
    broker.JobBroker("kebivo").queue_due_jobs()
    return [SignedPackage.loads(row.payload)["args"] for row in OrmQ.objects.order_by("id")]


def test_a_lease_has_one_holder_until_it_lapses():
    first = leases.claim("work")
    assert leases.claim("work") is None

    leases.renew("work", first, term=timedelta(seconds=-1))

    assert leases.claim("work") not in (None, first)
    assert not leases.renew("work", first)


def test_a_due_job_is_queued_once_and_a_repeated_task_does_nothing(table):
    runs = []
    table["due"] = registry.Job(name="due", run=lambda: runs.append(1), is_due=lambda: not runs)
    table["idle"] = registry.Job(name="idle", run=lambda: runs.append(2), is_due=lambda: False)
    poll()
    [task] = poll()

    registry.run_job(*task)
    registry.run_job(*task)

    assert runs == [1]
    assert not leases.held_names(registry.LEASE_PREFIX)


def test_a_failing_job_pauses_before_its_next_try(table):
    table["bad"] = registry.Job(name="bad", run=lambda: 1 / 0, is_due=lambda: True)
    [task] = poll()

    registry.run_job(*task)

    assert poll() == [task]
