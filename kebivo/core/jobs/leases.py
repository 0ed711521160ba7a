"""Named claims on work, taken by a conditional update so that they hold across processes and hosts.

A holder that was paused or cut off may have been replaced. So once its last renewal is old, its next query first
renews the lease, and raises `LeaseLost` if that is too late.
"""

import logging
import math
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from django.db import Error, connection
from django.db.models import Q
from django.utils import timezone

from kebivo.core.models import Lease
from kebivo.lib.errors import Conflict

TERM = timedelta(seconds=30)
LONGEST_TERM = timedelta(minutes=10)
"""A lease that ends later than this was written by a wrong clock, and binds nobody."""
QUERIES = ("SELECT", "INSERT", "UPDATE", "DELETE", "WITH")
"""Not the statements that end a transaction, which must always get through."""
logger = logging.getLogger(__name__)


class LeaseLost(Conflict):
    pass


def _live(now: datetime) -> Q:
    return Q(expires_at__gt=now, expires_at__lte=now + LONGEST_TERM)


def claim(name: str, *, term: timedelta = TERM) -> str | None:
    """Returns the holder's token, or None while someone else holds the lease."""
    now, holder = timezone.now(), secrets.token_hex(16)
    Lease.objects.bulk_create([Lease(name=name, holder="", expires_at=now - TERM)], ignore_conflicts=True)
    taken = Lease.objects.filter(name=name).exclude(_live(now)).update(holder=holder, expires_at=now + term)
    return holder if taken else None


def renew(name: str, holder: str, *, term: timedelta = TERM) -> bool:
    return bool(Lease.objects.filter(name=name, holder=holder).update(expires_at=timezone.now() + term))


def release(name: str, holder: str) -> None:
    Lease.objects.filter(name=name, holder=holder).delete()


def held_names(prefix: str) -> set[str]:
    return set(Lease.objects.filter(_live(timezone.now()), name__startswith=prefix).values_list("name", flat=True))


def abandoned_names(prefix: str) -> set[str]:
    """Those that lapsed without being released, as when the work killed its process."""
    lapsed = Lease.objects.filter(name__startswith=prefix).exclude(_live(timezone.now()))
    return set(lapsed.values_list("name", flat=True))


@dataclass
class _Hold:
    name: str
    holder: str
    renewed_at: float = field(default_factory=time.time)
    """By the wall clock, as the lease is: the monotonic one stands still while a machine sleeps."""

    def guard(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        is_in_doubt = abs(time.time() - self.renewed_at) > TERM.total_seconds() / 2
        if is_in_doubt and sql.lstrip().upper().startswith(QUERIES):
            self._confirm()
        return execute(sql, *rest)

    def _confirm(self) -> None:
        self.renewed_at = time.time()  # the renewal is a query too, and passes the guard
        is_held = False
        try:
            is_held = renew(self.name, self.holder)
        finally:
            if not is_held:
                self.renewed_at = -math.inf
        if not is_held:
            raise LeaseLost(f"This process stalled, and another took over its work ({self.name}).")


class _Renewer:
    """One thread, and so one connection, renews every lease that the process keeps alive. It ends with the last."""

    def __init__(self) -> None:
        # Held during a renewal too, so that a lease is never renewed after it was let go.
        self._lock = threading.Lock()
        self._holds: dict[str, _Hold] = {}
        """By holder."""
        self._is_running = False

    def keep(self, hold: _Hold) -> None:
        with self._lock:
            if not self._is_running:
                threading.Thread(target=self._run, name="leases", daemon=True).start()
                self._is_running = True
            self._holds[hold.holder] = hold

    def let_go(self, holder: str) -> None:
        with self._lock:
            self._holds.pop(holder, None)

    def _run(self) -> None:
        while True:
            time.sleep(TERM.total_seconds() / 4)
            with self._lock:
                if not self._holds:
                    self._is_running = False
                    return
                self._renew_all()

    def _renew_all(self) -> None:
        now, rows = timezone.now(), Lease.objects.filter(holder__in=list(self._holds))
        try:
            rows.update(expires_at=now + TERM)
            kept = set(rows.values_list("holder", flat=True))
        except Error:
            names = ", ".join(hold.name for hold in self._holds.values())
            logger.warning("These leases could not be renewed: %s.", names)
            return
        finally:
            connection.close()
        for holder, hold in self._holds.items():
            hold.renewed_at = now.timestamp() if holder in kept else -math.inf


_renewer = _Renewer()


@contextmanager
def renewing(name: str, holder: str) -> Iterator[_Hold]:
    """Renew the lease for as long as the block runs."""
    hold = _Hold(name, holder)
    _renewer.keep(hold)
    try:
        yield hold
    finally:
        _renewer.let_go(holder)


@contextmanager
def kept_alive(name: str, holder: str) -> Iterator[None]:
    """As `renewing`, and if the lease is lost all the same, this thread's queries raise `LeaseLost`."""
    with renewing(name, holder) as hold, connection.execute_wrapper(hold.guard):
        yield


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
