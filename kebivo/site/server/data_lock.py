"""Keeps a restore and a running service apart, by a lock on a file in the data folder."""

import fcntl
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from django.conf import settings

from kebivo.lib.errors import Refusal
from kebivo.site.backups.drafts import RESTORE, remove_abandoned


@contextmanager
def _locked(mode: int, otherwise: str) -> Iterator[None]:
    with (settings.DATA_DIR / "running.lock").open("a") as file:
        try:
            fcntl.flock(file, mode | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise Refusal(otherwise) from error
        yield


def running() -> AbstractContextManager[None]:
    remove_abandoned(settings.DATA_DIR, RESTORE)
    return _locked(fcntl.LOCK_SH, "A restore is under way. Start Kebivo when it has finished.")


def alone() -> AbstractContextManager[None]:
    return _locked(fcntl.LOCK_EX, "Kebivo is running on this data folder. Stop it first.")
