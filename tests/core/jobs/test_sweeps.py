from datetime import timedelta

import pytest
from django.utils import timezone
from django_q.models import Schedule

from kebivo.core.jobs import leases, registry, sweeps
from kebivo.core.models import IdempotencyKey
from tests.support.servers import wait_for
from tests.support.threads import at_once

SWEEPS = [
    "drop old activity",
    "drop old idempotency keys",
    "drop old imports",
    "drop old routings of the backlog",
    "drop old sends of forms",
    "drop old text",
    "drop old texts of notes",
    "drop old uploads",
    "drop unused verdicts",
    "give questions to their owners",
]
OLD_KEY = """
IdempotencyKey.objects.create(project=Project.objects.get(), key="k", content_digest="d", reply={})
IdempotencyKey.objects.update(created_at="2020-01-01T00:00Z")
"""


@pytest.mark.django_db(transaction=True)
def test_hosts_that_start_together_leave_one_hourly_schedule_for_each_sweep():
    Schedule.objects.create(name="of another release", func=sweeps.TASK, cluster="kebivo")

    at_once(*[lambda: sweeps.schedule_sweeps("kebivo")] * 4)
    assert sweeps.schedule_sweeps("kebivo")
    assert sweeps.schedule_sweeps("audits")

    assert sorted(Schedule.objects.values_list("name", "schedule_type")) == [(name, "H") for name in SWEEPS]


def test_a_sweep_is_skipped_while_another_host_runs_it(project):
    IdempotencyKey.objects.create(project=project, key="k", content_digest="d", reply={})
    IdempotencyKey.objects.update(created_at=timezone.now() - timedelta(days=8))
    name = "drop old idempotency keys"

    with leases.lease(registry.LEASE_PREFIX + name):
        sweeps.run_sweep(name)
    assert IdempotencyKey.objects.exists()

    sweeps.run_sweep(name)
    assert not IdempotencyKey.objects.exists()


def test_a_cluster_schedules_and_runs_its_sweeps_as_it_starts(site):
    site.apply(projects=[{"name": "p"}])
    site.python(OLD_KEY)

    site.serve(KEBIVO_EMBEDDING_MODEL="off")

    wait_for(lambda: site.python("print(IdempotencyKey.objects.count())") == "0", "the sweep", timeout=120)
    assert site.python("print(sorted(Schedule.objects.values_list('name', flat=True)))") == str(SWEEPS)
    assert "Traceback" not in site.log
