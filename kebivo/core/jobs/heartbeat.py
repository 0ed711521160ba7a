"""Whether each cluster has a worker alive, on any host."""

from typing import Any

from django.conf import settings
from django.utils import timezone

from kebivo.core.jobs import leases
from kebivo.core.jobs.registry import LEASE_PREFIX, all_jobs
from kebivo.core.models import Lease

PREFIX = "alive:"
EVERY = 10


def cluster_names() -> list[str]:
    queues: dict[str, Any] = settings.Q_CLUSTER
    return [queues["name"], *queues["ALT_CLUSTERS"]]


def beat(cluster: str) -> None:
    alive = Lease(name=PREFIX + cluster, holder="", expires_at=timezone.now() + leases.TERM)
    Lease.objects.bulk_create([alive], update_conflicts=True, unique_fields=["name"], update_fields=["expires_at"])


def silent_clusters() -> list[str]:
    """A cluster that is too busy to poll still holds its job's lease."""
    held = leases.held_names("")
    busy = {job.cluster for job in all_jobs().values() if LEASE_PREFIX + job.name in held}
    return [name for name in cluster_names() if PREFIX + name not in held and name not in busy]
