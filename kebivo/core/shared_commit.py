"""Lets the threads that insert at the same time share one commit, since waiting for the disk costs most."""

import threading
from dataclasses import dataclass, field

from django.db import InterfaceError, OperationalError, connection
from django.db.models import Model

from kebivo.core.bulk import insert_rows


@dataclass
class _Waiting:
    row: Model
    turn: threading.Event = field(default_factory=threading.Event)
    is_done: bool = False
    error: BaseException | None = None


class SharedCommit:
    """For rows of one model. A thread that finds nobody writing writes all that wait, and then passes the turn on."""

    def __init__(self) -> None:
        self._lock, self._waiting, self._is_busy = threading.Lock(), list[_Waiting](), False

    def insert(self, row: Model) -> None:
        """Returns once the row is committed."""
        if connection.in_atomic_block:
            row.save(force_insert=True)
            return
        mine = _Waiting(row)
        with self._lock:
            self._waiting.append(mine)
            must_wait, self._is_busy = self._is_busy, True
        if must_wait:
            mine.turn.wait()
        if not mine.is_done:
            self._write()
        if isinstance(mine.error, OperationalError | InterfaceError):
            raise type(mine.error)(*mine.error.args)
        if mine.error:  # one bad row must not fail the others
            row.save(force_insert=True)

    def _write(self) -> None:
        with self._lock:
            batch, self._waiting = self._waiting, []
        error = None
        try:
            insert_rows([each.row for each in batch])
        except BaseException as caught:
            error = caught
        with self._lock:
            self._is_busy = bool(self._waiting)
            if self._waiting:
                self._waiting[0].turn.set()
        for each in batch:
            each.is_done, each.error = True, error
            each.turn.set()
