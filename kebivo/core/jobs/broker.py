import logging
import math
import time
from typing import Any

from django.db import Error, close_old_connections, transaction
from django_q.brokers.orm import ORM
from django_q.tasks import async_task

from kebivo.core.jobs import heartbeat, leases
from kebivo.core.jobs.registry import LEASE_PREFIX, Job, all_jobs

logger = logging.getLogger(__name__)


class JobBroker(ORM):
    """django-q2's database broker, which also queues due jobs as it polls: its scheduler ticks only every 30 s."""

    _looked_at: dict[str, float] = {}

    def dequeue(self) -> Any:
        try:
            close_old_connections()
            if self._is_time_for(heartbeat.PREFIX, heartbeat.EVERY):
                heartbeat.beat(self.list_key)
            self.queue_due_jobs()
            return super().dequeue()
        except Error as error:
            # Left to django-q2, this would stop all work for ten seconds.
            logger.warning("The database didn't answer the worker: %s", str(error).partition("\n")[0])
            time.sleep(1)
            return None

    def queue_due_jobs(self) -> None:
        busy = leases.held_names(LEASE_PREFIX)
        for job in all_jobs().values():
            if job.cluster == self.list_key and LEASE_PREFIX + job.name not in busy and self._is_due(job):
                with transaction.atomic():
                    if holder := leases.claim(LEASE_PREFIX + job.name):
                        async_task(
                            "kebivo.core.jobs.registry.run_job", job.name, holder, broker=self, task_name=job.name
                        )

    def _is_due(self, job: Job) -> bool:
        return self._is_time_for(job.name, job.every) and job.is_due()

    def _is_time_for(self, name: str, every: float) -> bool:
        now = time.monotonic()
        if now - self._looked_at.get(name, -math.inf) < every:
            return False
        self._looked_at[name] = now
        return True
