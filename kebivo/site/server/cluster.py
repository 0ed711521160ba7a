"""One django-q2 cluster, which ends itself when it can't be trusted to work, so that the supervisor starts a new one.

django-q2 replaces a process that was killed, but its processes share queues whose locks nothing gives back. An idle
worker holds the task queue's while it waits, so after its death no task would ever be run again.
"""

import gc
import logging
import multiprocessing
import os
import signal
import threading
import time
import uuid
from typing import Any, NoReturn

from django_q.cluster import Sentinel

from kebivo.core.jobs import probe
from kebivo.core.jobs.registry import all_jobs

STUCK_AFTER_SECONDS = 60
IDLE = -1
"""What django-q2 keeps in the timer of a worker that has no task."""
logger = logging.getLogger(__name__)


class WatchfulSentinel(Sentinel):
    def guard(self) -> None:
        # On a thread, since the guard itself waits for locks that a worker takes.
        threading.Thread(target=self._watch, name="watchdog", daemon=True).start()
        super().guard()

    def reincarnate(self, process: Any) -> None:
        """One that ended by itself, or is over its time limit, holds no lock."""
        if process.exitcode is not None and process.exitcode < 0:
            self._give_up(f"lost a process to signal {-process.exitcode}")
        super().reincarnate(process)

    def _watch(self) -> None:
        """It counts its own ticks and reads no clock, so a machine that was paused isn't taken for stuck."""
        seen, seconds = probe.answered.value, 0
        while seconds < STUCK_AFTER_SECONDS:
            time.sleep(1)
            has_idle_worker = any(worker.timer.get_obj().value == IDLE for worker in list(self.pool))
            if has_idle_worker and probe.answered.value == seen:
                seconds += 1
            else:
                seen, seconds = probe.answered.value, 0
        self._give_up(f"has run no task for {seconds} seconds")

    def _give_up(self, cause: str) -> NoReturn:
        logger.error("The cluster %s %s, and is being ended.", self.queue_name(), cause)
        for process in multiprocessing.active_children():
            process.kill()
        os._exit(1)


def run_cluster() -> None:
    """Until SIGTERM, or until the sentinel ends."""
    # Imported before the fork, the jobs' code is loaded once and its memory is shared. Collecting would copy it.
    all_jobs()
    gc.freeze()
    gc.enable()
    context = multiprocessing.get_context("fork")
    stop, started = context.Event(), context.Event()
    sentinel = context.Process(target=WatchfulSentinel, args=(stop, started, uuid.uuid4()))
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, frame: signals.append(number))
    sentinel.start()
    while sentinel.is_alive() and not signals:
        time.sleep(0.1)
    if sentinel.is_alive():
        stop.set()
        sentinel.join()
