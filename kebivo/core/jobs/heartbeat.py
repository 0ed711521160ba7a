"""Whether each cluster gets work done, on any host, and which jobs are failing.

Only a process that runs tasks beats, so a cluster that polls and queues but runs nothing is silent.
"""

from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import Error
from django.utils import timezone

from kebivo.core.jobs import leases
from kebivo.core.models import Lease

PREFIX = "alive:"
FAILING_PREFIX = "failing:"
EVERY = 10
FAILURE_SHOWS_FOR = timedelta(minutes=2)
"""Longer than any job waits between two tries, so that a lasting fault shows without a break."""


@dataclass(frozen=True)
class Health:
    silent_clusters: list[str]
    failing_jobs: list[str]


def cluster_names() -> list[str]:
    queues: dict[str, Any] = settings.Q_CLUSTER
    return [queues["name"], *queues["ALT_CLUSTERS"]]


def _mark(name: str, *, holder: str, term: timedelta) -> None:
    row = Lease(name=name, holder=holder, expires_at=timezone.now() + term)
    with suppress(Error):  # the broker logs an outage
        Lease.objects.bulk_create(
            [row], update_conflicts=True, unique_fields=["name"], update_fields=["holder", "expires_at"]
        )


def beat(cluster: str) -> None:
    _mark(PREFIX + cluster, holder=cluster, term=leases.TERM)


def beating(cluster: str) -> AbstractContextManager[object]:
    """For as long as a job runs, since a cluster whose workers are all busy runs no probe."""
    return leases.renewing(PREFIX + cluster, cluster)


def note_failure(job: str) -> None:
    _mark(FAILING_PREFIX + job, holder="", term=FAILURE_SHOWS_FOR)


def health() -> Health:
    held = leases.held_names("")
    return Health(
        silent_clusters=[name for name in cluster_names() if PREFIX + name not in held],
        failing_jobs=sorted(name.removeprefix(FAILING_PREFIX) for name in held if name.startswith(FAILING_PREFIX)),
    )


def silent_clusters() -> list[str]:
    return health().silent_clusters
