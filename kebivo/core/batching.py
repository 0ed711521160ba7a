"""Lets requests that come together share one trip to the database.

A batch is closed before its work starts, and its callers wait until that has ended. So what each one reads is no older
than its call, and what it writes is committed when the call returns. A caller that comes alone waits for nobody.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

from django.db import InterfaceError, OperationalError, connection

Item = TypeVar("Item")
Result = TypeVar("Result")
PATIENCE_SECONDS = 1
"""How long a batch waits for the one before it, which may be stuck on a lock or a dead connection."""


class Batcher(Generic[Item, Result]):
    def __init__(self, work: Callable[[list[Item]], Result]) -> None:
        """`work` does all of its items or none. Each caller gets the whole batch's result."""
        self.work = work
        self._items: list[Item] = []
        self._outcome: Future[Result] = Future()
        self._joining, self._working = threading.Lock(), threading.Lock()

    def do(self, item: Item) -> Result:
        if connection.in_atomic_block:  # it must see the caller's changes, and be undone with them
            return self.work([item])
        with self._joining:
            items, outcome, is_first = self._items, self._outcome, not self._items
            items.append(item)
        if is_first:
            self._lead(items, outcome)
        try:
            return outcome.result()
        except (OperationalError, InterfaceError):
            raise
        except Exception:
            if len(items) == 1:
                raise
            return self.work([item])  # one bad item must not fail the others

    def _lead(self, items: list[Item], outcome: Future[Result]) -> None:
        has_turn = self._working.acquire(timeout=PATIENCE_SECONDS)
        with self._joining:
            self._items, self._outcome = [], Future()
        try:
            outcome.set_result(self.work(items))
        except BaseException as error:
            outcome.set_exception(error)
        finally:
            if has_turn:
                self._working.release()
