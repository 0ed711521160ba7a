"""One bounded pool of threads in each worker process, for work that mostly waits on another system.

Such work would otherwise use up the cluster's few workers. It is taken only while a thread is free, so nothing waits
here with a lease in hand: what finds no room stays due in the database, for any worker of any host.
"""

import logging
import random
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial

from django.db import connection

from kebivo.core.jobs import leases

THREADS = 32
logger = logging.getLogger(__name__)

_executor = ThreadPoolExecutor(THREADS, thread_name_prefix="waiting work")
_free_threads = threading.BoundedSemaphore(THREADS)
_stopping = threading.Event()
# The executor waits for its threads before `atexit` runs, and while the main thread still counts as alive. This is
# the hook that it does so from; the later entry runs first.
threading._register_atexit(_stopping.set)  # type: ignore[attr-defined]


@dataclass(frozen=True)
class Started:
    future: Future[None]

    def join(self, timeout: float | None = None) -> None:
        wait([self.future], timeout)


def is_stopping() -> bool:
    """Whether the process is ending. Long work asks between its steps, and leaves the rest to another worker."""
    return _stopping.is_set()


def start_each(prefix: str, ids: list[int], work: Callable[[int], None]) -> list[Started]:
    """Start `work` on each row that there is room for, under a lease named by the prefix and the row's id."""
    # In a fixed order, the same dead destinations would take every thread that came free.
    shuffled = random.sample(ids, len(ids))
    started = (start(f"{prefix}{pk}", partial(work, pk)) for pk in shuffled)
    return [each for each in started if each]


def start(name: str, work: Callable[[], None]) -> Started | None:
    """None if no thread is free, or someone else holds the lease."""
    if not _free_threads.acquire(blocking=False):
        return None
    started = None
    try:
        if holder := leases.claim(name):
            started = Started(_executor.submit(_run, name, holder, work))
    finally:
        if started is None:
            _free_threads.release()
    return started


def _run(name: str, holder: str, work: Callable[[], None]) -> None:
    """After a fault the lease is left to lapse, which is the pause before the next try."""
    try:
        with leases.kept_alive(name, holder):
            work()
        leases.release(name, holder)
    except leases.LeaseLost as loss:
        logger.warning("%s", loss)
    except Exception as error:
        logger.error("The work on %s stopped with %s, and will be taken up again.", name, type(error).__name__)
    finally:
        _free_threads.release()
        connection.close()
