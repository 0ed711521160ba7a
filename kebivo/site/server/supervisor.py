"""Keeps the web and worker processes running, and leaves none behind."""

import logging
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import FrameType

GRACE_SECONDS = 10
SHORTEST_LIFE_SECONDS = 3
logger = logging.getLogger(__name__)


@dataclass
class Child:
    name: str
    arguments: list[str]
    environment: dict[str, str]
    sockets: tuple[int, ...] = ()
    process: "subprocess.Popen[bytes] | None" = None
    started_at: float = 0

    def start(self) -> None:
        environment = {**os.environ, **self.environment}
        checkout = Path(__file__).resolve().parents[3]
        if (checkout / "manage.py").is_file():
            environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(checkout), os.environ.get("PYTHONPATH")]))
        # A process group of its own, so that its children can be ended with it. Its input closes when we die.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "kebivo.site.server.child", *self.arguments],
            env=environment,
            stdin=subprocess.PIPE,
            pass_fds=self.sockets,
            start_new_session=True,
        )
        self.started_at = time.monotonic()

    @property
    def is_alive(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def ask_to_stop(self) -> None:
        if self.process:
            self.process.terminate()

    def kill(self) -> None:
        if self.process is None:
            return
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()
        self.process = None


def supervise(children: list[Child]) -> None:
    """Runs until Ctrl-C or SIGTERM. A second one doesn't wait for work in hand."""
    signals: list[int] = []

    def note_signal(number: int, frame: FrameType | None) -> None:
        signals.append(number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup's choice stands
            signal.signal(number, note_signal)
    try:
        for child in children:
            child.start()
        while not signals:
            _restart_dead(children)
            time.sleep(0.1)
        for child in children:
            child.ask_to_stop()
        deadline = time.monotonic() + GRACE_SECONDS
        while any(child.is_alive for child in children) and time.monotonic() < deadline and len(signals) < 2:
            time.sleep(0.05)
    finally:
        for child in children:
            child.kill()


def _restart_dead(children: list[Child]) -> None:
    for child in children:
        if not child.is_alive and time.monotonic() - child.started_at > SHORTEST_LIFE_SECONDS:
            logger.warning("The %s stopped, and is being started again.", child.name)
            child.kill()
            child.start()
