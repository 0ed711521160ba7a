"""Background jobs. Each app lists its own as `JOBS` in its `tasks` module.

The rows to work on are the queue. The broker asks each job whether any are due and, if so, queues one django-q2
task for it. Nothing has to remember to start a task, so the same question also finds what a crash left behind.
A sweep has no such question, and runs from a django-q2 schedule.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from importlib import import_module

from django.db import Error

from kebivo.core.jobs import heartbeat, leases

LEASE_PREFIX = "job:"
PAUSE_AFTER_FAULT = timedelta(seconds=5)
logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Job:
    name: str
    run: Callable[[], object]
    """Drains what is due. Runs on one host at a time, must be safe to run twice, and should return within a minute."""
    is_due: Callable[[], bool]
    """A cheap, indexed read."""
    every: float = 0
    """Seconds between two looks at `is_due`; 0 means at each of the broker's polls. See also its `quiet_pause`."""
    cluster: str = "kebivo"


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """Clears out what has grown old, every hour and when its cluster starts."""

    name: str
    run: Callable[[], object]
    """Runs on one host at a time, and must be safe to run twice."""
    cluster: str = "kebivo"


_modules: list[str] = []


def register_jobs(module: str) -> None:
    """For `AppConfig.ready()`. The module is named and not imported, so that commands start quickly."""
    _modules.append(module)


@cache
def all_jobs() -> dict[str, Job | Sweep]:
    return {job.name: job for module in _modules for job in import_module(module).JOBS}


def run_job(name: str, holder: str) -> None:
    """The django-q2 task. A copy that was handed out twice, or waited past its lease, does nothing."""
    job, lease = all_jobs()[name], LEASE_PREFIX + name
    try:
        if leases.renew(lease, holder):
            with heartbeat.beating(job.cluster), leases.kept_alive(lease, holder):
                job.run()
            leases.release(lease, holder)
    except leases.LeaseLost as loss:
        logger.warning("%s", loss)
    except Exception:
        report_failure(name)
        with suppress(Error):  # then the lease lapses by itself
            leases.renew(lease, holder, term=PAUSE_AFTER_FAULT)


def report_failure(name: str) -> None:
    """From an `except` block."""
    logger.exception("The job %s failed and will be tried again.", name)
    heartbeat.note_failure(name)
