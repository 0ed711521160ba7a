"""Private folders for a backup or a restore in the making.

A process that is killed can't remove its own, so each is locked while in use, and the next one removes the rest.
"""

import fcntl
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

BACKUP, RESTORE = ".kebivo-backup-", ".restore-"


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def remove_abandoned(parent: Path, prefix: str) -> None:
    for folder in parent.glob(f"{prefix}*"):
        with suppress(OSError), _locked(folder):  # in use, or someone else's
            shutil.rmtree(folder)


@contextmanager
def draft_folder(parent: Path, prefix: str) -> Iterator[Path]:
    remove_abandoned(parent, prefix)
    with tempfile.TemporaryDirectory(dir=parent, prefix=prefix) as name, ExitStack() as held:
        with suppress(OSError):  # where a network share can't lock a folder, nobody can remove it either
            held.enter_context(_locked(Path(name)))
        yield Path(name)


def clean_up_when_terminated() -> None:
    """For a command. Python's own answer to these signals runs no `finally`."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda number, frame: sys.exit(128 + number))
