import logging
import math
import time
from typing import Any

from django.db import Error, close_old_connections, transaction
from django_q.brokers.orm import ORM
from django_q.scheduler import scheduler
from django_q.tasks import async_task

from kebivo.core.jobs import heartbeat, leases, probe
from kebivo.core.jobs.registry import LEASE_PREFIX, PAUSE_AFTER_FAULT, Job, all_jobs, report_failure
from kebivo.core.jobs.sweeps import schedule_sweeps

TASK = "kebivo.core.jobs.registry.run_job"
QUIET_AFTER_SECONDS = 300
QUIET_SHARE = 0.001
LONGEST_REST_SECONDS = 30
logger = logging.getLogger(__name__)


class JobBroker(ORM):
    """django-q2's database broker, which also queues due jobs as it polls: its scheduler ticks only every 30 s."""

    _next_look: dict[str, float] = {}
    _quiet_since: dict[str, float] = {}
    _has_schedules = False

    def dequeue(self) -> Any:
        if self._is_time_for(heartbeat.PREFIX, heartbeat.EVERY):
            return [(None, probe.package(self.list_key))]
        try:
            close_old_connections()
            if not self._has_schedules and schedule_sweeps(self.list_key):
                self._has_schedules = True
                scheduler(broker=self)  # the first sweeps needn't wait for its first tick
            self.queue_due_jobs()
            return super().dequeue()
        except Error as error:
            # Left to django-q2, this would stop all work for ten seconds.
            _log_outage(error)
            time.sleep(1)
            return None

    def acknowledge(self, task_id: int) -> None:
        """An error would end django-q2's monitor. The task is handed out again instead, and does nothing."""
        try:
            super().acknowledge(task_id)
        except Error as error:
            _log_outage(error)

    def queue_due_jobs(self) -> None:
        busy = leases.held_names(LEASE_PREFIX)
        for job in all_jobs().values():
            if not isinstance(job, Job) or job.cluster != self.list_key:
                continue
            if LEASE_PREFIX + job.name not in busy and self._is_due(job):
                self._queue(job)

    @transaction.atomic
    def _queue(self, job: Job) -> None:
        if holder := leases.claim(LEASE_PREFIX + job.name):
            async_task(TASK, job.name, holder, broker=self, task_name=job.name)

    def _is_due(self, job: Job) -> bool:
        """A job that can't tell is put off, and the others go on."""
        if not self._is_time_for(job.name, job.every):
            return False
        started = time.monotonic()
        try:
            is_due = job.is_due()
        except Exception:
            self._next_look[job.name] += PAUSE_AFTER_FAULT.total_seconds()
            report_failure(job.name)
            return False
        if is_due:
            self._quiet_since.pop(job.name, None)
        elif started - self._quiet_since.setdefault(job.name, started) > QUIET_AFTER_SECONDS:
            self._next_look[job.name] = started + quiet_pause(job.every, cost=time.monotonic() - started)
        return is_due

    def _is_time_for(self, name: str, every: float) -> bool:
        now = time.monotonic()
        if now < self._next_look.get(name, -math.inf):
            return False
        self._next_look[name] = now + every
        return True


def quiet_pause(every: float, *, cost: float) -> float:
    """Seconds between two looks at a job that has long had nothing to do. The more a look costs, the rarer it is."""
    longest = min(max(10 * every, 2), LONGEST_REST_SECONDS)
    return max(every, min(cost / QUIET_SHARE, longest))


def _log_outage(error: Error) -> None:
    logger.warning("The database didn't answer the worker: %s", str(error).partition("\n")[0])
