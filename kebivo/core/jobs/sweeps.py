"""Sweeps run every hour, from django-q2's `Schedule` rows.

A cluster writes its rows as it starts. No migration does, since a backup doesn't hold them.
"""

from django.utils import timezone
from django_q.models import Schedule

from kebivo.core.jobs import leases
from kebivo.core.jobs.registry import LEASE_PREFIX, Sweep, all_jobs, run_job

TASK = "kebivo.core.jobs.sweeps.run_sweep"


def schedule_sweeps(cluster: str) -> bool:
    """Give each of the cluster's sweeps one row, due at once. False while another host is doing so."""
    names = [job.name for job in all_jobs().values() if isinstance(job, Sweep) and job.cluster == cluster]
    # django-q2 has no constraint on a schedule's name, so only the lease keeps two hosts from doubling a row.
    with leases.lease(f"schedules:{cluster}") as won:
        if won:
            Schedule.objects.filter(func=TASK, cluster=cluster).exclude(name__in=names).delete()
            for name in names:
                hourly = {"args": repr(name), "schedule_type": Schedule.HOURLY, "next_run": timezone.now()}
                Schedule.objects.update_or_create(func=TASK, cluster=cluster, name=name, defaults=hourly)
        return won


def run_sweep(name: str) -> None:
    """The django-q2 task. It does nothing while the same sweep runs on any host."""
    if holder := leases.claim(LEASE_PREFIX + name):
        run_job(name, holder)
