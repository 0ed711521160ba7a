"""One process that `serve` runs: `web SOCKET` or `worker`."""

import gc
import os
import signal
import socket
import sys
import threading
import time
from importlib import import_module
from typing import Any

from kebivo import logs
from kebivo.site.server.supervisor import GRACE_SECONDS


def serve_web(descriptor: int, application: Any = "kebivo.site.asgi:application") -> None:
    import uvicorn
    from django.conf import settings

    config = uvicorn.Config(
        application,
        lifespan="on",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=GRACE_SECONDS - 2,
    )
    config.load()
    import_module(settings.ROOT_URLCONF)
    gc.freeze()
    gc.enable()
    uvicorn.Server(config).run(sockets=[socket.socket(fileno=descriptor)])


def work() -> None:
    import django

    django.setup()
    from kebivo.site.server.cluster import run_cluster

    run_cluster()


def stop_with_supervisor() -> None:
    """Standard input closes when the supervisor dies, even by SIGKILL."""
    while os.read(0, 1):
        pass
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    gc.disable()  # until the code is loaded: it lives to the end, so looking for cycles in it only costs time
    logs.log_uncaught_errors()
    threading.Thread(target=stop_with_supervisor, daemon=True).start()
    if sys.argv[1] == "web":
        serve_web(int(sys.argv[2]))
    else:
        work()
