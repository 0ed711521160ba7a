"""Named claims on work, taken by a conditional update so that they hold across processes and hosts."""

import logging
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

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


class _Renewer:
    """One thread, and so one connection, renews every lease that the process keeps alive. It ends with the last."""

    def __init__(self) -> None:
        # Held during a renewal too, so that a lease is never renewed after it was let go.
        self._lock = threading.Lock()
        self._names: dict[str, str] = {}
        """By holder."""
        self._is_running = False

    def keep(self, name: str, holder: str) -> None:
        with self._lock:
            if not self._is_running:
                threading.Thread(target=self._run, name="leases", daemon=True).start()
                self._is_running = True
            self._names[holder] = name

    def let_go(self, holder: str) -> None:
        with self._lock:
            self._names.pop(holder, None)

    def _run(self) -> None:
        while True:
            time.sleep(TERM.total_seconds() / 4)
            with self._lock:
                if not self._names:
                    self._is_running = False
                    return
                self._renew_all()

    def _renew_all(self) -> None:
        try:
            Lease.objects.filter(holder__in=list(self._names)).update(expires_at=timezone.now() + TERM)
        except Error:
            logger.warning("These leases could not be renewed: %s.", ", ".join(self._names.values()))
        finally:
            connection.close()


_renewer = _Renewer()


@contextmanager
def kept_alive(name: str, holder: str) -> Iterator[None]:
    """Renew the lease for as long as the block runs."""
    _renewer.keep(name, holder)
    try:
        yield
    finally:
        _renewer.let_go(holder)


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


def unheld(prefix: str, ids: list[int]) -> list[int]:
    """Of these rows, each leased under the prefix and its id, the ones that nobody is working on."""
    busy = held_names(prefix) if ids else set()
    return [pk for pk in ids if f"{prefix}{pk}" not in busy]
