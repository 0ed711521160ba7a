"""Named claims on work, taken by a conditional update so that they hold across processes and hosts."""

import logging
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

from django.db import Error, connection
from django.utils import timezone

from kebivo.core.models import Lease

TERM = timedelta(seconds=30)
logger = logging.getLogger(__name__)


def claim(name: str, *, term: timedelta = TERM) -> str | None:
    """Returns the holder's token, or None while someone else holds the lease."""
    now, holder = timezone.now(), secrets.token_hex(16)
    Lease.objects.bulk_create([Lease(name=name, holder="", expires_at=now - TERM)], ignore_conflicts=True)
    taken = Lease.objects.filter(name=name, expires_at__lte=now).update(holder=holder, expires_at=now + term)
    return holder if taken else None


def renew(name: str, holder: str, *, term: timedelta = TERM) -> bool:
    return bool(Lease.objects.filter(name=name, holder=holder).update(expires_at=timezone.now() + term))


def release(name: str, holder: str) -> None:
    Lease.objects.filter(name=name, holder=holder).delete()


def held_names(prefix: str) -> set[str]:
    live = Lease.objects.filter(name__startswith=prefix, expires_at__gt=timezone.now())
    return set(live.values_list("name", flat=True))


@contextmanager
def kept_alive(name: str, holder: str) -> Iterator[None]:
    """Renew the lease for as long as the block runs."""
    done = threading.Event()

    def beat() -> None:
        while not done.wait(TERM.total_seconds() / 4):
            try:
                renew(name, holder)
            except Error:
                logger.warning("The lease %s could not be renewed.", name)
            finally:
                connection.close()

    thread = threading.Thread(target=beat, name=f"lease {name}", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@contextmanager
def lease(name: str) -> Iterator[bool]:
    """Yields whether the lease was won. If so, it is held until the block ends."""
    holder = claim(name)
    if holder is None:
        yield False
        return
    try:
        with kept_alive(name, holder):
            yield True
    finally:
        release(name, holder)


def in_thread(name: str, work: Callable[[], None]) -> threading.Thread | None:
    """Start work that mostly waits, under its own lease, so that it doesn't use up one of the cluster's workers.

    After a fault the lease is left to lapse, which is the pause before the next try.
    """

    def hold(holder: str) -> None:
        try:
            with kept_alive(name, holder):
                work()
            release(name, holder)
        except Exception as error:
            logger.error("The work on %s stopped with %s, and will be taken up again.", name, type(error).__name__)
        finally:
            connection.close()

    if (holder := claim(name)) is None:
        return None
    thread = threading.Thread(target=hold, args=(holder,), name=name, daemon=False)
    thread.start()
    return thread


def unheld(prefix: str, ids: list[int]) -> list[int]:
    """Of these rows, each leased under the prefix and its id, the ones that nobody is working on."""
    busy = held_names(prefix) if ids else set()
    return [pk for pk in ids if f"{prefix}{pk}" not in busy]


def in_threads(prefix: str, ids: list[int], work: Callable[[int], None]) -> list[threading.Thread]:
    """`in_thread` for each row. Returns the threads of those whose lease was won."""
    started = (in_thread(f"{prefix}{pk}", partial(work, pk)) for pk in ids)
    return [thread for thread in started if thread]
